// `tune_shapes` on a recording, charged for every run and build, beside two plain loops.
//
//   bench-shapes-charged TABLE.csv BUILD_COST SEEDS BUDGET...
#include <fmt/format.h>

#include <pleach/detail/statistics.hpp>
#include <pleach/dispatch/tune_shapes.hpp>
#include <pleach/space/space_search.hpp>

#include "benchmarks/shapes/recording.hpp"

namespace {

using bench::recording;

/// A run costs 1 and has 5% of noise. A kernel's first build serves all shapes.
struct machine {
  const recording& r;
  double build_cost = 0;
  pleach::random_source random;
  double now = 0;
  std::vector<bool> built = std::vector<bool>(r.kernels.size());

  void build(std::size_t k) {
    if (!built[k]) now += build_cost;
    built[k] = true;
  }
  double run(std::size_t shape, std::size_t k) {
    build(k);
    now += 1;
    return r.times[shape][k] * std::exp(0.05 * random.normal());
  }

  std::optional<pleach::failure> build(const pleach::state& s) {
    build(r.kernel_of(s.settings("parameters")));
    return std::nullopt;
  }
  pleach::sample measure(const pleach::state& s) {
    const std::size_t k = r.kernel_of(s.settings("parameters"));
    return {run(r.shape_of(s.settings("shape")), k), pleach::origin::recorded};
  }
};

/// Each shape weighs 1 over its optimum. Of the kernels that serve every shape, the median one.
std::size_t fallback_of(const recording& r) {
  std::vector<std::pair<double, std::size_t>> totals;
  for (std::size_t k = 0; k < r.kernels.size(); ++k) {
    double total = 0;
    for (std::size_t s = 0; s < r.shapes.size(); ++s) total += r.times[s][k] / r.best_time(s);
    if (total < HUGE_VAL) totals.emplace_back(total, k);
  }
  std::sort(totals.begin(), totals.end());
  return totals.at(totals.size() / 2).second;
}

using choices = std::vector<std::size_t>;

choices by_pleach(machine& m, double budget, std::uint64_t seed) {
  const recording& r = m.r;
  std::vector<pleach::weighted_shape> shapes;
  shapes.reserve(r.shapes.size());
  for (std::size_t s = 0; s < r.shapes.size(); ++s)
    shapes.push_back({r.shapes[s], 1 / r.best_time(s)});
  const auto allows = [&](const auto& sizes, const auto& settings) {
    return r.times[r.shape_of(sizes)][r.kernel_of(settings)] < HUGE_VAL;
  };
  const pleach::dispatch_table table = tune_shapes(m, r.space(), shapes,
                                                   {.max_time_s = budget,
                                                    .seed = seed,
                                                    .baseline = r.kernels[fallback_of(r)],
                                                    .allows = allows,
                                                    .host = {.now = [&] { return m.now; }}})
                                           .value();
  choices all;
  for (const pleach::configuration& shape : r.shapes) all.push_back(r.kernel_of(table.at(shape)));
  return all;
}

/// Builds a random kernel, or what a random shape's own `space_search` asks for, and runs it on
/// every shape. It ends with four more runs of each shape's best five, and tests nothing.
choices by_loop(machine& m, double budget, bool guided) {
  const recording& r = m.r;
  std::vector<pleach::space_search> searches;
  searches.reserve(r.shapes.size());
  for (std::size_t s = 0; s < r.shapes.size(); ++s) searches.emplace_back(r.of_shape(s).space());
  std::vector<std::vector<std::pair<double, std::size_t>>> seen(r.shapes.size());
  const auto shapes = static_cast<double>(r.shapes.size());
  for (std::size_t k = fallback_of(r); m.now + m.build_cost / 2 + 20 * shapes < budget;) {
    for (std::size_t s = 0, fresh = m.built[k] ? 0 : r.shapes.size(); s < fresh; ++s) {
      if (r.times[s][k] == HUGE_VAL) continue;
      searches[s].revise(r.kernels[k], 1 / seen[s].emplace_back(m.run(s, k), k).first, 0.05);
    }
    const auto asked =
        guided ? searches[m.random.below(searches.size())].ask(m.random.bits()) : std::nullopt;
    k = asked ? r.kernel_of(*asked) : m.random.below(r.kernels.size());
  }
  choices all;
  for (auto& leaders : seen) {
    std::sort(leaders.begin(), leaders.end());
    leaders.resize(std::min<std::size_t>(leaders.size(), 5));
    for (auto& [sum, k] : leaders) {
      for (int again = 0; again < 4; ++again) sum += m.run(all.size(), k);
    }
    all.push_back(std::min_element(leaders.begin(), leaders.end())->second);
  }
  return all;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 4) return 2;
  const recording r(words[0]);
  fmt::print("| Budget | pleach | Its cost | Guided loop | Random loop |\n|---|---|---|---|---|\n");
  for (const std::string& word : std::span(words).subspan(3)) {
    const double budget = std::stod(word);
    std::array<pleach::detail::moments, 3> fractions;
    pleach::detail::moments cost;
    for (std::uint64_t seed = 0; seed < std::stoull(words[2]); ++seed) {
      for (std::size_t way = 0; way < fractions.size(); ++way) {
        machine m{r, std::stod(words[1]), pleach::random_source(seed, way)};
        const choices all = way == 0 ? by_pleach(m, budget, seed) : by_loop(m, budget, way == 1);
        pleach::detail::moments each;
        for (std::size_t s = 0; s < all.size(); ++s) each.add(r.best_time(s) / r.times[s][all[s]]);
        fractions.at(way).add(each.mean);
        if (way == 0) cost.add(m.now / budget);
      }
    }
    const auto text = [&](std::size_t way) {
      const pleach::detail::moments& f = fractions.at(way);
      return fmt::format("{:.3f} ± {:.3f}", f.mean, std::sqrt(f.variance() / f.count));
    };
    fmt::print("| {} | {} | {:.3f} | {} | {} |\n", budget, text(0), cost.mean, text(1), text(2));
    std::fflush(stdout);
  }
}
