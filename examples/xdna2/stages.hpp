// The work of the eight stages.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <pleach/core/text.hpp>
#include <pleach/io/arrays/npy.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/search/campaign.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "examples/xdna2/kernel_checks.hpp"
#include "examples/xdna2/port.hpp"

namespace xdna2 {

using pleach::stage_evidence;
using pleach::stage_input;

/// What reference.py wrote: tokens.npy, layers.npy and logits.npy.
inline port::example read_reference(const std::filesystem::path& folder, const decoder::shape& s) {
  const auto read = [&](const char* name) {
    return pleach::read_file(folder / name, pleach::detail::read_npy).value();
  };
  const auto rows_of = [](const pleach::detail::npy_array& a) {
    std::vector<std::vector<float>> all(a.shape.at(0));
    for (std::size_t i = 0; i < a.values.size(); ++i)
      all[i / (a.values.size() / all.size())].push_back(static_cast<float>(a.values[i]));
    return all;
  };
  const pleach::detail::npy_array layers = read("layers.npy");
  port::example e{.all = {},
                  .prompt = layers.shape.at(1),
                  .oracle = {.width = s.stream_width(),
                             .layers = rows_of(layers),
                             .logits = rows_of(read("logits.npy"))}};
  for (const double t : read("tokens.npy").values) {
    require(t >= 0 && t < static_cast<double>(s.vocabulary)
                ? ""
                : "the reference has a token that the model lacks");
    e.all.push_back(static_cast<std::size_t>(t));
  }
  require(e.prompt > 0 && e.prompt <= e.all.size() ? "" : "the reference has too few tokens");
  return e;
}

inline stage_evidence check_oracle(port& p, const std::filesystem::path& outside) {
  port::example e = outside.empty() ? p.usual() : read_reference(outside, p.model.shape);
  const pleach::layer_gate gate{
      .layer_cosine = 0.99,
      .logit_cosine = 0.999,
      .scale = 0.005,
      .tokens = {.max_logprob_error = 0.05, .mean_logprob_error = 0.01, .sure = 0, .forced = true}};
  const auto report = gate(p.oracle(e.all, e.prompt, outside.empty()), e.oracle);
  stage_evidence out{.pass = report.pass,
                     .symptom = report.reason,
                     .figures = {{"oracle_layer_cosine", report.worst_layer},
                                 {"oracle_logit_cosine", report.worst_logits},
                                 {"weights_digest", p.weights_digest()}}};
  out.notes.push_back(fmt::format("against {}: worst cosine {:.7f} in layers, and {:.7f} in logits",
                                  outside.empty() ? "plain loops" : "the outside reference",
                                  report.worst_layer, report.worst_logits));
  if (outside.empty())
    out.warnings.emplace_back("no outside implementation was compared; see --reference");
  return out;
}

inline stage_evidence check_kernels(const port& p, const stage_input& in, std::uint64_t seed = 0) {
  kernel_set kernels = p.fresh_kernels(in.files, in.settings);
  return kernel_checks(p.model.shape, kernels, seed).run();
}

inline stage_evidence check_block(port& p, const stage_input& in) {
  const std::size_t head = p.model.shape.head_size;
  port::example e = p.usual();
  pleach::model_trace found =
      trace_of(p.runner(in.files, in.settings), p.model.shape, e.all, e.prompt, 1);
  for (pleach::model_trace* t : {&found, &e.oracle}) {
    t->layers.resize(1);
    t->logits.clear();
  }
  const auto report = pleach::layer_gate{.layer_cosine = 0.99,
                                         .position_cosine = head <= 64    ? 0.99
                                                            : head <= 128 ? 0.98
                                                                          : 0.97,
                                         .scale = 0.02,
                                         .min_steps = 0}(found, e.oracle);
  return {
      .pass = report.pass,
      .symptom = report.reason,
      .figures = {{"block_cosine", report.worst_layer}, {"position_cosine", report.worst_position}},
      .notes = {fmt::format("cosine {:.5f}, and {:.5f} at the worst position", report.worst_layer,
                            report.worst_position)}};
}

inline stage_evidence check_layers(port& p, const stage_input& in) {
  stage_evidence out = p.all_layers(in.files, in.settings, p.usual());
  if (!out.pass && !out.figures.empty()) out.symptom += p.localise(in.files, in.settings);
  return out;
}

/// A campaign's target: modelled time, under the gate of stage 3.
struct modelled_phase {
  port& p;
  const stage_input& in;
  bool prefill;

  [[nodiscard]] pleach::configuration settings_of(const pleach::state& s) const {
    pleach::configuration all = in.settings;
    for (const pleach::action& a : s.actions()) {
      for (const pleach::setting& each : a.payload) all.set(each.name, each.value);
    }
    return all;
  }
  [[nodiscard]] pleach::sample measure(const pleach::state& s) const {
    return {.figure = p.plan_for(settings_of(s)).total_ms(prefill),
            .origin = pleach::origin::modelled};
  }
  [[nodiscard]] pleach::gate_report check(const pleach::state& s) const {
    const stage_evidence e = p.all_layers(in.files, settings_of(s), p.usual());
    return {.pass = e.pass, .reason = e.symptom};
  }
  [[nodiscard]] pleach::profile profile(const pleach::state& s) const {
    std::vector<pleach::bottleneck> times;
    for (const auto& [name, ms] : p.plan_for(settings_of(s)).times_ms(prefill))
      times.push_back({name, ms});
    return pleach::profile(times);
  }
};

inline pleach::proposals optimisation_skills(const plan& start, bool prefill) {
  const auto flag = [](const char* kind, const char* name, const char* setting,
                       std::vector<std::string> bottlenecks = {}) {
    return pleach::proposal{.action = {.kind = kind, .key = name, .payload = {{setting, true}}},
                            .bottlenecks = std::move(bottlenecks)};
  };
  pleach::proposals skills{
      flag("scheduling", "merge launches", prefill ? "merge_prefill" : "merge_decode"),
      flag("scheduling", "upload weights once", "static_weights"),
      flag("backend", "move the LM head to the NPU", "head_on_npu", {"head"})};
  if (prefill)
    skills.insert(
        skills.end(),
        {{.action = {.kind = "kernel", .key = "tile per shape", .payload = start.best_tiles()}},
         flag("backend", "align layouts", "aligned_layouts", {"attention"})});
  return skills;
}

inline stage_evidence optimise(port& p, const stage_input& in, bool prefill,
                               const pleach::host& around) {
  stage_evidence out{.notes = {"vectorise: skipped, since the kernels are vectorised already"}};
  if (!prefill)
    out.notes.emplace_back(
        "tile per shape: skipped, since the cost model sees no effect of a GEMV's tiles");
  pleach::proposals skills = optimisation_skills(p.plan_for(in.settings), prefill);
  std::erase_if(skills, [&](const pleach::proposal& s) {
    const bool there = in.settings.holds(*s.action.payload.begin());
    if (there) out.notes.push_back(s.action.key + ": skipped, since it is applied already");
    return there;
  });
  modelled_phase timed{.p = p, .in = in, .prefill = prefill};
  pleach::campaign search{skills, {.host = around}};
  const pleach::summary found = search.run(timed).value();
  for (const pleach::node& n : search.tree()) {
    const bool kept = n.status == pleach::node_status::kept;
    if (n.id != pleach::tree::root)
      out.notes.push_back(
          n.action().key +
          (kept ? fmt::format(": applied, {:.2f}x", n.speedup->value)
                : fmt::format(": reverted, {} {}", name(n.diagnosis.cause), n.diagnosis.finding)));
  }
  out.pass = found.best && found.speedup.above(1);
  if (!out.pass) {
    out.symptom = "nothing is faster " + found.note;
    return out;
  }
  const std::string phase = prefill ? "prefill" : "decode";
  out.settings = timed.settings_of(*found.best);
  out.speedup = {.value = found.speedup.value};  // the cost model has no noise to give an interval
  out.figures = {{phase + "_before_ms", *found.baseline_figure},
                 {phase + "_ms", *found.best_figure}};
  out.notes.push_back(fmt::format("{}: {:.4g} ms -> {:.4g} ms, modelled", phase,
                                  *found.baseline_figure, *found.best_figure));
  return out;
}

/// A runner made afresh from the final plan decodes by its own choices, and must say what the
/// validated one says when fed the same.
inline stage_evidence check_runner(port& p, const stage_input& in) {
  constexpr std::size_t length = 32;
  const port::example& e = p.usual();
  const auto say = [&](tokens all, bool fresh) {
    trace_of(p.runner(in.files, in.settings, fresh), p.model.shape, all, e.prompt, length);
    return all;
  };
  const tokens prompt(e.all.begin(), e.all.begin() + static_cast<std::ptrdiff_t>(e.prompt));
  const tokens validated = say(prompt, false);
  if (say(prompt, true) != validated)
    return {.symptom = "a fresh runner says other tokens than the validated one"};
  stage_evidence out = p.all_layers(in.files, in.settings, e);
  const plan final = p.plan_for(in.settings);
  out.figures.insert({{"prefill_ms", final.total_ms(true)}, {"decode_ms", final.total_ms(false)}});
  out.notes.push_back(
      fmt::format("first token after {:.4g} ms, then {:.1f} tokens/s, modelled and with no set-up",
                  final.total_ms(true), 1e3 / final.total_ms(false)));
  if (!p.words.empty())
    out.notes.push_back("it says: " + pleach::detail::printable(p.words.decode(validated)));
  return out;
}

/// In the audit's own process, on a clean build.
inline stage_evidence evaluate(port& p, const stage_input& in, std::uint64_t seed) try {
  if (stage_evidence kernels = check_kernels(p, in, seed); !kernels.pass) return kernels;
  const port::example unseen = p.example_for(seed | 1U);
  if (stage_evidence e = p.all_layers(in.files, in.settings, unseen); !e.pass)
    return {.symptom = "on an unseen prompt, " + e.symptom};
  const pleach::model_trace first = p.follow(p.runner(in.files, in.settings), unseen);
  if (p.follow(p.runner(in.files, in.settings, true), unseen).logits != first.logits)
    return {.symptom = "two runs differ"};
  stage_evidence out = p.all_layers(in.files, in.settings, p.usual());
  const plan final = p.plan_for(in.settings);
  out.figures.insert({{"weights_digest", p.weights_digest()},
                      {"prefill_ms", final.total_ms(true)},
                      {"decode_ms", final.total_ms(false)}});
  out.notes = {"a clean build passes on unseen inputs, and two runs are identical"};
  if (!final.has("head_on_npu")) out.warnings.emplace_back("the LM head runs on the CPU");
  // The gate must be able to fail.
  for (float& gain : p.model.final_norm) gain = -gain;
  if (p.all_layers(in.files, in.settings, unseen).pass)
    return {.symptom = "the gate passes a model that was broken on purpose"};
  return out;
} catch (const std::runtime_error& broken) {
  return {.symptom = broken.what()};
}

}  // namespace xdna2
