// Recorded spaces as the kernels of one program.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/io/detail/file.hpp>
#include <pleach/io/detail/spaces/recorded_rows.hpp>
#include <pleach/io/detail/tables/table.hpp>
#include <pleach/io/recorded_table.hpp>
#include <string>
#include <utility>
#include <vector>

#include "program.hpp"

namespace bench {

struct recorded_kernel {
  std::string name;
  pleach::recorded_space table;
  std::vector<double> deviation_ms{};
  std::vector<double> cost_ms{};
  std::size_t baseline = 0;  ///< The first row that works.

  /// Only a search that does not know the valid rows makes up another. Its parameters then fall
  /// back to the baseline's, one by one, until the row exists.
  [[nodiscard]] std::size_t row_in(const pleach::configuration& all) const {
    const pleach::configuration& start = table.rows()[baseline].configuration;
    pleach::configuration mine;
    for (const pleach::setting& s : start) mine.set(s.name, all[s.name]);
    for (auto s = start.begin(); !table.row_of(mine); ++s) mine.set(s->name, s->value);
    return table.row_of(mine).value();
  }
};

inline recorded_kernel read_kernel(const std::filesystem::path& path) {
  const std::string name = path.stem().string();
  const std::string text = pleach::detail::read_text(path, 256).value();
  const auto cells = pleach::detail::table::parse(text, {"time_std_ms", "cost_ms"}).value();
  std::vector<pleach::recorded_row> rows = pleach::detail::recorded_space_of(cells).value().rows();
  for (pleach::recorded_row& row : rows) {
    pleach::configuration renamed;
    for (const pleach::setting& s : row.configuration) renamed.set(name + "." + s.name, s.value);
    row.configuration = std::move(renamed);
  }
  recorded_kernel kernel{name, pleach::recorded_space(std::move(rows))};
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

/// Eight of `kernels`, weighted so that the baseline takes 0.1 s in shares of 1 / rank. A sample
/// has the noise of a mean of so many `launches`.
inline world recorded_world(const std::vector<recorded_kernel>& kernels, std::uint64_t seed,
                            double launches) {
  pleach::random_source random(seed);
  std::vector<const recorded_kernel*> chosen;
  chosen.reserve(kernels.size());
  for (const recorded_kernel& k : kernels) chosen.push_back(&k);
  random.shuffle(chosen);
  chosen.resize(std::min<std::size_t>(chosen.size(), 8));

  world w{.origin = pleach::origin::recorded};
  std::vector<double> scales = ranked_shares(chosen.size(), random);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const recorded_kernel& k = *chosen[i];
    const pleach::recorded_row& start = k.table.rows()[k.baseline];
    scales[i] *= 0.1 / start.time_ms.value();
    w.parts.push_back({k.name, k.table.space(), start.configuration});
    w.best_seconds += scales[i] * k.table.best_time_ms().value();
  }
  w.behave = [chosen, scales, launches](const pleach::configuration& all) {
    std::vector<behaviour> parts;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const recorded_kernel& k = *chosen[i];
      const std::size_t row = k.row_in(all);
      const std::optional<double> ms = k.table.rows()[row].time_ms;
      parts.push_back({scales[i] * ms.value_or(0),
                       scales[i] * k.deviation_ms[row] / std::sqrt(launches),
                       pleach::detail::combine(i, row), k.cost_ms[row] / 1000});
      if (!ms) parts.back().failure = pleach::failure{.message = k.name + " failed"};
    }
    return parts;
  };
  return w;
}

}  // namespace bench
