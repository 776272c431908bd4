// Two ways in which real runs are worse than normal noise: a machine with two speeds, which
// two-means clustering finds, and a program that is very slow now and then.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/measure/sample.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// The logarithm of a figure, with the sign that makes larger better.
inline double level_of(double figure, goal aim) {
  return aim == goal::min ? -std::log(figure) : std::log(figure);
}

inline double figure_of(double level, goal aim) {
  return std::exp(aim == goal::min ? -level : level);
}

/// How far from its mean a level must be for noise not to explain it, where `count` runs have shown
/// the noise's `deviation`.
inline double far_limit(double deviation, double count) {
  const double caution = 1 + tuned::small_sample / (2 * std::max(count, 1.0));
  return std::max(tuned::far * caution * deviation, tuned::least_shift);
}

/// The levels of one side, such as `&sample_pair::candidate`.
inline std::vector<double> levels_of(std::span<const sample_pair> pairs, double sample_pair::* side,
                                     goal aim) {
  std::vector<double> levels;
  levels.reserve(pairs.size());
  for (const sample_pair& p : pairs) levels.push_back(level_of(p.*side, aim));
  return levels;
}

/// One side's levels, parted into a slow group and a fast one.
struct two_groups {
  moments slow{};
  moments fast{};
  double border = 0;

  [[nodiscard]] double step() const { return fast.mean - slow.mean; }
  [[nodiscard]] double squares() const { return slow.squares + fast.squares; }
};

/// The parting with the least spread inside the groups. Each has at least two of the levels, of
/// which there must be four.
inline two_groups part_in_two(std::vector<double> levels) {
  std::sort(levels.begin(), levels.end());
  std::vector<moments> from(levels.size() + 1);
  for (std::size_t i = levels.size(); i-- > 0;) {
    from[i] = from[i + 1];
    from[i].add(levels[i]);
  }
  std::optional<two_groups> best;
  moments below;
  below.add(levels[0]);
  for (std::size_t i = 2; i + 2 <= levels.size(); ++i) {
    below.add(levels[i - 1]);
    const two_groups parted{
        .slow = below, .fast = from[i], .border = (levels[i - 1] + levels[i]) / 2};
    if (!best || parted.squares() < best->squares()) best = parted;
  }
  return *best;
}

/// If both sides run at two speeds, the same step apart and about as often, the step is the
/// machine's. It is then added back to the slow runs, which leaves only the noise within a speed.
/// Returns whether that was so.
inline bool fold_speeds(std::vector<double>& reference, std::vector<double>& candidate) {
  const auto n = static_cast<double>(reference.size());
  if (n < tuned::normal_runs) return false;
  const two_groups a = part_in_two(reference);
  const two_groups b = part_in_two(candidate);
  const double deviation = std::sqrt((a.squares() + b.squares()) / (2 * n - 4));
  const double step = (a.step() + b.step()) / 2;
  const double slow_share = (a.slow.count + b.slow.count) / (2 * n);
  const double count_error = std::sqrt(2 * n * slow_share * (1 - slow_share));
  // Parting normal noise gives a step of under 3 deviations.
  const bool distinct = step > 2 * std::max(tuned::least_shift, tuned::far * deviation);
  const bool same_step = std::abs(a.step() - b.step()) <= tuned::far * deviation + 1e-9;
  const bool as_often = std::abs(a.slow.count - b.slow.count) <= tuned::clear * count_error;
  if (!distinct || !same_step || !as_often) return false;
  for (double& level : reference) level += level < a.border ? step : 0;
  for (double& level : candidate) level += level < b.border ? step : 0;
  return true;
}

/// The candidate's runs that are far slower than anything that the machine did to the reference.
struct slow_tail {
  std::size_t runs = 0;
  double worst = 0;  ///< The logarithm of the slowest run's time over the typical one's.
  double cost = 0;   ///< The logarithm of the factor by which they raise the mean time.

  [[nodiscard]] bool is_convincing() const { return static_cast<double>(runs) >= tuned::tail_runs; }
};

inline slow_tail tail_of(std::span<const sample_pair> pairs, goal aim) {
  const auto delays_of = [&](double sample_pair::* side) {
    std::vector<double> delays = levels_of(pairs, side, aim);
    const double typical = median(delays);
    for (double& level : delays) level = typical - level;
    return delays;
  };
  if (pairs.empty()) return {};
  const std::vector<double> machine = delays_of(&sample_pair::reference);
  const auto [least, most] = std::minmax_element(machine.begin(), machine.end());
  const double limit = *most - *least + tuned::tail_margin;

  slow_tail tail;
  double extra = 0;
  for (const double delay : delays_of(&sample_pair::candidate)) {
    if (delay <= limit) continue;
    ++tail.runs;
    tail.worst = std::max(tail.worst, delay);
    extra += std::expm1(delay);
  }
  tail.cost = std::log1p(extra / static_cast<double>(pairs.size()));
  return tail;
}

}  // namespace pleach::detail
