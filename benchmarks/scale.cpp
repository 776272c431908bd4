// The search's own processor time on large jobs whose runs take none.
#include <fmt/format.h>

#include <cmath>
#include <ctime>
#include <pleach/dispatch/tune_shapes.hpp>
#include <pleach/space/tuner.hpp>

namespace {

template <class Job>
void timed(const std::string& name, Job job) {
  const std::clock_t start = std::clock();
  const double speedup = job();
  fmt::print("{:<40}{:5.1f} s of processor time, for {:.2f}x (modelled)\n", name,
             static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, speedup);
  std::fflush(stdout);
}

double many_parameters() {
  constexpr int count = 200;
  std::vector<pleach::parameter> all;
  all.reserve(count);
  for (int i = 0; i < count; ++i) all.push_back({fmt::format("p{}", i), {1, 2, 4, 8}});
  pleach::random_source random(1);
  const auto measure = [&](const pleach::state& s) {
    double time = 1;
    for (int i = 0; i < count; ++i)
      time += std::abs(std::log2(s[fmt::format("p{}", i)].as<double>()) - i % 4) / (1 + i);
    return pleach::sample{time * std::exp(0.01 * random.normal()), pleach::origin::modelled};
  };
  return pleach::campaign{pleach::tuner{"t", pleach::space(all)}}.run(measure)->speedup.value;
}

double many_shapes(int count, std::optional<double> max_time_s) {
  std::vector<pleach::weighted_shape> shapes;
  shapes.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i)
    shapes.push_back({{{"m", 16 + 16 * (i % 64)}, {"n", 32 + 64 * (i / 64)}}});
  const pleach::space tiles{{"tile_m", {4, 8, 16, 32, 64, 128}},
                            {"tile_n", {4, 8, 16, 32, 64, 128}},
                            {"unroll", {1, 2, 4, 8}},
                            {"stages", {1, 2, 3, 4}}};
  pleach::random_source random(1);
  const auto measure = [&](const pleach::state& s) {
    const auto misfit = [&](const char* name, double best) {
      return 1 + 0.2 * std::abs(std::log2(s[name] / best));
    };
    return pleach::sample{misfit("tile_m", s["m"] / 8) * misfit("tile_n", s["n"] / 8) *
                              misfit("unroll", 4) * misfit("stages", 3) *
                              std::exp(0.01 * random.normal()),
                          pleach::origin::modelled};
  };
  return tune_shapes(measure, tiles, shapes, {.max_time_s = max_time_s})->speedup.value().value;
}

}  // namespace

int main() {
  timed("200 parameters, 100 trials", many_parameters);
  timed("500 shapes", [] { return many_shapes(500, std::nullopt); });
  timed("4,096 shapes, with max_time_s = 30", [] { return many_shapes(4096, 30); });
}
