// How the GEMM model ranks Tensile's configurations on an MI100, on which it was never calibrated,
// and whether it helps a search as a prior: bench-ranking TABLE.csv
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <pleach/detail/statistics.hpp>
#include <pleach/dispatch/replay/recorded_shapes.hpp>

#include "benchmarks/shapes/recording.hpp"
#include "kernels/hip/gemm_devices.hpp"

namespace {

using pleach::detail::moments;

/// Equal values share the mean of their ranks.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> ranks;
  for (const double x : values) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), x);
    ranks.push_back(static_cast<double>((first - sorted.begin()) + (end - sorted.begin()) - 1) / 2);
  }
  return ranks;
}

double spearman(const std::vector<double>& a, const std::vector<double>& b) {
  const std::vector<double> x = ranks_of(a);
  const std::vector<double> y = ranks_of(b);
  moments of_x, of_y, of_sums;
  for (std::size_t i = 0; i < x.size(); ++i) {
    of_x.add(x[i]);
    of_y.add(y[i]);
    of_sums.add(x[i] + y[i]);
  }
  return (of_sums.variance() - of_x.variance() - of_y.variance()) / 2 /
         std::sqrt(of_x.variance() * of_y.variance());
}

/// It knows four of Tensile's eleven parameters.
double modelled_us(const pleach::configuration& shape, const pleach::configuration& c) {
  static const hip_kernels::gemm_model mi100 = hip_kernels::model_of("gfx908", "f32")->model;
  return mi100.microseconds(
      {.m = shape["shape_m"], .n = shape["shape_n"], .k = shape["shape_k"]},
      {.m = c["MT0"], .n = c["MT1"], .depth = c["DepthU"], .split = c["GSU"]});
}

/// The mean fraction of each shape's optimum, over some seeds.
moments searched(const bench::recording& r, pleach::shapes_options options) {
  constexpr std::uint64_t seeds = 20;
  const pleach::recorded_space whole = r.rows([](std::size_t /*any*/) { return true; });
  moments means;
  for (; options.seed < seeds; ++options.seed) {
    const pleach::dispatch_table table =
        pleach::detail::replay_shapes(whole, r.sizes, options)->table;
    moments fractions;
    for (std::size_t s = 0; s < r.shapes.size(); ++s)
      fractions.add(r.fraction(s, table.at(r.shapes[s])));
    means.add(fractions.mean);
  }
  return means;
}

}  // namespace

int main(int argc, char** argv) {
  const bench::recording r(argc > 1 ? argv[1] : "");
  std::vector<double> correlations;
  moments favourite;
  for (std::size_t s = 0; s < r.shapes.size(); ++s) {
    std::vector<double> modelled;
    modelled.reserve(r.kernels.size());
    for (const pleach::configuration& c : r.kernels)
      modelled.push_back(modelled_us(r.shapes[s], c));
    correlations.push_back(spearman(modelled, r.times[s]));
    const double least = *std::min_element(modelled.begin(), modelled.end());
    moments tied;
    for (std::size_t k = 0; k < modelled.size(); ++k) {
      if (modelled[k] == least) tied.add(r.fraction(s, r.kernels[k]));
    }
    favourite.add(tied.mean);
  }
  std::sort(correlations.begin(), correlations.end());
  fmt::print("Spearman's correlation, by shape: median {:.2f}, from {:.2f} to {:.2f}\n",
             pleach::detail::median(correlations), correlations.front(), correlations.back());
  fmt::print("The model's favourite gets {:.3f} of the optimum\n", favourite.mean);
  for (const std::size_t each : {4U, 10U}) {
    for (const bool with_prior : {false, true}) {
      pleach::shapes_options options{.max_trials = each * r.shapes.size()};
      if (with_prior) options.prior = modelled_us;
      const moments means = searched(r, options);
      fmt::print("{} rows a shape, {} it as a prior: {:.3f} +- {:.3f}\n", each,
                 with_prior ? "with" : "without", means.mean,
                 std::sqrt(means.variance() / means.count));
    }
  }
}
