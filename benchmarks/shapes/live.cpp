// What a `live_dispatch` loses on a recording, and what a call costs: bench-live TABLE.csv
#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <pleach/core/clock.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/dispatch/live_dispatch.hpp>
#include <thread>
#include <unordered_map>

#include "benchmarks/shapes/recording.hpp"

namespace {

std::atomic<std::size_t> allocations{0};

using dispatch = pleach::live_dispatch<3>;
constexpr std::size_t candidates = 16;
constexpr double noise = 0.05;

/// 16 configurations drawn at random, with their times by shape.
struct served {
  std::vector<dispatch::shape> shapes;
  std::vector<std::vector<double>> times;
  std::vector<std::string> names;

  served(const bench::recording& r, pleach::random_source& random) : times(r.shapes.size()) {
    for (const pleach::configuration& s : r.shapes) {
      shapes.emplace_back();
      for (std::size_t i = 0; i < 3; ++i) shapes.back().at(i) = s[r.sizes[i]].as<std::int64_t>();
    }
    while (names.size() < candidates) {
      const std::size_t k = random.below(r.kernels.size());
      if (std::count(names.begin(), names.end(), std::to_string(k)) > 0) continue;
      names.push_back(std::to_string(k));
      for (std::size_t s = 0; s < shapes.size(); ++s) times[s].push_back(r.times[s][k]);
    }
  }
};

bool passes(const dispatch::shape& /*any*/, std::size_t /*any*/) { return true; }

void show_losses(const bench::recording& r, const char* what,
                 pleach::detail::live_options options) {
  constexpr std::uint64_t seeds = 100;
  constexpr int calls = 100'000;
  pleach::detail::moments total, by_shape, explored, fallback;
  double worst = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    pleach::random_source random(seed);
    const served set(r, random);
    dispatch live(set.names, passes, options);
    std::vector<double> spent(set.shapes.size()), least(set.shapes.size());
    double all_spent = 0, all_least = 0, exploring = 0, on_fallback = 0;
    for (int call = 0; call < calls; ++call) {
      const std::size_t s = random.below(set.shapes.size());
      const dispatch::ticket turn = live.ask(set.shapes[s]);
      const double time = set.times[s][turn.candidate()];
      live.tell(turn, time * std::exp(noise * random.normal()));
      spent[s] += time;
      least[s] += *std::min_element(set.times[s].begin(), set.times[s].end());
      exploring += turn.explores() ? time : 0;
      on_fallback += set.times[s][0];
    }
    for (std::size_t s = 0; s < spent.size(); ++s) {
      by_shape.add(spent[s] / least[s]);
      all_spent += spent[s];
      all_least += least[s];
    }
    total.add(all_spent / all_least);
    explored.add(exploring / all_spent);
    fallback.add(on_fallback / all_least);
    worst = std::max(worst, all_spent / all_least);
  }
  fmt::print(
      "{:<18}{:.4f} (worst {:.4f}), mean of shapes {:.4f}, exploring {:.4f}, fallback {:.2f}\n",
      what, total.mean, worst, by_shape.mean, explored.mean, fallback.mean);
}

/// The least of some rounds, in nanoseconds for each of `order`. All `threads` do the same.
template <class Call>
double time_calls(const std::vector<std::size_t>& order, int threads, Call call) {
  constexpr int rounds = 15;
  double least = HUGE_VAL;
  const auto work = [&] {
    std::size_t sum = 0;
    for (std::size_t i = 0; i < order.size(); ++i) sum += call(order[i], i);
    const volatile std::size_t kept = sum;
    static_cast<void>(kept);
  };
  for (int round = 0; round < rounds; ++round) {
    least = std::min(least, pleach::seconds_of([&] {
                       std::vector<std::jthread> others;
                       for (int t = 1; t < threads; ++t) others.emplace_back(work);
                       work();
                     }));
  }
  return 1e9 * least / static_cast<double>(order.size());
}

void show_costs(const bench::recording& r) {
  pleach::random_source random(0);
  const served set(r, random);
  std::vector<std::size_t> order(1U << 20U);
  for (std::size_t& s : order) s = random.below(set.shapes.size());
  std::vector<double> luck(1U << 10U);
  for (double& x : luck) x = std::exp(noise * random.normal());

  // The quickest table that a framework would write: its key is one integer.
  const auto key = [](const dispatch::shape& s) { return (s[0] << 40) + (s[1] << 20) + s[2]; };
  std::unordered_map<std::int64_t, std::size_t> table;
  for (const dispatch::shape& s : set.shapes) table.emplace(key(s), table.size());
  dispatch live(set.names, passes);
  for (const int threads : {1, 2}) {
    const double look_up = time_calls(order, threads, [&](std::size_t s, std::size_t /*call*/) {
      return table.find(key(set.shapes[s]))->second;
    });
    const double both = time_calls(order, threads, [&](std::size_t s, std::size_t call) {
      const dispatch::ticket turn = live.ask(set.shapes[s]);
      live.tell(turn, set.times[s][turn.candidate()] * luck[call % luck.size()]);
      return turn.candidate();
    });
    fmt::print("{} threads: ask and tell {:.1f} ns, a look-up {:.1f} ns, ratio {:.2f}\n", threads,
               both, look_up, both / look_up);
  }
  dispatch fresh(set.names, passes);
  for (const dispatch::shape& s : set.shapes) static_cast<void>(fresh.ask(s));
  const std::size_t before = allocations;
  for (const std::size_t s : order) {
    const dispatch::ticket turn = fresh.ask(set.shapes[s]);
    fresh.tell(turn, set.times[s][turn.candidate()]);
  }
  fmt::print("{} allocations in {} calls on known shapes\n", allocations - before, order.size());
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* const memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

int main(int argc, char** argv) {
  const bench::recording r(argc > 1 ? argv[1] : "");
  fmt::print(
      "The time of 100,000 calls over that of the best choices (recorded; modelled noise)\n");
  show_losses(r, "by default", {});
  show_losses(r, "no first round", {.first_round = false});
  fmt::print("The cost of a call (measured)\n");
  show_costs(r);
}
