#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/storage/document.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE const pipeline_record::stage_record* pipeline_record::next() const {
  const auto found = std::find_if(
      stages.begin(), stages.end(),
      [](const pipeline_record::stage_record& s) { return !s.evidence || !s.evidence->pass; });
  return found == stages.end() ? nullptr : &*found;
}

PLEACH_DETAIL_INLINE std::vector<std::string> pipeline_record::lessons() const {
  std::vector<std::string> lines;
  for (const pipeline_record::issue& i : issues) {
    if (!i.fixed_by.empty())
      lines.push_back(fmt::format("in {}, \"{}\" was mended by {}", i.stage,
                                  detail::split(i.symptom, '\n')[0], i.fixed_by));
  }
  return lines;
}

namespace detail {

inline constexpr document_format pipeline_format{"pleach-pipeline"};

PLEACH_DETAIL_INLINE const char* status_of(const pipeline_record::stage_record& s) {
  return !s.evidence                    ? "open"
         : !s.evidence->pass            ? "FAILED"
         : s.evidence->warnings.empty() ? "passed"
                                        : "passed with warnings";
}

/// Indented, so that Markdown shows it as it is.
inline std::string verbatim(std::string_view text) {
  std::string out = "\n";
  for (const std::string_view line : split(trim(text), '\n'))
    out += "    " + printable(line) + "\n";
  return out + "\n";
}

PLEACH_DETAIL_INLINE result<> write_pipeline_files(
    const std::filesystem::path& dir, const pipeline_record& r,
    const std::function<void(const std::string&)>& say) {
  std::string plan = "# Plan\n", issues = "# Issues\n", performance = "# Performance\n";
  for (const pipeline_record::stage_record& s : r.stages) {
    plan += fmt::format("\n- [{}] {}: {}\n", s.evidence && s.evidence->pass ? "x" : " ",
                        printable(s.name), status_of(s));
    if (!s.evidence) continue;
    std::string figures = join(s.evidence->notes, "\n") + "\n";
    if (!s.evidence->figures.empty())
      figures += fmt::format("Figures, {}:\n", name(s.evidence->origin));
    for (const auto& [name, x] : s.evidence->figures)
      figures += fmt::format("{} = {:.6g}\n", name, x);
    performance += "\n## " + printable(s.name) + "\n" + verbatim(figures);
  }
  for (const pipeline_record::issue& i : r.issues) {
    issues += fmt::format("\n## {}: {}\n", printable(i.stage),
                          i.fixed_by.empty() ? "open" : "mended by " + printable(i.fixed_by)) +
              verbatim(i.symptom);
    if (!i.tried.empty()) issues += "Tried:\n" + verbatim(join(i.tried, "\n"));
    if (!i.fix.empty()) issues += "Fix:\n" + verbatim(i.fix);
  }
  const std::string lessons = "# Lessons\n" + verbatim(join(r.lessons(), "\n"));
  output_folder out(dir, say);
  for (const auto& [name, text] : source_files{{"plan.md", plan},
                                               {"issues.md", issues},
                                               {"performance.md", performance},
                                               {"lessons.md", lessons}})
    PLEACH_DETAIL_TRY(out.write(name, text));
  return write_document(dir / "pipeline.json", pipeline_format, r);
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<pipeline_record> detail::read_pipeline(
    const std::filesystem::path& dir) {
  return detail::read_document<pipeline_record>(dir / "pipeline.json", detail::pipeline_format);
}

PLEACH_DETAIL_INLINE std::string pipeline_text(const pipeline_record& r) {
  std::string out;
  const auto add = [&](std::string_view mark, std::string_view text) {
    for (const std::string_view line : detail::split(detail::trim(text), '\n'))
      out += fmt::format("    {}{}\n", mark, detail::printable(line));
  };
  for (std::size_t i = 0; i < r.stages.size(); ++i) {
    const pipeline_record::stage_record& s = r.stages[i];
    out += fmt::format("{} {}: {}\n", i, detail::printable(s.name), detail::status_of(s));
    if (!s.evidence) continue;
    for (const std::string& line : s.evidence->notes) add("", line);
    for (const std::string& line : s.evidence->warnings) add("warning: ", line);
    if (!s.evidence->pass) add("", s.evidence->symptom);
  }
  for (const std::string& line : r.lessons()) out += detail::printable(line) + "\n";
  return out;
}

PLEACH_DETAIL_INLINE std::string json_text(const pipeline_record& r) {
  return detail::dump(detail::encode(r));
}

}  // namespace pleach
