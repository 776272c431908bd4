#pragma once

#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/report/detail/campaign_view.hpp>
#include <pleach/report/detail/dispatch_view.hpp>
#include <pleach/report/detail/page.hpp>
#include <pleach/report/detail/pipeline_view.hpp>
#include <pleach/report/detail/study_view.hpp>
#include <pleach/report/html.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// A folder may hold more than one kind of run, as when a stage runs a campaign.
inline result<std::vector<view>> views_of(const std::filesystem::path& dir) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(dir, ignored))
    return error{std::filesystem::exists(dir, ignored) ? "it is a file; give the run's folder"
                                                       : "there is no such folder"}
        .at(dir.string());
  const auto has = [&](const char* file) { return std::filesystem::exists(dir / file, ignored); };
  std::vector<view> views;
  for (const auto& [present, read] :
       {std::pair{has("journal.jsonl"), &campaign_view},
        {has("dispatch.json") || has("shapes.jsonl") ||
             (has("runs.jsonl") && !has("pipeline.json") && !has("frozen.jsonl")),
         &dispatch_view},
        {has("pipeline.json"), &pipeline_view},
        {has("frozen.jsonl") || has("episodes.jsonl"), &study_view}}) {
    if (!present) continue;
    auto made = read(dir);
    PLEACH_DETAIL_TRY(made);
    views.push_back(std::move(*made));
  }
  if (views.empty())
    return error{
        "it holds no run: no journal.jsonl, dispatch.json, pipeline.json or episodes.jsonl"}
        .at(dir.string());
  return views;
}

/// A slip of the hand must not replace what the run has stored.
inline result<> check_destination(const std::filesystem::path& path,
                                  const std::filesystem::path& dir) {
  if (path.empty()) return {};
  if (path == "-") return error{"a report goes to files, and not to standard output"};
  std::error_code ignored;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, ignored);
  if (std::filesystem::exists(real, ignored) && !std::filesystem::is_regular_file(real, ignored))
    return error{"it is not a plain file"}.at(path.string());
  if ((real.extension() == ".json" || real.extension() == ".jsonl") &&
      std::filesystem::equivalent(real.parent_path(), dir, ignored))
    return error{"the run keeps its own data under such names"}.at(path.string());
  return {};
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<std::filesystem::path> write_report(
    const std::filesystem::path& run_dir, detail::report_files to) {
  if (to.html.empty()) to.html = run_dir / "report.html";
  for (const std::filesystem::path& path : {to.html, to.csv, to.dot})
    PLEACH_DETAIL_TRY(detail::check_destination(path, run_dir));
  if (to.csv == to.html || to.dot == to.html || (to.csv == to.dot && !to.csv.empty()))
    return error{"the page, the table and the tree each need a file of their own"};
  auto views = detail::views_of(run_dir);
  PLEACH_DETAIL_TRY(views);
  const detail::view& first = views->front();
  if (!to.dot.empty() && first.dot.empty())
    return error{"only a campaign has a tree, and this is a " + std::string(first.kind)}.at(
        run_dir.string());
  detail::output_folder out(run_dir);
  const auto write = [&](const std::filesystem::path& path, std::string_view text) {
    return out.write(
        path == run_dir / "report.html" ? "report.html" : std::filesystem::absolute(path), text);
  };
  if (!to.dot.empty()) PLEACH_DETAIL_TRY(write(to.dot, detail::valid_utf8(first.dot)));
  if (!to.csv.empty()) PLEACH_DETAIL_TRY(write(to.csv, detail::valid_utf8(first.csv)));

  std::error_code ignored;
  const std::string title = std::filesystem::canonical(run_dir, ignored).filename().string();
  PLEACH_DETAIL_TRY(write(to.html, detail::page_html(title, std::move(*views))));
  return to.html;
}

}  // namespace pleach
