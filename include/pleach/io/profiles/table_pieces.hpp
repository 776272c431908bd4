// Reading a profiler's table of any size, a piece at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <istream>
#include <pleach/io/profiles/profile_tables.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// The length of the whole rows at the start of `text`.
inline std::size_t whole_rows(std::string_view text) {
  std::size_t length = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    quoted = quoted != (text[i] == '"');
    if (text[i] == '\n' && !quoted) length = i + 1;
  }
  return length;
}

/// Adds up to `bytes` more of `in` to `text`.
inline void read_more(std::istream& in, std::string& text, std::size_t bytes) {
  const std::size_t before = text.size();
  text.resize(before + bytes);
  in.read(text.data() + before, static_cast<std::streamsize>(bytes));
  text.resize(before + static_cast<std::size_t>(in.gcount()));
}

inline constexpr std::size_t piece_bytes = std::size_t{4} << 20U;

/// `text` is the start of the file, and `rest` the remainder. Each piece is read as a table of its
/// own under the same header, so memory does not grow with the file.
inline result<kernel_times> read_profile_table(std::string text, std::istream& rest) {
  const auto has_header = [&](profile_table_reader::format f) {
    return table::header_size(text, profile_table_reader::columns_of(f)) > 0;
  };
  const auto* const format = std::find_if(profile_table_reader::formats.begin(),
                                          profile_table_reader::formats.end(), has_header);
  if (format == profile_table_reader::formats.end()) {
    if (table::header_size(text, {"kernel_name", "counter_name"}) > 0)
      return error{"it has counters, but no times; run rocprofv3 with --kernel-trace"};
    if (table::header_size(text, {"kernel_name", "gpu__time_duration.sum"}) > 0)
      return error{"it has a column for each metric; export it with ncu --csv --page details"};
    if (table::header_size(text, {"direction", "start_timestamp"}) > 0)
      return error{"it times copies, and not kernels; use the kernel trace"};
    return error{
        "it is no profile that pleach knows: rocprof, rocprofv3, nsys or ncu CSV, a PyTorch trace, "
        "or perf report --stdio"};
  }
  const std::vector<std::string> columns = profile_table_reader::columns_of(*format);
  const std::size_t header = table::header_size(text, columns);
  profile_table_reader reader(*format);
  for (std::size_t skipped_lines = 0;; read_more(rest, text, piece_bytes)) {
    const bool last = rest.peek() == std::istream::traits_type::eof();
    const std::size_t end =
        last ? text.size() : header + whole_rows(std::string_view(text).substr(header));
    if (!last && end == header)
      return error{"a row is longer than 4 MiB, or a quote is never closed"};
    const std::string_view rows = std::string_view(text).substr(header, end - header);
    if (!trim(rows).empty()) {
      const auto piece =
          table::parse(std::string_view(text).substr(0, end), columns, skipped_lines);
      PLEACH_DETAIL_TRY(piece);
      PLEACH_DETAIL_TRY(reader.take(*piece));
    }
    if (last) return reader.finish();
    skipped_lines += static_cast<std::size_t>(std::count(rows.begin(), rows.end(), '\n'));
    text.erase(header, end - header);
  }
}

}  // namespace pleach::detail
