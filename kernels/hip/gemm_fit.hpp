// Fitting a `gemm_model` to measured times, and testing it on times that it has not seen.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/core/random.hpp>
#include <span>
#include <vector>

#include "kernels/hip/gemm_model.hpp"

namespace hip_kernels {

/// A product's time with a library's best kernel.
struct timed_gemm {
  double units = 0;
  gemm_problem problem{};
  double microseconds = 0;

  [[nodiscard]] double modelled(gemm_model model) const {
    model.device.units = units;
    return model.best_microseconds(problem);
  }
};

/// Minimises the sum of the absolute logarithmic errors, by a pattern search from the rates of
/// `start`. A rate that the times say little about stays near its start.
inline gemm_model fitted(gemm_model start, std::span<const timed_gemm> times) {
  constexpr double pull = 0.5;  // what a rate's squared logarithmic distance from its start costs
  const auto loss = [&](gemm_model& model) {
    double sum = 0;
    for (const timed_gemm& t : times) sum += std::abs(std::log(t.modelled(model) / t.microseconds));
    for (std::size_t i = 0; i < start.rates.all().size(); ++i)
      sum += pull * std::pow(std::log(*model.rates.all()[i] / *start.rates.all()[i]), 2);
    return sum;
  };
  gemm_model best = start;
  double least = loss(best);
  for (const double step : {1.5, 1.2, 1.08, 1.03, 1.01}) {
    for (bool moved = true; moved;) {
      moved = false;
      for (std::size_t i = 0; i < 2 * best.rates.all().size(); ++i) {
        gemm_model next = best;
        *next.rates.all()[i / 2] *= i % 2 == 0 ? step : 1 / step;
        if (const double own = loss(next); own < least) {
          least = own;
          best = next;
          moved = true;
        }
      }
    }
  }
  return best;
}

/// The relative error of each time, by a fit to the other folds; sorted. Times with the same n and
/// k are one layer of a model at several batch sizes, so they fall in the same fold.
inline std::vector<double> held_out_errors(const gemm_model& start,
                                           std::span<const timed_gemm> times) {
  constexpr std::size_t folds = 5;
  const auto fold_of = [](const timed_gemm& t) {
    return pleach::random_source(static_cast<std::uint64_t>(t.problem.n),
                                 static_cast<std::uint64_t>(t.problem.k))
        .below(folds);
  };
  std::vector<double> errors;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    std::vector<timed_gemm> others(times.begin(), times.end());
    std::erase_if(others, [&](const timed_gemm& t) { return fold_of(t) == fold; });
    const gemm_model model = fitted(start, others);
    for (const timed_gemm& t : times) {
      if (fold_of(t) == fold) errors.push_back(std::abs(t.modelled(model) / t.microseconds - 1));
    }
  }
  std::sort(errors.begin(), errors.end());
  return errors;
}

}  // namespace hip_kernels
