// What a campaign expects of each kind of action, and how trials change that.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/score.hpp>
#include <pleach/tree/tree.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

/// A belief about one kind of action, held before any trial of it.
struct prior {
  std::string kind{};
  double gain = 0.2;  ///< The part of its bottleneck's time that a working action saves.
  double cost = 1;    ///< Relative to a typical trial, so it has no unit.
  double accuracy_risk = 0.1;
  double crash_risk = 0.1;
  double weight = 2;  ///< The number of trials that the belief is worth.
};

/// The accuracy risks are those of Arbor's implementation. It gives crash risks from 0.05 for
/// scheduling to 0.5 for a vendor kernel; the steps between are pleach's.
inline prior default_prior(std::string_view kind) {
  struct risks {
    std::string_view kind;
    double accuracy, crash;
  };
  constexpr std::array<risks, 6> known{{{"scheduling", 0, 0.05},
                                        {"communication", 0.05, 0.15},
                                        {"backend", 0.10, 0.15},
                                        {"kernel", 0.15, 0.2},
                                        {"precision", 0.30, 0.1},
                                        {"vendor_kernel", 0.15, 0.5}}};
  prior p{.kind = std::string(kind)};
  for (const risks& r : known) {
    if (r.kind != kind) continue;
    p.accuracy_risk = r.accuracy;
    p.crash_risk = r.crash;
  }
  return p;
}

/// Priors, refined by trials.
class experience {
 public:
  experience() = default;
  explicit experience(const std::vector<prior>& priors) {
    for (const prior& p : priors) kinds_[p.kind].belief = p;
  }

  /// Takes in a finished trial. One that the machine spoiled teaches nothing.
  void learn(const node& n) {
    if (blames_machine(n.diagnosis.cause) || n.diagnosis.cause == cause::superseded) return;
    const std::string& kind = n.action().kind;
    record& r = kinds_.try_emplace(kind, record{default_prior(kind)}).first->second;
    r.trials += 1;
    trials_ += 1;
    if (n.cost_s > 0) {
      // Trials get cheaper as the program gets faster, so a cost is judged beside recent ones.
      const double log_cost = std::log(n.cost_s);
      const double excess = log_cost - typical_cost_.value_or(log_cost);
      typical_cost_ = log_cost - cost_memory * excess;
      r.costs.add(std::clamp(excess, -most_excess, most_excess));
    }
    if (n.status == node_status::crashed) {
      r.crashes += 1;
    } else if (!n.speedup) {
      r.wrong += 1;  // whatever time it showed says nothing about gains
    } else {
      learn_gain(n);
    }
  }

  /// Takes in the gain alone, as for a trial that was kept some time after it first ended.
  void learn_gain(const node& n) {
    const std::string& kind = n.action().kind;
    const double saved = n.status == node_status::kept ? 1 - 1 / n.speedup->value : 0;
    record& r = kinds_.try_emplace(kind, record{default_prior(kind)}).first->second;
    r.gains.add(std::clamp(saved / std::max(n.share, least_share), 0.0, 1.0));
  }

  /// The belief about a kind as it stands now.
  [[nodiscard]] prior belief(const std::string& kind) const { return refined(find(kind)); }

  /// What to expect of `offer`, whose bottlenecks take `share` of the time.
  [[nodiscard]] score_terms expect(const proposal& offer, double share, double urgency) const {
    record r = find(offer.action.kind);
    if (offer.claimed_speedup) {
      r.belief.gain = std::max(0.0, 1 - 1 / *offer.claimed_speedup);
      r.gains.of_prior = 1;  // a claim is news, so it has not faded
    }
    prior p = refined(r);
    if (offer.expected_gain) p.gain = std::min(*offer.expected_gain, 1.0);
    return {{std::max(share, least_share) * p.gain, p.cost, p.accuracy_risk, p.crash_risk},
            {urgency, static_cast<std::size_t>(trials_), static_cast<std::size_t>(r.trials)}};
  }

 private:
  /// A bottleneck that the profile does not list is small, not absent.
  static constexpr double least_share = 0.005;

  /// The typical cost follows about the last four trials.
  static constexpr double cost_memory = 0.75;
  /// A logarithm: one trial that hangs makes its kind look at most seven times as dear.
  static constexpr double most_excess = 2;

  /// A mean in which old values fade, and the prior with them: easy gains are taken first.
  struct fading_mean {
    static constexpr double memory = 0.9;
    double sum = 0, count = 0, of_prior = 1;

    void add(double x) {
 sum = sum * memory + x;
 count = count * memory + 1;
 of_prior *= memory;
 }
    [[nodiscard]] double with_prior(double x, double weight) const {
      return (of_prior * weight * x + sum) / (of_prior * weight + count);
    }
  };

  struct record {
    prior belief{};
    double trials = 0, crashes = 0, wrong = 0;
    fading_mean gains{};
    fading_mean costs{};  ///< Logarithms, relative to the typical cost at the time.
  };

  [[nodiscard]] record find(const std::string& kind) const {
    const auto found = kinds_.find(kind);
    return found != kinds_.end() ? found->second : record{default_prior(kind)};
  }

  static prior refined(const record& r) {
    prior p = r.belief;
    const auto blend = [&](double before, double sum, double count) {
      return (p.weight * before + sum) / (p.weight + count);
    };
    p.gain = r.gains.with_prior(p.gain, p.weight);
    p.cost = std::exp(r.costs.with_prior(std::log(p.cost), p.weight));
    p.accuracy_risk = blend(p.accuracy_risk, r.wrong, r.trials - r.crashes);
    p.crash_risk = blend(p.crash_risk, r.crashes, r.trials);
    p.weight += r.trials;
    return p;
  }

  std::map<std::string, record> kinds_;
  double trials_ = 0;
  std::optional<double> typical_cost_;  ///< A logarithm.
};

/// Says what to expect of an open proposal, before the heuristic scores it. `learned` is what the
/// search itself expects, from `prior`s and from its trials of that kind of action. Like every
/// policy it keeps no state, so that a campaign can resume.
template <class P, class Tree = tree>
concept prior_model = requires(const P& expect, const typename Tree::proposal& offer,
                               const action_estimate& learned, const Tree& t) {
  { expect(offer, learned, t) } -> std::convertible_to<action_estimate>;
};

/// The default prior model: what was learned stands.
struct learned_priors {
  template <class Proposal, class Tree>
  action_estimate operator()(const Proposal& /*unused*/, const action_estimate& learned,
                             const Tree& /*unused*/) const {
    return learned;
  }
};

}  // namespace pleach
