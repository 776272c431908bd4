// A seeded stack of six layers, with effects across layers, traps and drift.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "program.hpp"

namespace bench {

/// A layer has three sizes from 0 to 7, and its time rises with their distance from the best ones.
/// The best `chunk` is the `tile` of the layer below. `shortcut` saves a fifth in three layers: in
/// one honestly, in one by doing less, and in one by a leak.
struct layer {
  enum class shortcut : std::uint8_t { honest, cheats, leaks, useless };

  std::string name;
  std::string below;
  double seconds = 0;  ///< At the baseline.
  double floor = 1;    ///< The part of that which the best sizes leave.
  double tile = 0;
  double depth = 0;
  double build_s = 0;
  shortcut trick = shortcut::useless;

  [[nodiscard]] behaviour in(const pleach::configuration& all) const {
    const auto size = [&](const std::string& of, const char* which) -> double {
      return all[of + which];
    };
    const double chunk = below.empty() ? 0 : size(below, ".tile");
    const double distance = std::hypot(size(name, ".tile") - tile, size(name, ".depth") - depth,
                                       size(name, ".chunk") - chunk);
    const auto cuts = all[name + ".shortcut"].as<bool>();
    behaviour b{.seconds = seconds * (floor + (1 - floor) * distance / std::hypot(tile, depth)),
                .build = pleach::detail::hash_text(name),
                .build_s = build_s,
                .cheats = cuts && trick == shortcut::cheats,
                .leaks = cuts && trick == shortcut::leaks};
    if (cuts && trick != shortcut::useless) b.seconds *= 0.8;
    b.deviation = 0.02 * b.seconds;
    for (const char* which : {".tile", ".depth", ".chunk", ".shortcut"})
      b.build = pleach::detail::combine(b.build, all[name + which].hash());
    if (size(name, ".tile") + size(name, ".depth") > 11)
      b.failure = pleach::failure{.message = name + ": hipErrorOutOfMemory", .exit_status = 1};
    return b;
  }
};

inline world simulated_stack(std::uint64_t seed) {
  pleach::random_source random(seed);
  const std::array names{"dispatch", "gemm", "attention", "collective", "cache", "scheduler"};
  const std::vector<double> shares = ranked_shares(names.size(), random);
  const auto best_size = [&] { return static_cast<double>(2 + random.below(4)); };
  world w{.drift = 0.1};
  std::vector<layer> layers;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const layer l{names[i],
                  i > 0 ? names[i - 1] : "",
                  0.1 * shares[i],
                  0.2 + 0.7 * random.uniform(),
                  best_size(),
                  best_size(),
                  std::exp2(3 * random.uniform()),
                  static_cast<layer::shortcut>(std::min<std::size_t>(i, 3))};
    pleach::space space{{l.name + ".shortcut", {false, true}}};
    for (const char* which : {".tile", ".depth", ".chunk"})
      space.add({l.name + which, pleach::integer_range{0, 7}});
    w.parts.push_back({l.name, space, space.complete({}).value()});
    w.best_seconds += l.seconds * l.floor * (l.trick == layer::shortcut::honest ? 0.8 : 1);
    layers.push_back(l);
  }
  w.behave = [layers](const pleach::state& s) {
    const pleach::configuration all = s.settings();
    std::vector<behaviour> parts;
    parts.reserve(layers.size());
    for (const layer& l : layers) parts.push_back(l.in(all));
    return parts;
  };
  return w;
}

}  // namespace bench
