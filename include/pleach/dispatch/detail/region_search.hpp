// Which run would teach a region of shapes the most: by the knowledge gradient, or where builds are
// dear by the expected improvement for its cost.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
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
                                           std::span<const std::size_t> shapes, std::size_t most,
                                           random_source& random) {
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
  /// Where builds are `dear`, it follows the same configurations on all shapes.
  region_search(const shape_domain& domain, const shape_results& results,
                std::span<const std::size_t> shapes, const search_effort& effort, bool dear,
                random_source& random)
      : effort_(effort),
        model_(domain, results, shapes, effort),
        boldness_(boldness_after(dear ? static_cast<double>(results.kernels().size())
                                      : static_cast<double>(results.all().size()) /
                                            static_cast<double>(domain.shapes.size()))) {
    std::vector<point> pool = candidate_points(domain, results, shapes, effort.candidates, random);
    if (dear) {
      std::erase_if(pool, [&](const point& p) { return results.has_run(p); });
      pool.insert(pool.end(), results.kernels().begin(), results.kernels().end());
    }
    std::vector<configuration> settings;
    settings.reserve(pool.size());
    for (const point& p : pool) settings.push_back(domain.space.decode(p));
    std::vector<std::vector<std::size_t>> followed;  // for each shape, from the pool
    std::vector<double> sums(pool.size());
    for (const std::size_t shape : shapes) {
      std::vector<std::size_t> open;
      std::vector<shape_point> points;
      for (std::size_t i = 0; i < pool.size(); ++i) {
        shape_point at{.shape = shape, .point = pool[i]};
        if (results.find(at) != nullptr || !domain.allows(shape, settings[i])) continue;
        open.push_back(i);
        points.push_back(std::move(at));
      }
      const std::vector<double> found = improvements(model_.predict(domain.rows(points), results));
      std::vector<double> hopes(pool.size());
      for (std::size_t j = 0; j < open.size(); ++j) sums[open[j]] += hopes[open[j]] = found[j];
      followed.push_back(highest(open, hopes, dear ? open.size() : effort.watched_per_shape));
    }
    std::vector<double> order = sums;
    std::sort(order.rbegin(), order.rend());
    const double bar = dear && !order.empty()
                           ? order[std::min(2 * effort.watched_per_shape, order.size() - 1)]
                           : 0;
    for (std::size_t j = 0; j < shapes.size(); ++j) {
      for (const std::size_t i : followed[j]) {
        if (sums[i] < bar && !results.has_run(pool[i])) continue;
        const shape_point& at = watched_.emplace_back(shapes[j], pool[i]);
        open_[at.shape].push_back(watched_.size() - 1);
        if (dear) by_kernel_[hash_of(at.point)].push_back(watched_.size() - 1);
      }
    }
    has_run_.resize(watched_.size());
    model_.watch(domain.rows(watched_));
  }

  /// Takes in the newest result.
  void learn(const shape_domain& domain, const shape_results& results) {
    model_.learn(domain, results);
    const shape_point& at = results.all().back().at;
    std::erase_if(open_[at.shape], [&](std::size_t i) {
      has_run_[i] = watched_[i].point == at.point;
      return has_run_[i];
    });
  }

  /// The run that gains most for its cost, where a build costs so many runs. A build is worth what
  /// it promises on all the shapes where it would be run.
  [[nodiscard]] std::optional<promising_run> best_buy(const shape_results& results,
                                                      std::span<const double> stakes,
                                                      double build_runs, bool may_build) const {
    std::vector<double> hopes = improvements(model_.predict_watched(results));
    for (std::size_t i = 0; i < hopes.size(); ++i)
      hopes[i] *= has_run_[i] ? 0 : stakes[watched_[i].shape];
    std::optional<promising_run> best;
    for (const auto& [hash, runs] : by_kernel_) {
      const bool is_built = results.has_run(watched_[runs[0]].point);
      const std::vector<std::size_t> order = highest(runs, hopes, runs.size());
      double gain = 0;
      double cost = is_built ? 0 : build_runs;
      for (const std::size_t i : order) {
        gain += hopes[i];
        cost += 1;
        if (has_run_[order[0]] || (!is_built && !may_build) || (best && gain / cost <= best->gain))
          continue;
        best = {.at = watched_[order[0]], .gain = gain / cost};
      }
    }
    return best;
  }

  /// What the model expects to be fastest on a shape, of what has not run on it.
  [[nodiscard]] std::optional<shape_point> favourite(const shape_results& results,
                                                     std::size_t shape) const {
    const prediction p = model_.predict_watched(results);
    const auto first = highest(open_on(shape), p.mean, 1);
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
      for (const std::size_t i : highest(open_on(shape), hopes, effort_.contenders_per_shape)) {
        contenders.push_back(i);
        hopes[i] *= stakes[shape];
      }
    }
    contenders = highest(contenders, hopes, contenders.size());
    const std::size_t runs = std::min(contenders.size(), effort_.runs_weighed);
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
  /// The model is fitted to runs that it chose itself, so at first it is too sure of what it has
  /// not seen, such as a setting that pays only on shapes unlike those so far. Its doubts count
  /// three times at the start, twice after 8 results for each shape, and in the end as they are.
  static double boldness_after(double results_each) {
    const double age = results_each / 8;
    return 1 + 2 / (1 + age * age);
  }

  template <class Score>
  static std::vector<std::size_t> highest(std::vector<std::size_t> indices,
                                          const std::vector<Score>& scores, std::size_t count) {
    sort_by(indices, [&](std::size_t i) { return -scores[i]; });
    indices.resize(std::min(indices.size(), count));
    return indices;
  }

  [[nodiscard]] std::vector<std::size_t> open_on(std::size_t shape) const {
    const auto found = open_.find(shape);
    return found == open_.end() ? std::vector<std::size_t>{} : found->second;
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

  search_effort effort_;
  region_model model_;
  double boldness_;
  std::vector<shape_point> watched_;
  std::vector<bool> has_run_;
  std::map<std::size_t, std::vector<std::size_t>> open_;         ///< Into `watched_`, by shape,
  std::map<std::uint64_t, std::vector<std::size_t>> by_kernel_;  ///< and by configuration.
};

}  // namespace pleach::detail
