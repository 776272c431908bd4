// The default surrogate: from the results so far to the expected improvement of any point.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/space/models/features.hpp>
#include <pleach/space/models/gaussian_process.hpp>
#include <pleach/space/surrogate.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

struct measured_level {
  std::optional<double> level{};  ///< The logarithm of its performance; none if it failed.
  double error = 0;               ///< The standard error of `level`.
};

/// The latest that is known of a point.
struct result_at : measured_level {
  point at;
};

/// The indices of `scores`, highest first and in order among equals; the first `count` of them.
template <class Real>
std::vector<std::size_t> ranking(const std::vector<Real>& scores, std::size_t count) {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, order.size()));
  std::partial_sort(order.begin(), end, order.end(), [&](std::size_t a, std::size_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  order.erase(end, order.end());
  return order;
}

/// For normal beliefs that lie `lead` above the result to beat.
inline std::vector<float> log_expected_improvement(std::vector<float> lead,
                                                   std::vector<float> deviation) {
  constexpr float log_root_two_pi = 0.9189F;
  constexpr float root_half_pi = 1.2533F;
  std::vector<float> scratch(2 * lead.size());
  auto t = as_array(std::span(scratch).first(lead.size()));
  auto log_tail = as_array(std::span(scratch).last(lead.size()));
  // With t = |z|, pdf(z) + z cdf(z) is max(z, 0) + pdf(t) / q(t). The rational q below is right
  // to 1% everywhere. It vectorises, unlike erfc, and in logarithms it cannot underflow.
  t = (as_array(lead) / as_array(deviation)).abs();
  log_tail = -log_root_two_pi - t.square() / 2 -
             (1 + t.square() + root_half_pi * t / (1 + 0.4F * t)).log();
  for (std::size_t i = 0; i < lead.size(); ++i) {
    float& tail = log_tail.data()[i];
    if (lead[i] > 0) tail = std::log(t.data()[i] + std::exp(tail));
  }
  as_array(lead) = as_array(deviation).log() + log_tail;
  return lead;
}

/// The model depends on the order of results and revisions alone, and not on when it was consulted.
/// That is what makes a resumed search choose what an unbroken one would.
class gaussian_model {
 public:
  gaussian_model() = default;

  /// `listed` are the points that `improvement_of_listed` is about.
  gaussian_model(const space& s, std::vector<hint_function> hints, std::span<const point> listed,
                 const point_sampler& valid)
      : features_(s, valid), hints_(std::move(hints)), watched_(rows(s, listed)) {}

  /// The features of each point, then a column for each hint.
  [[nodiscard]] matrix<float> rows(const space& s, std::span<const point> points) const {
    matrix<float> x = features_(points, hints_.size());
    for (std::size_t i = 0; !hints_.empty() && i < x.rows(); ++i) {
      const configuration c = s.decode(points[i]);
      std::size_t j = features_.size();
      for (const hint_function& h : hints_)
        x(i, j++) = static_cast<float>(warp(std::clamp(h(c).value_or(0.5), 0.0, 1.0)));
    }
    return x;
  }

  /// How many of each row's sizes are powers of two, where a parameter has other sizes too.
  [[nodiscard]] std::vector<float> powers_of_two(const matrix<float>& x) const {
    return features_.powers_of_two(x);
  }

  [[nodiscard]] bool has_hints() const noexcept { return !hints_.empty(); }
  [[nodiscard]] const matrix<float>& listed_rows() const noexcept { return watched_; }

  /// The mean of the hints.
  [[nodiscard]] std::vector<float> hinted(const matrix<float>& x) const {
    std::vector<float> mean(x.rows());
    for (std::size_t j = features_.size(); j < x.columns(); ++j)
      add_scaled(mean, 1 / static_cast<float>(hints_.size()), x.column(j));
    return mean;
  }

  /// Call after each point is added to `seen`. A result may be revised later, but what shapes the
  /// model is noted now, as it stands.
  void note(std::span<const result_at> seen) {
    noted_.push_back({.index = seen.size() - 1, .then = seen.back()});
    if (seen.size() >= next_refit_) note_all(seen);
  }

  /// Notes all results afresh, and fits the kernel again.
  void note_all(std::span<const result_at> seen) {
    constexpr double failed = -1e9;  // below any level
    constexpr double recent = 1e10;  // lifts even a failure above all that are older
    std::vector<double> merit;
    for (const result_at& o : seen) merit.push_back(o.level.value_or(failed));
    for (std::size_t i = seen.size(); i > max_active / 2 && seen.size() - i < max_active / 2; --i)
      merit[i - 1] += recent;
    std::vector<std::size_t> chosen = ranking(merit, max_active);
    std::sort(chosen.begin(), chosen.end());
    noted_.clear();
    for (const std::size_t i : chosen) noted_.push_back({.index = i, .then = seen[i]});
    to_fit_ = noted_.size();
    next_refit_ = next_refit(seen.size());
    taken_ = 0;
  }

  /// Takes in the latest of `seen`.
  void update(const space& s, std::span<const result_at> seen) {
    if (taken_ == 0) refit(s, seen);
    process_.truncate(taken_);
    for (; taken_ < noted_.size(); ++taken_) {
      const matrix<float> row = rows(s, {&seen[noted_[taken_].index].at, 1});
      errors_.push_back(fitted_scale_.variance_of(noted_[taken_].then));
      process_.append(row.row(0), errors_.back(), watched_);
      active_hints_.push_back(hinted(row)[0]);
    }
    process_.settle();
    std::vector<measured_level> latest;
    latest.reserve(noted_.size());
    for (const noted& each : noted_) latest.push_back(seen[each.index]);
    scale_outputs(latest);
    weigh_neighbours(latest);
  }

  /// These points are under way. Call after `update`.
  void expect(const space& s, std::span<const point> pending) {
    process_.truncate(taken_);
    for (const point& p : pending) process_.append(rows(s, {&p, 1}).row(0), 0, watched_);
  }

  /// The level of `seen[index]` in the light of all results; none if the model has let it go.
  [[nodiscard]] std::optional<measured_level> believed(std::size_t index) const {
    const auto at = std::lower_bound(noted_.begin(), noted_.end(), index,
                                     [](const noted& n, std::size_t i) { return n.index < i; });
    if (at == noted_.end() || at->index != index) return std::nullopt;
    return believed_[static_cast<std::size_t>(at - noted_.begin())];
  }

  /// How many results cannot be told from the best.
  [[nodiscard]] std::size_t ties() const noexcept { return ties_; }

  /// The index in `seen` of the point that is believed best.
  [[nodiscard]] std::size_t leader() const noexcept { return leader_; }

  [[nodiscard]] std::vector<float> improvement_of_listed(float boldness) const {
    return improvement(process_.predict_watched(outputs_), watched_, boldness);
  }

  [[nodiscard]] std::vector<float> improvement_of(const matrix<float>& x, float boldness) const {
    return improvement(process_.predict(x, outputs_), x, boldness);
  }

  /// The expected improvement of one point, as a part of the best performance.
  [[nodiscard]] double gain_of(const matrix<float>& row) const {
    return std::exp(improvement_of(row, 1)[0]) * scale_.unit / scale_.power;
  }

 private:
  /// Beyond this many observations, the model keeps the best half and the latest.
  static constexpr std::size_t max_active = 256;
  /// The fit is cubic in the observations, and the length scales settle long before this many.
  static constexpr std::size_t max_fitted = 64;

  static std::size_t next_refit(std::size_t n) {
    return n + std::clamp<std::size_t>(n / (n < 32 ? 4 : 2), 1, 96);
  }

  /// For hints, which go with outputs of the power 2.
  static double warp(double fraction) { return fraction * fraction; }

  struct noted {
    std::size_t index = 0;  ///< In `seen`.
    measured_level then{};
  };

  /// From levels to the process's outputs.
  struct output_scale {
    double best = 0;
    double unit = 1;
    double power = 2;

    [[nodiscard]] double of(double level) const { return std::exp(power * (level - best)); }

    /// The noise is relative, so a good point's output is less sure than a bad one's.
    [[nodiscard]] double variance_of(const measured_level& m) const {
      if (!m.level) return 0;
      const double slope = power * of(std::min(*m.level, best));
      return std::pow(slope * m.error / unit, 2);
    }
  };

  void refit(const space& s, std::span<const result_at> seen) {
    std::vector<point> points;
    std::vector<measured_level> levels;
    for (const noted& each : std::span(noted_).first(to_fit_)) {
      points.push_back(seen[each.index].at);
      levels.push_back(each.then);
    }
    const matrix<float> x = rows(s, points);
    active_hints_ = hinted(x);
    scale_outputs(levels);
    fitted_scale_ = scale_;
    errors_.clear();
    for (const measured_level& m : levels) errors_.push_back(fitted_scale_.variance_of(m));
    std::vector<feature_row> inputs;
    inputs.reserve(x.rows());
    for (std::size_t i = 0; i < x.rows(); ++i) inputs.push_back(x.row(i));

    const std::size_t fitted = std::min(x.rows(), max_fitted);
    std::vector<feature_row> some_inputs;
    std::vector<double> some_outputs;
    std::vector<double> some_errors;
    for (std::size_t k = 0; k < fitted; ++k) {
      const std::size_t i = k * x.rows() / fitted;
      some_inputs.push_back(inputs[i]);
      some_outputs.push_back(outputs_[i]);
      some_errors.push_back(errors_[i]);
    }
    const std::size_t results = noted_[to_fit_ - 1].index + 1;
    // Ignoring what seems not to matter finds a good region fast. To find a better one after that,
    // every feature has to count again.
    const double freedom = results < 40 ? 1.3 : 0.3;
    matern kernel =
        fit_matern({some_inputs, some_outputs, some_errors}, x.columns(), freedom, has_hints());
    process_.reset(std::move(kernel), inputs, errors_, watched_, next_refit_ - results);
    taken_ = to_fit_;
  }

  /// Squaring the fraction of the best performance flattens the differences among bad points. Under
  /// noise, small differences among good points say little, so the middle of the field must keep
  /// its slope.
  [[nodiscard]] double power_for(std::span<const measured_level> results, double best,
                                 double worst) const {
    constexpr double middle_at = 0.7;  // the median's output is then half of the best one's
    if (has_hints() || !is_noisy(results)) return 2;
    std::vector<double> levels;
    for (const measured_level& m : results) levels.push_back(m.level.value_or(worst));
    return std::clamp(middle_at / std::max(best - median(std::move(levels)), 1e-9), 0.1, 2.0);
  }

  static bool is_noisy(std::span<const measured_level> results) {
    return std::any_of(results.begin(), results.end(),
                       [](const measured_level& m) { return m.error > 0; });
  }

  /// Warps the levels, with failures as the worst, standardises them, and takes off the part that
  /// the hints explain.
  void scale_outputs(std::span<const measured_level> results) {
    double best = std::numeric_limits<double>::lowest();
    double worst = std::numeric_limits<double>::max();
    for (const measured_level& m : results) {
      best = std::max(best, m.level.value_or(best));
      worst = std::min(worst, m.level.value_or(worst));
    }
    scale_ = {.best = best, .unit = 1, .power = power_for(results, best, worst)};
    // Where nothing else varies, a failure must still look worse than a success.
    const double failed = worst < best ? scale_.of(worst) : 0;
    warped_.clear();
    for (const measured_level& m : results)
      warped_.push_back(m.level ? scale_.of(*m.level) : failed);
    outputs_ = warped_;
    warped_centre_ = take_off_mean(outputs_);
    std::vector<double> hints(active_hints_.begin(), active_hints_.end());
    hint_centre_ = take_off_mean(hints);
    // The slope starts at 1, with the weight of one point that is 0.3 off centre.
    trust_ = std::max(0.0, (dot(outputs_, hints) + 0.1) / (dot(hints, hints) + 0.1));
    add_scaled(outputs_, -trust_, hints);
    scale_.unit = std::max(root_mean_square(outputs_), 1e-6);
    for (double& y : outputs_) y /= scale_.unit;
    trust_ /= scale_.unit;
  }

  /// A noisy result is pulled towards what its neighbours predict, so that a lucky run does not
  /// pass for the best. The bar for an improvement is the best of these.
  void weigh_neighbours(std::span<const measured_level> results) {
    believed_.assign(results.begin(), results.end());
    if (is_noisy(results)) {
      const left_out others = process_.leave_each_out(outputs_);
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        measured_level& m = believed_[i];
        // Among bad points the warp hides differences, and they do not matter.
        if (!m.level || m.error == 0 || warped_[i] < 0.1) continue;
        const double predicted = warped_[i] + (others.mean[i] - outputs_[i]) * scale_.unit;
        const double spread = others.variance[i] - errors_[i];
        const double slope = scale_.power * (warped_[i] + std::max(predicted, 0.1)) / 2;
        const double surprise = (warped_[i] - predicted) / slope;
        double variance = std::max(spread, 1e-9) * std::pow(scale_.unit / slope, 2);
        // Real spaces have needles, so a result that is far from its neighbours' stands.
        variance = std::max(variance, surprise * surprise / 2 - m.error * m.error);
        const double pull = m.error * m.error / (m.error * m.error + variance);
        m = {.level = *m.level - pull * surprise, .error = m.error * std::sqrt(1 - pull)};
      }
    }
    const auto best = std::max_element(
        believed_.begin(), believed_.end(),
        [](const measured_level& a, const measured_level& b) { return a.level < b.level; });
    constexpr double same_level = 0.03;
    const auto ties_with_best = [&](const measured_level& m) {
      return m.level && *m.level + same_level + 2 * m.error > best->level;
    };
    ties_ =
        static_cast<std::size_t>(std::count_if(believed_.begin(), believed_.end(), ties_with_best));
    leader_ = noted_[static_cast<std::size_t>(best - believed_.begin())].index;
    to_beat_ = (scale_.of(best->level.value_or(scale_.best)) - warped_centre_) / scale_.unit;
  }

  /// The logarithm of the expected improvement, if the model's doubt were `boldness` times as
  /// large.
  [[nodiscard]] std::vector<float> improvement(prediction p, const matrix<float>& x,
                                               float boldness) const {
    add_scaled(p.mean, static_cast<float>(trust_), hinted(x));
    as_array(p.mean) -= static_cast<float>(trust_ * hint_centre_ + to_beat_);
    as_array(p.variance) = boldness * as_array(p.variance).sqrt();
    return log_expected_improvement(std::move(p.mean), std::move(p.variance));
  }

  feature_map features_;
  std::vector<hint_function> hints_;
  matrix<float> watched_;
  gaussian_process process_;
  std::vector<noted> noted_;  ///< The process's inputs. The first `to_fit_` choose its kernel.
  std::size_t to_fit_ = 0;
  std::size_t taken_ = 0;  ///< How many of them the process has.
  std::size_t next_refit_ = 1;
  std::vector<float> active_hints_;
  std::vector<double> errors_;
  std::vector<measured_level> believed_;
  std::size_t leader_ = 0;
  output_scale fitted_scale_;
  output_scale scale_;
  std::vector<double> warped_;
  double warped_centre_ = 0;
  std::size_t ties_ = 0;
  std::vector<double> outputs_;
  double trust_ = 0;

  double hint_centre_ = 0;
  double to_beat_ = 0;
};

}  // namespace pleach::detail
