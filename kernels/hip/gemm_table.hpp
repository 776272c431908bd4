// Reads a table of matrix products.
#pragma once

#include <cmath>
#include <filesystem>
#include <pleach/io/tables/table.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernels/hip/gemm_fit.hpp"

namespace hip_kernels {

/// The columns are `M`, `N` and `K`, and may include `batch` and `cu_num`, without which a row has
/// these `units`. The column `us` is read only `with_times`.
inline pleach::result<std::vector<timed_gemm>> read_gemms(const std::filesystem::path& path,
                                                          double units, bool with_times) {
  using pleach::detail::table;
  constexpr double largest = 0x1p40;
  std::vector<std::string> required{"m", "n", "k"};
  if (with_times) required.emplace_back("us");
  const auto text = pleach::detail::read_text(path, table::max_file_mb);
  const auto t = text ? table::parse(*text, required) : text.error();
  if (!t) return t.error().at(path.string());

  std::vector<timed_gemm> all;
  for (const pleach::detail::table_row& row : t->rows()) {
    timed_gemm& g = all.emplace_back(timed_gemm{.units = units});
    for (const auto& [name, size] : {std::pair{"m", &g.problem.m},
                                     {"n", &g.problem.n},
                                     {"k", &g.problem.k},
                                     {"batch", &g.problem.batch},
                                     {"cu_num", &g.units}}) {
      const auto column = t->column(name);
      if (!column) continue;
      const auto number = t->whole_number(row, *column);
      if (!number) return number.error().at(path.string());
      if (!(*number >= 1 && *number <= largest) || *number != std::floor(*number))
        return t->problem(row, *column, "it must be a whole number from 1 to 2^40")
            .at(path.string());
      *size = *number;
    }
    if (!with_times) continue;
    const std::size_t column = t->column("us").value();
    const auto time = t->number(row, column);
    if (!time) return time.error().at(path.string());
    if (!(*time > 0)) return t->problem(row, column, "a time must be positive").at(path.string());
    g.microseconds = *time;
  }
  return all;
}

}  // namespace hip_kernels
