// A pipeline's folder as data for the page, and as CSV.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <pleach/detail/csv.hpp>
#include <pleach/report/detail/view.hpp>
#include <pleach/report/terminal.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline answer pipeline_answer(const pipeline_record& r) {
  answer out;
  std::vector<std::string> gains;
  configuration settings;
  origin source = origin::measured;
  std::size_t passed = 0;
  for (const pipeline_record::stage_record& s : r.stages) {
    if (!s.evidence || !s.evidence->pass) continue;
    const stage_evidence& e = *s.evidence;
    ++passed;
    source = std::max(source, e.origin);
    if (e.speedup) gains.push_back(s.name + " " + speedup_text(*e.speedup));
    for (const setting& each : e.settings) settings.set(each.name, each.value);
    for (const std::string& line : e.warnings) out.warnings.push_back(s.name + ": " + line);
  }
  if (passed > 0) out.origin = name(source);

  const pipeline_record::stage_record* next = r.next();
  const std::string count = fmt::format("{} of {} stages passed", passed, r.stages.size());
  if (next != nullptr && next->evidence) {
    out.headline = "Stopped at the gate of " + next->name;
    out.facts.push_back({"Why", clip(split(next->evidence->symptom, '\n')[0], 2000)});
    out.facts.push_back({"What to do", "Mend the folder work, and run it again. " + count + "."});
  } else if (next != nullptr) {
    out.headline = count + " so far";
    out.warnings.push_back("The pipeline has not ended. Next is: " + next->name);
  } else {
    out.headline = gains.empty() ? count : "Faster: " + join(gains, ", ");
    out.facts.push_back(
        {"How sure", count + (r.stages.empty() ? "." : "; the last was " + r.stages.back().name) +
                         (source == origin::modelled
                              ? ". Modelled figures come from a model, and not from the device."
                              : ".")});
  }
  if (next != nullptr && !gains.empty()) out.facts.push_back({"Faster so far", join(gains, ", ")});
  if (next == nullptr) {
    answer::fact& apply = out.facts.emplace_back(answer::fact{
        "What to apply", settings.empty() ? "The folder work." : "The folder work, with:"});
    for (const setting& s : settings) apply.items.push_back(configuration{s}.text());
  }
  return out;
}

inline result<view> pipeline_view(const std::filesystem::path& dir) {
  auto record = read_pipeline(dir);
  PLEACH_DETAIL_TRY(record);
  view out{.kind = "pipeline", .answer = pipeline_answer(*record)};
  out.csv = "stage,status,figure,value,origin,symptom\n";
  allowance texts;
  for (pipeline_record::stage_record& s : record->stages) {
    const std::string head = csv_text(s.name) + "," + status_of(s);
    if (!s.evidence || s.evidence->figures.empty())
      out.csv += fmt::format("{},,,,{}\n", head, s.evidence ? csv_text(s.evidence->symptom) : "");
    if (!s.evidence) continue;
    s.evidence->symptom = texts.excerpt(s.evidence->symptom);
    for (const auto& [figure, x] : s.evidence->figures)
      out.csv += fmt::format("{},{},{},{},{}\n", head, csv_text(figure), exact_text(x),
                             name(s.evidence->origin), csv_text(s.evidence->symptom));
  }
  for (pipeline_record::issue& issue : record->issues) {
    issue.files.clear();
    issue.symptom = texts.excerpt(issue.symptom);
    issue.fix = texts.excerpt(issue.fix);
  }
  out.data = encode(*record);
  return out;
}

}  // namespace pleach::detail
