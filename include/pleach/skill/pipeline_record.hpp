// What a pipeline's run has done, as it is stored and shown.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <pleach/memory/detail/document.hpp>
#include <pleach/core/text.hpp>
#include <pleach/skill/stage.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

struct stage_record {
  std::string name{};
  std::string hash{};                        ///< Of all that the evidence rests on.
  std::optional<stage_evidence> evidence{};  ///< None while the stage is open.
  double seconds = 0;
};

struct pipeline_issue {
  std::string stage{};
  std::string symptom{};
  std::vector<std::string> tried{};  ///< What did not help, and why.
  std::string fixed_by{};            ///< Empty while it is open.
  std::string fix{};                 ///< A diff.
  source_files files{};              ///< While it is open, the workspace as it failed.
};

struct pipeline_record {
  std::vector<stage_record> stages{};
  std::vector<pipeline_issue> issues{};

  /// The first stage that has not passed; null if all have.
  [[nodiscard]] const stage_record* next() const {
    const auto found = std::find_if(stages.begin(), stages.end(), [](const stage_record& s) {
      return !s.evidence || !s.evidence->pass;
    });
    return found == stages.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::vector<std::string> lessons() const {
    std::vector<std::string> lines;
    for (const pipeline_issue& i : issues) {
      if (!i.fixed_by.empty())
        lines.push_back(fmt::format("in {}, \"{}\" was mended by {}", i.stage,
                                    detail::split(i.symptom, '\n')[0], i.fixed_by));
    }
    return lines;
  }
};

namespace detail {

void describe(const auto& visit, stage_evidence& x) {
  visit("pass", x.pass);
  visit("symptom", x.symptom);
  visit("figures", x.figures);
  visit("notes", x.notes);
  visit("warnings", x.warnings);
  visit("settings", x.settings);
  visit("speedup", x.speedup);
  visit("origin", x.origin);
}

void describe(const auto& visit, stage_record& x) {
  visit("name", x.name);
  visit("hash", x.hash);
  visit("evidence", x.evidence);
  visit("seconds", x.seconds);
}

void describe(const auto& visit, pipeline_issue& x) {
  visit("stage", x.stage);
  visit("symptom", x.symptom);
  visit("tried", x.tried);
  visit("fixed_by", x.fixed_by);
  visit("fix", x.fix);
  visit("files", x.files);
}

void describe(const auto& visit, pipeline_record& x) {
  visit("stages", x.stages);
  visit("issues", x.issues);
}

inline constexpr document_format pipeline_format{"pleach-pipeline"};

inline const char* status_of(const stage_record& s) {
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

inline result<> write_pipeline_files(const std::filesystem::path& dir, const pipeline_record& r) {
  std::string plan = "# Plan\n", issues = "# Issues\n", performance = "# Performance\n";
  for (const stage_record& s : r.stages) {
    plan += fmt::format("\n- [{}] {}: {}\n", s.evidence && s.evidence->pass ? "x" : " ",
                        printable(s.name), status_of(s));
    if (!s.evidence) continue;
    std::string figures = join(s.evidence->notes, "\n") + "\n";
    for (const auto& [name, x] : s.evidence->figures)
      figures += fmt::format("{} = {:.6g}\n", name, x);
    performance += "\n## " + printable(s.name) + "\n" + verbatim(figures);
  }
  for (const pipeline_issue& i : r.issues) {
    issues += fmt::format("\n## {}: {}\n", printable(i.stage),
                          i.fixed_by.empty() ? "open" : "mended by " + printable(i.fixed_by)) +
              verbatim(i.symptom);
    if (!i.tried.empty()) issues += "Tried:\n" + verbatim(join(i.tried, "\n"));
    if (!i.fix.empty()) issues += "Fix:\n" + verbatim(i.fix);
  }
  const std::string lessons = "# Lessons\n" + verbatim(join(r.lessons(), "\n"));
  for (const auto& [name, text] : source_files{{"plan.md", plan},
                                               {"issues.md", issues},
                                               {"performance.md", performance},
                                               {"lessons.md", lessons}})
    PLEACH_DETAIL_TRY(write_text(dir / name, text));
  return write_document(dir / "pipeline.json", pipeline_format, r);
}

}  // namespace detail

/// It may be called while the run goes on.
inline result<pipeline_record> read_pipeline(const std::filesystem::path& dir) {
  return detail::read_document<pipeline_record>(dir / "pipeline.json", detail::pipeline_format);
}

inline std::string pipeline_text(const pipeline_record& r) {
  std::string out;
  const auto add = [&](std::string_view mark, std::string_view text) {
    for (const std::string_view line : detail::split(detail::trim(text), '\n'))
      out += fmt::format("    {}{}\n", mark, printable(line));
  };
  for (std::size_t i = 0; i < r.stages.size(); ++i) {
    const stage_record& s = r.stages[i];
    out += fmt::format("{} {}: {}\n", i, printable(s.name), detail::status_of(s));
    if (!s.evidence) continue;
    for (const std::string& line : s.evidence->notes) add("", line);
    for (const std::string& line : s.evidence->warnings) add("warning: ", line);
    if (!s.evidence->pass) add("", s.evidence->symptom);
  }
  for (const std::string& line : r.lessons()) out += printable(line) + "\n";
  return out;
}

}  // namespace pleach
