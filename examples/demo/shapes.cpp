// Tunes the decoder's GEMM for each of its shapes, and then goes on choosing while it serves.
#include <fmt/format.h>

#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <pleach/dispatch/live_dispatch.hpp>
#include <pleach/dispatch/tune_shapes.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/report/dispatch_text.hpp>
#include <pleach/report/html.hpp>

#include "examples/demo/decoder_target.hpp"
#include "examples/demo/dispatched.hpp"
#include "frontends/cli/console.hpp"
#include "frontends/cli/output.hpp"

namespace {

using demo::product_shape;
using run_function = std::function<void(const cpu::tiling&)>;
using dispatch_function = std::function<void(const product_shape&, const run_function&)>;
using runner = decoder::runner<demo::dispatched_kernels<dispatch_function>>;

/// The tokens of one step. A batch of requests gives the products as many rows.
std::vector<float> step(runner& decoder, std::size_t batch) {
  return decoder.step(std::vector<std::size_t>(batch, 1), 0, [](decoder::input /*layer*/) {});
}

runner runner_with(const decoder::model& model, dispatch_function dispatch) {
  return {model, {model.shape, std::move(dispatch)}, true};
}

/// The products of a step at each of `batches`, weighed by their calls.
std::vector<pleach::weighted_shape> shapes_of(const decoder::model& model,
                                              const std::vector<std::size_t>& batches) {
  std::vector<pleach::weighted_shape> calls;
  runner counting = runner_with(model, [&](const product_shape& s, const run_function& run) {
    calls.push_back({.sizes = demo::sizes_of(s)});
    run({});
  });
  for (const std::size_t batch : batches) step(counting, batch);
  return calls;
}

struct product_target {
  std::map<product_shape, demo::product_trial> trials;

  demo::product_trial& at(const product_shape& s) { return trials.try_emplace(s, s).first->second; }
  demo::product_trial& at(const pleach::state& s) {
    return at({s["m"].as<std::int64_t>(), s["n"].as<std::int64_t>(), s["k"].as<std::int64_t>()});
  }

  pleach::gate_report check(const pleach::state& s) {
    return at(s).check(demo::tiling_of(s.settings()));
  }
  double measure(const pleach::state& s) { return at(s).time(demo::tiling_of(s.settings())); }
};

/// Each way to choose serves the same batches, in turns. Batches of other sizes than those tuned
/// come in the second half.
void serve(const decoder::model& model, const pleach::dispatch_table& table, product_target& target,
           const std::filesystem::path& dir) {
  std::vector<std::string> names;
  std::vector<cpu::tiling> tilings;
  for (const pleach::configuration& kernel : table.kernels) {
    names.push_back(kernel.text());
    tilings.push_back(demo::tiling_of(kernel));
  }
  pleach::live_dispatch<3> live(names, [&](const product_shape& s, std::size_t candidate) {
    return target.at(s).check(tilings[candidate]).pass;
  });
  const auto by_live = [&](const product_shape& s, const run_function& run) {
    const auto turn = live.ask(s);
    live.tell(turn, pleach::seconds_of([&] { run(tilings[turn.candidate()]); }));
  };
  std::map<product_shape, cpu::tiling> remembered;
  const auto by_table = [&](const product_shape& s, const run_function& run) {
    if (!remembered.contains(s)) remembered[s] = demo::tiling_of(table.nearest(demo::sizes_of(s)));
    run(remembered[s]);
  };
  const auto by_fallback = [&](const product_shape& /*any*/, const run_function& run) {
    run(tilings[0]);
  };
  const std::array<dispatch_function, 3> ways{by_fallback, by_table, by_live};
  // One decoder serves for all, so that none is luckier in where its weights lie.
  std::size_t way = 0;
  runner decoder = runner_with(
      model, [&](const product_shape& s, const run_function& run) { ways[way](s, run); });

  constexpr int phases = 40;
  constexpr int steps = 100;  // of one batch size, in a row
  const std::vector<std::size_t> batches{1, 4, 16, 48, 2, 6, 11, 30};
  std::array<double, 3> seconds{};
  pleach::random_source random(1);
  for (int phase = 0; phase < phases; ++phase) {
    const std::size_t batch = batches[random.below(phase < phases / 2 ? 4 : batches.size())];
    for (way = 0; way < ways.size(); ++way) {
      seconds[way] += pleach::seconds_of([&] {
        for (int n = 0; n < steps; ++n) step(decoder, batch);
      });
    }
  }
  console::write_file(dir / "live.txt", live.save());
  fmt::print(
      "\n{} steps of the whole decoder, over the fallback's {:.2f} s (measured)\n"
      "table     {:.2f}x\nlive      {:.2f}x, from no knowledge, with its gates and its exploring\n",
      phases * steps, seconds[0], seconds[0] / seconds[1], seconds[0] / seconds[2]);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::filesystem::path dir = argc > 1 ? argv[1] : "shapes-run";
  const decoder::model model = decoder::seeded_model({}, 1);
  product_target target;
  pleach::shapes_options options{.max_trials = 200,
                                 .metric = "us",
                                 .baseline = {{"rows", 4}},
                                 .host = {.cancel = console::interrupt_flag()}};
  keep_journal(dir, options, pleach::processor_name()).value();
  auto table =
      tune_shapes(target, demo::tile_space(), shapes_of(model, {1, 4, 16, 48}), options).value();
  fmt::print("{}", dispatch_text(table));
  if (table.stop >= pleach::stop_reason::cancelled) return 0;
  table.provenance = "The demo's GEMM on " + pleach::processor_name() + ".";
  write_dispatch(dir, table, "gemm").value();
  serve(model, table, target, dir);
  fmt::print("\nreport    {}\n", pleach::write_report(dir)->string());
} catch (const std::exception& e) {
  console::say(e.what());
  return 2;
}
