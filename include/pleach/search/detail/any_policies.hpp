// Where the types of a campaign's policies are checked, and erased.
#pragma once

#include <concepts>
#include <optional>
#include <pleach/critic/critic.hpp>
#include <pleach/critic/guardrails.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <pleach/score.hpp>
#include <pleach/search/job.hpp>
#include <pleach/search/policies.hpp>
#include <pleach/search/priors.hpp>
#include <pleach/tree/traversal.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// All that the engine asks of its policies.
class any_policies {
 public:
  any_policies() = default;
  any_policies(const any_policies&) = delete;
  any_policies& operator=(const any_policies&) = delete;
  virtual ~any_policies() = default;

  [[nodiscard]] virtual std::optional<std::string> refuse(const proposal& offer,
                                                          const tree& t) const = 0;
  [[nodiscard]] virtual ruling review(const trial_evidence& e) const = 0;
  [[nodiscard]] virtual std::optional<explanation> diagnose(const failure& f, const node& failed,
                                                            const tree& t) const = 0;
  [[nodiscard]] virtual std::vector<request> inspect(const situation& s) const = 0;

  [[nodiscard]] virtual action_estimate expect(const proposal& offer,
                                               const action_estimate& learned,
                                               const tree& t) const = 0;
  [[nodiscard]] virtual double score(const action_estimate& a, const search_context& c) const = 0;
  [[nodiscard]] virtual std::optional<node_id> go_to(const tree& t,
                                                     std::span<const node_id> open) const = 0;

  [[nodiscard]] virtual verdict decide(std::span<const sample_pair> pairs,
                                       const comparison_plan& plan) const = 0;
  /// The default rule is the only one that a worker in another process has too.
  [[nodiscard]] virtual bool has_own_rule() const = 0;

  std::vector<std::string> hooks;  ///< That the user's own policies have.
};

inline void give_rule(job& work, const std::shared_ptr<const any_policies>& policies) {
  if (policies->has_own_rule()) work.custom_rule = std::bind_front(&any_policies::decide, policies);
}

template <class Critic, class Heuristic, class Rule, class Traversal, class Priors>
class policies_of final : public any_policies {
  static_assert(
      traversal<Traversal>,
      "a traversal must be callable as optional<node_id>(const tree&, span<const node_id>)");
  static_assert(prior_model<Priors>,
                "a prior model must be callable as action_estimate(const proposal&, const "
                "action_estimate&, const tree&)");

 public:
  policies_of(Critic policy, Heuristic heuristic, Rule rule, Traversal pick, Priors priors)
      : critic_({}, noted(std::move(policy))),
        heuristic_(std::move(heuristic)),
        rule_(std::move(rule)),
        pick_(std::move(pick)),
        priors_(std::move(priors)) {}

  [[nodiscard]] std::optional<std::string> refuse(const proposal& offer,
                                                  const tree& t) const override {
    return critic_.refuse(offer, t);
  }
  [[nodiscard]] ruling review(const trial_evidence& e) const override { return critic_.review(e); }
  [[nodiscard]] std::optional<explanation> diagnose(const failure& f, const node& failed,
                                                    const tree& t) const override {
    return critic_.diagnose(f, failed, t);
  }
  [[nodiscard]] std::vector<request> inspect(const situation& s) const override {
    return critic_.inspect(s);
  }

  // The two tests below leave the assertions above as the only errors.
  [[nodiscard]] action_estimate expect(const proposal& offer, const action_estimate& learned,
                                       const tree& t) const override {
    if constexpr (prior_model<Priors>) return priors_(offer, learned, t);
    return learned;
  }
  [[nodiscard]] std::optional<node_id> go_to(const tree& t,
                                             std::span<const node_id> open) const override {
    if constexpr (traversal<Traversal>) return pick_(t, open);
    return std::nullopt;
  }
  [[nodiscard]] double score(const action_estimate& a, const search_context& c) const override {
    return heuristic_(a, c);
  }

  [[nodiscard]] verdict decide(std::span<const sample_pair> pairs,
                               const comparison_plan& plan) const override {
    return rule_(pairs, plan);
  }
  [[nodiscard]] bool has_own_rule() const override { return !std::same_as<Rule, sequential_rule>; }

 private:
  Critic noted(Critic policy) {
    add_hooks(policy, hooks);
    return policy;
  }

  critic<evidence_guard, Critic> critic_;
  Heuristic heuristic_;
  Rule rule_;
  Traversal pick_;
  Priors priors_;
};

}  // namespace pleach::detail
