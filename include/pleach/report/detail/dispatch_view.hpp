// A dispatch table as data for the page, and as CSV.
#pragma once

#include <filesystem>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/report/detail/dispatch_facts.hpp>
#include <pleach/report/detail/view.hpp>
#include <string>
#include <system_error>

namespace pleach::detail {

inline result<view> dispatch_view(const std::filesystem::path& dir) {
  if (std::error_code ignored; !std::filesystem::exists(dir / "dispatch.json", ignored))
    return error{"its search over shapes has no table yet; the same command resumes it"}.at(
        dir.string());
  const auto table = read_dispatch(dir / "dispatch.json");
  PLEACH_DETAIL_TRY(table);
  view out{
      .kind = "dispatch", .data = json::parse(dispatch_json(*table)), .csv = dispatch_csv(*table)};
  for (json& entry : out.data["entries"]) entry.erase("votes");

  answer& a = out.answer;
  a.headline = "A table for " + counted(table->entries.size(), "shape");
  if (table->speedup) {
    a.headline += ": " + speedup_text(*table->speedup);
    a.origin = name(table->origin);
  }
  if (is_abrupt(table->stop))
    a.warnings.emplace_back(
        "The search has not ended. Shapes that were not confirmed have the fallback.");
  for (auto [label, text] : dispatch_facts(*table)) {
    label[0] = static_cast<char>(label[0] - 'a' + 'A');
    a.facts.push_back({label, text});
  }
  if (!table->provenance.empty()) a.facts.push_back({"Made with", table->provenance});
  a.facts.push_back(
      {"What to apply", "One of:", {"dispatch.hpp", "dispatch.json", "dispatch.csv"}});
  return out;
}

}  // namespace pleach::detail
