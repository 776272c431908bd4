// A study from its file.
#pragma once

#include <filesystem>
#include <pleach/report/html.hpp>
#include <pleach/study/study_run.hpp>
#include <string>
#include <utility>
#include <vector>

#include "another_thread.hpp"

namespace python {

/// Returns the warnings.
inline std::vector<std::string> run_study(const std::filesystem::path& file,
                                          const std::filesystem::path& dir) {
  pleach::study_spec spec = or_raise(pleach::read_study(file));
  std::vector<std::string> warnings;
  for (const auto& t : spec.trajectories)
    warnings.insert(warnings.end(), t.workload.warnings.begin(), t.workload.warnings.end());
  spec.options.warn = [&](const std::string& line) { warnings.push_back(line); };
  callbacks calls;
  auto run = or_raise(pleach::study_run::open(std::move(spec), dir, {.cancel = &calls.cancelled}));
  or_raise(in_another_thread(calls, "the same call resumes this study", [&] { return run.run(); }));
  return warnings;
}

inline void add_studies(nb::module_& m) {
  m.def("run_study", &run_study);
  m.def("write_episodes", [](const std::filesystem::path& dir, const std::filesystem::path& into) {
    const nb::gil_scoped_release released;
    or_raise(
        pleach::write_report(dir, {.html = into / "report.html", .csv = into / "episodes.csv"}));
  });
}

}  // namespace python
