// From pairs of samples to a speed-up and its error: a trimmed mean, with a pooled variance.
#pragma once

#include <algorithm>
#include <cmath>
#include <pleach/detail/statistics.hpp>
#include <pleach/measure/sample.hpp>
#include <pleach/measure/statistics/slow_runs.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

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
  const auto freedom = std::min(noise.freedom, static_cast<std::size_t>(tuned::lent_freedom));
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
  if (logs.size() < 4 || noise.freedom == 0 || noise.has_two_speeds()) return logs;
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
  return std::abs(farthest - at.centre) > tuned::far * deviation ? rest : logs;
}

/// The logarithm of the speed-up of the typical run. If the candidate has a slow tail of its own,
/// that of the mean run.
inline location log_speedup(std::span<const sample_pair> pairs, goal aim,
                            const machine_noise& noise = {}) {
  const std::vector<double> logs = without_one_spike(folded_speedups(pairs, aim), noise);
  location at = with_known_noise(trimmed_mean(logs), logs.size(), noise);
  if (const slow_tail tail = tail_of(pairs, aim); tail.is_convincing()) {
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
  return {.value = std::exp(at.centre),
          .low = std::exp(at.centre - reach),
          .high = std::exp(at.centre + reach)};
}

/// The median of one side, such as `&sample_pair::candidate`. `pairs` must not be empty.
inline double median_of(std::span<const sample_pair> pairs, double sample_pair::* side) {
  std::vector<double> figures;
  figures.reserve(pairs.size());
  for (const sample_pair& p : pairs) figures.push_back(p.*side);
  return detail::median(std::move(figures));
}

/// The figure that is `speedup` times better than `baseline`, so that the three agree. `seen` is
/// given instead if it differs only by rounding.
inline double figure_after(double baseline, double speedup, goal aim, double seen) {
  const double implied = aim == goal::min ? baseline / speedup : baseline * speedup;
  return std::abs(seen / implied - 1) < 1e-9 ? seen : implied;
}

}  // namespace pleach::detail
