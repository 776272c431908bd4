// One Gaussian process over shape and configuration, for a region of neighbouring shapes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <pleach/dispatch/detail/shape_results.hpp>
#include <pleach/space/models/gaussian_process.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// The sizes of a search's models, whose work grows with the cube of the first few. Many shapes
/// have many results to learn from, and need less of each.
struct search_effort {
  std::size_t own = 900;      ///< Results of a region's own shapes,
  std::size_t foreign = 300;  ///< of other shapes,
  std::size_t fitted = 320;   ///< and of both, to fit the kernel.
  std::size_t shapes_per_region = 32;
  std::size_t candidates = 2000;
  std::size_t watched_per_shape = 128;
  std::size_t contenders_per_shape = 24;
  std::size_t runs_weighed = 60;
  std::size_t growth = 4;  ///< A model is fitted again when its results have grown by 1 / this.

  static search_effort for_shapes(std::size_t count) {
    return count <= 64 ? search_effort{} : search_effort{160, 64, 96, 16, 256, 48, 8, 12, 2};
  }
};

/// Predicts `shape_results::fraction` from the region's own results and the nearest of the others.
/// A shape's best so far may be far from its true best, so each shape has an offset of its own.
class region_model {
 public:
  /// There must be a result. It watches nothing at first.
  region_model(const shape_domain& domain, const shape_results& results,
               std::span<const std::size_t> shapes, const search_effort& effort)
      : inputs_(chosen_inputs(domain, results, shapes, effort)) {
    std::vector<shape_point> points;
    std::vector<double> y;
    for (const std::size_t i : inputs_) {
      points.push_back(results.all()[i].at);
      y.push_back(results.fraction(results.all()[i]));
    }
    centre_ = take_off_mean(y);
    scale_ = std::max(root_mean_square(y), least_scale);
    const matrix<float> features = domain.rows(points);
    std::vector<feature_row> rows;
    rows.reserve(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) rows.push_back(features.row(i));
    const matern kernel = fit(rows, outputs(results), effort.fitted);
    noise_ = kernel.noise * scale_ * scale_;
    process_.reset(kernel, rows, std::vector<double>(rows.size()), watched_, 0);
  }

  /// The variance of what a result has for itself, and no neighbour shares.
  [[nodiscard]] double noise() const noexcept { return noise_; }

  [[nodiscard]] prediction predict(const matrix<float>& rows, const shape_results& results) const {
    return unscaled(process_.predict(rows, outputs(results)));
  }

  [[nodiscard]] std::vector<float> mean(const matrix<float>& rows,
                                        const shape_results& results) const {
    return unscaled({.mean = process_.mean(rows, outputs(results))}).mean;
  }

  /// From now on these rows are cheap to predict.
  void watch(matrix<float> rows) {
    watched_ = std::move(rows);
    process_.watch(watched_);
    process_.settle();
  }

  /// Takes in the newest result.
  void learn(const shape_domain& domain, const shape_results& results) {
    inputs_.push_back(results.all().size() - 1);
    process_.append(domain.rows({&results.all().back().at, 1}).row(0), 0, watched_);
    process_.settle();
  }

  [[nodiscard]] prediction predict_watched(const shape_results& results) const {
    return unscaled(process_.predict_watched(outputs(results)));
  }

  /// Between the watched `rows`, and the first `columns` of those.
  [[nodiscard]] matrix<float> covariances(std::span<const std::size_t> rows,
                                          std::size_t columns) const {
    matrix<float> out = process_.covariances(watched_, rows, columns);
    for (std::size_t j = 0; j < columns; ++j)
      as_array(out.column(j)) *= static_cast<float>(scale_ * scale_);
    return out;
  }

 private:
  /// Results that are all alike do not show that the untried ones are.
  static constexpr double least_scale = 0.02;

  /// `count` of `all`, evenly spaced.
  template <class T>
  static std::vector<T> thinned(const std::vector<T>& all, std::size_t count) {
    count = std::min(count, all.size());
    std::vector<T> kept;
    kept.reserve(count);
    for (std::size_t i = 0; i < count; ++i) kept.push_back(all[i * all.size() / count]);
    return kept;
  }

  static std::vector<std::size_t> chosen_inputs(const shape_domain& domain,
                                                const shape_results& results,
                                                std::span<const std::size_t> shapes,
                                                const search_effort& effort) {
    const std::size_t most_own = effort.own;
    const std::vector<shape_result>& all = results.all();
    std::vector<double> gaps;
    gaps.reserve(domain.layout.size());
    for (std::size_t s = 0; s < domain.layout.size(); ++s)
      gaps.push_back(domain.layout.gap(s, shapes));
    for (const std::size_t s : shapes) gaps[s] = -1;
    std::vector<std::size_t> own;
    std::vector<std::size_t> foreign;
    for (std::size_t i = 0; i < all.size(); ++i) {
      // Another shape's only result compares nothing.
      const bool is_own = gaps[all[i].at.shape] < 0;
      if (is_own || results.count(all[i].at.shape) > 1) (is_own ? own : foreign).push_back(i);
    }
    if (own.empty() && foreign.empty()) foreign.push_back(0);
    if (own.size() > most_own) {  // the better ones, and a sample of the rest
      sort_by(own, [&](std::size_t i) { return -results.fraction(all[i]); });
      const auto worse = own.begin() + static_cast<std::ptrdiff_t>(most_own / 2);
      const auto rest = thinned(std::vector(worse, own.end()), most_own / 2);
      own.resize(most_own / 2);
      own.insert(own.end(), rest.begin(), rest.end());
    }
    const auto kept =
        foreign.begin() + static_cast<std::ptrdiff_t>(std::min(foreign.size(), effort.foreign));
    std::partial_sort(foreign.begin(), kept, foreign.end(), [&](std::size_t a, std::size_t b) {
      return std::pair(gaps[all[a].at.shape], a) < std::pair(gaps[all[b].at.shape], b);
    });
    foreign.erase(kept, foreign.end());
    own.insert(own.end(), foreign.begin(), foreign.end());
    return own;
  }

  static matern fit(const std::vector<feature_row>& rows, const std::vector<double>& y,
                    std::size_t most_fitted) {
    const std::vector<feature_row> x = thinned(rows, most_fitted);
    const std::vector<double> exact(x.size());
    constexpr level_variances levels{.common = 1, .of_group = 0.25};
    matern kernel =
        fit_matern(matern_likelihood(x, thinned(y, most_fitted), exact, levels), x[0].size(), 1);
    kernel.levels = levels;
    return kernel;
  }

  /// They change whenever a shape has a new best.
  [[nodiscard]] std::vector<double> outputs(const shape_results& results) const {
    std::vector<double> y;
    y.reserve(inputs_.size());
    for (const std::size_t i : inputs_)
      y.push_back((results.fraction(results.all()[i]) - centre_) / scale_);
    return y;
  }

  [[nodiscard]] prediction unscaled(prediction p) const {
    as_array(p.mean) = as_array(p.mean) * static_cast<float>(scale_) + static_cast<float>(centre_);
    as_array(p.variance) *= static_cast<float>(scale_ * scale_);
    return p;
  }

  std::vector<std::size_t> inputs_;  ///< Into the results.
  double centre_ = 0;
  double scale_ = 1;
  double noise_ = 0;
  matrix<float> watched_;
  gaussian_process process_;
};

}  // namespace pleach::detail
