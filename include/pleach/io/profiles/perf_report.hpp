// The text of `perf report --stdio`, with or without call graphs.
#pragma once

#include <pleach/detail/finite.hpp>
#include <pleach/io/kernel_times.hpp>
#include <pleach/io/profiles/kernel_tally.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

inline bool is_perf_header(std::string_view line) {
  const std::string_view columns = trim(line.substr(std::min<std::size_t>(1, line.size())));
  return line.starts_with('#') &&
         (columns.starts_with("Overhead") || columns.starts_with("Children"));
}

/// The percentage that `line` begins with, which it then loses.
inline std::optional<double> take_percent(std::string_view& line) {
  const auto end = line.find('%');
  if (end == std::string_view::npos) return std::nullopt;
  std::string digits(trim(line.substr(0, end)));
  std::replace(digits.begin(), digits.end(), ',', '.');  // perf follows the locale
  line.remove_prefix(end + 1);
  return parse_number<double>(digits);
}

/// The symbol follows a mark of its privilege level, such as "[.]" or "[k]".
inline std::optional<std::string_view> perf_symbol(std::string_view line) {
  for (auto at = line.find(" ["); at != std::string_view::npos; at = line.find(" [", at + 1)) {
    if (line.size() < at + 5 || line.substr(at + 3, 2) != "] ") continue;
    const std::string_view rest = line.substr(at + 5);
    return trim(rest.substr(0, rest.find("  ")));  // further columns may follow
  }
  return std::nullopt;
}

/// The table of one event.
struct perf_section {
  std::string event{};            ///< Such as "cpu_core/cycles/P".
  std::size_t column = 0;         ///< Of its percentages, where events are shown as a group.
  std::optional<double> count{};  ///< What its percentages are of.
  std::vector<std::pair<std::string_view, double>> percents{};

  /// The same for one event on either kind of a hybrid processor's cores: "cycles".
  [[nodiscard]] std::string_view counts() const {
    const std::vector<std::string_view> parts = split(event, '/');
    const std::string_view name = parts[parts.size() > 1 ? 1 : 0];
    return parts.size() > 1 ? name.substr(0, name.find_first_of(":,")) : name;
  }

  [[nodiscard]] bool counts_time() const {
    const std::string_view name = split(counts(), ':')[0];
    return name == "cycles" || name == "cpu-cycles" || name == "cpu_cycles" ||
           name.ends_with("-clock");
  }
};

/// Reads "# Samples: 4K of event 'cycles'", or "of events 'anon group { faults, cycles }'".
/// Returns the number of events.
inline std::size_t read_perf_events(std::string_view line, perf_section& section) {
  const std::vector<std::string_view> quoted = split(line, '\'');
  std::string_view names = quoted.size() > 2 ? quoted[1] : "";
  if (names.ends_with('}')) names = split(names.substr(0, names.size() - 1), '{').back();
  const bool group = line.find("of events") != std::string_view::npos;
  const std::vector<std::string_view> events = group ? split(names, ',') : std::vector{names};
  for (std::size_t i = 0; i < events.size(); ++i) {
    const perf_section named{.event = std::string(trim(events[i])), .column = i};
    if (i == 0 || (named.counts_time() && !section.counts_time())) section = named;
  }
  return events.size();
}

inline result<std::vector<perf_section>> perf_sections(std::string_view text) {
  constexpr std::string_view count_mark = "# Event count (approx.):";
  std::vector<perf_section> sections;
  perf_section next;
  std::size_t events = 1;
  std::size_t columns_before = 0;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with("# Samples:")) events = read_perf_events(line, next);
    if (line.starts_with(count_mark))
      next.count = parse_number<double>(trim(line.substr(count_mark.size())));
    if (is_perf_header(line)) {
      if (line.find("Symbol") == std::string_view::npos)
        return error{"the perf report has no Symbol column; add symbol to --sort"};
      // A symbol's own time counts, not its children's.
      columns_before = next.column + (line.find("Children") != std::string_view::npos ? events : 0);
      sections.push_back(std::exchange(next, {}));
    }
    if (sections.empty() || line.starts_with('#')) continue;
    auto percent = take_percent(line);
    for (std::size_t i = 0; percent && i < columns_before; ++i) percent = take_percent(line);
    const auto symbol = perf_symbol(line);
    if (percent && symbol && *percent > 0) sections.back().percents.emplace_back(*symbol, *percent);
  }
  return sections;
}

/// Reads the first event that counts time, or else the first. A hybrid processor has a table of
/// that event for each kind of core.
inline result<kernel_times> read_perf_report(std::string_view text) {
  auto sections = perf_sections(text);
  PLEACH_DETAIL_TRY(sections);
  std::erase_if(*sections, [](const perf_section& s) { return s.percents.empty(); });
  const auto timed = std::find_if(sections->begin(), sections->end(),
                                  [](const perf_section& s) { return s.counts_time(); });
  const auto chosen = timed != sections->end() ? timed : sections->begin();
  std::vector<const perf_section*> read;
  std::vector<std::string> used, passed_over;
  for (const perf_section& s : *sections) {
    const bool same = &s == &*chosen || (!s.event.empty() && s.counts() == chosen->counts());
    if (same) read.push_back(&s);
    (same ? used : passed_over).push_back(quote(s.event));
  }
  kernel_tally tally;
  double all = 0;
  for (const perf_section* s : read) all += s->count.value_or(0);
  for (const perf_section* s : read) {
    if (read.size() > 1 && !is_positive(s->count.value_or(0)))
      return error{"it has " + join(used, " and ") + ", but no 'Event count' to weigh them by"};
    for (const auto& [symbol, percent] : s->percents)
      PLEACH_DETAIL_TRY(tally.add(symbol, 0, percent * (read.size() > 1 ? *s->count / all : 1)));
  }
  const bool named = !read.empty() && !chosen->event.empty();
  auto times = tally.finish("a perf report" + (named ? " of " + join(used, " and ") : ""), false);
  if (times && !passed_over.empty())
    times->warnings.push_back("it has several events; " + join(used, " and ") +
                              " is read, and not " + clip(join(passed_over, ", "), 200));
  return times;
}

}  // namespace pleach::detail
