// The CSV files of rocprof, rocprofv3, Nsight Systems and Nsight Compute.
#pragma once

#include <array>
#include <cmath>
#include <istream>
#include <pleach/io/detail/profiles/kernel_tally.hpp>
#include <pleach/io/detail/tables/table.hpp>
#include <pleach/io/kernel_times.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

inline std::optional<double> nanoseconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 4> prefixes{
      {{"n", 1}, {"u", 1e3}, {"m", 1e6}, {"", 1e9}}};
  for (const auto& [prefix, ns] : prefixes) {
    if (unit.starts_with(prefix) &&
        (unit.substr(prefix.size()) == "s" || unit.substr(prefix.size()) == "second"))
      return ns;
  }
  return std::nullopt;
}

/// Takes a table's rows, a piece of the file at a time.
class profile_table_reader {
 public:
  enum class format : std::uint8_t { rocprof_stats, rocprof_trace, nsys, ncu };
  static constexpr std::array formats{format::rocprof_stats, format::rocprof_trace, format::nsys,
                                      format::ncu};

  /// The columns that tell a format apart. The first has the kernel's name.
  static std::vector<std::string> columns_of(format f) {
    if (f == format::rocprof_stats) return {"name", "calls", "totaldurationns"};
    if (f == format::rocprof_trace) return {"kernel_name", "start_timestamp", "end_timestamp"};
    if (f == format::nsys) return {"name", "instances"};
    return {"kernel_name", "id", "metric_name", "metric_unit", "metric_value"};
  }

  explicit profile_table_reader(format f) : format_(f) {}

  result<> take(const table& t) {
    at_.clear();
    for (const std::string& name : columns_of(format_)) at_.push_back(t.column(name).value_or(0));
    if (format_ == format::nsys) PLEACH_DETAIL_TRY(find_total_time(t));
    const auto percentage = t.column("percentage");
    for (const table_row& row : t.rows()) {
      PLEACH_DETAIL_TRY(format_ == format::ncu             ? metric_row(t, row)
                        : format_ == format::rocprof_trace ? dispatch_row(t, row)
                                                           : summary_row(t, row));
      if (!percentage) continue;
      if (const auto part = t.number(row, *percentage)) percent_ = percent_.value_or(0) + *part;
    }
    return {};
  }

  result<kernel_times> finish() const {
    constexpr std::array names{"rocprof statistics", "a rocprofv3 kernel trace",
                               "an nsys kernel summary", "an ncu table"};
    auto times = tally_.finish(names[static_cast<std::size_t>(format_)]);
    PLEACH_DETAIL_TRY(times);
    if (std::all_of(times->kernels.begin(), times->kernels.end(), is_api_call)) {
      return error{"it times calls of the runtime, such as " + quote(times->kernels[0].name) +
                   ", and not kernels; use the kernel statistics"};
    }
    if (percent_ && *percent_ < 99) {
      times->warnings.push_back(
          fmt::format("its percentages sum to {:.1f}, so it was cut; the shares are of the kernels "
                      "that it lists",
                      *percent_));
    }
    return times;
  }

 private:
  /// rocprofv3 writes these tables with the same header as that of kernels.
  static bool is_api_call(const kernel_time& k) {
    const std::string_view n = k.name;
    const bool hip = n.starts_with("hip") && n.size() > 3 && lower(n[3]) != n[3];
    return std::all_of(n.begin(), n.end(), is_word) &&
           (hip || n.starts_with("__hip") || n.starts_with("hsa_") ||
            n.starts_with("MEMORY_COPY_"));
  }

  /// "Total Time (ns)", with another unit, or in older versions with none.
  result<> find_total_time(const table& t) {
    for (std::size_t i = 0; i < t.columns().size(); ++i) {
      const std::string name = plain_name(t.columns()[i]);
      if (!name.starts_with("total_time")) continue;
      const auto open = name.find('(');
      const auto unit = open == std::string::npos
                            ? 1
                            : nanoseconds_in(name.substr(open + 1, name.size() - open - 2));
      if (!unit) return error{"the unit of " + quote(t.columns()[i]) + " is not known"};
      at_.push_back(i);
      unit_ = *unit;
      return {};
    }
    return error{"the header has no column 'Total Time'"};
  }

  result<> add(const table& t, const table_row& row, std::uint64_t calls, double ns) {
    const auto added = tally_.add(row.cells[at_[0]], calls, std::round(ns));
    return added ? added : t.problem(row, at_[0], added.error().message);
  }

  result<> summary_row(const table& t, const table_row& row) {
    if (row.cells[at_[0]] == "Total" && &row == &t.rows().back())
      return {};  // added in a spreadsheet
    const auto calls = t.number(row, at_[1]);
    const auto time = t.number(row, at_[2]);
    PLEACH_DETAIL_TRY(calls);
    PLEACH_DETAIL_TRY(time);
    constexpr double max_calls = 1e15;  // a double holds every whole number up to here
    if (*calls < 0 || *calls > max_calls || *calls != std::floor(*calls))
      return t.problem(row, at_[1], quote(row.cells[at_[1]]) + " is not a count");
    return add(t, row, static_cast<std::uint64_t>(*calls), *time * unit_);
  }

  /// Timestamps pass 2^53, so they are subtracted as integers.
  result<> dispatch_row(const table& t, const table_row& row) {
    std::array<std::uint64_t, 2> stamps{};
    for (const std::size_t k : {0U, 1U}) {
      const auto stamp = parse_number<std::uint64_t>(row.cells[at_[k + 1]]);
      if (!stamp)
        return t.problem(row, at_[k + 1],
                         quote(row.cells[at_[k + 1]]) + " is not a timestamp in whole nanoseconds");
      stamps[k] = *stamp;
    }
    if (stamps[1] < stamps[0]) return t.problem(row, at_[2], "the kernel ends before it starts");
    return add(t, row, 1, static_cast<double>(stamps[1] - stamps[0]));
  }

  /// A launch has a row for each metric, and its duration may be among them twice.
  result<> metric_row(const table& t, const table_row& row) {
    const std::string& metric = row.cells[at_[2]];
    if ((metric != "Duration" && metric != "gpu__time_duration.sum") ||
        row.cells[at_[1]] == last_launch_)
      return {};
    last_launch_ = row.cells[at_[1]];
    const auto unit = nanoseconds_in(row.cells[at_[3]]);
    if (!unit) return t.problem(row, at_[3], quote(row.cells[at_[3]]) + " is not a unit of time");
    const auto time = t.number(row, at_[4]);
    PLEACH_DETAIL_TRY(time);
    return add(t, row, 1, *time * *unit);
  }

  format format_;
  std::vector<std::size_t> at_;  ///< Where `columns_of` are.
  double unit_ = 1;
  kernel_tally tally_;
  std::optional<double> percent_;
  std::optional<std::string> last_launch_;
};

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
