// Tools that say something about a program, and the choice among them (after CuGEdit).
#pragma once

#include <functional>
#include <map>
#include <pleach/agent/model.hpp>
#include <pleach/agent/prompting/prompts.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

/// Tells a model something about a program, as a compiler or a profiler does.
struct feedback_tool {
  std::string name{};
  /// It is run on every program, failing ones too. It should report its own subject and no other
  /// tool's: a profiler that quotes the compiler's errors would earn the debugger's credit.
  std::function<result<std::string>(const source_files&)> report{};
  /// For the formatted form: the lines that hold one of these, or the first line if none does. Left
  /// empty, it keeps every line.
  std::vector<std::string> keep{};
};

namespace detail {

/// The first 40 distinct lines that are wanted; the first line if none is. `cut` is set if more
/// were.
std::string formatted(std::string_view raw, const std::vector<std::string>& keep,
                      bool* cut = nullptr);

/// What each tool was worth for one program of a study.
struct measured_program {
  source_files files{};
  std::map<std::string, double> worth{};
};

/// Picks feedback for a program by what it was worth for programs of a like shape.
struct feedback_policy {
  std::vector<measured_program> programs{};
  double min_similarity = 0.5;  ///< Jaccard's index. A program that is less alike counts little.
  double min_worth = 0.02;      ///< Feedback costs tokens and attention.

  /// With no measurement of a tool, it is wanted.
  [[nodiscard]] bool wants(const std::string& tool, const source_files& files) const;
};

/// For `agent_options::guide`. It runs the tools that `policy` wants. With a `planner`, the
/// specialists get its plan in place of the reports: one call to a strong model serves many calls
/// to a weak one.
result<std::string> guidance(const source_files& files, const std::vector<feedback_tool>& tools,
                             const feedback_policy& policy, const model& planner = {},
                             const prompt_texts& prompts = {});

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/feedback.ipp>
#endif
