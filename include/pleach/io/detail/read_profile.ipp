#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <istream>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/profiles/perf_report.hpp>
#include <pleach/io/profiles/read_profile.hpp>
#include <pleach/io/profiles/table_pieces.hpp>
#include <pleach/io/profiles/trace_events.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace pleach {

PLEACH_DETAIL_INLINE result<kernel_times> detail::read_profile(std::istream& in) {
  constexpr std::size_t max_report_mb = 256;
  std::string head;
  detail::read_more(in, head, detail::piece_bytes);
  if (head.starts_with("\x1f\x8b"))
    return error{"it is compressed; read it through pleach/io/gzip.hpp"};
  if (head.starts_with(detail::sqlite_mark)) {
    return error{
        "it is a rocpd database, which needs read_profile_file and a pleach that is built with "
        "SQLite; or convert it with 'rocpd convert -i FILE --output-format csv', and give the "
        "kernel trace"};
  }
  if (head.size() < detail::piece_bytes)
    head = detail::decode_text(std::move(head));  // a large file is a tool's own UTF-8
  const std::string_view start = detail::trim(head);
  if (start.empty()) return error{"it is empty"};

  // A progress line such as nsys's "[1/8]" is no JSON.
  const std::string_view second = detail::trim(start.substr(1)).substr(0, 1);
  if (start[0] == '{' || (start[0] == '[' && (second == "{" || second == "[" || second == "]")) ||
      start.find("\"traceEvents\"") != std::string_view::npos)
    return detail::read_trace(std::move(head), in);

  const auto lines = detail::split(start.substr(0, 1U << 16U), '\n');
  if (std::none_of(lines.begin(), lines.end(), detail::is_perf_header))
    return detail::read_profile_table(std::move(head), in);
  while (in) {
    if (head.size() > max_report_mb << 20U)
      return error{
          fmt::format("a perf report may take {} MiB; make it with -g none", max_report_mb)};
    detail::read_more(in, head, detail::piece_bytes);
  }
  return detail::read_perf_report(head);
}

}  // namespace pleach
