#pragma once

#include <istream>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/spaces/recorded_rows.hpp>
#include <pleach/io/spaces/tuner_results.hpp>
#include <pleach/io/tables/table.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE result<recorded_space> read_recorded_space(std::istream& in) {
  return detail::read_recorded_space_without(in, {});
}

PLEACH_DETAIL_INLINE result<recorded_space> detail::read_recorded_space_without(
    std::istream& in, const std::vector<std::string>& columns) {
  const auto text = detail::read_text(in, detail::table::max_file_mb);
  PLEACH_DETAIL_TRY(text);
  if (detail::trim(*text).starts_with('{')) return detail::tuner_results::read(*text);
  const auto table = detail::table::parse(*text, {"status", "time_ms"});
  PLEACH_DETAIL_TRY(table);
  return detail::recorded_space_of(*table, columns);
}

}  // namespace pleach
