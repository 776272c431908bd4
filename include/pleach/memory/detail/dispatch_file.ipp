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
#include <pleach/dispatch/detail/shape_list.hpp>
#include <pleach/io/detail/json_lines.hpp>
#include <pleach/memory/detail/dispatch_header.hpp>
#include <pleach/memory/detail/document.hpp>
#include <pleach/memory/detail/event_codec.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

void describe(const auto& visit, shape_job& x) {
  visit("step", x.step);
  visit("sizes", x.sizes);
  visit("settings", x.settings);
  visit("reference", x.reference);
  visit("variant", x.variant);
  visit("result", x.result);
}

void describe(const auto& visit, dispatch_entry& x) {
  visit("sizes", x.shape.sizes);
  visit("weight", x.shape.weight);
  visit("kernel", x.kernel);
  visit("trials", x.trials);
  visit("speedup", x.speedup);
  visit("fallback_figure", x.fallback_figure);
  visit("note", x.note);
  visit("votes", x.votes);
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
  visit("entries", x.entries);
}

inline constexpr document_format dispatch_format{"pleach-dispatch"};
inline constexpr document_format shape_journal_format{"pleach-shapes"};

struct stored_shapes {
  std::string context{};
  std::vector<shape_job> jobs{};
  bool lacks_newline = false;

  /// With none there is nothing to lose, as when a broken baseline has been mended.
  [[nodiscard]] bool has_trials() const {
    return std::any_of(jobs.begin(), jobs.end(),
                       [](const shape_job& j) { return j.step != shape_step::baseline; });
  }
};

/// A line that was cut short is passed over, and its job is done again.
inline result<stored_shapes> read_shape_journal(const std::filesystem::path& path) {
  stored_shapes stored;
  std::ifstream in(path);
  const auto taken = each_json_line(in, [&](const json_line& line) -> result<> {
    stored.lacks_newline = line.lacks_newline;
    if (!line.record || !line.record->is_object()) return {};
    return guarded([&] {
      const field record(*line.record);
      if (record.find("step")) return decode(record, stored.jobs.emplace_back());
      check_format(record, shape_journal_format.name, shape_journal_format.version);
      record.read("context", stored.context);
    });
  });
  if (!taken) return taken.error().at(path.string());
  return stored;
}

PLEACH_DETAIL_INLINE std::string shape_journal_context(const std::filesystem::path& run_dir) {
  const auto stored = read_shape_journal(run_dir / "shapes.jsonl");
  return stored && stored->has_trials() ? stored->context : "";
}

PLEACH_DETAIL_INLINE result<> open_shape_journal(const std::filesystem::path& run_dir,
                                                 shapes_options& options,
                                                 const std::string& context) {
  const std::filesystem::path path = run_dir / "shapes.jsonl";
  std::error_code code;
  std::filesystem::create_directories(run_dir, code);
  if (code) return error{code.message()}.at(run_dir.string());
  options.journal = {};
  auto opened = append_file::open(path);
  if (!opened) return opened.error().at(path.string());
  auto stored = read_shape_journal(path);
  PLEACH_DETAIL_TRY(stored);
  if (!stored->has_trials() && stored->context != context) {
    *stored = {};
    PLEACH_DETAIL_TRY(opened->truncate(0));
  }
  const auto append = [path, file = std::make_shared<append_file>(std::move(*opened))](
                          const std::string& text) -> result<> {
    if (const auto written = file->append(text, true); !written)
      return written.error().at(path.string());
    return {};
  };
  if (stored->lacks_newline) PLEACH_DETAIL_TRY(append("\n"));
  if (stored->jobs.empty() || stored->context != context) {
    PLEACH_DETAIL_TRY(append(dump({{"format", shape_journal_format.name},
                                   {"version", shape_journal_format.version},
                                   {"context", context}}) +
                             "\n"));
  }
  options.journal = {.earlier = std::move(stored->jobs), .store = [append](const shape_job& done) {
                       return append(dump(encode(done)) + "\n");
                     }};
  return {};
}

PLEACH_DETAIL_INLINE std::string dispatch_json(const dispatch_table& table) {
  json document{{"format", dispatch_format.name}, {"version", dispatch_format.version}};
  document.update(encode(table));
  const auto or_null = [](const std::optional<estimate>& e) { return e ? to_json(*e) : json(); };
  document["speedup"] = or_null(table.speedup);
  for (std::size_t i = 0; i < table.entries.size(); ++i) {
    document["entries"][i]["speedup"] = or_null(table.entries[i].speedup);
    document["entries"][i]["settings"] = to_json(table.kernels[table.entries[i].kernel]);
  }
  return dump(document, 2) + "\n";
}

/// Its last row, which has no sizes, is the fallback.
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
  std::vector<std::string> own{"kernel",       "weight", "speedup",   "speedup_low",
                               "speedup_high", "origin", "provenance"};
  for (std::string& column : own) {
    while (sizes.find(column) != nullptr || table.kernels[0].find(column) != nullptr) column += '_';
  }
  out += join(own, ",") + "\n";
  const std::string source =
      fmt::format("{},{}\n", name(table.origin), csv_text(printable(table.provenance)));
  for (const dispatch_entry& e : table.entries) {
    const estimate gain = e.speedup.value_or(estimate{.value = 1});
    out += fmt::format("{}{}{},{},{},{},{},{}", cells(sizes, e.shape.sizes),
                       cells(table.kernels[0], table.kernels[e.kernel]), e.kernel, e.shape.weight,
                       gain.value, csv_number(gain.low), csv_number(gain.high), source);
  }
  return out + cells(sizes, {}) + cells(table.kernels[0], table.kernels[0]) + "0,,,,," + source;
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
  for (const dispatch_entry& e : table.entries) {
    const std::string place = "the shape " + quote(e.shape.sizes.text());
    if (is_missing(e.kernel)) return error{"its kernel is not there"}.at(place);
    if (e.votes.size() != table.general.size())
      return error{"it needs a vote for each general kernel"}.at(place);
    shapes.push_back(e.shape);
  }
  PLEACH_DETAIL_TRY(distinct_shapes(shapes));
  return {};
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<> keep_journal(const std::filesystem::path& run_dir,
                                           shapes_options& options, const std::string& context) {
  const std::string terms = detail::hex_text(
      detail::hash_text(fmt::format("{} {} {}", name(options.goal), options.metric, context)));
  if (const std::string stored = detail::shape_journal_context(run_dir);
      !stored.empty() && stored != terms)
    return error{"this run was begun with another context, goal or metric; use a new folder"}.at(
        run_dir.string());
  return detail::open_shape_journal(run_dir, options, terms);
}

PLEACH_DETAIL_INLINE result<> write_dispatch(const std::filesystem::path& run_dir,
                                             const dispatch_table& table, std::string_view name) {
  PLEACH_DETAIL_TRY(detail::check_table(table));
  std::error_code ignored;
  std::filesystem::create_directories(run_dir, ignored);
  const std::string provenance = fmt::format(
      "A dispatch table by pleach, from {} figures. {}\n{}{}", pleach::name(table.origin),
      table.checked ? "Each choice passed its check." : "Correctness was not checked.",
      is_abrupt(table.stop) ? "The search was cut short.\n"
      : table.speedup       ? "Over the fallback: " + speedup_text(*table.speedup) + ".\n"
                            : "",
      table.provenance);
  PLEACH_DETAIL_TRY(detail::replace_file(run_dir / "dispatch.json", detail::dispatch_json(table)));
  PLEACH_DETAIL_TRY(detail::replace_file(run_dir / "dispatch.csv", detail::dispatch_csv(table)));
  return detail::replace_file(run_dir / "dispatch.hpp",
                              detail::dispatch_header(table, name, provenance));
}

PLEACH_DETAIL_INLINE result<dispatch_table> read_dispatch(const std::filesystem::path& file) {
  auto table = detail::read_document<dispatch_table>(file, detail::dispatch_format);
  PLEACH_DETAIL_TRY(table);
  if (const auto valid = detail::check_table(*table); !valid)
    return valid.error().at(file.string());
  return table;
}

}  // namespace pleach
