// Which run would teach a region of shapes the most.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/dispatch/detail/region_model.hpp>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The configurations that a region weighs: all of a small space, and otherwise the best so far,
/// their neighbours, and random ones.
inline std::vector<point> candidate_points(const shape_domain& domain, const shape_results& results,
                                           std::span<const std::size_t> shapes,
                                           random_source& random) {
  constexpr std::size_t most = 2000;
  constexpr double good = 0.9;  // of a shape's best
  if (domain.listed && domain.listed->size() <= most) return *domain.listed;
  std::vector<point> pool;
  std::unordered_set<std::uint64_t> taken;
  const auto take = [&](std::optional<point> p) {
    if (p && taken.insert(hash_of(*p)).second) pool.push_back(std::move(*p));
  };
  for (const shape_result& r : results.all()) {
    if (pool.size() < most / 4 && results.fraction(r) >= good &&
        std::count(shapes.begin(), shapes.end(), r.at.shape) > 0)
      take(r.at.point);
  }
  const std::size_t leaders = pool.size();
  for (std::size_t i = 0; leaders > 0 && i < 2 * most && pool.size() < most / 2; ++i) {
    auto near = domain.sampler.near(domain.space, pool[random.below(leaders)], random);
    if (near && domain.space.encode(domain.space.decode(*near))) take(std::move(near));
  }
  for (std::size_t i = 0; i < 20 * most && pool.size() < most; ++i) {
    take(domain.listed ? (*domain.listed)[random.below(domain.listed->size())]
                       : domain.sampler.anywhere(domain.space, random));
  }
  return pool;
}

/// A run, and by how much it is expected to lower the weighted total.
struct promising_run {
  shape_point at{};
  double gain = 0;
};

/// It weighs all candidates once, and from then on follows the most promising of each shape.
class region_search {
 public:
  region_search(const shape_domain& domain, const shape_results& results,
                std::span<const std::size_t> shapes, random_source& random)
      : model_(domain, results, shapes),
        boldness_(boldness_after(results.all().size(), domain.shapes.size())) {
    const std::vector<point> pool = candidate_points(domain, results, shapes, random);
    std::vector<configuration> settings;
    settings.reserve(pool.size());
    for (const point& p : pool) settings.push_back(domain.space.decode(p));
    for (const std::size_t shape : shapes) {
      std::vector<shape_point> open;
      for (std::size_t i = 0; i < pool.size(); ++i) {
        shape_point at{.shape = shape, .point = pool[i]};
        if (results.find(at) == nullptr && domain.allows(shape, settings[i]))
          open.push_back(std::move(at));
      }
      const std::vector<double> hopes = improvements(model_.predict(domain.rows(open), results));
      std::vector<std::size_t> order(open.size());
      std::iota(order.begin(), order.end(), std::size_t{0});
      for (const std::size_t i : highest(std::move(order), hopes, watched_per_shape))
        watched_.push_back(std::move(open[i]));
    }
    model_.watch(domain.rows(watched_));
  }

  void learn(const shape_domain& domain, const shape_results& results) {
    model_.learn(domain, results);
  }

  /// What the model expects to be fastest on a shape, of what has not run on it.
  [[nodiscard]] std::optional<shape_point> favourite(const shape_results& results,
                                                     std::size_t shape) const {
    const prediction p = model_.predict_watched(results);
    const auto first = highest(open_on(shape, results), p.mean, 1);
    return first.empty() ? std::nullopt : std::optional(watched_[first[0]]);
  }

  /// The run with the highest knowledge gradient: a result moves the forecasts for its neighbours
  /// too, so a run is worth the gain that it can be expected to reveal on all shapes together.
  /// `stakes` are the shapes' parts of the total.
  [[nodiscard]] std::optional<promising_run> best_run(const shape_results& results,
                                                      std::span<const std::size_t> shapes,
                                                      std::span<const double> stakes) const {
    const prediction p = model_.predict_watched(results);
    std::vector<double> hopes = improvements(p);
    std::vector<std::size_t> contenders;
    for (const std::size_t shape : shapes) {
      if (results.count(shape) == 0) continue;
      for (const std::size_t i : highest(open_on(shape, results), hopes, contenders_per_shape)) {
        contenders.push_back(i);
        hopes[i] *= stakes[shape];
      }
    }
    contenders = highest(contenders, hopes, contenders.size());
    const std::size_t runs = std::min(contenders.size(), runs_weighed);
    matrix<float> moves = model_.covariances(contenders, runs);
    std::optional<promising_run> best;
    for (std::size_t j = 0; j < runs; ++j) {
      moves(j, j) += static_cast<float>(model_.noise());
      as_array(moves.column(j)) *=
          static_cast<float>(boldness_ * boldness_ / deviation(p, contenders[j]));
      const double gain = expected_gain(contenders, p, moves.column(j), shapes, stakes);
      if (!best || gain > best->gain) best = {.at = watched_[contenders[j]], .gain = gain};
    }
    return best;
  }

 private:
  static constexpr std::size_t watched_per_shape = 128;
  static constexpr std::size_t contenders_per_shape = 24;
  static constexpr std::size_t runs_weighed = 60;

  /// The model is fitted to runs that it chose itself, so at first it is too sure of what it has
  /// not seen, such as a setting that pays only on shapes unlike those so far. Its doubts count
  /// three times at the start, twice after 8 results for each shape, and in the end as they are.
  static double boldness_after(std::size_t results, std::size_t shapes) {
    const double age = static_cast<double>(results) / static_cast<double>(8 * shapes);
    return 1 + 2 / (1 + age * age);
  }

  template <class Score>
  static std::vector<std::size_t> highest(std::vector<std::size_t> indices,
                                          const std::vector<Score>& scores, std::size_t count) {
    sort_by(indices, [&](std::size_t i) { return -scores[i]; });
    indices.resize(std::min(indices.size(), count));
    return indices;
  }

  [[nodiscard]] std::vector<std::size_t> open_on(std::size_t shape,
                                                 const shape_results& results) const {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < watched_.size(); ++i) {
      if (watched_[i].shape == shape && results.find(watched_[i]) == nullptr) open.push_back(i);
    }
    return open;
  }

  [[nodiscard]] double deviation(const prediction& p, std::size_t i) const {
    return boldness_ * std::sqrt(p.variance[i] + model_.noise());
  }

  /// The expected improvement of each over its shape's best, whose fraction is 1.
  [[nodiscard]] std::vector<double> improvements(const prediction& p) const {
    std::vector<double> all;
    for (std::size_t i = 0; i < p.mean.size(); ++i) {
      const double z = (p.mean[i] - 1) / deviation(p, i);
      all.push_back(deviation(p, i) * (z * normal_cdf(z) + normal_pdf(z)));
    }
    return all;
  }

  /// Each contender's forecast shifts by its entry of `moves` times one standard normal surprise.
  [[nodiscard]] double expected_gain(std::span<const std::size_t> contenders, const prediction& p,
                                     std::span<const float> moves,
                                     std::span<const std::size_t> shapes,
                                     std::span<const double> stakes) const {
    std::vector<double> leads(stakes.size());
    const auto total_at = [&](double surprise) {
      for (const std::size_t shape : shapes) leads[shape] = 0;
      for (std::size_t i = 0; i < contenders.size(); ++i) {
        double& lead = leads[watched_[contenders[i]].shape];
        lead = std::max(lead, p.mean[contenders[i]] + surprise * moves[i] - 1);
      }
      double total = 0;
      for (const std::size_t shape : shapes) total += stakes[shape] * leads[shape];
      return total;
    };
    // The midpoint rule, in steps of one deviation.
    const double now = total_at(0);
    double sum = 0;
    for (const double surprise : {0.5, 1.5, 2.5, 3.5})
      sum += normal_pdf(surprise) * (total_at(surprise) + total_at(-surprise) - 2 * now);
    return sum;
  }

  region_model model_;
  double boldness_;
  std::vector<shape_point> watched_;
};

}  // namespace pleach::detail
