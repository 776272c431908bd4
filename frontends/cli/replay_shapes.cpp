// `pleach replay --shapes`, and how its choices compare with the table's best rows.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pleach/core/text.hpp>
#include <pleach/dispatch/replay/recorded_shapes.hpp>
#include <pleach/report/json.hpp>

#include "commands.hpp"
#include "console.hpp"

namespace cli {
namespace {

/// The least time of each of `found`'s shapes, by the hash of its sizes.
std::map<std::uint64_t, double> optima_of(const pleach::recorded_space& table,
                                          const pleach::dispatch_table& found) {
  std::map<std::uint64_t, double> optima;
  for (const pleach::recorded_space::entry& row : table.rows()) {
    if (!row.time_ms) continue;
    pleach::configuration sizes;
    for (const pleach::setting& size : found.entries[0].shape.sizes)
      sizes.set(size.name, row.configuration[size.name]);
    double& least = optima.try_emplace(sizes.hash(), *row.time_ms).first->second;
    least = std::min(least, *row.time_ms);
  }
  return optima;
}

struct judged_run {
  json choices = json::array();
  std::vector<std::vector<std::string>> lines{{"shape", "trials", "of optimum", "choice"}};
  double mean_fraction = 0;  ///< Over the shapes that have a row that works.
};

judged_run judge(const pleach::recorded_space& table, const pleach::detail::shapes_replay& run) {
  const std::map<std::uint64_t, double> optima = optima_of(table, run.table);
  judged_run out;
  for (std::size_t s = 0; s < run.choices.size(); ++s) {
    const pleach::dispatch_table::entry& entry = run.table.entries[s];
    const std::optional<std::size_t> row = run.choices[s];
    const std::optional<double> time = row ? table.rows()[*row].time_ms : std::nullopt;
    const double fraction = time ? optima.at(entry.shape.sizes.hash()) / *time : 0;
    if (time) out.mean_fraction += fraction / static_cast<double>(optima.size());
    const json named = json::parse(json_text(entry.shape.sizes));
    json sizes = json::array();
    for (const json& size : named) sizes.push_back(size);
    out.choices.push_back(
        {{"shape", sizes}, {"row", row ? json(*row) : json()}, {"fraction", fraction}});
    out.lines.push_back({entry.shape.sizes.text(), std::to_string(entry.trials),
                         fmt::format("{:.3f}", fraction),
                         row ? run.table.kernels[entry.kernel].text() : "every row failed"});
  }
  return out;
}

}  // namespace

pleach::result<int> replay_shapes(const pleach::recorded_space& table,
                                  const replay_arguments& arguments) {
  json runs = json::array();
  std::string text;
  double mean_fraction = 0;
  for (std::uint64_t k = 0; k < arguments.runs; ++k) {
    const std::uint64_t seed = arguments.seed + k;
    const auto run = pleach::detail::replay_shapes(
        table, arguments.shapes,
        {.max_trials = arguments.budget, .max_kernels = arguments.max_kernels, .seed = seed});
    if (!run) return run.error().at(arguments.space);
    if (std::none_of(run->rows.begin(), run->rows.end(),
                     [&](std::size_t row) { return table.rows()[row].time_ms; }))
      console::warn(
          {fmt::format("with seed {}, every row tried failed, so the choices are guesses", seed)});
    const judged_run judged = judge(table, *run);
    mean_fraction += judged.mean_fraction / static_cast<double>(arguments.runs);
    const std::optional<double> unseen = run->table.unseen_fraction;
    runs.push_back({{"seed", seed},
                    {"rows", run->rows},
                    {"choice", judged.choices},
                    {"mean_fraction", judged.mean_fraction},
                    {"unseen_fraction", unseen ? json(*unseen) : json()}});
    if (arguments.runs == 1) text += pleach::detail::text_table(judged.lines);
    text +=
        fmt::format("seed {}: {:.3f} of the optimum from {} rows{}\n", seed, judged.mean_fraction,
                    run->rows.size(),
                    unseen ? fmt::format("; a shape left out gets {:.2f}, modelled", *unseen) : "");
  }
  if (arguments.json) {
    fmt::print(
        "{}",
        json_line({{"runs", runs}, {"mean_fraction", mean_fraction}, {"origin", "recorded"}}));
  } else {
    fmt::print("{}mean fraction of each shape's optimum: {:.3f} (recorded, {} rows)\n", text,
               mean_fraction, table.rows().size());
  }
  return done;
}

}  // namespace cli
