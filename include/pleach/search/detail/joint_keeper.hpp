// The part of the bookkeeper's fold that concerns trials which are judged by their parts.
#pragma once

#include <pleach/search/detail/ledger.hpp>

namespace pleach::detail {

struct joint_keeper {
  ledger& book;

  /// The new trial that `e` begins. It takes each of its changes that is open.
  node& open(const events::chosen& e) const {
    proposal joint{.action = e.action, .along = e.joint->along};
    std::vector<action> changes = joint.along;
    changes.push_back(e.action);
    for (const action& a : changes) {
      if (book.frontier.holds(a))
        book.spent.erase(book.frontier.take(a).specialist.value_or(SIZE_MAX));
    }
    if (const std::size_t g = book.parts.group_of(e.action.key); g != 0 && joint.along.empty())
      joint.bottlenecks = book.parts.groups[g].bottlenecks;
    return book.tree.open(std::move(joint));
  }

  void chosen(const events::chosen& e) const {
    book.parts.open(book.tree[e.node], *e.joint, book.tree);
    if (e.joint->counts_harm) book.parts.count_harm(book.tree);
    if (e.joint->soaks) book.trials[e.node].soak_runs = tuned::clean_runs;
    if (e.joint->traces && !book.traces.pending.empty()) {
      book.traces.pending[0].probe = e.node;
      if (book.traces.pending[0].comes_and_goes)
        book.trials[e.node].soak_runs = tuned::suspect_runs;
    }
    if (e.joint->lead) book.assembled = {e.node, *e.joint->lead};
  }

  /// Before the trial is closed.
  void told(const events::told& e) const {
    const decision& d = e.decision;
    const cause why = d.diagnosis.cause;
    const auto is_beyond = [](const auto& use) { return use.second > 1; };
    // Whether a configuration is within an allowance depends on what the others use.
    if (std::any_of(d.used.begin(), d.used.end(), is_beyond)) book.parts.close();
    const bool ends = d.outcome == outcome::noted || d.outcome == outcome::reverted ||
                      d.outcome == outcome::crashed;
    if (!ends || !is_trial(e.kind) || !book.parts.has_read(e.node) || book.parts.groups.empty())
      return;

    const bool spoiled = blames_machine(why) || why == cause::superseded;
    const bool failed =
        !spoiled && (d.outcome == outcome::crashed || e.result.cut_off_s ||
                     why == cause::inaccurate || why == cause::vetoed || why == cause::over_limit);
    if (!failed && !spoiled && e.kind == job_kind::screen)
      book.parts.take(e.node, e.result, book.evidence.runs().starts_cold(), book.tree);
    if (book.parts.groups.empty()) {
      book.traces.pending.clear();
    } else if (book.traces.awaits(e.node)) {
      book.traces.hear(spoiled ? std::nullopt : std::optional(!failed), book.parts, book.tree);
    } else if (failed) {
      const std::string message = e.result.failure ? e.result.failure->message : "";
      const bool comes_and_goes =
          may_be_chance(why) && book.reliability.intermittent && !book.reliability.flaky();
      book.traces.begin(book.tree[e.node], message + "\n" + d.diagnosis.finding, comes_and_goes,
                        book.parts, book.tree);
    }
  }

  /// The current state has changed. `withdrawn` is the kept state that was given up, if any.
  void moved(std::optional<node_id> withdrawn = {}) const {
    const tree& t = book.tree;
    if (!book.parts.has_read(t.current())) book.parts.follow(t[t.current()], t);
    if (withdrawn && book.parts.has_read(*withdrawn) && !book.parts.groups.empty())
      book.traces.begin(t[*withdrawn], "", true, book.parts, book.tree);
  }
};

}  // namespace pleach::detail
