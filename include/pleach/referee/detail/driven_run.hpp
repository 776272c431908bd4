// A campaign that goes on for one trial in each process. It throws filesystem_error.
#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <pleach/credit/credit.hpp>
#include <pleach/memory/credit_file.hpp>
#include <pleach/referee/detail/findings.hpp>
#include <pleach/referee/detail/frozen_baseline.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/spec/runs/export.hpp>
#include <pleach/spec/runs/spec_bench.hpp>
#include <pleach/spec/runs/spec_context.hpp>
#include <string>
#include <utility>

namespace pleach::detail {

/// Waits until no other process works on the run, since two measurements would disturb each other.
inline result<descriptor> take_turn(const spec& source, const fs::path& run_dir) {
  if (fs::create_directories(run_dir) || fs::is_empty(run_dir))
    PLEACH_DETAIL_TRY(write_text(run_dir / ".gitignore", "*\n"));  // an agent commits all it finds
  descriptor turn(::open((run_dir / ".turn").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  for (bool said = false; !turn || ::flock(turn.get(), LOCK_EX | LOCK_NB) != 0; said = true) {
    if (!turn || errno != EWOULDBLOCK) return error{system_message()}.at(run_dir.string());
    if (!said && source.say) source.say("waiting for another trial of this run to end");
    if (source.options.host.cancelled()) return error{"cancelled"};
    source.options.host.pause(0.1);
  }
  return turn;
}

/// What the tree leaves out of a campaign's events.
struct job_notes {
  std::map<node_id, pleach::profile> profiles{};
  std::map<node_id, job_result> latest{};  ///< Of a trial's own jobs, or the baseline's.

  void take(const events::told& e) {
    if (!e.result.profile.empty()) profiles[e.node] = e.result.profile;
    if (is_trial(e.kind) || e.node == tree::root) latest[e.node] = e.result;
  }
};

/// Its one specialist has the baseline's settings, and whatever change has been offered.
struct outside_specialist {
  action settings{};
  std::shared_ptr<proposals> offered{};

  [[nodiscard]] proposals propose(const brief& /*any*/) const {
    return std::exchange(*offered, {});
  }
};

struct with_settings : outside_specialist {
  [[nodiscard]] result<action> baseline() const { return settings; }
};

class driven_run {
 public:
  using campaign_type = campaign<default_critic, ucb_heuristic, two_sided_rule>;

  /// Only for reading, so it needs no turn. The baseline must be frozen.
  static result<driven_run> read(const spec& live, const fs::path& run_dir) {
    auto frozen = on_frozen_baseline(live, run_dir);
    PLEACH_DETAIL_TRY(frozen);
    driven_run run(live, std::move(*frozen), run_dir);
    std::string stored;
    PLEACH_DETAIL_TRY(run.read_notes(true, &stored));
    const auto context = spec_context::of(*run.frozen_, run_dir);
    PLEACH_DETAIL_TRY(context);
    PLEACH_DETAIL_TRY(context->admits(stored, run_dir));
    return run;
  }

  /// The caller must have the turn.
  static result<driven_run> open(const spec& live, const fs::path& run_dir) {
    const bool is_new = !fs::exists(run_dir / "journal.jsonl");
    if (is_new) fs::remove_all(frozen_folder(run_dir));
    auto frozen = on_frozen_baseline(live, run_dir);
    PLEACH_DETAIL_TRY(frozen);
    driven_run run(live, std::move(*frozen), run_dir);
    auto stored = open_spec_journal(*run.frozen_, run_dir, run.search_, {});
    PLEACH_DETAIL_TRY(stored);
    if (!*stored) return open(live, run_dir);
    run.stored_ = std::move(*stored);
    PLEACH_DETAIL_TRY(run.read_notes(false, nullptr));
    run.search_.observe(
        [notes = run.notes_](const events::told& e, const tree& /*unused*/) { notes->take(e); });
    return run;
  }

  [[nodiscard]] const spec& frozen() const noexcept { return *frozen_; }
  [[nodiscard]] const campaign_type& search() const noexcept { return search_; }
  [[nodiscard]] const job_notes& notes() const noexcept { return *notes_; }

  /// Whether the baseline has been measured, and no process left work undone.
  [[nodiscard]] bool is_at_rest() const {
    const summary s = search_.summary();
    return s.stop != stop_reason::unfinished && !is_abrupt(s.stop);
  }

  /// Of the nearest state that has one.
  [[nodiscard]] pleach::profile profile() const {
    const std::span<const node_id> path = search_.tree().path();
    for (auto id = path.rbegin(); id != path.rend(); ++id) {
      if (notes_->profiles.contains(*id)) return notes_->profiles.at(*id);
    }
    return {};
  }

  /// Does all that is due, with `offered` as new trials, and writes the exports. Call it once.
  result<summary> run(proposals offered = {}) {
    // A trial runs the best state anyway, and a keep is measured against the baseline afresh.
    if (!offered.empty()) search_.skip_recheck();
    *offered_ = std::move(offered);
    PLEACH_DETAIL_TRY(open_target());
    // Single runs serve a race among many candidates. Here each gets its pairs at once.
    auto in_pairs = any_executor::calling([&](job work) {
      if (work.kind == job_kind::screen) work.runs = {};
      announce(work);
      return perform(*target_, work, frozen_->options.host);
    });
    auto outcome = search_.run(in_pairs);
    stored_->context.forget_outputs(*frozen_, stored_->log);
    PLEACH_DETAIL_TRY(outcome);
    PLEACH_DETAIL_TRY(write_exports(nullptr));
    if (is_abrupt(outcome->stop)) return why_stopped(*outcome);
    return outcome;
  }

  /// After `run`.
  result<std::vector<std::string>> held_fields() const {
    return target_->held_fields(frozen_->original());
  }

  /// After `run`.
  result<credit> measure_credit() {
    credit_options options = frozen_->credit.value_or(credit_options{});
    options.warmup = frozen_->options.measurement.warmup;
    auto earned = pleach::measure_credit(*target_, search_, options);
    PLEACH_DETAIL_TRY(earned);
    PLEACH_DETAIL_TRY(write_credit(run_dir_, *earned));
    PLEACH_DETAIL_TRY(write_exports(&*earned));
    return earned;
  }

 private:
  driven_run(const spec& live, spec frozen, fs::path run_dir)
      : frozen_(std::make_unique<spec>(std::move(frozen))),
        run_dir_(std::move(run_dir)),
        prefix_(repository_prefix(live.sources)),
        search_(specialists(), two_sided_rule::lengthened(frozen_->options), driven_critic(), {},
                two_sided_rule(frozen_->options)) {}

  [[nodiscard]] team specialists() const {
    const outside_specialist own{{.key = spec::key, .payload = frozen_->baseline}, offered_};
    return frozen_->baseline.empty() ? team(own) : team(with_settings{own});
  }

  /// The agent decides what deserves another trial. And a shared machine drifts all the time, which
  /// the pairs cancel.
  [[nodiscard]] default_critic driven_critic() const {
    default_critic watchful = critic_for(*frozen_, run_dir_);
    watchful.get<introspection>().window = 0;
    watchful.get<drift_guard>().max_drift = std::numeric_limits<double>::max();
    return watchful;
  }

  result<> read_notes(bool replay, std::string* context) {
    const auto take = [&](const event& e) {
      if (const auto* told = std::get_if<events::told>(&e.body)) notes_->take(*told);
      return replay ? search_.replay(e) : result<>();
    };
    return journal::read(run_dir_ / "journal.jsonl", take, context);
  }

  result<> open_target() {
    auto opened = command_target::open(*frozen_, run_dir_);
    PLEACH_DETAIL_TRY(opened);
    target_ = std::move(*opened);
    return {};
  }

  void announce(const job& work) const {
    constexpr std::array doing{"running the baseline",
                               "profiling it",
                               "building and checking it",
                               "timing it against the best state so far",
                               "timing it again, on fresh inputs",
                               "timing it once more, since its gain is surprising",
                               "timing the best state against the baseline"};
    if (frozen_->say) frozen_->say(doing.at(static_cast<std::size_t>(work.kind)));
  }

  result<> write_exports(const credit* earned) const {
    return export_best(*frozen_, search_.summary(), search_.tree(), run_dir_, prefix_, earned);
  }

  /// A baseline that has never worked is forgotten, so that it can be mended.
  [[nodiscard]] error why_stopped(const summary& s) const {
    if (s.stop != stop_reason::baseline_failed)
      return {(s.note.empty() ? std::string(name(s.stop)) : s.note) + "; the same command goes on"};
    if (search_.tree().trials() == 0) fs::remove(run_dir_ / "journal.jsonl");
    const auto found = notes_->latest.find(tree::root);
    const bool has_log = found != notes_->latest.end() && found->second.failure;
    return {"the baseline failed (of files that git tracks, it has what is committed): " + s.note +
            (has_log ? ": " + short_log(found->second.failure->log) : "")};
  }

  std::unique_ptr<spec> frozen_;
  fs::path run_dir_;
  std::string prefix_;
  std::shared_ptr<proposals> offered_ = std::make_shared<proposals>();
  std::shared_ptr<job_notes> notes_ = std::make_shared<job_notes>();
  campaign_type search_;
  std::optional<spec_journal> stored_;
  std::optional<command_target> target_;
};

}  // namespace pleach::detail
