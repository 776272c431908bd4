#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <pleach/agent/prompting/brief_text.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/referee/detail/driven_run.hpp>
#include <pleach/referee/detail/offer.hpp>
#include <pleach/referee/driven/trials.hpp>
#include <pleach/spec/runs/briefing.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// Measures the baseline if that is still to do, and finishes what a killed process left. Returns
/// the trial that this has kept, if any.
inline result<std::optional<node_id>> bring_to_rest(const spec& source, const fs::path& run_dir) {
  auto run = driven_run::open(source, run_dir);
  PLEACH_DETAIL_TRY(run);
  if (run->is_at_rest()) return std::nullopt;
  const node_id before = run->search().tree().current();
  PLEACH_DETAIL_TRY(run->run());
  const node_id after = run->search().tree().current();
  return after > before ? std::optional(after) : std::nullopt;
}

inline std::string standing_of(const driven_run& run, const fs::path& run_dir) {
  const summary s = run.search().summary();
  const std::size_t kept = run.search().tree().path().size() - 1;
  std::string text = fmt::format("The baseline's {} is {:.4g}, {}.", s.metric,
                                 s.baseline_figure.value_or(0), name(s.origin));
  if (kept > 0)
    text += fmt::format(
        " With {} kept it is {:.4g}, a speed-up of {}. They are in {}, and as one diff in "
        "best.patch "
        "beside it.",
        counted(kept, "change"), s.best_figure.value_or(0), speedup_text(s.speedup),
        (run_dir / "patches").string());
  if (run.profile().empty())
    text += " Nothing says where the time goes; the spec's 'profile' would.";
  return text;
}

inline std::string whole_brief(const driven_run& run, const fs::path& run_dir) {
  const spec& source = run.frozen();
  const tree& t = run.search().tree();
  const briefing facts(source, run_dir);
  std::string context;
  for (const auto& [path, unused] : facts.context()) context += "- " + printable(path) + "\n";
  const std::vector<constraint> constraints = t.constraints();
  return section("Task", source.task) + section("Standing", standing_of(run, run_dir)) +
         brief_text({.tree = t,
                     .state = t.current_state(),
                     .profile = run.profile(),
                     .constraints = constraints}) +
         section("Hardware", facts.hardware()) + facts.commands_and_rules() +
         section("Read, but do not change", context);
}

/// Reads the verdict off a trial that has ended.
inline result<> state_trial(const driven_run& run, const node& n, change_verdict& j) {
  const job_result& last = run.notes().latest.at(n.id);
  const cause why = n.diagnosis.cause;
  if (blames_machine(why)) return error{"the machine failed: " + n.diagnosis.finding};
  j.trial = n.id;
  j.reason = n.diagnosis.finding;

  if (n.status == node_status::crashed && last.failure) {
    j.verdict = change_verdict::kind::failed;
    j.log = short_log(last.failure->log);
  } else if (n.status == node_status::crashed || why == cause::inaccurate ||
             why == cause::over_limit || why == cause::vetoed) {
    j.verdict = change_verdict::kind::wrong;
  } else {
    const campaign_options& options = run.frozen().options;
    comparison_plan plan = options.measurement.plan(job_kind::compare, options.goal);
    plan.max_pairs = last.pairs.size();
    change_verdict::kind found = two_sided_rule(options).verdict_on(last.pairs, plan).value();
    if (found == change_verdict::kind::faster) found = change_verdict::kind::inconclusive;
    state_speed(j, n.status == node_status::kept ? change_verdict::kind::faster : found, last.pairs,
                options.goal);
    if (!n.diagnosis.finding.empty() && why != cause::unconfirmed)
      j.reason += "; " + n.diagnosis.finding;
  }
  return {};
}

class next_trial {
 public:
  next_trial(driven_run& run, const offered_change& change) : run_(run), change_(change) {}

  /// `just_kept` was left unfinished, most likely by this very command.
  result<change_verdict> judge(const spec& live, const fs::path& run_dir,
                               std::optional<node_id> just_kept) && {
    std::optional<patch_file> patch;
    if (!change_.patch.empty()) {
      auto read = patch_file::read(change_.patch);
      PLEACH_DETAIL_TRY(read);
      patch = std::move(*read);
    }
    const offer_reader reader(run_.frozen(), live, tree_.current_state(), run_dir);
    const auto made = patch ? reader.of_patch(*patch) : reader.of_working_tree();
    PLEACH_DETAIL_TRY(made);
    const std::set<std::string> paths = changed_paths(reader.current(), made->files);
    std::string message = change_.message.empty() && patch ? patch->subject() : change_.message;
    if (trim(message).empty()) message = "Change " + join(paths, ", ");
    change_verdict j = blank_judgement(live, printable(trim(split(trim(message), '\n').front())));

    if (!made->fault.empty()) {
      j.reason = made->fault;
    } else if (paths.empty() && just_kept) {
      PLEACH_DETAIL_TRY(state_trial(run_, tree_[*just_kept], j));
    } else if (paths.empty()) {
      state_no_change(j);
      if (tree_.current() != tree::root) j.reason += " beyond what is kept";
    } else {
      PLEACH_DETAIL_TRY(try_files(reader.current(), made->files, j));
    }
    if (made->replaces) j.reason += "; it takes the place of a kept change to the same lines";
    name_left_out(j, made->left_out);
    if (tree_.best() != tree::root) j.total = run_.search().summary().speedup;
    return j;
  }

 private:
  result<std::vector<std::string>> bottlenecks() const {
    if (change_.bottleneck.empty()) return std::vector<std::string>{};
    std::vector<std::string> names;
    for (const bottleneck& entry : run_.profile()) names.push_back(entry.name);
    for (const std::string& pattern : {change_.bottleneck, "*" + change_.bottleneck + "*"}) {
      for (const std::string& name : names) {
        if (matches(pattern, name)) return std::vector{name};
      }
    }
    return error{"the profile has no entry " + quote(change_.bottleneck) +
                 (names.empty() ? "" : "; it has " + clip(join(names, ", "), 400))};
  }

  /// A change that did not build or run may try again, since the spec's limits can be raised.
  [[nodiscard]] const node* twin_of(const action& a) const {
    const auto found = std::find_if(tree_.begin(), tree_.end(), [&](const node& n) {
      return n.action().payload == a.payload && n.parent == tree_.current() &&
             n.status == node_status::reverted && n.diagnosis.cause != cause::inconclusive &&
             n.diagnosis.cause != cause::unconfirmed;
    });
    return found == tree_.end() ? nullptr : &*found;
  }

  result<> try_files(const source_files& before, const source_files& after, change_verdict& j) {
    action a = source_tree::change("patch", j.change, before, after);
    if (const node* twin = twin_of(a)) {
      PLEACH_DETAIL_TRY(state_trial(run_, *twin, j));
      j.reason += fmt::format("; it repeats trial {}, and was not run again", twin->id);
      return {};
    }
    while (tree_.has_tried(tree_.current_state().hash_with(a))) a.key += '+';
    const auto stored = run_.frozen().editable->files_of(tree_.current_state().with(a));
    if (!stored || !changed_paths(*stored, after).empty())
      return error{"the change cannot be stored as a patch: " +
                   (stored ? "it mixes line endings" : stored.error().message)};
    const auto aims = bottlenecks();
    PLEACH_DETAIL_TRY(aims);
    const auto outcome = run_.run({{.action = a, .bottlenecks = *aims}});
    PLEACH_DETAIL_TRY(outcome);
    if (tree_.trials_of(a).empty())
      return error{
          fmt::format("the campaign has stopped for its {}; raise or drop that in the spec",
                      outcome->stop == stop_reason::trials ? "max_trials" : name(outcome->stop))};
    PLEACH_DETAIL_TRY(state_trial(run_, tree_[tree_.trials_of(a).back()], j));
    if (auto held = run_.held_fields()) j.held = std::move(*held);
    return {};
  }

  driven_run& run_;
  const tree& tree_ = run_.search().tree();
  const offered_change& change_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<std::string> detail::next_brief(
    const spec& source, const std::filesystem::path& run_dir) try {
  PLEACH_DETAIL_TRY(detail::check_refereeable(source));
  const std::filesystem::path dir = detail::full_path(run_dir);
  // Another agent's trial may take minutes, and a brief need not wait for it.
  if (exists(dir / "journal.jsonl") && exists(detail::frozen_folder(dir))) {
    const auto run = detail::driven_run::read(source, dir);
    if (run && run->search().summary().baseline_figure) return detail::whole_brief(*run, dir);
  }
  const auto turn = detail::take_turn(source, dir);
  PLEACH_DETAIL_TRY(turn);
  PLEACH_DETAIL_TRY(detail::bring_to_rest(source, dir));
  const auto run = detail::driven_run::read(source, dir);
  PLEACH_DETAIL_TRY(run);
  return detail::whole_brief(*run, dir);
} catch (const std::filesystem::filesystem_error& problem) {
  return error{problem.what()};
}

PLEACH_DETAIL_INLINE result<change_verdict> detail::try_change(
    const spec& source, const std::filesystem::path& run_dir,
    const detail::offered_change& change) try {
  PLEACH_DETAIL_TRY(detail::check_refereeable(source));
  const std::filesystem::path dir = detail::full_path(run_dir);
  const auto turn = detail::take_turn(source, dir);
  PLEACH_DETAIL_TRY(turn);
  const auto just_kept = detail::bring_to_rest(source, dir);
  PLEACH_DETAIL_TRY(just_kept);
  auto run = detail::driven_run::open(source, dir);
  PLEACH_DETAIL_TRY(run);
  return detail::next_trial(*run, change).judge(source, dir, *just_kept);
} catch (const std::filesystem::filesystem_error& problem) {
  return error{problem.what()};
}

PLEACH_DETAIL_INLINE result<credit> detail::credit_changes(
    const spec& source, const std::filesystem::path& run_dir) try {
  PLEACH_DETAIL_TRY(detail::check_refereeable(source));
  const std::filesystem::path dir = detail::full_path(run_dir);
  if (!exists(detail::frozen_folder(dir)))
    return error{"no change has been tried here"}.at(run_dir.string());
  const auto turn = detail::take_turn(source, dir);
  PLEACH_DETAIL_TRY(turn);
  auto run = detail::driven_run::open(source, dir);
  PLEACH_DETAIL_TRY(run);
  PLEACH_DETAIL_TRY(run->run());
  if (run->search().tree().best() == tree::root)
    return error{"no change has been kept"}.at(run_dir.string());
  return run->measure_credit();
} catch (const std::filesystem::filesystem_error& problem) {
  return error{problem.what()};
}

}  // namespace pleach
