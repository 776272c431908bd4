// What a frozen-checkpoint study is made of.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <pleach/agent/edits/patch.hpp>
#include <pleach/agent/feedback.hpp>
#include <pleach/attribution/game.hpp>
#include <pleach/core/estimate.hpp>
#include <pleach/study/trajectory.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

/// How far a generated program got. Each rung includes those before it.
enum class rung : std::uint8_t { fail, compiled, pass, fast };
constexpr auto names_of(rung /*tag*/) { return std::array{"fail", "compiled", "pass", "fast"}; }

/// What came of building, checking and timing one program.
struct evaluation {
  pleach::rung rung = rung::fail;  ///< At most `pass`; the study says what is fast.
  double speedup = 0;              ///< Over the reference, if it passes.
  pleach::origin origin = origin::measured;
};

/// A workload: how its programs are judged, and what can be said about them. Its functions are
/// called from several threads, and an error or an exception from one stops the study.
struct workload {
  std::string task{};
  source_files baseline{};
  std::function<result<evaluation>(const source_files& program, const source_files& reference)>
      evaluate{};
  std::vector<feedback_tool> tools{};  ///< The players. All workloads of a study have the same.
};

/// Programs of one trajectory. Their feedback is taken once, before any model sees them.
struct checkpoint {
  std::string name{};
  pleach::workload workload{};
  std::vector<program> programs{};
};

namespace detail {

/// A model, with the name that a study's tables give it.
struct named_model {
  std::string name{};
  pleach::model model{};
};

}  // namespace detail

/// P has a plan and NP none; F has all feedback, S summaries of it and NF none. DP has a plan's
/// headings and no content, and RF another program's feedback.
enum class study_condition : std::uint8_t { p_f, p_nf, p_s, np_f, np_nf, np_s, dp, p_rf };
constexpr auto names_of(study_condition /*tag*/) {
  return std::array{"P+F", "P+NF", "P+S", "NP+F", "NP+NF", "NP+S", "DP", "P+RF"};
}

/// How much a study samples, and what counts as fast.
struct study_options {
  /// How a tool's report reaches the planner.
  enum class feedback_form : std::uint8_t { off, raw, formatted, summarised };

  std::size_t samples = 5;  ///< Of the coder, for each plan. The best rung counts.
  std::size_t repeats = 1;  ///< Plans for each program and coalition.
  double fast = 1.12;       ///< The speed-up above which a program is fast.
  /// Time against the frozen program, where that passes, and not against the baseline.
  bool against_parent = false;
  bool exclusive =
      false;  ///< Count a fast program as fast only, and not also as passed and compiled.
  std::map<std::string, feedback_form> forms{};  ///< By tool. The default is formatted.
  std::size_t max_coalitions =
      64;  ///< If there are more, this many are drawn, in complementary pairs.
  std::vector<study_condition> conditions{};
  /// By the models' names: the first one's plans go to the second one's coder.
  std::vector<std::pair<std::string, std::string>> transfers{};
  std::string summariser{};  ///< By default the first model.
  std::size_t workers = 4;
  std::uint64_t seed = 0;
  detail::prompt_texts prompts{};
  std::function<void(std::size_t done, std::size_t all)> progress{};  ///< In episodes.
  /// Gets each doubt as it arises, and so before the calls that it may make worthless.
  std::function<void(const std::string&)> warn{};
  /// Makes this study a pilot: each effect says what an interval of this whole width would need.
  std::optional<double> width{};

  [[nodiscard]] feedback_form form_of(const std::string& tool) const {
    return forms.contains(tool) ? forms.at(tool) : feedback_form::formatted;
  }
};
constexpr auto names_of(study_options::feedback_form /*tag*/) {
  return std::array{"off", "raw", "formatted", "summarised"};
}

namespace detail {

/// One attempt of the coder's at a plan.
struct code_sample {
  reply_status status = reply_status::complete;
  std::string problem{};  ///< Why its patch did not apply.
  source_files files{};
  pleach::evaluation evaluation{};
};

}  // namespace detail
}  // namespace pleach
