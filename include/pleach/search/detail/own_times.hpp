// A candidate's gain, read from its profile.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/measure/profile.hpp>
#include <pleach/search/specialist.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach::detail {

/// The logarithm of a speed-up, with its standard error.
struct gain_estimate {
  double gain = 0;
  double error = 0;

  /// This and an independent estimate of the same gain, each weighted by its precision.
  [[nodiscard]] gain_estimate with(const gain_estimate& other) const {
    const double sum = error * error + other.error * other.error;
    if (sum == 0) return *this;
    return {.gain = gain + (other.gain - gain) * error * error / sum,
            .error = error * other.error / std::sqrt(sum)};
  }
};

/// Whether a profile has enough entries beside `own` to serve as a yardstick for them.
inline bool has_yardstick(const profile& p, std::span<const std::string> own) {
  const double share = p.share_of(own);
  return share > 0 && share < 0.95;
}

/// What a change did to each part of the program.
struct change_in_parts {
  gain_estimate whole{};
  gain_estimate own{};  ///< Of the entries that it is meant for.
  side_effects others{};
  double harm = 0;  ///< The part of the program's time that it adds to other entries.
};

/// The entries that a change leaves alone take the same time before and after it, so their shares
/// show how the whole has changed. That is free of the machine's drift and of the other entries'
/// noise, which in the program's total can hide a small kernel altogether.
///
/// `own` names the entries that the change is meant for. Any other counts only if it clearly moved.
/// With too few others to show the profile's noise, it is taken to be `run_noise`.
inline std::optional<change_in_parts> read_parts(const profile& before, const profile& after,
                                                 std::span<const std::string> own,
                                                 double run_noise) {
  if (after.empty() || !has_yardstick(before, own) || !has_yardstick(after, own)) return {};
  std::vector<const bottleneck*> others;
  std::vector<double> growths;  // of each other entry's share, as a logarithm
  for (const bottleneck& b : before) {
    const auto is_own = [&](const std::string& name) { return matches(name, b.name); };
    const auto now = std::find_if(after.begin(), after.end(),
                                  [&](const bottleneck& a) { return a.name == b.name; });
    if (now == after.end() || std::any_of(own.begin(), own.end(), is_own)) continue;
    others.push_back(&b);
    growths.push_back(std::log(now->share / b.share));
  }
  const double own_share = before.share_of(own);
  // Equal shares to the last bit come from a profile that does not look at the state.
  if (growths.empty() || after.share_of(own) == own_share) return {};

  const double common = median(growths);
  std::vector<double> distances = growths;
  for (double& d : distances) d = std::abs(d - common);
  const double noise = growths.size() < 3 ? run_noise : 1.4826 * median(distances);
  const double own_after = after.share_of(own) * std::exp(-common);
  double time = 1 + own_after - own_share;
  change_in_parts found{.own = {.gain = std::log(own_share / own_after), .error = 1.5 * noise}};
  for (std::size_t i = 0; i < growths.size(); ++i) {
    if (distances[i] <= std::max(4 * noise, 1e-6)) continue;
    const double added = others[i]->share * std::expm1(growths[i] - common);
    time += added;
    found.harm += std::max(added, 0.0);
    found.others[others[i]->name] = growths[i] - common;
  }
  found.whole = {.gain = -std::log(time), .error = found.own.error * own_after / time};
  return found;
}

}  // namespace pleach::detail
