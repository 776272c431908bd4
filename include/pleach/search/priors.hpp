// What a campaign expects of each kind of action, and how trials change that.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <pleach/score.hpp>
#include <pleach/tree/tree.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

/// A belief about one kind of action, held before any trial of it.
struct prior {
  std::string kind{};
  double gain = 0.2;  ///< The part of its bottleneck's time that a working action saves.
  double cost = 1;    ///< Relative to a typical trial, so it has no unit.
  double accuracy_risk = 0.1;
  double crash_risk = 0.1;
  double weight = 2;  ///< The number of trials that the belief is worth.
  /// Of the figures that it was learned from. A campaign whose own are of another ignores it.
  std::optional<pleach::origin> origin{};
};

/// The accuracy risks are those of Arbor's implementation. It gives crash risks from 0.05 for
/// scheduling to 0.5 for a vendor kernel; the steps between are pleach's.
prior default_prior(std::string_view kind);

/// Priors, refined by trials.
class experience {
 public:
  experience() = default;
  explicit experience(const std::vector<prior>& priors) {
    for (const prior& p : priors) kinds_[p.kind].belief = p;
  }

  /// Takes in a finished trial. One that the machine spoiled teaches nothing.
  void learn(const node& n);

  /// Takes in the gain alone, as for a trial that was kept some time after it first ended.
  void learn_gain(const node& n);

  /// The belief about a kind as it stands now.
  [[nodiscard]] prior belief(const std::string& kind) const { return refined(find(kind)); }

  /// What to expect of `offer`, whose bottlenecks take `share` of the time.
  [[nodiscard]] score_terms expect(const proposal& offer, double share, double urgency) const;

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

  [[nodiscard]] record find(const std::string& kind) const;

  static prior refined(const record& r);

  std::map<std::string, record> kinds_;
  double trials_ = 0;
  std::optional<double> typical_cost_;  ///< A logarithm.
};

}  // namespace detail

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

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/priors.ipp>
#endif
