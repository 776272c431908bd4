// Whether a stored event can follow those before it. Only a damaged journal holds one that cannot.
#pragma once

#include <algorithm>
#include <pleach/core/result.hpp>
#include <pleach/search/detail/ledger.hpp>
#include <variant>

namespace pleach::detail {

struct event_check {
  const ledger& book;

  result<> admits(const event& e) const {
    const bool first = std::holds_alternative<events::started>(e.body);
    if (first == book.start.has_value())
      return error{"a campaign starts once, with its first event"};
    if (std::visit([&](const auto& body) { return fits(body); }, e.body)) return {};
    return error{"the event does not follow from those before it"};
  }

 private:
  static bool fits(const auto& /*always*/) { return true; }
  [[nodiscard]] bool fits(const events::chosen& e) const {
    if (!e.again) return e.node == book.tree.size() && (e.joint || book.frontier.holds(e.action));
    if (e.node >= book.tree.size() || book.trials.contains(e.node)) return false;
    if (e.again->kind == job_kind::survey) return book.tree.on_path(e.node);
    const bool tests = e.again->kind == job_kind::confirm;
    return book.tree[e.node].status != node_status::kept && book.tree.on_path(e.again->against) &&
           is_positive(e.again->lead.value) && (tests || e.again->kind == job_kind::screen);
  }
  [[nodiscard]] bool fits(const events::returned& e) const { return book.tree.on_path(e.node); }
  [[nodiscard]] bool fits(const events::requested& e) const {
    const auto& nodes = e.request.nodes;
    if (std::any_of(nodes.begin(), nodes.end(), [&](node_id n) { return n >= book.tree.size(); }))
      return false;
    return e.request.remedy != remedy::roll_back || (nodes.size() == 1 && can_condemn(nodes[0]));
  }
  [[nodiscard]] bool fits(const events::told& e) const {
    const auto found = book.jobs.find(e.job);
    if (found == book.jobs.end() || found->second.kind != e.kind || found->second.node != e.node)
      return false;
    const decision& d = e.decision;
    if (d.blamed && *d.blamed >= book.tree.size()) return false;
    switch (d.outcome) {
      case outcome::noted:
        if (e.kind == job_kind::screen) return book.tree[e.node].status != node_status::running;
        return !is_trial(e.kind) && (d.next || takes_pairs(e.kind) != e.result.pairs.empty());
      case outcome::advanced:
      case outcome::rebased: return is_trial(e.kind) && d.next && is_trial(*d.next);
      case outcome::kept:
        return is_trial(e.kind) && d.speedup && !e.result.pairs.empty() &&
               book.tree[e.node].parent == book.tree.current();
      case outcome::reverted:
      case outcome::crashed: return is_trial(e.kind);
      case outcome::condemned: return d.blamed && can_condemn(*d.blamed);
      default: return true;
    }
  }
  [[nodiscard]] bool can_condemn(node_id id) const {
    return id != tree::root && book.tree.sound(id);
  }
};

}  // namespace pleach::detail
