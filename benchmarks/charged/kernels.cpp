// One program of eight recorded kernels, charged for every run, beside a plain loop.
//
//   bench-kernels SEEDS SPACE.csv...
#include <fmt/format.h>

#include <numeric>
#include <pleach/io/gzip.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/space/tuner.hpp>

#include "machine.hpp"

namespace {

struct kernel {
  std::string name{};
  const pleach::recorded_space* table = nullptr;
  double scale = 1;  ///< From its recorded time to its time in the program.

  [[nodiscard]] std::optional<double> time(const pleach::configuration& c) const {
    const auto ms = table->rows()[table->row_of(c).value()].time_ms;
    return ms ? std::optional(scale * *ms) : std::nullopt;
  }
};

/// A run costs 1, whatever has changed. The kernels' shares of the baseline go as 1, 1/2, 1/3...
class program : public bench::rough_clock {
 public:
  std::vector<kernel> kernels;
  pleach::state baseline;

  program(const std::vector<pleach::recorded_space>& tables, std::uint64_t seed)
      : rough_clock(seed, 8) {
    for (const pleach::recorded_space& table : tables) kernels.push_back({.table = &table});
    pleach::random_source(seed).shuffle(kernels);
    kernels.resize(std::min<std::size_t>(kernels.size(), 8));
    std::vector<pleach::action> first;
    for (kernel& k : kernels) {
      const pleach::recorded_space::entry& start = bench::median_row(*k.table);
      k.name = fmt::format("kernel{}", first.size());
      first.push_back({k.name, k.name, start.configuration});
      k.scale = 1 / static_cast<double>(first.size()) / start.time_ms.value();
    }
    baseline = pleach::state(first);
  }

  pleach::sample measure(const pleach::state& s) {
    spend(1);
    const double common = slowdown();
    pleach::sample run{.origin = pleach::origin::recorded};
    for (const kernel& k : kernels) {
      const std::optional<double> time = k.time(s.settings(k.name));
      if (!time) return {.failure = pleach::failure{.message = k.name + " failed, as recorded"}};
      run.figure += run.parts[k.name] = *time * common * std::exp(noise());
    }
    return run;
  }

  [[nodiscard]] double true_time(const pleach::state& s) const {
    double sum = 0;
    for (const kernel& k : kernels) sum += k.time(s.settings(k.name)).value();
    return sum;
  }

  [[nodiscard]] double least_time() const {
    double sum = 0;
    for (const kernel& k : kernels) sum += k.scale * k.table->best_time_ms().value();
    return sum;
  }
};

/// A `space_search` for each kernel. All move in every run, a failure is traced by halving, and
/// each kernel ends at its fastest single run. It tests nothing.
class plain_loop {
 public:
  explicit plain_loop(program& p)
      : program_(&p), best_(p.baseline), least_(p.kernels.size(), HUGE_VAL) {
    for (const kernel& k : p.kernels) searches_.emplace_back(k.table->space());
  }

  pleach::state search(double budget, std::uint64_t seed) {
    std::vector<std::size_t> all(searches_.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    while (program_->now < budget) {
      asked_.clear();
      for (pleach::space_search& each : searches_) asked_.push_back(each.ask(++seed).value());
      run(all);
    }
    return best_;
  }

 private:
  [[nodiscard]] pleach::action move_of(std::size_t k) const {
    return {.key = program_->kernels[k].name, .payload = asked_[k]};
  }

  void run(std::span<const std::size_t> movers) {
    pleach::state s = best_;
    for (const std::size_t k : movers) s.apply(move_of(k));
    const pleach::sample taken = program_->measure(s);
    if (taken.failure && movers.size() == 1) {
      searches_[movers[0]].tell(asked_[movers[0]], std::nullopt);
    } else if (taken.failure) {
      run(movers.first(movers.size() / 2));
      run(movers.subspan(movers.size() / 2));
    }
    for (const std::size_t k : taken.failure ? movers.first(0) : movers) {
      const double time = taken.parts.at(program_->kernels[k].name);
      searches_[k].revise(asked_[k], 1 / time, 0.05);
      if (time < least_[k]) best_.apply(move_of(k));
      least_[k] = std::min(least_[k], time);
    }
  }

  program* program_;
  pleach::state best_;
  std::vector<double> least_;
  std::vector<pleach::space_search> searches_;
  std::vector<pleach::configuration> asked_;
};

pleach::summary by_pleach(program& p, double budget, std::uint64_t seed) {
  std::vector<pleach::specialist> tuners;
  tuners.reserve(p.kernels.size());
  for (const kernel& k : p.kernels)
    tuners.emplace_back(
        pleach::tuner{k.name, k.table->space(), {p.baseline.settings(k.name), {k.name}}});
  return pleach::campaign{pleach::team{std::move(tuners)}, p.options(budget, seed)}.run(p).value();
}

std::string text(const pleach::detail::moments& m) {
  return fmt::format("{:.3f} ± {:.3f}", m.mean, std::sqrt(m.variance() / m.count));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 2) return 2;
  std::vector<pleach::recorded_space> tables;
  for (const std::string& path : std::span(words).subspan(1))
    tables.push_back(pleach::read_file(path, pleach::read_recorded_space).value());
  fmt::print(
      "| Runs | pleach | Its cost | Its intervals that cover | The plain loop |\n"
      "|---|---|---|---|---|\n");
  for (const double budget : {50, 100, 200}) {
    pleach::detail::moments ours;
    pleach::detail::moments cost;
    pleach::detail::moments covered;
    pleach::detail::moments loop;
    for (std::uint64_t seed = 0; seed < std::stoull(words[0]); ++seed) {
      program p(tables, seed);
      const pleach::summary found = by_pleach(p, budget, seed);
      const double time = p.true_time(found.best.value_or(p.baseline));
      const double speedup = p.true_time(p.baseline) / time;
      ours.add(p.least_time() / time);
      cost.add(p.now / budget);
      if (found.speedup.low)
        covered.add(found.speedup.above(speedup) || found.speedup.below(speedup) ? 0 : 1);
      program again(tables, seed);
      loop.add(p.least_time() / p.true_time(plain_loop(again).search(budget, seed << 20U)));
    }
    fmt::print("| {} | {} | {:.3f} | {:.0f} of {} | {} |\n", budget, text(ours), cost.mean,
               covered.mean * covered.count, covered.count, text(loop));
  }
}
