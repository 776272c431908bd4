#pragma once

#include <algorithm>
#include <cmath>
#include <pleach/space/detail/gaussian_model.hpp>
#include <pleach/space/detail/importance.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// Largest first, with the pairs among the `paired` most important parameters. `around` are at
/// least two valid points that stand for the space.
inline std::vector<importance> importance_of(const space& s, std::span<const result_at> seen,
                                             std::span<const point> around) {
  constexpr std::size_t max_results = 256;
  constexpr std::size_t paired = 8;
  std::vector<point> inputs;
  std::vector<double> levels;
  for (const result_at& r : seen) {
    if (!r.level || levels.size() == max_results) continue;
    inputs.push_back(r.at);
    levels.push_back(*r.level);
  }
  const auto same = [&](double level) { return level == levels.front(); };
  if (std::all_of(levels.begin(), levels.end(), same) || around.size() < 2) return {};
  take_off_mean(levels);
  const double unit = root_mean_square(levels);
  for (double& level : levels) level /= unit;
  const feature_map features(s);
  std::vector<feature_row> x;
  x.reserve(inputs.size());
  for (const point& p : inputs) x.push_back(features({&p, 1}, 0).row(0));
  gaussian_process model;
  const std::vector<double> errors(levels.size());
  model.reset(fit_matern({x, levels, errors}, features.size(), 2), x, errors, {0, features.size()},
              0);

  // The model at each point, with some of its values taken from the next point.
  const auto swapped = [&](std::initializer_list<std::size_t> parameters) {
    std::vector<point> mixed(around.begin(), around.end());
    for (std::size_t k = 0; k < mixed.size(); ++k) {
      for (const std::size_t i : parameters) mixed[k][i] = around[(k + 1) % around.size()][i];
    }
    const std::vector<float> mean = model.predict(features(mixed, 0), levels).mean;
    return std::vector<double>(mean.begin(), mean.end());
  };
  const std::vector<double> plain = swapped({});
  std::vector<double> centred = plain;
  take_off_mean(centred);
  const double variance = std::max(std::pow(root_mean_square(centred), 2), 1e-12);
  std::vector<std::vector<double>> steps;
  std::vector<double> shares;
  std::vector<importance> found;
  for (const parameter& each : s.parameters()) {
    std::vector<double>& step = steps.emplace_back(swapped({steps.size()}));
    add_scaled(step, -1.0, plain);
    // It is estimated from samples, and could pass the whole.
    shares.push_back(std::min(std::pow(root_mean_square(step), 2) / (2 * variance), 1.0));
    found.push_back({.parameter = each.name(), .share = shares.back()});
  }
  std::vector<std::size_t> top = ranking(shares, paired);
  std::sort(top.begin(), top.end());
  for (auto i = top.begin(); i != top.end(); ++i) {
    for (auto j = i + 1; j != top.end(); ++j) {
      std::vector<double> joint = swapped({*i, *j});
      for (std::size_t k = 0; k < joint.size(); ++k)
        joint[k] -= plain[k] + steps[*i][k] + steps[*j][k];
      shares.push_back(std::pow(root_mean_square(joint), 2) / (4 * variance));
      found.push_back({.parameter = found[*i].parameter,
                       .partner = found[*j].parameter,
                       .share = shares.back()});
    }
  }
  std::vector<importance> ranked;
  for (const std::size_t i : ranking(shares, shares.size())) ranked.push_back(found[i]);
  return ranked;
}

}  // namespace pleach::detail
