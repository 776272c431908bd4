#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <pleach/space/detail/gaussian_model.hpp>
#include <pleach/space/importance.hpp>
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
  Eigen::VectorXd y = Eigen::Map<Eigen::VectorXd>(levels.data(), std::ssize(levels));
  if (y.size() < 2 || y.minCoeff() == y.maxCoeff() || around.size() < 2) return {};
  y.array() -= y.mean();
  y /= std::sqrt(y.array().square().mean());
  const feature_map features(s);
  const Eigen::MatrixXf x = features(inputs, 0);
  gaussian_process model;
  const Eigen::VectorXd errors = Eigen::VectorXd::Zero(y.size());
  model.reset(fit_matern(x, y, errors, 2), x, errors, Eigen::MatrixXf(0, x.cols()), 0);

  // The model at each point, with some of its values taken from the next point.
  const auto swapped = [&](std::initializer_list<std::size_t> parameters) {
    std::vector<point> mixed(around.begin(), around.end());
    for (std::size_t k = 0; k < mixed.size(); ++k) {
      for (const std::size_t i : parameters) mixed[k][i] = around[(k + 1) % around.size()][i];
    }
    return model.predict(features(mixed, 0), y).mean;
  };
  const Eigen::ArrayXf plain = swapped({});
  const double variance = std::max((plain - plain.mean()).square().mean(), 1e-12F);
  std::vector<Eigen::ArrayXf> steps;
  std::vector<double> shares;
  std::vector<importance> found;
  for (const parameter& each : s.parameters()) {
    steps.emplace_back(swapped({steps.size()}) - plain);
    shares.push_back(steps.back().square().mean() / (2 * variance));
    found.push_back({each.name(), "", shares.back()});
  }
  std::vector<std::size_t> top = ranking(shares, paired);
  std::sort(top.begin(), top.end());
  for (auto i = top.begin(); i != top.end(); ++i) {
    for (auto j = i + 1; j != top.end(); ++j) {
      const Eigen::ArrayXf joint = swapped({*i, *j}) - plain - steps[*i] - steps[*j];
      shares.push_back(joint.square().mean() / (4 * variance));
      found.push_back({found[*i].parameter, found[*j].parameter, shares.back()});
    }
  }
  std::vector<importance> ranked;
  for (const std::size_t i : ranking(shares, shares.size())) ranked.push_back(found[i]);
  return ranked;
}


}  // namespace pleach::detail
