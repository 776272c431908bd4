// What a paired comparison is asked, and what it answers.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <pleach/core/estimate.hpp>
#include <pleach/core/result.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/measure/detail/slow_runs.hpp>
#include <pleach/measure/sample.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {

/// What earlier runs have shown of the machine. Deviations and delays are logarithms of figures.
struct machine_noise {
  double deviation = 0;     ///< Of one run, apart from drift and slow runs.
  std::size_t freedom = 0;  ///< The degrees of freedom of `deviation`; 0 if nothing is known.
  double slow_share = 0;    ///< The part of all runs that is far slower than the noise explains,
  double slow_delay = 0;    ///< and by how much, on average.

  /// Slow runs are then no rare spikes, and a few pairs can point anywhere.
  [[nodiscard]] bool has_two_speeds() const noexcept { return slow_share > 0.12; }
};

/// The terms of one comparison. Pairs come in blocks of two, one in each order.
struct comparison_plan {
  pleach::goal goal = goal::min;
  std::size_t warmup = 1;     ///< Runs of each side that are thrown away.
  std::size_t min_pairs = 4;  ///< Before anything is called better.
  std::size_t max_pairs = 24;
  /// The one-sided level of each look at the data. Lower it where a false keep is expensive.
  double alpha = 0.01;
  /// A smaller relative gain is not worth keeping, however sure it is.
  double min_gain = 0.005;
  /// Takes all `max_pairs`, so that the interval is not biased by the decision to stop.
  bool fixed = false;
  /// How many failed runs are passed over, each with its pair, before one fails the comparison.
  std::size_t retries = 0;
  double screen_gain = 0;  ///< See `measurement_options`.
  machine_noise noise{};
  /// A gain of g is erased if one run in 4 / g takes five times as long. So a small gain is called
  /// better only after about 1 / g pairs, but no more than this many are asked for.
  std::size_t tail_pairs = 0;
  bool tail_suspected = false;  ///< The candidate has had a very slow run, so all pairs are taken.

  result<> validate() const {
    const auto bad = [](const std::string& field, double v, const std::string& rule) {
      return error{field + " is " + detail::short_text(v) + ", but must be " + rule};
    };
    const auto most = static_cast<double>(max_pairs);
    if (min_pairs < 2) return bad("min_pairs", static_cast<double>(min_pairs), "at least 2");
    if (max_pairs < min_pairs) return bad("max_pairs", most, "at least min_pairs");
    if (max_pairs % 2 != 0) return bad("max_pairs", most, "even, to balance the order");
    if (!(alpha > 0 && alpha < 0.5)) return bad("alpha", alpha, "between 0 and 0.5");
    if (!(min_gain >= 0)) return bad("min_gain", min_gain, "at least 0");
    return {};
  }
};

enum class verdict : std::uint8_t { undecided, better, not_better, inconclusive };
constexpr auto names_of(verdict /*tag*/) {
  return std::array{"undecided", "better", "not_better", "inconclusive"};
}

/// Looks at the pairs so far. `undecided` asks for two more.
template <class R>
concept stopping_rule =
    requires(const R& rule, std::span<const sample_pair> pairs, const comparison_plan& plan) {
      { rule(pairs, plan) } -> std::same_as<verdict>;
    };

namespace detail {

/// The logarithm of each pair's speed-up: positive when the candidate is better.
inline std::vector<double> log_speedups(std::span<const sample_pair> pairs, goal aim) {
  std::vector<double> logs;
  logs.reserve(pairs.size());
  for (const sample_pair& p : pairs) {
    logs.push_back(
        std::log(aim == goal::min ? p.reference / p.candidate : p.candidate / p.reference));
  }
  return logs;
}

/// The same, with a second speed of the machine taken out.
inline std::vector<double> folded_speedups(std::span<const sample_pair> pairs, goal aim) {
  std::vector<double> reference = levels_of(pairs, &sample_pair::reference, aim);
  std::vector<double> candidate = levels_of(pairs, &sample_pair::candidate, aim);
  if (!fold_speeds(reference, candidate)) return log_speedups(pairs, aim);
  for (std::size_t i = 0; i < pairs.size(); ++i) candidate[i] -= reference[i];
  return candidate;
}

/// A few pairs say little about their own noise, so what earlier runs showed is pooled with it.
/// Pairs that are much noisier than those runs speak for themselves.
inline location with_known_noise(location own, std::size_t pairs, const machine_noise& noise) {
  constexpr std::size_t most_freedom = 20;  // the noise may have changed since
  const std::size_t freedom = std::min(noise.freedom, most_freedom);
  const double known = noise.deviation * std::sqrt(2 / static_cast<double>(pairs));
  if (freedom == 0 || own.freedom == 0 || own.error > 2 * known) return own;
  const double squares = static_cast<double>(own.freedom) * own.error * own.error +
                         static_cast<double>(freedom) * known * known;
  own.freedom += freedom;
  own.error = std::sqrt(squares / static_cast<double>(own.freedom));
  return own;
}

/// Among a handful of pairs, one spike outweighs even a large gain, and they are too few to show it
/// for an outlier. The noise that earlier runs showed can.
inline std::vector<double> without_one_spike(std::vector<double> logs, const machine_noise& noise) {
  constexpr double far = 3.5;  // deviations of a pair
  if (logs.size() < 4 || logs.size() >= 10 || noise.freedom < 4 || noise.has_two_speeds())
    return logs;
  const double centre = median(logs);
  std::vector<double> rest = logs;
  const auto nearer = [&](double a, double b) {
    return std::abs(a - centre) < std::abs(b - centre);
  };
  std::iter_swap(std::max_element(rest.begin(), rest.end(), nearer), rest.end() - 1);
  const double farthest = rest.back();
  rest.pop_back();
  const location at = with_known_noise(trimmed_mean(rest), rest.size(), noise);
  const double deviation = at.error * std::sqrt(static_cast<double>(rest.size()));
  return std::abs(farthest - at.centre) > far * deviation ? rest : logs;
}

/// The logarithm of the speed-up of the typical run. If the candidate has a slow tail of its own,
/// that of the mean run.
inline location log_speedup(std::span<const sample_pair> pairs, goal aim,
                            const machine_noise& noise = {}) {
  const std::vector<double> logs = without_one_spike(folded_speedups(pairs, aim), noise);
  location at = with_known_noise(trimmed_mean(logs), logs.size(), noise);
  if (const slow_tail tail = tail_of(pairs, aim); tail.runs >= slow_tail::convincing) {
    at.centre -= tail.cost;
    // The number of slow runs is a count, so it is known only to its square root.
    const double tail_error = -std::expm1(-tail.cost) / std::sqrt(static_cast<double>(tail.runs));
    at.error = std::hypot(at.error, tail_error);
  }
  return at;
}

inline estimate as_speedup(const location& at) {
  if (at.freedom == 0) return {.value = std::exp(at.centre)};
  const double reach = student_quantile(0.025, at.freedom) * at.error;
  // Two wild pairs can give a bound that overflows, and such a bound says nothing.
  if (reach > 100) return {.value = std::exp(at.centre)};
  return {std::exp(at.centre), std::exp(at.centre - reach), std::exp(at.centre + reach)};
}

}  // namespace detail

/// The candidate's speed-up: the trimmed geometric mean over the pairs, with its interval.
/// A second speed of the machine is taken out, and a slow tail of the candidate's own is counted.
inline estimate speedup_of(std::span<const sample_pair> pairs, goal aim) {
  return detail::as_speedup(detail::log_speedup(pairs, aim));
}

namespace detail {

/// The median of one side, such as `&sample_pair::candidate`. `pairs` must not be empty.
inline double median_of(std::span<const sample_pair> pairs, double sample_pair::* side) {
  std::vector<double> figures;
  figures.reserve(pairs.size());
  for (const sample_pair& p : pairs) figures.push_back(p.*side);
  return detail::median(std::move(figures));
}

}  // namespace detail

}  // namespace pleach
