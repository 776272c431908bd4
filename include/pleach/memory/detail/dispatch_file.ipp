// These keys are a format: add, but never rename or remove.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <pleach/core/text.hpp>
#include <pleach/detail/csv.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/rules/shape_list.hpp>
#include <pleach/io/text/json_lines.hpp>
#include <pleach/memory/codecs/dispatch_header.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/memory/storage/document.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

void describe(const auto& visit, dispatch_table::entry& x) {
  visit("sizes", x.shape.sizes);
  visit("weight", x.shape.weight);
  visit("kernel", x.kernel);
  visit("trials", x.trials);
  visit("speedup", x.speedup);
  visit("fallback_figure", x.fallback_figure);
  visit("note", x.note);
  visit("votes", x.votes);
  visit("confirmed", x.confirmed);
  visit("checks", x.checks);
}

void describe(const auto& visit, dispatch_table& x) {
  visit("provenance", x.provenance);
  visit("origin", x.origin);
  visit("metric", x.metric);
  visit("checked", x.checked);
  visit("stop", x.stop);
  visit("note", x.note);
  visit("speedup", x.speedup);
  visit("limit_cost", x.limit_cost);
  visit("unseen_fraction", x.unseen_fraction);
  visit("kernels", x.kernels);
  visit("prototype", x.prototype);
  visit("general", x.general);
  visit("constraints", x.constraints);
  visit("confirmed", x.confirmed);
  visit("notes", x.notes);
  visit("entries", x.entries);
}

inline constexpr document_format dispatch_format{"pleach-dispatch"};

/// Takes the trials of version 1's journal, and returns its context. Its other jobs met fewer
/// gates, and are done again. A line that was cut short is passed over.
inline result<std::string> read_first_shape_journal(const std::filesystem::path& path,
                                                    run_store& runs) {
  std::string context;
  std::ifstream in(path);
  const auto taken = each_json_line(in, [&](const json_line& line) -> result<> {
    if (!line.record || !line.record->is_object()) return {};
    return guarded([&] {
      const field record(*line.record);
      if (!record.find("step")) {
        check_format(record, "pleach-shapes", 1);
        record.read("context", context);
      } else if (*record["step"] == "trial") {
        configuration sizes, settings;
        store_record done{.mark = mark::settled, .job = line.number, .purpose = "trial"};
        decode(record["sizes"], sizes);
        decode(record["settings"], settings);
        decode(record["result"], done.result);
        done.subject = shape_state(sizes, {}, settings);
        runs.take(done);
      }
    });
  });
  if (!taken) return taken.error().at(path.string());
  return context.starts_with('{') ? context : dump(context);
}

PLEACH_DETAIL_INLINE result<journal> open_shape_journal(
    const std::filesystem::path& run_dir,
    const std::function<result<>(const std::string&)>& is_same) {
  const std::filesystem::path path = run_dir / "runs.jsonl";
  auto log = journal::open_runs(path);
  PLEACH_DETAIL_TRY(log);
  const auto first = read_first_shape_journal(run_dir / "shapes.jsonl", *log->runs());
  PLEACH_DETAIL_TRY(first);
  const bool has_trials = !log->runs()->settled("trial").empty();
  if (log->context().empty() && !has_trials) return log;
  const result<> same = is_same(log->context().empty() ? *first : log->context());
  if (same) return log;
  if (has_trials || ::unlink(path.c_str()) != 0) return same.error();
  return journal::open_runs(path);
}

/// No export can hold a function, so there only the fallback is sure to suit an untuned shape.
inline dispatch_table as_exported(dispatch_table table) {
  if (!table.allows) return table;
  table.general.clear();
  table.unseen_fraction.reset();
  for (dispatch_table::entry& e : table.entries) e.votes.clear();
  return table;
}

PLEACH_DETAIL_INLINE std::string dispatch_json(const dispatch_table& table) {
  json document{{"format", dispatch_format.name}, {"version", dispatch_format.version}};
  document.update(encode(as_exported(table)));
  document["notes"] = table.notes;
  const auto or_null = [](const std::optional<estimate>& e) { return e ? to_json(*e) : json(); };
  document["speedup"] = or_null(table.speedup);
  for (std::size_t i = 0; i < table.entries.size(); ++i) {
    document["entries"][i]["speedup"] = or_null(table.entries[i].speedup);
    document["entries"][i]["settings"] = to_json(table.kernels[table.entries[i].kernel]);
  }
  return dump(document, 2) + "\n";
}

/// Its last row, which has no sizes, is the fallback, with what is said of the whole table.
PLEACH_DETAIL_INLINE std::string dispatch_csv(const dispatch_table& table) {
  const configuration& sizes = table.entries[0].shape.sizes;
  const auto cells = [](const configuration& columns, const configuration& row) {
    std::string out;
    for (const setting& column : columns) {
      const value v = row.empty() ? value() : row[column.name];
      out += (v.is_none() ? "" : v.is_text() ? csv_text(v.text()) : v.text()) + ",";
    }
    return out;
  };
  std::string out;
  for (const setting& column : joined(sizes, table.kernels[0])) out += csv_text(column.name) + ",";
  std::vector<std::string> own{"kernel", "weight",     "speedup",   "speedup_low", "speedup_high",
                               "origin", "provenance", "confirmed", "notes"};
  for (std::string& column : own) {
    while (sizes.find(column) != nullptr || table.kernels[0].find(column) != nullptr) column += '_';
  }
  out += join(own, ",") + "\n";
  const std::string source =
      fmt::format("{},{},", name(table.origin), csv_text(printable(table.provenance)));
  for (const dispatch_table::entry& e : table.entries) {
    const estimate gain = e.speedup.value_or(estimate{.value = 1});
    out += fmt::format("{}{}{},{},{},{},{},{}{},{}\n", cells(sizes, e.shape.sizes),
                       cells(table.kernels[0], table.kernels[e.kernel]), e.kernel, e.shape.weight,
                       gain.value, csv_number(gain.low), csv_number(gain.high), source, e.confirmed,
                       csv_text(printable(e.note)));
  }
  return out + cells(sizes, {}) + cells(table.kernels[0], table.kernels[0]) +
         fmt::format("0,,,,,{}{},{}\n", source, table.confirmed, csv_text(printable(table.note)));
}

/// A table that was edited, or made by hand, must not send a look-up astray.
inline result<> check_table(const dispatch_table& table) {
  if (table.kernels.empty()) return error{"it has no kernels"};
  for (const configuration& kernel : table.kernels) {
    if (kernel.size() != table.kernels[0].size() ||
        joined(kernel, table.kernels[0]).size() != kernel.size())
      return error{"the kernel " + quote(kernel.text()) + " has other parameters than the first"};
  }
  const auto is_missing = [&](std::size_t k) { return k >= table.kernels.size(); };
  if (std::any_of(table.general.begin(), table.general.end(), is_missing))
    return error{"'general' names a kernel that is not there"};
  std::vector<weighted_shape> shapes;
  for (const dispatch_table::entry& e : table.entries) {
    const std::string place = "the shape " + quote(e.shape.sizes.text());
    if (is_missing(e.kernel)) return error{"its kernel is not there"}.at(place);
    if (e.votes.size() != table.general.size())
      return error{"it needs a vote for each general kernel"}.at(place);
    shapes.push_back(e.shape);
  }
  PLEACH_DETAIL_TRY(distinct_shapes(shapes));
  PLEACH_DETAIL_TRY(shape_rules::parse(table.constraints));
  return {};
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<> keep_journal(const std::filesystem::path& run_dir,
                                           shapes_options& options, const std::string& context) {
  const std::string terms = detail::dump(detail::hex_text(
      detail::hash_text(fmt::format("{} {} {}", name(options.goal), options.metric, context))));
  options.journal.reset();
  auto log = detail::open_shape_journal(run_dir, [&](const std::string& stored) -> result<> {
    if (stored == terms) return {};
    return error{"this run was begun with another context, goal or metric; use a new folder"}.at(
        run_dir.string());
  });
  PLEACH_DETAIL_TRY(log);
  options.journal = log->runs();
  return log->set_context(terms);
}

PLEACH_DETAIL_INLINE result<> write_dispatch(const std::filesystem::path& run_dir,
                                             const dispatch_table& table, std::string_view name) {
  PLEACH_DETAIL_TRY(detail::check_table(table));
  const std::string provenance = fmt::format(
      "A dispatch table by pleach, from {} figures. {}\n{}{}", pleach::name(table.origin),
      table.checked ? "Each choice passed its check." : "Correctness was not checked.",
      detail::is_abrupt(table.stop) ? "The search was cut short.\n"
      : table.speedup               ? "Over the fallback: " + speedup_text(*table.speedup) + ".\n"
                                    : "",
      detail::standing_text(table.confirmed, table.notes) + table.provenance);
  detail::output_folder out(run_dir);
  PLEACH_DETAIL_TRY(out.write("dispatch.json", detail::dispatch_json(table)));
  PLEACH_DETAIL_TRY(out.write("dispatch.csv", detail::dispatch_csv(table)));
  return out.write(
      "dispatch.hpp",
      detail::dispatch_header({{std::string(name), detail::as_exported(table)}}, provenance));
}

PLEACH_DETAIL_INLINE result<dispatch_table> read_dispatch(const std::filesystem::path& file) {
  auto table = detail::read_document<dispatch_table>(file, detail::dispatch_format);
  PLEACH_DETAIL_TRY(table);
  if (const auto valid = detail::check_table(*table); !valid)
    return valid.error().at(file.string());
  return table;
}

}  // namespace pleach
