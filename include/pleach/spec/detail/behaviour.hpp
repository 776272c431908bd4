// What a state computes, and whether that agrees with the baseline.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <limits>
#include <optional>
#include <pleach/io/results/completion_tokens.hpp>
#include <pleach/memory/codecs/codec.hpp>
#include <pleach/spec/detail/benchmark.hpp>
#include <pleach/spec/detail/printed_outputs.hpp>
#include <pleach/spec/detail/step_runner.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

struct behaviour {
  std::string printed{};
  std::vector<token_trace> traces{};  ///< One for each prompt.
  double accuracy = 0;
  std::optional<sample> run{};  ///< If that gave the accuracy. It is not stored.
};

void describe(const auto& visit, token_choice& x) {
  visit("token", x.token);
  visit("logprob", x.logprob);
}

void describe(const auto& visit, token_step& x) {
  visit("token", x.token);
  visit("top", x.top);
}

void describe(const auto& visit, behaviour& x) {
  visit("printed", x.printed);
  visit("traces", x.traces);
  visit("accuracy", x.accuracy);
}

inline result<token_trace> ask_for_tokens(const step_runner& steps, const std::string& prompt) {
  const tokens_spec& t = *steps.commands().tokens;
  json request{
      {"prompt", prompt}, {"max_tokens", t.max_tokens}, {"temperature", 0}, {"logprobs", t.top}};
  if (!t.model.empty()) request["model"] = t.model;
  const auto answer = steps.ask(t.path, dump(request), steps.commands().timeout_s);
  PLEACH_DETAIL_TRY(answer);
  if (answer->status != 200)
    return error{fmt::format("HTTP status {}: {}", answer->status, clip(answer->body, 200))};
  return read_completion_tokens(answer->body);
}

inline std::optional<failure> read_score(const step_runner& steps, const std::string& step,
                                         const reporting_command& source, double& out) {
  step_report said = steps.report(step, source);
  if (said.ran.failure) return said.ran.failure;
  const auto text = said.take_text();
  const auto score = text ? read_sample(*text, {.name = steps.commands().accuracy->gate.name})
                          : result<sample>(text.error());
  if (!score) return said.complaint(step, score.error());
  out = score->figure;
  return std::nullopt;
}

/// The server, if there is one, must be up. `by` is for a run of the benchmark.
inline std::optional<failure> observe(const step_runner& steps, behaviour& out, deadline by = {}) {
  const command_set& c = steps.commands();
  if (!c.outputs.empty()) {
    const process_result ran = steps.report("outputs", {.command = c.outputs}).ran;
    if (ran.failure) return ran.failure;
    if (ran.out_cut) return failure{.message = "outputs: it printed more than 64 MiB"};
    out.printed = ran.out;
  }
  for (const std::string& prompt : c.tokens ? c.tokens->prompts : std::vector<std::string>{}) {
    auto trace = ask_for_tokens(steps, prompt);
    if (!trace)
      return failure{.message = trace.error().at("tokens").message,
                     .machine_fault = steps.options().cancelled()};
    out.traces.push_back(std::move(*trace));
  }
  if (!c.accuracy) return std::nullopt;
  if (!c.accuracy->source.command.empty())
    return read_score(steps, "accuracy", c.accuracy->source, out.accuracy);
  const sample& run = out.run.emplace(benchmark(steps, by));
  if (run.failure || run.cut_off) return run.failure;
  const auto score = run.metrics.find(c.accuracy->gate.name);
  if (score == run.metrics.end())
    return failure{.message = "accuracy: the result has no number " + quote(c.accuracy->gate.name)};
  out.accuracy = score->second;
  return std::nullopt;
}

inline gate_report agrees(const command_set& c, const behaviour& actual,
                          const behaviour& reference) {
  gate_report report =
      c.outputs.empty()
          ? gate_report{.pass = true}
          : printed_comparison(c.tolerance, actual.printed, reference.printed).report();
  for (std::size_t i = 0; report.pass && i < reference.traces.size(); ++i) {
    const gate_report tokens = c.tokens->gate(actual.traces.at(i), reference.traces[i]);
    if (!tokens.pass) return {.reason = fmt::format("prompt {}: {}", i, tokens.reason)};
  }
  if (!report.pass || !c.accuracy) return report;
  gate_report scored = c.accuracy->gate(actual.accuracy, reference.accuracy);
  scored.agreement = report.agreement;
  return scored;
}

}  // namespace pleach::detail
