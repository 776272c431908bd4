// The CSV files of rocprof, rocprofv3, Nsight Systems and Nsight Compute.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <pleach/detail/hash.hpp>
#include <pleach/io/kernel_times.hpp>
#include <pleach/io/profiles/kernel_names.hpp>
#include <pleach/io/profiles/kernel_tally.hpp>
#include <pleach/io/profiles/overlap_watch.hpp>
#include <pleach/io/tables/table.hpp>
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
  enum class format : std::uint8_t {
    rocprof_stats,
    rocprof_trace,
    nsys,
    ncu,
    rocpd_summary,
    rocpd_top,
    rocprof_results
  };
  static constexpr std::array formats{
      format::rocprof_stats, format::rocprof_trace, format::nsys,           format::ncu,
      format::rocpd_summary, format::rocpd_top,     format::rocprof_results};

  /// The columns that tell a format apart. The first has the kernel's name.
  static std::vector<std::string> columns_of(format f) {
    if (f == format::rocprof_stats) return {"name", "calls", "totaldurationns"};
    if (f == format::rocprof_trace) return {"kernel_name", "start_timestamp", "end_timestamp"};
    if (f == format::rocprof_results) return {"kernelname", "beginns", "endns"};
    if (f == format::nsys) return {"name", "instances"};
    if (f == format::rocpd_summary) return {"name", "calls", "duration_(nsec)"};
    if (f == format::rocpd_top) return {"name", "total_calls", "total_duration"};
    return {"kernel_name", "id", "metric_name", "metric_unit", "metric_value"};
  }

  explicit profile_table_reader(format f) : format_(f), unit_(f == format::rocpd_top ? 1e3 : 1) {}

  result<> take(const table& t) {
    at_.clear();
    for (const std::string& name : columns_of(format_)) at_.push_back(t.column(name).value_or(0));
    if (format_ == format::nsys) PLEACH_DETAIL_TRY(find_total_time(t));
    counter_ = t.column("counter_name");
    stream_.clear();
    for (const char* name : {"agent_id", "queue_id", "stream_id", "process_id"}) {
      if (const auto column = t.column(name)) stream_.push_back(*column);
    }
    const auto percentage =
        t.column(format_ == format::rocpd_summary ? "percent_(inc)" : "percentage");
    for (const table_row& row : t.rows()) {
      // nsys prints its other reports after this one, each under a header that begins alike.
      ended_ = ended_ || (format_ == format::nsys && row.cells[0] == t.columns()[0]);
      if (ended_) break;
      PLEACH_DETAIL_TRY(take_row(t, row));
      if (!percentage) continue;
      // A cell such as "25%" reads as a fraction.
      const double scale = row.cells[*percentage].ends_with('%') ? 100 : 1;
      if (const auto part = t.number(row, *percentage))
        percent_ = percent_.value_or(0) + *part * scale;
    }
    return {};
  }

  result<kernel_times> finish() const {
    constexpr std::array names{"rocprof statistics",     "a rocprofv3 kernel trace",
                               "an nsys kernel summary", "an ncu table",
                               "a rocpd summary",        "rocpd's table of top kernels",
                               "rocprof's results"};
    const std::string name =
        counter_ ? "a rocprofv3 counter collection" : names[static_cast<std::size_t>(format_)];
    auto times = tally_.finish(name);
    const auto is_call = [](const kernel_times::kernel& k) { return looks_like_api_call(k.name); };
    if (times ? std::all_of(times->kernels.begin(), times->kernels.end(), is_call) : others_ > 0) {
      return error{"it times copies or calls of the runtime, such as " +
                   quote(times ? times->kernels[0].name : first_other_) +
                   ", and not kernels; use the kernel statistics"};
    }
    PLEACH_DETAIL_TRY(times);
    if (const auto call = std::ranges::find_if(times->kernels, is_call);
        call != times->kernels.end() && percent_ > 150) {
      return error{"it holds several tables, and one times calls of the runtime, such as " +
                   quote(call->name) + "; give the kernel statistics alone"};
    }
    std::vector<std::string>& warnings = times->warnings;
    if (ended_) warnings.emplace_back("skipped the tables after the kernels' summary");
    if (percent_ && *percent_ < 99) {
      warnings.push_back(
          fmt::format("its percentages sum to {:.1f}, so it was cut; the shares are of the kernels "
                      "that it lists",
                      *percent_));
    }
    if (others_ > 0)
      warnings.push_back("skipped " + counted(others_, "row") + " with no kernel, such as " +
                         quote(first_other_));
    if (untimed_ > 0)
      warnings.push_back("skipped " + counted(untimed_, "call") + " with no Duration");
    overlaps_.warn(warnings);
    return times;
  }

 private:
  result<> take_row(const table& t, const table_row& row) {
    const auto filled = std::count_if(row.cells.begin(), row.cells.end(),
                                      [](const std::string& cell) { return !cell.empty(); });
    const bool is_log_line = filled == 1 && !row.cells[0].empty();
    if (is_log_line || is_no_kernel(row.cells[at_[0]])) {
      if (others_++ == 0) first_other_ = row.cells[is_log_line ? 0 : at_[0]];
      return {};
    }
    // A damaged row of a summary may be the largest kernel's, so that is an error.
    const bool of_dispatches =
        format_ == format::rocprof_trace || format_ == format::rocprof_results;
    if (!of_dispatches && format_ != format::ncu) return summary_row(t, row);
    result<> taken = of_dispatches ? dispatch_row(t, row) : metric_row(t, row);
    if (taken || !tally_.has_room()) return taken;
    tally_.skip(taken.error().message);
    return {};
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
    const auto calls = t.whole_number(row, at_[1]);
    const auto time = unit_ == 1 ? t.whole_number(row, at_[2]) : t.number(row, at_[2]);
    PLEACH_DETAIL_TRY(calls);
    PLEACH_DETAIL_TRY(time);
    constexpr double max_calls = 1e15;  // a double holds every whole number up to here
    if (*calls < 0 || *calls > max_calls || *calls != std::floor(*calls))
      return t.problem(row, at_[1], quote(row.cells[at_[1]]) + " is not a count");
    return add(t, row, static_cast<std::uint64_t>(*calls), *time * unit_);
  }

  /// A spreadsheet may have added marks. With an exponent, it has dropped digits that matter.
  static std::optional<std::uint64_t> timestamp(const table& t, const table_row& row,
                                                std::size_t column) {
    const std::string& cell = row.cells[column];
    if (const auto plain = parse_number<std::uint64_t>(cell)) return plain;
    const auto marked = t.whole_number(row, column);
    if (!marked || cell.find_first_of("eE") != std::string::npos || *marked < 0 ||
        *marked >= 0x1p53 || *marked != std::floor(*marked))
      return std::nullopt;
    return static_cast<std::uint64_t>(*marked);
  }

  /// Timestamps pass 2^53, so they are subtracted as integers.
  result<> dispatch_row(const table& t, const table_row& row) {
    std::array<std::uint64_t, 2> stamps{};
    for (const std::size_t k : {0U, 1U}) {
      const auto stamp = timestamp(t, row, at_[k + 1]);
      if (!stamp)
        return t.problem(row, at_[k + 1],
                         quote(row.cells[at_[k + 1]]) + " is not a timestamp in whole nanoseconds");
      stamps[k] = *stamp;
    }
    if (stamps[1] < stamps[0]) return t.problem(row, at_[2], "the kernel ends before it starts");
    constexpr std::uint64_t implausible_ns = 1'000'000'000'000;  // over a quarter of an hour
    if (stamps[0] == 0 && stamps[1] > implausible_ns)
      return t.problem(row, at_[1], "the kernel's start was not recorded");
    if (counter_ && repeats_a_dispatch(row, stamps[0])) return {};
    const auto ns = static_cast<double>(stamps[1] - stamps[0]);
    PLEACH_DETAIL_TRY(add(t, row, 1, ns));
    std::uint64_t stream = 0;
    for (const std::size_t column : stream_) stream = hash_text(row.cells[column], mix(stream));
    if (!stream_.empty())
      overlaps_.see(stream, row.cells[at_[0]], static_cast<double>(stamps[0]), ns);
    return {};
  }

  /// A dispatch has a row for each counter, or for each of a counter's instances. Those of the
  /// first counter that a kernel has stand for it, however the file is sorted.
  bool repeats_a_dispatch(const table_row& row, std::uint64_t start) {
    const std::uint64_t counter = hash_text(row.cells[*counter_]);
    const auto [known, added] = counted_.try_emplace(hash_text(row.cells[at_[0]]), counter, start);
    if (added) return false;
    auto& [first_counter, last_start] = known->second;
    return counter != first_counter || std::exchange(last_start, start) == start;
  }

  /// A launch has a row for each metric, and its duration may be among them twice.
  result<> metric_row(const table& t, const table_row& row) {
    if (std::exchange(last_seen_, row.cells[at_[1]]) != row.cells[at_[1]]) ++untimed_;
    const std::string metric = lower(row.cells[at_[2]]);
    if ((metric != "duration" && metric != "gpu__time_duration.sum") ||
        row.cells[at_[1]] == last_launch_)
      return {};
    last_launch_ = row.cells[at_[1]];
    --untimed_;
    const auto unit = nanoseconds_in(row.cells[at_[3]]);
    if (!unit) return t.problem(row, at_[3], quote(row.cells[at_[3]]) + " is not a unit of time");
    // ncu writes two decimals or none, so "30,500" is thousands in any unit.
    const bool whole = *unit == 1 || row.cells[at_[4]].find(',') != std::string::npos;
    const auto time = whole ? t.whole_number(row, at_[4]) : t.number(row, at_[4]);
    PLEACH_DETAIL_TRY(time);
    return add(t, row, 1, *time * *unit);
  }

  format format_;
  std::vector<std::size_t> at_;  ///< Where `columns_of` are.
  double unit_;
  std::vector<std::size_t> stream_;     ///< The columns that tell a dispatch's stream.
  std::optional<std::size_t> counter_;  ///< The column of a counter's name.
  /// By kernel: its first counter, and the start of its latest dispatch.
  std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> counted_;
  overlap_watch overlaps_;
  std::size_t others_ = 0;  ///< Rows that are no kernel's.
  std::string first_other_;
  bool ended_ = false;
  kernel_tally tally_;
  std::optional<double> percent_;
  std::optional<std::string> last_launch_;  ///< The latest whose duration was read,
  std::optional<std::string> last_seen_;    ///< and the latest of all.
  std::size_t untimed_ = 0;                 ///< Launches with no duration.
};

}  // namespace pleach::detail
