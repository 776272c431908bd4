// Recorded spaces as the kernels of one program.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/spaces/recorded_rows.hpp>
#include <pleach/io/tables/table.hpp>
#include <pleach/io/text/file.hpp>
#include <string>
#include <utility>
#include <vector>

#include "program.hpp"

namespace bench {

struct recorded_kernel {
  pleach::recorded_space table;
  std::vector<double> deviation_ms{};
  std::vector<double> cost_ms{};
  std::size_t baseline = 0;  ///< The first row that works.
};

inline recorded_kernel read_kernel(const std::filesystem::path& path) {
  const std::string text = pleach::detail::read_text(path, 256).value();
  const auto cells = pleach::detail::table::parse(text, {"time_std_ms", "cost_ms"}).value();
  recorded_kernel kernel{pleach::detail::recorded_space_of(cells).value()};
  for (const auto& row : cells.rows()) {
    const auto number = [&](const char* column) {
      const auto x = cells.number(row, cells.column(column).value());
      return x ? *x : 0;
    };
    kernel.deviation_ms.push_back(number("time_std_ms"));
    kernel.cost_ms.push_back(number("cost_ms"));
  }
  while (!kernel.table.rows().at(kernel.baseline).time_ms) ++kernel.baseline;
  return kernel;
}

/// A kernel for each of the shares in `scales`, weighted so that the baseline takes 0.1 s.
/// `kernels` are dealt out in turn. A sample has the noise of a mean of so many `launches`.
inline world recorded_world(const std::vector<recorded_kernel>& kernels, std::vector<double> scales,
                            std::uint64_t seed, double launches) {
  pleach::random_source random(seed);
  std::vector<const recorded_kernel*> chosen;
  while (chosen.size() < scales.size() || chosen.size() % kernels.size() != 0)
    chosen.push_back(&kernels[chosen.size() % kernels.size()]);
  random.shuffle(chosen);
  chosen.resize(scales.size());

  world w{.origin = pleach::origin::recorded};
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const recorded_kernel& k = *chosen[i];
    const pleach::recorded_space::entry& start = k.table.rows()[k.baseline];
    scales[i] *= 0.1 / start.time_ms.value();
    w.parts.push_back({"kernel" + std::to_string(i), k.table.space(), start.configuration});
    w.best_seconds += scales[i] * k.table.best_time_ms().value();
  }
  w.behave = [chosen, scales, launches](const pleach::state& s) {
    std::vector<behaviour> parts;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const recorded_kernel& k = *chosen[i];
      const std::string name = "kernel" + std::to_string(i);
      const std::size_t row = k.table.row_of(s.settings(name)).value();
      const std::optional<double> ms = k.table.rows()[row].time_ms;
      parts.push_back({scales[i] * ms.value_or(0),
                       scales[i] * k.deviation_ms[row] / std::sqrt(launches),
                       pleach::detail::combine(i, row), k.cost_ms[row] / 1000});
      if (!ms) parts.back().failure = pleach::failure{.message = name + " failed"};
    }
    return parts;
  };
  return w;
}

}  // namespace bench
