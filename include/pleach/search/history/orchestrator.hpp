// The choice of a campaign's next step. It reads the ledger, and answers with one event.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/search/detail/any_policies.hpp>
#include <pleach/search/detail/ledger.hpp>
#include <pleach/search/options.hpp>
#include <pleach/search/specialist.hpp>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The first event of a campaign with this team and these options.
inline result<events::started> opening(const team& specialists, const campaign_options& o) {
  events::started start{.seed = o.seed, .goal = o.goal, .priors = o.priors, .metric = o.metric};
  for (const specialist& member : specialists.members) {
    const auto& baseline = member.baseline();
    if (!baseline) continue;
    PLEACH_DETAIL_TRY(*baseline);
    const action& a = **baseline;
    if (state(start.baseline).has_parameters(a.key)) {
      return error{"two specialists have parameters under the key " + quote(a.key)};
    }
    start.baseline.push_back(a);
  }
  return start;
}

/// Stored results only hold for the same seed, goal and baseline. The stored priors stay in force.
inline result<> same_campaign(const events::started& stored, const events::started& now) {
  const auto differs = [](const std::string& what, const auto& then, const auto& given) {
    return error{"the stored campaign has " + what + " " + std::string(then) + ", not " +
                 std::string(given)};
  };
  if (stored.seed != now.seed)
    return differs("seed", std::to_string(stored.seed), std::to_string(now.seed));
  if (stored.goal != now.goal) return differs("goal", name(stored.goal), name(now.goal));
  if (stored.baseline != now.baseline) {
    return differs("the baseline", "{" + state(stored.baseline).settings().text() + "}",
                   "{" + state(now.baseline).settings().text() + "}");
  }
  return {};
}

/// A space may grow between runs. If it has shrunk, the stored result may no longer be in it.
inline result<> still_admitted(const tree& t, const team& specialists) {
  for (const state& kept : {t.state_of(t.best()), t.current_state()}) {
    for (const action& a : kept.actions()) {
      if (const auto admitted =
              specialists.admit({.kind = a.kind, .key = a.key, .payload = kept.expanded(a)});
          !admitted)
        return admitted.error().at("the stored campaign kept " + a.text() +
                                   ", which is now refused");
    }
  }
  return {};
}

/// How far `figure` falls short of the target, in percent; 0 or less once it is reached.
inline double gap_percent(double figure, double target, goal aim) {
  return 100 * (aim == goal::min ? figure - target : target - figure) / target;
}

/// The limit that forbids another trial, if any.
inline std::optional<stop_reason> limit_reached(const ledger& book, const campaign_options& o,
                                                bool out_of_time) {
  const std::optional<double> figure = book.kept.at(book.tree.best()).figure;
  const bool counts = book.tree[book.tree.best()].diagnosis.cause != cause::over_limit;
  if (counts && o.target_figure && figure && gap_percent(*figure, *o.target_figure, o.goal) <= 0) {
    return stop_reason::target;
  }
  if (book.tree.trials() >= o.max_trials) return stop_reason::trials;
  if (out_of_time) return stop_reason::time;
  if (o.plateau && book.since_keep >= *o.plateau) return stop_reason::plateau;
  return std::nullopt;
}

/// Why the campaign itself will not try `offer` at the current state, whatever the critic thinks.
inline std::optional<std::string> obstacle(const tree& t, const proposal& offer) {
  const action& a = offer.action;
  const std::uint64_t next = t.current_state().hash_with_all(offer);
  if (next == t.current_state().hash()) return "it changes nothing";
  if (const constraint* c = t.forbidding(a)) return "a constraint forbids it: " + c->reason;
  for (const action& other : offer.along) {
    if (const constraint* c = t.forbidding(other)) return "a constraint forbids it: " + c->reason;
    const auto has_its_key = [&](const action& b) { return b.key == other.key; };
    if (other.key == a.key ||
        std::count_if(offer.along.begin(), offer.along.end(), has_its_key) > 1)
      return "it changes " + quote(other.key) + " twice";
  }
  if (!t.has_tried(next)) return std::nullopt;
  // A trial does not count if the machine spoiled it, or if it was measured against a state that
  // has since been given up.
  if (const auto trials = t.trials_of(a); !trials.empty()) {
    const node& last = t[trials.back()];
    if (trials.size() < 3 && blames_machine(last.diagnosis.cause)) return std::nullopt;
    if (t.orphaned(last.id)) return std::nullopt;
  }
  return "it leads to a state that was tried";
}

/// Keeps a proposal from elsewhere, such as a stored recipe, inside the space of its key's tuner.
inline std::optional<std::string> objection(const team& specialists, const action& a) {
  const auto admitted = specialists.admit(a);
  if (!admitted) return admitted.error().message;
  if (*admitted != a) return "it sets a parameter that is inactive";
  return std::nullopt;
}

/// Asks the first specialist that has no open proposal and is not spent.
inline result<std::optional<events::proposed>> consult(const ledger& book, team& specialists,
                                                       const any_policies& policies,
                                                       std::uint64_t seed) {
  if (book.phase == phase::returned) return std::nullopt;
  const tree& t = book.tree;
  std::vector<specialist>& members = specialists.members;
  std::vector<bool> busy(members.size());
  for (const auto& [offer, from, revived] : book.frontier.open()) {
    if (from && *from < busy.size() && !busy[*from]) busy[*from] = !obstacle(t, offer);
  }
  std::size_t index = 0;
  while (index < members.size() && (busy[index] || book.spent.contains(index))) ++index;
  if (index == members.size()) return std::nullopt;

  const std::vector<constraint> constraints = t.constraints();
  brief told{.tree = t,
             .state = t.current_state(),
             .profile = book.profile(),
             .constraints = constraints,
             .refused = book.refused,
             .seed = combine(combine(seed, index), t.trials())};
  if (book.baseline) told.origin = book.baseline->origin;
  events::proposed sorted{.specialist = index};
  if (const auto own = book.memos.find(index); own != book.memos.end()) told.memos = own->second;
  told.leave_memo = [&](std::string memo) { sorted.memos.push_back(std::move(memo)); };
  auto offers = members[index].propose(told);
  if (!offers) return offers.error().at("specialist " + std::to_string(index + 1));

  std::unordered_set<std::uint64_t> seen;
  std::unordered_set<std::uint64_t> listed;
  for (const refusal& r : book.refused) listed.insert(r.action.hash());
  for (proposal& p : *offers) {
    p.action = t.current_state().reduced(p.action);
    if (p.claimed_speedup && !is_positive(*p.claimed_speedup)) p.claimed_speedup.reset();
    if (p.expected_gain && !(is_finite(*p.expected_gain) && *p.expected_gain >= 0))
      p.expected_gain.reset();
    std::optional<std::string> reason = obstacle(t, p);
    if (!reason && (book.frontier.holds(p.action) || !seen.insert(p.action.hash()).second)) {
      reason = "it is open already";
    }
    if (!reason)
      reason = objection(specialists, {.kind = p.action.kind,
                                       .key = p.action.key,
                                       .payload = t.current_state().expanded(p.action)});
    for (action& other : p.along) {
      other = t.current_state().reduced(other);
      if (!reason)
        reason = objection(
            specialists,
            {.kind = other.kind, .key = other.key, .payload = t.current_state().expanded(other)});
    }
    if (!reason && !p.along.empty() && !specialists.allows(t.current_state().with_all(p)))
      reason = "together, its changes break a constraint";
    if (!reason) reason = policies.refuse(p, t);
    if (!reason) {
      sorted.accepted.push_back(std::move(p));
    } else if (listed.insert(p.action.hash()).second) {
      sorted.refused.push_back({.action = std::move(p.action), .reason = std::move(*reason)});
    }
  }
  return sorted;
}

struct choice {
  const proposal* offer = nullptr;
  score_terms terms{};
  double score = 0;
  double gain = 0;  ///< The part of the program's time that it is expected to save.

  [[nodiscard]] events::chosen event(const tree& t) const {
    return {.node = t.size(), .action = offer->action, .terms = terms, .score = score};
  }
};

/// Scores every open proposal against the current profile. The best comes first.
inline std::vector<choice> choose(const ledger& book, const campaign_options& o,
                                  const any_policies& policies) {
  const std::optional<double> figure = book.kept.at(book.tree.current()).figure;
  const double urgency = o.target_figure && figure
                             ? urgency_for_gap(gap_percent(*figure, *o.target_figure, o.goal))
                             : 1;

  std::vector<choice> ranked;
  std::vector<score_terms> candidates;
  for (const auto& [offer, from, revived] : book.frontier.open()) {
    if (obstacle(book.tree, offer)) continue;
    score_terms terms = book.experience.expect(offer, book.share_of(offer), urgency);
    terms.estimate = policies.expect(offer, terms.estimate, book.tree);
    const action_estimate& e = terms.estimate;
    // They go into the journal, which can hold no NaN.
    if (!is_finite(e.gain + e.cost + e.accuracy_risk + e.crash_risk)) terms.estimate = {};
    candidates.push_back(terms);
    ranked.push_back({.offer = &offer, .gain = terms.estimate.gain * survival(terms.estimate)});
  }
  if (candidates.empty()) return {};
  scale_gains(candidates);

  // Rounding makes ties exact, so that they go to the earlier proposal in any unit of cost.
  const auto rounded = [&](const action_estimate& a, const search_context& c) {
    return std::round(policies.score(a, c) * 1e9) / 1e9;
  };
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    const double score = rounded(candidates[i].estimate, candidates[i].context);
    ranked[i].terms = candidates[i];
    ranked[i].score = is_finite(score) ? score : 0;
  }
  std::swap(ranked[0], ranked[score_all(rounded, candidates).value_or(0)]);
  return ranked;
}

/// The return to the ancestor that the traversal picks, if any.
inline result<std::optional<events::returned>> way_back(const ledger& book,
                                                        const any_policies& policies) {
  std::vector<events::returned> ways = book.frontier.ways_back(book.tree);
  std::vector<node_id> open;
  open.reserve(ways.size());
  for (const events::returned& way : ways) open.push_back(way.node);
  const std::optional<node_id> picked =
      open.empty() ? std::nullopt : policies.go_to(book.tree, open);
  if (!picked) return std::nullopt;
  for (events::returned& way : ways) {
    if (way.node == *picked) return std::move(way);
  }
  return error{"the traversal chose node " + std::to_string(*picked) + ", which is not open"};
}

/// `r` with its cost, if it makes sense now and would change something.
inline std::optional<events::requested> grant(const ledger& book, const campaign_options& o,
                                              request r) {
  const tree& t = book.tree;
  std::erase_if(r.nodes, [&](node_id id) { return id == tree::root || id >= t.size(); });
  request_cost cost;
  bool sensible = true;
  switch (r.remedy) {
    case remedy::pause:
      sensible = is_positive(r.seconds);
      cost.seconds = r.seconds;
      break;
    case remedy::stop: cost.trials = o.max_trials - std::min(o.max_trials, t.trials()); break;
    case remedy::recheck:
      sensible = !book.has_job(job_kind::survey) && book.vitals.checked_at < t.finished().size();
      break;
    case remedy::roll_back:
      sensible = r.nodes.size() == 1 && t.sound(r.nodes[0]);
      if (sensible) cost.slowdown = std::exp(t[t.current()].level - t[t[r.nodes[0]].parent].level);
      break;
    case remedy::revive:
      std::erase_if(r.nodes, [&](node_id id) {
        return book.frontier.holds(t[id].action()) || obstacle(t, t[id].proposal) ||
               (book.parts.is_open() &&
                book.parts.has_read(id));  // its group has a race of its own
      });
      cost.trials = r.nodes.size();
      sensible = !r.nodes.empty();
      break;
    case remedy::lift: {
      const std::vector<constraint> holding = t.constraints();
      sensible = std::any_of(holding.begin(), holding.end(),
                             [](const constraint& c) { return c.provisional; });
      break;
    }
  }
  if (!sensible) return std::nullopt;
  return events::requested{.request = std::move(r), .cost = cost};
}

}  // namespace pleach::detail
