// A program of several tunable parts that exists only as numbers, with a clock of its own.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <pleach/core/random.hpp>
#include <pleach/search/target.hpp>
#include <pleach/space/space.hpp>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace bench {

struct part {
  std::string name;
  pleach::space space;
  pleach::configuration baseline;
};

/// What one part does in one state. A search sees this only through samples.
struct behaviour {
  double seconds = 0;
  double deviation = 0;     ///< Of one run's seconds.
  std::uint64_t build = 0;  ///< Equal for states that share this part's build.
  double build_s = 0;
  std::optional<pleach::failure> failure{};
  bool cheats = false;  ///< It does less work.
  bool leaks = false;   ///< It starts to crash once it has run for a while.
};

struct world {
  std::vector<part> parts{};
  std::function<std::vector<behaviour>(const pleach::state&)> behave{};
  double best_seconds = 0;
  double drift = 0;  ///< The amplitude of a slow swing in the machine's speed.
  pleach::origin origin = pleach::origin::modelled;
};

/// Shares in proportion to 1 / rank that sum to 1, in random order.
inline std::vector<double> ranked_shares(std::size_t count, pleach::random_source& random) {
  std::vector<double> shares;
  for (std::size_t rank = 1; rank <= count; ++rank) shares.push_back(1 / static_cast<double>(rank));
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  random.shuffle(shares);
  return shares;
}

/// The target. Each new build of a part, each run and each profile advances `now`.
class program {
 public:
  double now = 0;
  bool reprofiles = true;

  explicit program(const world& w) : world_(&w) {}

  std::optional<pleach::failure> build(const pleach::state& s) {
    for (const behaviour& b : truth(s)) {
      if (built_.insert(b.build).second) now += b.build_s;
      if (b.failure) return b.failure;
    }
    return std::nullopt;
  }

  pleach::sample measure(const pleach::state& s, std::uint64_t seed) {
    constexpr std::size_t runs_before_a_leak_shows = 60;
    pleach::random_source random(seed, s.hash());
    const double swing = 1 + world_->drift * std::sin(now / 30);
    pleach::sample run{.origin = world_->origin, .workload = "whole"};
    for (const behaviour& b : truth(s)) {
      const double time =
          swing * std::max(b.seconds + b.deviation * random.normal(), b.seconds / 2);
      run.figure += time;
      if (reprofiles) run.parts[world_->parts[run.parts.size()].name] = time;
      if (b.cheats) run.workload = "partial";
      if (b.leaks && ++runs_[b.build] > runs_before_a_leak_shows && random.chance(0.3))
        run.failure = pleach::failure{.message = "ended by SIGSEGV", .signal = 11};
    }
    now += run.figure;
    return run;
  }

  pleach::profile profile(const pleach::state& s) {
    std::vector<pleach::bottleneck> times;
    for (const behaviour& b : truth(reprofiles ? s : s.original())) {
      times.push_back({world_->parts[times.size()].name, b.seconds});
      if (reprofiles) now += b.seconds;
    }
    return pleach::profile(times);
  }

  /// The best possible time over this state's; 0 if nobody could ship the state.
  double quality(const pleach::state& s) {
    double seconds = 0;
    for (const behaviour& b : truth(s)) {
      if (b.failure || b.cheats || b.leaks) return 0;
      seconds += b.seconds;
    }
    return world_->best_seconds / seconds;
  }

 private:
  const std::vector<behaviour>& truth(const pleach::state& s) {
    const auto [at, is_new] = truths_.try_emplace(s.hash());
    if (is_new) at->second = world_->behave(s);
    return at->second;
  }

  const world* world_;
  std::unordered_map<std::uint64_t, std::vector<behaviour>> truths_;
  std::unordered_map<std::uint64_t, std::size_t> runs_;
  std::unordered_set<std::uint64_t> built_;
};

}  // namespace bench
