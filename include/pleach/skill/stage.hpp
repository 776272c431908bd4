// One gated step of a port.
#pragma once

#include <concepts>
#include <functional>
#include <pleach/agent/model.hpp>
#include <pleach/core/configuration.hpp>
#include <pleach/core/estimate.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/measure/metrics.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace pleach {

/// It starts out as a failure: no evidence, no pass.
struct stage_evidence {
  bool pass = false;
  std::string symptom{};  ///< Why it failed. Debug skills match its first line.
  metrics figures{};      ///< What it claims. An audit compares them with its own.
  std::vector<std::string> notes{};
  std::vector<std::string> warnings{};
  configuration settings{};                  ///< What it found, for the stages after it.
  std::optional<estimate> speedup{};         ///< If it made something faster.
  pleach::origin origin = origin::measured;  ///< Of the figures and the speed-up.
};

/// What a stage is given.
struct stage_input {
  const source_files& files;      ///< The workspace: what skills, models and people may edit.
  const configuration& settings;  ///< From the stages before.
  const metrics& claims;          ///< Likewise.
};

/// A step of a pipeline. The next one starts only when its evidence passes.
struct stage {
  std::string name{};
  std::function<stage_evidence(const stage_input&)> run{};
  /// Any text that changes when its code, its toolchain or its data do. The workspace, and all
  /// that earlier stages depend on, count without being named.
  std::string depends_on{};
  bool reads_workspace = true;
  bool always = false;  ///< It runs in every call, as an audit must before a result is repeated.
};

/// A stage that passes if `gate` accepts `produce(input)` beside `reference(input)`. The gate's
/// figures become the stage's, and its reason the symptom. Any `gate_for` those two will do.
template <std::invocable<const stage_input&> Produce, std::invocable<const stage_input&> Reference,
          class Gate = numerical_gate>
stage gated_stage(const std::string& name, Produce produce, Reference reference, Gate gate = {}) {
  constexpr bool is_gate = gate_for<Gate, std::invoke_result_t<Produce&, const stage_input&>,
                                    std::invoke_result_t<Reference&, const stage_input&>>;
  static_assert(is_gate, "a gate must be callable as gate_report(actual, reference) const");
  auto run = [produce = std::move(produce), reference = std::move(reference),
              gate = std::move(gate)](const stage_input& in) mutable {
    gate_report report;
    if constexpr (is_gate) report = gate(produce(in), reference(in));
    stage_evidence evidence{
        .pass = report.pass, .symptom = report.reason, .figures = report.figures};
    if (report.agreement) {
      evidence.figures.emplace("max_abs", report.agreement->max_abs);
      evidence.figures.emplace("cosine", report.agreement->cosine);
    }
    return evidence;
  };
  return {.name = name, .run = std::move(run)};
}

namespace detail {

/// A type with a `name` and a member `run`, and perhaps a member function `depends_on`.
template <class S>
concept stage_type = requires(S& s, const stage_input& in) {
  { S::name } -> std::convertible_to<std::string>;
  { s.run(in) } -> std::same_as<stage_evidence>;
};

}  // namespace detail

/// Stages that are known at compile time, as the list that a pipeline takes.
template <detail::stage_type... Stages>
std::vector<stage> stages_of(Stages... each) {
  const auto erase = []<class S>(S s) {
    std::string depends_on;
    if constexpr (requires { s.depends_on(); }) depends_on = s.depends_on();
    return stage{S::name,
                 [held = std::move(s)](const stage_input& in) mutable { return held.run(in); },
                 std::move(depends_on)};
  };
  return {erase(std::move(each))...};
}

}  // namespace pleach
