// Embeds a search in a stand-in for an inference engine. Its one argument is the run's folder.
#include <cmath>
#include <filesystem>
#include <iostream>
#include <pleach/pleach.hpp>
#include <pleach/report/html.hpp>
#include <string>
#include <vector>

namespace {

double attention_ms(const pleach::state& s) { return s.has("fuse") ? 4 : 10; }
double gemm_ms(const pleach::state& s) {
  return (s.has("fp8") ? 3 : 6) + 2 * std::abs(std::log2(s["tile"].as<double>() / 64));
}
std::vector<float> logits(const pleach::state& s) { return {0.5F, s.has("fp8") ? 1.5F : 2.0F}; }

pleach::sample run_once(const pleach::state& s) {
  return {.figure = attention_ms(s) + gemm_ms(s), .origin = pleach::origin::modelled};
}
pleach::gate_report same_logits(const pleach::state& s) {
  return pleach::numerical_gate{}(logits(s), logits(s.original()));
}
pleach::profile kernel_times(const pleach::state& s) {
  return {{"attention", attention_ms(s)}, {"gemm", gemm_ms(s)}};
}

}  // namespace

int main(int argc, char** argv) {
  const std::filesystem::path dir = argc > 1 ? argv[1] : "run";

  const pleach::target_hooks engine{
      .measure = run_once, .check = same_logits, .profile = kernel_times};

  const pleach::proposals switches{
      {.action = {.kind = "kernel", .key = "fuse"}, .bottlenecks = {"attention"}},
      {.action = {.kind = "precision", .key = "fp8"}, .bottlenecks = {"gemm"}}};
  const pleach::space tiles{{"tile", {16, 32, 64, 128}}};
  const pleach::tuner tiler{"tiles", tiles, {.bottlenecks = {"gemm"}}};

  pleach::campaign search{{switches, tiler}, {.max_trials = 20, .metric = "ms"}};
  if (const auto log = pleach::journal::open(dir / "journal.jsonl", search); !log) {
    std::cerr << log.error().message << '\n';
    return 2;
  }
  search.observe(pleach::progress{[](const std::string& line) { std::cerr << line << '\n'; }});
  const pleach::summary found = search.run(engine).value();
  std::cout << summary_text(found);
  if (!found.best) return 1;

  const pleach::state& best = *found.best;
  std::cout << "ship: fuse " << best.has("fuse") << ", tile " << best["tile"].as<int>() << '\n';

  const pleach::credit credit = measure_credit(engine, search).value();
  write_credit(dir, credit).value();
  std::cout << credit_text(credit) << pleach::write_report(dir)->string() << '\n';
}
