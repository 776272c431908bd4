// The one file that includes pleach, and so the one that is compiled as C++20.
#include "adapter.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <fstream>
#include <iostream>
#include <optional>
#include <pleach/exec/process.hpp>
#include <pleach/gate/token_gate.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/settings_header.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/pleach.hpp>
#include <pleach/report/credit_text.hpp>
#include <string>
#include <vector>

namespace host {
namespace {

settings settings_of(const pleach::state& s) {
  return {s["threads"].as<int>(),     s["batch_threads"].as<int>(), s["batch"].as<int>(),
          s["micro_batch"].as<int>(), s["flash_attention"].text(),  s["key_type"].text(),
          s["value_type"].text(),     s["offload"].as<bool>(),      s["weights"].text()};
}

/// A tuner for each phase, so that the profile steers. Each first value is llama.cpp's default.
pleach::team tuners(const tuning_options& o) {
  std::vector<pleach::value> threads{o.cores};
  for (int n = o.cores / 2; n > 0 && threads.size() < 4; n /= 2) threads.emplace_back(n);
  pleach::space prefill{{"batch_threads", threads},
                        {"batch", {2048, 64}},
                        {"micro_batch", {512, 128, 64, 32, 16}},
                        {"offload", {true, false}}};
  prefill.require("micro_batch <= batch");
  pleach::space attention{{"flash_attention", {"auto", "off"}},
                          {"key_type", {"f16", "q8_0", "q4_0"}},
                          {"value_type", {"f16", "q8_0"}}};
  attention.require("value_type == 'f16' or flash_attention != 'off'");
  std::vector<pleach::value> weights{"unchanged"};
  if (o.quantise) weights.insert(weights.end(), {"q8_0", "q5_0", "q4_0"});
  return {pleach::tuner{"weights", {{"weights", weights}}, {.kind = "precision"}},
          pleach::tuner{"prefill", prefill, {.bottlenecks = {"prefill"}, .kind = "scheduling"}},
          pleach::tuner{
              "decode", {{"threads", threads}}, {.bottlenecks = {"decode"}, .kind = "scheduling"}},
          pleach::tuner{"attention", attention, {.kind = "backend"}}};
}

class llama_target {
 public:
  llama_target(engine& llama, workload work) : llama_(llama), work_(work) {}

  /// What the engine throws becomes the candidate's failure.
  std::optional<pleach::failure> build(const pleach::state& s) {
    llama_.load(settings_of(s));
    return std::nullopt;
  }

  pleach::gate_report check(const pleach::state& s) {
    if (reference_.empty()) reference_ = trace(s.original());
    return pleach::token_gate{.forced = true}(trace(s), reference_);
  }

  double measure(const pleach::state& s, std::uint64_t seed) {
    const timing t = llama_.run(settings_of(s), work_, seed);
    return t.prefill_s + t.decode_s;
  }

  pleach::profile profile(const pleach::state& s) {
    const timing t = llama_.run(settings_of(s), work_, 0);
    return {{"prefill", t.prefill_s}, {"decode", t.decode_s}};
  }

 private:
  pleach::token_trace trace(const pleach::state& s) {
    const std::string text =
        "A hedge is laid in winter, when the sap is low. Each stem is cut most of the way through "
        "near the ground, bent over, and woven between stakes. In spring new shoots rise from the "
        "cuts, and within a few years the hedge is thick enough to keep sheep in the field.";
    pleach::token_trace steps;
    for (const std::vector<float>& row : llama_.logits(settings_of(s), text, 12))
      steps.push_back(pleach::greedy_step(row));
    return steps;
  }

  engine& llama_;
  workload work_;
  pleach::token_trace reference_;
};

/// For llama-server and llama-cli.
std::string arguments(engine& llama, const settings& s) {
  return fmt::format("-m {} -t {} -tb {} -b {} -ub {} -fa {} -ctk {} -ctv {}{}",
                     llama.weights_file(s.weights).string(), s.threads, s.batch_threads, s.batch,
                     s.micro_batch, s.flash_attention, s.key_type, s.value_type,
                     s.offload ? "" : " --no-op-offload");
}

/// The same workload by llama-bench's clock. It has one number of threads, and no "auto".
pleach::sample llama_bench(engine& llama, const settings& s, const tuning_options& o) {
  using std::to_string;
  const auto ran = pleach::run_process({o.llama_bench,
                                        "-m",
                                        llama.weights_file(s.weights),
                                        "-p",
                                        "0",
                                        "-n",
                                        "0",
                                        "-pg",
                                        fmt::format("{},{}", o.work.prompt, o.work.generated),
                                        "-t",
                                        to_string(s.threads),
                                        "-b",
                                        to_string(s.batch),
                                        "-ub",
                                        to_string(s.micro_batch),
                                        "-fa",
                                        s.flash_attention,
                                        "-ctk",
                                        s.key_type,
                                        "-ctv",
                                        s.value_type,
                                        "-nopo",
                                        s.offload ? "0" : "1",
                                        "-r",
                                        "1",
                                        "-o",
                                        "json"});
  if (ran.failure) return {.failure = ran.failure};
  const auto read = pleach::read_sample(ran.out, {.name = "avg_ns"});
  return read ? *read : pleach::sample{.failure = pleach::failure{read.error().message}};
}

void confirm(engine& llama, const pleach::state& best, const tuning_options& o) {
  const auto side = [&](const pleach::state& s) {
    return [&, chosen = settings_of(s)](std::uint64_t /*seed*/) {
      return llama_bench(llama, chosen, o);
    };
  };
  const auto taken = pleach::compare(side(best.original()), side(best),
                                     {.warmup = 0, .max_pairs = 6, .fixed = true});
  if (taken.failure) {
    fmt::print("llama-bench failed: {}\n", taken.failure->message);
    return;
  }
  const pleach::estimate e = pleach::speedup_of(taken.pairs, pleach::goal::min);
  fmt::print("llama-bench {} it: {:.2f}x ({:.2f}x to {:.2f}x), measured\n",
             e.above(1) ? "confirms" : "does not confirm", e.value, e.low.value_or(0),
             e.high.value_or(0));
}

}  // namespace

bool tune(engine& llama, const tuning_options& options) {
  llama_target target(llama, options.work);
  pleach::campaign search{
      tuners(options),
      {.max_trials = options.trials,
       .seed = 1,
       .metric = "seconds",
       .measurement = {.warmup = 0, .max_pairs = 8, .final_pairs = 8, .min_gain = 0.02}}};
  const auto log = pleach::journal::open(options.folder / "journal.jsonl", search).value();
  search.observe(pleach::progress{[](const std::string& line) { std::cerr << line << '\n'; }});

  // The host owns the loop, so it could as well do each job in a quiet moment between requests.
  for (pleach::step next = search.ask().value(); !next.done; next = search.ask().value()) {
    if (next.job) search.tell(next.job->id, pleach::perform(target, *next.job)).value();
    search.options().host.pause(next.pause_s);
  }

  const pleach::summary found = search.summary();
  const std::string verdict = summary_text(found);
  fmt::print("\n{}", verdict);
  if (!found.best) return false;
  const std::string flags = arguments(llama, settings_of(*found.best));
  std::ofstream(options.folder / "arguments.txt") << flags << '\n';
  std::ofstream(options.folder / "settings.hpp")
      << pleach::settings_header(found.best->settings(), verdict);
  fmt::print("deploy    llama-server {}\n          or include {}\n", flags,
             (options.folder / "settings.hpp").string());
  if (found.best->actions().empty()) return true;
  confirm(llama, *found.best, options);
  fmt::print(
      "\n{}",
      credit_text(pleach::measure_credit(target, search, {.pairs = 2, .warmup = 0}).value()));
  return true;
}

}  // namespace host
