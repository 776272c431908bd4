#include <fmt/format.h>

#include <pleach/core/text.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/report/json.hpp>

#include "commands.hpp"
#include "console.hpp"

namespace cli {
namespace {

constexpr double least_share_shown = 0.05;

json or_null(std::optional<double> x) { return x ? json(*x) : json(); }

}  // namespace

pleach::result<int> replay(const replay_arguments& arguments) {
  const auto table = pleach::read_file(arguments.space, [&](std::istream& in) {
    return pleach::detail::read_recorded_space_without(in, arguments.ignore);
  });
  if (!table) return table.error();
  console::warn(table->warnings());
  if (!arguments.shapes.empty()) return replay_shapes(*table, arguments);
  const pleach::space space = table->space();
  std::vector<pleach::detail::hint_function> hints;
  for (const std::string& path : arguments.warm) {
    const auto other = pleach::read_file(path, pleach::read_recorded_space);
    if (!other) return other.error();
    const auto hint = other->hint_for(space);
    if (!hint) return hint.error().at(path);
    hints.push_back(*hint);
  }

  const pleach::space_search fresh(space, hints);
  pleach::space_search all_runs = fresh;
  const double optimum = table->best_time_ms().value_or(0);
  json runs = json::array();
  std::string text = "seed  rows  best time_ms  of optimum  configuration\n";
  double mean_fraction = 0;
  for (std::uint64_t k = 0; k < arguments.runs; ++k) {
    const std::uint64_t seed = arguments.seed + k;
    const pleach::detail::replay_run run =
        pleach::detail::replay(*table, fresh, arguments.budget, seed);
    for (const std::size_t row : run.rows) table->rows()[row].tell(all_runs);
    const pleach::recorded_space::entry best =
        run.best ? table->rows()[*run.best] : pleach::recorded_space::entry{};
    const double fraction = best.time_ms ? optimum / *best.time_ms : 0;
    mean_fraction += fraction / static_cast<double>(arguments.runs);
    runs.push_back({{"seed", seed},
                    {"rows", run.rows},
                    {"best", run.best ? json::parse(json_text(best.configuration)) : json()},
                    {"best_time_ms", or_null(best.time_ms)}});
    text += fmt::format(
        "{:>4} {:>5} {:>13} {:>11.3f}  {}\n", seed, run.rows.size(),
        best.time_ms ? fmt::format("{:.6g}", *best.time_ms) : "-", fraction,
        run.best ? pleach::detail::printable(best.configuration.text()) : "every row tried failed");
  }
  std::string mattered = "what mattered (modelled from the rows paid for; share of the variance)\n";
  json shares = json::array();
  for (const pleach::detail::importance& each : all_runs.importance()) {
    json names{each.parameter};
    if (!each.partner.empty()) names.push_back(each.partner);
    shares.push_back({{"parameters", names}, {"share", each.share}});
    if (each.share < least_share_shown) continue;
    mattered +=
        fmt::format("  {:.2f}  {}\n", each.share,
                    pleach::detail::printable(
                        each.parameter + (each.partner.empty() ? "" : " with ") + each.partner));
  }
  if (arguments.json) {
    fmt::print("{}", json_line({{"runs", runs},
                                {"optimum_time_ms", or_null(table->best_time_ms())},
                                {"mean_fraction", mean_fraction},
                                {"importance", shares},
                                {"origin", "recorded"}}));
  } else {
    fmt::print("{}mean fraction of the optimum: {:.3f} (recorded, {} rows)\n{}", text,
               mean_fraction, table->rows().size(), shares.empty() ? "" : mattered);
  }
  return done;
}

}  // namespace cli
