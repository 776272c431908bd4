#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/referee/compare_versions.hpp>
#include <pleach/referee/detail/findings.hpp>
#include <pleach/referee/detail/version_list.hpp>
#include <pleach/search/bench/bench.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/spec/runs/spec_bench.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// The planner of a comparison: the base first, and then one job for each pair of versions.
class version_judge {
 public:
  version_judge(const spec& source, command_target target, std::shared_ptr<run_store> store,
                std::uint64_t scope)
      : source_(source),
        target_(std::move(target)),
        rule_(source.options),
        bench_(any_executor::calling([this](const job& work) { return carry_out(work); }),
               {two_sided_rule::lengthened(source.options),
                erase_policies(critic_for(source, target_.run_dir()), ucb_heuristic{}, rule_,
                               depth_first{}, learned_priors{}),
                std::move(store), scope}) {}

  result<> try_base() {
    say("building and running the base");
    if (const auto ran = bench_.run(bench_.runs_of(source_.original(), 2)); !ran)
      return error{ran.error().message + (last_log_.empty() ? "" : ": " + short_log(last_log_))};
    auto held = target_.held_fields(source_.original());
    PLEACH_DETAIL_TRY(held);
    held_ = std::move(*held);
    return {};
  }

  /// A version that changes nothing is still `timed` if the user has asked for just that.
  result<change_verdict> judge(const entry_version& v, const state& reference, bool timed) {
    change_verdict j = blank_judgement(source_, v.name);
    j.held = held_;
    if (!v.fault.empty()) {
      j.reason = v.fault;
    } else if (v.taken.empty() && (!timed || !v.left_out.empty())) {
      state_no_change(j);
    } else {
      say("measuring " + v.name);
      PLEACH_DETAIL_TRY(measure(v.subject, reference, j));
    }
    name_left_out(j, v.left_out);
    return j;
  }

  /// `line` begins with the version from which the commits start.
  result<> add_commits(const std::vector<entry_version>& line, change_verdict& whole) {
    const state* sound = line.empty() ? nullptr : &line.front().subject;
    for (std::size_t i = 1; i < line.size(); ++i) {
      auto j = judge(line[i], *sound, false);
      PLEACH_DETAIL_TRY(j);
      if (j->pairs > 0 && j->speedup) sound = &line[i].subject;
      if (!j->passes()) whole.reason += fmt::format("; commit {} {}", j->change, fate_of(*j));
      whole.commits.push_back(std::move(*j));
    }
    return {};
  }

 private:
  static const char* fate_of(const change_verdict& j) {
    return j.verdict == change_verdict::kind::slower  ? "is slower"
           : j.verdict == change_verdict::kind::wrong ? "is wrong"
                                                      : "fails";
  }

  void say(const std::string& line) const {
    if (source_.say) source_.say(line);
  }

  job_result carry_out(const job& work) {
    job_result done = perform(target_, work, source_.options.host);
    last_log_ = done.failure ? done.failure->log : "";
    return done;
  }

  result<> measure(const state& subject, const state& reference, change_verdict& j) {
    const job pairs = bench_.pairs_of(job_kind::compare, subject, reference);
    for (const job& work : {bench_.runs_of(subject, 0), pairs}) {
      const auto done = bench_.run(work);
      PLEACH_DETAIL_TRY(done);
      if (const auto refused = bench_.objection(work, *done)) {
        j.verdict = done->failure ? change_verdict::kind::failed : change_verdict::kind::wrong;
        j.reason = refused->finding;
        if (done->failure) j.log = short_log(done->failure->log);
        return {};
      }
      if (done->pairs.empty()) continue;
      state_speed(
          j, rule_.verdict_on(done->pairs, work.plan).value_or(change_verdict::kind::inconclusive),
          done->pairs, work.plan.goal);
    }
    return {};
  }

  const spec& source_;
  command_target target_;
  two_sided_rule rule_;
  bench bench_;
  std::vector<std::string> held_;
  std::string last_log_;
};

inline result<change_verdict> judge_versions(spec& source, const std::string& base,
                                             const std::string& candidate, bool with_commits,
                                             const fs::path& scratch, const fs::path& run_dir) {
  version_list versions(source, scratch, run_dir);
  PLEACH_DETAIL_TRY(versions.set_base(base));
  const auto whole = versions.candidate(candidate);
  PLEACH_DETAIL_TRY(whole);
  const auto line = with_commits ? versions.commits() : std::vector<entry_version>{};
  PLEACH_DETAIL_TRY(line);

  const auto log = journal::open_runs(run_dir / "comparison.jsonl");
  PLEACH_DETAIL_TRY(log);
  log->set_surroundings(source.stored_text + processor_name() + hex_text(versions.base_hash()));
  auto target = command_target::open(source, run_dir);
  PLEACH_DETAIL_TRY(target);
  version_judge judge(source, std::move(*target), log->runs(), 0);
  if (const auto sound = whole->fault.empty() ? judge.try_base() : result<>(); !sound) {
    const bool is_hinted = versions.base_is_a_revision() && !source.options.host.cancelled();
    return sound.error().at(quote(base) + (is_hinted ? ", which has only what is committed" : ""));
  }
  auto found = judge.judge(*whole, source.original(), true);
  PLEACH_DETAIL_TRY(found);
  found->change = candidate + " against " + base;
  PLEACH_DETAIL_TRY(judge.add_commits(*line, *found));
  // The runs were stored for a resume. The same question on another day deserves fresh ones.
  fs::remove(run_dir / "comparison.jsonl");
  return found;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<change_verdict> compare_versions(
    spec source, const std::string& base, const std::string& candidate,
    const detail::versions_options& options) try {
  PLEACH_DETAIL_TRY(detail::check_refereeable(source));
  const auto scratch = detail::scratch_folder::make();
  PLEACH_DETAIL_TRY(scratch);
  const std::filesystem::path run_dir =
      options.dir.empty() ? scratch->path() / "run" : detail::full_path(options.dir);
  if (std::filesystem::exists(run_dir / "journal.jsonl"))
    return error{"it holds a campaign; give the comparison a folder of its own"}.at(
        options.dir.string());
  detail::output_folder out(run_dir, source.say);
  for (const char* name : {"verdict.json", "verdict.md"}) out.remove(name);
  auto found =
      detail::judge_versions(source, base, candidate, options.commits, scratch->path(), run_dir);
  PLEACH_DETAIL_TRY(found);
  PLEACH_DETAIL_TRY(out.write("verdict.json", json_text(*found) + "\n"));
  PLEACH_DETAIL_TRY(out.write("verdict.md", detail::verdict_markdown(*found)));
  return found;
} catch (const std::filesystem::filesystem_error& problem) {
  return error{problem.what()};
}

}  // namespace pleach
