// The heuristic that ranks open actions. This header needs nothing else of pleach.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <limits>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

namespace pleach {

/// What is expected of one action before it is tried.
struct action_estimate {
  double gain = 0;  ///< The bottleneck's share of time, times the part of it that is saved.
  double cost = 1;  ///< Implementing, restarting and measuring. Positive.
  double accuracy_risk = 0;  ///< Chance of failing the numerical gate, in [0, 1].
  double crash_risk = 0;     ///< Chance of failing to build or run, in [0, 1].
};

/// Where the search stands when an action is scored.
struct search_context {
  double urgency = 1;               ///< See `urgency_for_gap`; 1 when there is no target.
  std::size_t total_trials = 0;     ///< Trials so far, in all categories.
  std::size_t category_trials = 0;  ///< Trials so far in this action's category.
};

/// Scores an action. The one with the highest score is tried first.
template <class H>
concept heuristic = requires(const H& h, const action_estimate& a, const search_context& c) {
  { h(a, c) } -> std::convertible_to<double>;
};

namespace detail {

// <algorithm> and <stdexcept> would each take longer to compile than all of this header.

constexpr double larger(double a, double b) noexcept { return a < b ? b : a; }

/// From 0 to `most`.
constexpr double limited(double x, double most) noexcept { return x > most ? most : larger(x, 0); }

// <cmath> is not constexpr in C++20. Using the functions below at run time too makes a score the
// same number in both worlds and with every maths library.

/// Natural logarithm of a normal, positive number.
constexpr double score_log(double x) noexcept {
  constexpr std::uint64_t fraction_mask = (std::uint64_t{1} << 52U) - 1;
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const int exponent = static_cast<int>(bits >> 52U) - 1023;
  const auto mantissa = std::bit_cast<double>((bits & fraction_mask) | (1023ULL << 52U));
  // ln m = 2 atanh z with z < 1/3, so 18 terms reach the last bit.
  const double z = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int k = 35; k >= 1; k -= 2) series = series * z * z + 1.0 / k;
  return exponent * std::numbers::ln2 + 2 * z * series;
}

/// Square root of a normal, positive number.
constexpr double score_sqrt(double x) noexcept {
  // Halving the exponent is right to 7%; each Newton step doubles the correct digits.
  auto root = std::bit_cast<double>((std::bit_cast<std::uint64_t>(x) >> 1U) + (1023ULL << 51U));
  for (int step = 0; step < 4; ++step) root = (root + x / root) / 2;
  return root;
}

constexpr double survival(const action_estimate& a) noexcept {
  return (1 - limited(a.accuracy_risk, 1)) * (1 - limited(a.crash_risk, 1));
}

/// Division that ranks a free action first, where plain division would give infinity or NaN.
constexpr double per_cost(double gain, double cost) noexcept { return gain / larger(cost, 1e-150); }

}  // namespace detail

/// 1 + min(gap, 100) / 100, for a gap to the target in percent.
constexpr double urgency_for_gap(double gap_percent) noexcept {
  return 1 + detail::limited(gap_percent, 100) / 100;
}

/// The default heuristic, in the form that Arbor's implementation uses:
///
///     (gain / cost) (1 - accuracy_risk) (1 - crash_risk) urgency
///       + exploration sqrt(ln(max(2, total_trials)) / (1 + category_trials))
///
/// `exploration` only has a meaning when gain / cost has a fixed scale. A campaign and `ranking`
/// scale the best action's ratio to 1; do likewise when you call this yourself.
struct ucb_heuristic {
  double exploration = 0.6;  ///< Raise it to try neglected categories sooner; 0 is greedy.

  constexpr double operator()(const action_estimate& a, const search_context& c) const noexcept {
    const auto total = detail::larger(2, static_cast<double>(c.total_trials));
    const auto tried = static_cast<double>(c.category_trials);
    return detail::per_cost(a.gain, a.cost) * detail::survival(a) * c.urgency +
           exploration * detail::score_sqrt(detail::score_log(total) / (1 + tried));
  }
};

/// The formula as the summary of the Arbor paper prints it:
///
///     gain / (cost (1 - accuracy_risk) (1 - crash_risk) urgency)
///       + exploration ln(total_trials) / (1 + category_trials)
///
/// It rewards risk, so it is most likely a misprint. It is here for comparison.
struct printed_heuristic {
  double exploration = 0.6;

  constexpr double operator()(const action_estimate& a, const search_context& c) const noexcept {
    const auto total = detail::larger(1, static_cast<double>(c.total_trials));
    const auto tried = static_cast<double>(c.category_trials);
    return detail::per_cost(a.gain, a.cost * detail::survival(a) * c.urgency) +
           exploration * detail::score_log(total) / (1 + tried);
  }
};

/// One action with the context of its own category.
struct score_terms {
  action_estimate estimate{};
  search_context context{};
};

/// Scores every candidate and returns the index of the best: the first among equals, and none
/// when there is no candidate. `scores` receives as many scores as it has room for.
template <heuristic Heuristic>
constexpr std::optional<std::size_t> score_all(const Heuristic& h,
                                               std::span<const score_terms> candidates,
                                               std::span<double> scores = {}) {
  std::optional<std::size_t> best;
  double best_score = std::numeric_limits<double>::lowest();
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const double score = h(candidates[i].estimate, candidates[i].context);
    if (i < scores.size()) scores[i] = score;
    if (score > best_score) {
      best = i;
      best_score = score;
    }
  }
  return best;
}

namespace detail {

/// With the best gain / cost at 1, exploration has the same weight in any unit and at any stage.
constexpr void scale_gains(std::span<score_terms> candidates) noexcept {
  double best = 0;
  for (const score_terms& c : candidates)
    best = larger(best, per_cost(c.estimate.gain, c.estimate.cost));
  for (score_terms& c : candidates) c.estimate.gain /= best > 0 ? best : 1;
}

struct cost_is_not_positive : std::exception {
  [[nodiscard]] const char* what() const noexcept override {
    return "ranking: every cost must be positive";
  }
};

/// A free action would take all the scale, and leave the others to their exploration alone.
inline void require_costs(std::span<const score_terms> candidates) {
  for (const score_terms& c : candidates) {
    if (c.estimate.cost > 0) continue;
#if defined(__cpp_exceptions)
    throw cost_is_not_positive();
#else
    std::abort();
#endif
  }
}

/// Where gains are all that tells candidates apart, only their differences count. Elsewhere a gain
/// is weighed against its cost and risks, and so its zero matters.
constexpr void level_rewards(std::span<score_terms> candidates) noexcept {
  double least = std::numeric_limits<double>::max();
  for (const score_terms& c : candidates) {
    const score_terms& first = candidates.front();
    if (c.estimate.cost != first.estimate.cost ||
        survival(c.estimate) != survival(first.estimate) ||
        c.context.urgency != first.context.urgency)
      return;
    if (c.estimate.gain > std::numeric_limits<double>::lowest() && c.estimate.gain < least)
      least = c.estimate.gain;
  }
  for (score_terms& c : candidates) c.estimate.gain -= least;
}

struct scored_index {
  double score;
  std::size_t index;

  /// For `qsort`: the best first, and equals in their own order.
  static int compare(const void* left, const void* right) noexcept {
    const auto& a = *static_cast<const scored_index*>(left);
    const auto& b = *static_cast<const scored_index*>(right);
    if (a.score != b.score) return a.score > b.score ? -1 : 1;
    return int{a.index > b.index} - int{a.index < b.index};
  }
};

}  // namespace detail

/// The candidates' indices, best first, and equals in their own order. Gains and costs may be in
/// any units, since they are scaled as a campaign scales them. Where the candidates have one cost
/// and the same risks, as the arms of a bandit do, gains may be rewards from any zero.
///
/// A cost that is not positive throws a `std::exception`, or aborts without exceptions.
template <heuristic Heuristic = ucb_heuristic>
std::vector<std::size_t> ranking(std::span<const score_terms> candidates, const Heuristic& h = {}) {
  std::vector<score_terms> scaled(candidates.begin(), candidates.end());
  detail::require_costs(scaled);
  detail::level_rewards(scaled);
  detail::scale_gains(scaled);
  std::vector<detail::scored_index> scores(scaled.size());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const double score = h(scaled[i].estimate, scaled[i].context);
    // NaN goes last, and would otherwise break the sort.
    scores[i] = {detail::larger(std::numeric_limits<double>::lowest(), score), i};
  }
  if (!scores.empty())
    std::qsort(scores.data(), scores.size(), sizeof scores[0], detail::scored_index::compare);
  std::vector<std::size_t> order(scores.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = scores[i].index;
  return order;
}

}  // namespace pleach
