// Takes the decoder's HIP kernels through gated stages, a search and attribution.
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <embedded/hip_source.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <pleach/credit/credit.hpp>
#include <pleach/hip/tuned_header.hpp>
#include <pleach/memory/credit_file.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/report/credit_text.hpp>
#include <pleach/report/json.hpp>
#include <pleach/report/terminal.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/skill/audit.hpp>
#include <pleach/skill/pipeline.hpp>
#include <string>
#include <utility>
#include <vector>

#include "any_device.hpp"
#include "decoder_target.hpp"
#include "frontends/cli/console.hpp"
#include "frontends/cli/output.hpp"

namespace hip_kernels {
namespace {

using console::json;
using pleach::stage_evidence;
using pleach::stage_input;
namespace fs = std::filesystem;

constexpr std::size_t default_trials = 40;

stage_evidence check_each(any_device& on, const stage_input& in, std::uint64_t seed) try {
  std::string fault = check_kernels(on, in.files, seed, false, by_kernel(in.settings));
  const bool matrix_cores =
      has_matrix_cores(on.architecture()) && in.files.contains("matrix_gemm.hip");
  if (fault.empty() && matrix_cores) fault = check_mfma(on, in.files.at("matrix_gemm.hip"), seed);
  return {.pass = fault.empty(),
          .symptom = fault,
          .figures = {{"kernels", static_cast<double>(spaces().size()) + (matrix_cores ? 1 : 0)}}};
} catch (const launch_failed& thrown) {
  return {.symptom = thrown.failure.message + "\n" + thrown.failure.log};
}

stage_evidence check_all(any_device& on, const stage_input& in, std::uint64_t seed) try {
  const auto o = decoder_target(on, in.files, on.is_host()).run(in.settings, seed);
  stage_evidence out{
      .pass = o.report.pass,
      .symptom = o.report.reason,
      .figures = {
          {"logit_cosine", o.report.agreement.value_or(pleach::detail::agreement{}).cosine}}};
  if (on.is_host()) out.origin = pleach::origin::modelled;
  for (const auto& [name, seconds] : o.kernels.seconds) {
    if (on.is_host()) out.figures["modelled_us"] += 1e6 * seconds;
  }
  return out;
} catch (const launch_failed& thrown) {
  return {.symptom = thrown.failure.message + "\n" + thrown.failure.log};
}

std::string header_of(const kernel_set<any_device>& best, const any_device& on,
                      const std::string& verdict) {
  std::vector<pleach::hip::detail::tuned_kernel> kernels;
  for (const auto& [name, space] : spaces()) {
    auto& k = kernels.emplace_back(
        pleach::hip::detail::tuned_kernel{.name = name, .fallback = space.complete({}).value()});
    for (const pleach::weighted_shape& shape :
         best.shapes.contains(name) ? best.shapes.at(name) : std::vector<pleach::weighted_shape>{})
      k.winners.push_back({.architecture = on.architecture(),
                           .sizes = shape.sizes,
                           .settings = best.settings.at(name)});
  }
  return pleach::hip::tuned_header(
      kernels,
      fmt::format("Written by pleach-hip with {}. Epilogues are {}.\n{}",
                  pleach::hip::compiler::version(), best.fuse ? "fused" : "apart", verdict));
}

/// Leaves its answer in the run's folder, so that a finished run can show it again.
stage_evidence search(any_device& on, const stage_input& in, const arguments& a,
                      const pleach::host& around) {
  const fs::path dir = a.dir;
  const std::string context =
      json{{"sources", in.files},
           {"device", on.architecture() + (on.is_host() ? " on the host" : "")}}
          .dump(-1, ' ', false, json::error_handler_t::replace);
  if (std::string stored;
      pleach::journal::read(
          dir / "journal.jsonl", [](const auto& /*any*/) { return pleach::result<>(); }, &stored) &&
      stored != context)
    fs::remove(dir / "journal.jsonl");
  decoder_target target(on, in.files, on.is_host());
  pleach::campaign campaign{
      specialists(),
      {.max_trials = a.trials.value_or(default_trials), .seed = 1, .metric = "us", .host = around}};
  pleach::journal::open(dir / "journal.jsonl", campaign)->set_context(context).value();
  campaign.observe(pleach::progress{console::say});
  const pleach::summary found = campaign.run(target).value();
  if (!found.best || pleach::detail::is_abrupt(found.stop))
    return {.symptom = "the search stopped: " + found.note};
  const pleach::credit credit =
      pleach::measure_credit(target, campaign, {.pairs = 2, .warmup = 0}).value();
  write_credit(dir, credit).value();
  const configuration best = flatten(*found.best);
  json document = json::parse(json_text(found));
  document["best"] = json::parse(json_text(best));
  document["credit"] = json::parse(json_text(credit));
  document["credit"]["smallest"] = json::parse(json_text(flatten(credit.smallest)));
  const std::string verdict = summary_text(found);
  for (const auto& [name, text] : pleach::source_files{
           {"result.json", console::json_line(document)},
           {"result.txt",
            pleach::tree_text(campaign.tree()) + "\n" + verdict + "\n" + credit_text(credit)},
           {"tuned.hpp", header_of(target.run(best, 0, false).kernels, on, verdict)}})
    pleach::detail::output_folder(dir, console::say).write(name, text).value();
  stage_evidence out = check_all(on, {.files = in.files, .settings = best, .claims = {}}, 0);
  out.settings = best;
  out.speedup = found.speedup;
  return out;
}

}  // namespace

pleach::result<int> port(const arguments& a) {
  any_device on = open_device(a, a.audit.empty() ? fs::path(a.dir) / "code" : fs::path());
  if (!a.audit.empty()) {
    return pleach::audit_main(a.audit,
                              [&](const stage_input& in, std::uint64_t seed) {
                                const stage_evidence kernels = check_each(on, in, seed);
                                return kernels.pass ? check_all(on, in, seed) : kernels;
                              })
        .value();
  }
  const pleach::host around{.cancel = console::interrupt_flag()};
  std::vector<std::string> auditor{fs::read_symlink("/proc/self/exe"), "--architecture",
                                   a.architecture, "--audit"};
  if (a.host) auditor.insert(auditor.begin() + 1, "--host");
  const std::vector<pleach::stage> stages{
      {.name = "each kernel",
       .run = [&](const stage_input& in) { return check_each(on, in, 0); },
       .depends_on = fmt::format("{} {} {}", pleach::hip::compiler::version(), on.architecture(),
                                 on.is_host())},
      {.name = "all layers", .run = [&](const stage_input& in) { return check_all(on, in, 0); }},
      {.name = "search and credit",
       .run = [&](const stage_input& in) { return search(on, in, a, around); },
       .depends_on = std::to_string(a.trials.value_or(default_trials))},
      pleach::audit_stage({.command = auditor, .tolerance = 1e-5, .host = around})};
  const auto record =
      pleach::run_pipeline(
          stages, a.dir, {.workspace = embedded::hip_source(), .say = console::say, .host = around})
          .value();
  console::say(pipeline_text(record));
  if (!record.passed()) return record.next()->evidence ? 1 : 0;
  const fs::path answer = fs::path(a.dir) / (a.json ? "result.json" : "result.txt");
  if (!(std::cout << std::ifstream(answer).rdbuf()))
    throw std::runtime_error(answer.string() + " cannot be read");
  console::say("the winners are in " + (fs::path(a.dir) / "tuned.hpp").string());
  return 0;
}

}  // namespace hip_kernels
