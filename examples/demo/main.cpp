// Takes a small Llama-style decoder from plain loops to tuned kernels.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <iostream>
#include <optional>
#include <pleach/exec/system_probe.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/pleach.hpp>
#include <pleach/report/html.hpp>

#include "examples/demo/yardstick.hpp"
#include "frontends/cli/console.hpp"

namespace {

using console::say;

namespace fs = std::filesystem;

/// The first of demo-1, demo-2... that is free, so that each run searches afresh and none is lost.
fs::path new_folder(const fs::path& parent) {
  fs::create_directories(parent);
  for (int n = 1;; ++n) {
    if (fs::path next = parent / fmt::format("demo-{}", n); fs::create_directory(next)) return next;
  }
}

void run(const fs::path& dir, const std::optional<pleach::knowledge_base>& base) {
  const decoder::model model = decoder::seeded_model({}, 1);
  say(fmt::format("A {}-layer decoder of width {}: prefill {} tokens, then decode {}.\n",
                  model.shape.layers, model.shape.width(), demo::prompt_tokens,
                  demo::decoded_tokens));
  demo::decoder_target target(model);

  const pleach::knowledge_key key{.workload = "demo decoder", .hardware = pleach::processor_name()};
  const pleach::knowledge known = base ? base->recall(key).value() : pleach::knowledge{};
  for (const std::string& warning : known.warnings) say("warning: " + warning);

  pleach::campaign search{{demo::propose_changes, demo::tile_tuner(), known},
                          {.max_trials = 48,
                           .seed = 1,
                           .metric = "time_ms",
                           .priors = known.priors,
                           .host = {.cancel = console::interrupt_flag()}}};
  pleach::journal::open(dir / "journal.jsonl", search).value();
  search.observe(pleach::progress{say});
  const pleach::summary summary = search.run(target).value();

  fmt::print("\n{}\n{}", pleach::tree_text(search.tree()), summary_text(summary));
  if (summary.best && summary.best->has("kv_cache"))
    fmt::print("note      the plain loops have no KV cache; the credit gives its part\n");
  if (base) base->remember(search, key, known.shortfalls(search.tree())).value();
  if (!summary.best || summary.stop >= pleach::stop_reason::cancelled) return;
  fmt::print("\n{}", demo::beside_eigen(model, target, *summary.best).value());
  std::fflush(stdout);

  // Each subset has just run its check, so it is warm. 160 subsets are enough for the pair terms.
  say("\nmeasuring what each change was worth");
  const auto credit =
      pleach::measure_credit(target, search, {.budget = 160, .pairs = 2, .warmup = 0});
  fmt::print("{}", credit ? credit_text(*credit) : "no credit: " + credit.error().message + "\n");
  if (credit) write_credit(dir, *credit).value();
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app{"Speeds up a small decoder, and shows the evidence.", "pleach-demo"};
  std::string dir;
  std::string knowledge;
  app.add_option("--dir", dir, "The run's folder, to begin or resume; by default a new one");
  app.add_option("--knowledge", knowledge, "A knowledge base to draw on, and to add to");
  try {
    app.parse(argc, argv);
    if (dir.empty()) dir = new_folder(fs::read_symlink("/proc/self/exe").parent_path() / "runs");
    run(dir, knowledge.empty() ? std::nullopt : std::optional(pleach::knowledge_base(knowledge)));
    fmt::print("\nreport    {}\n", pleach::write_report(dir)->string());
  } catch (const CLI::ParseError& e) {
    return app.exit(e) == 0 ? 0 : 2;
  } catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 2;
  }
}
