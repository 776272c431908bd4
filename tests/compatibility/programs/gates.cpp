// Gates of correctness, and a paired comparison with no campaign.
#include <cstddef>
#include <cstdint>
#include <pleach/core/clock.hpp>
#include <pleach/gate/kernel_harness.hpp>
#include <pleach/gate/layer_gate.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/gate/token_gate.hpp>
#include <pleach/measure/compare.hpp>
#include <pleach/search/target.hpp>
#include <span>
#include <string>
#include <vector>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

TEST_CASE("the numerical gate passes equal outputs, and fails scaled ones") {
  const std::vector<float> reference{1, 2, 3};
  const std::vector<float> doubled{2, 4, 6};
  const pleach::numerical_gate gate{.absolute = 1e-3,
                                    .of_scale = 0.1,
                                    .relative = 0.02,
                                    .mean_rel_l1 = 0.02,
                                    .bias = 0.01,
                                    .pearson = 0.99,
                                    .cosine = 0.99};
  CHECK(gate(reference, reference).pass);
  const pleach::gate_report report = pleach::numerical_gate::fp32()(doubled, reference);
  CHECK(!report.pass);
  CHECK(!report.reason.empty());
  CHECK(report.agreement.value().max_abs == doctest::Approx(3));

  const pleach::agreement a = pleach::agreement_of(doubled, reference).value();
  for (const double one : {a.max_rel, a.mean_rel_l1, a.bias, a.scale_bias, a.pearson, a.cosine}) {
    CHECK(one == doctest::Approx(1));
  }
  CHECK(a.scale == doctest::Approx(2));
}

TEST_CASE("a check's result is made from a bool, a report or a failure") {
  CHECK(pleach::check_result(true).gate.value().pass);
  CHECK(!pleach::check_result(pleach::gate_report{}).gate.value().pass);
  CHECK(pleach::check_result(pleach::failure{}).failure.has_value());
  CHECK(!pleach::check_result().sample);
}

TEST_CASE("the harness fails a kernel that does no work") {
  const auto twice = [](std::span<const float> in, std::span<float> out) {
    for (std::size_t i = 0; i < in.size(); ++i) out[i] = 2 * in[i];
  };
  const auto idle = [](std::span<const float> /*in*/, std::span<float> /*out*/) {};
  pleach::kernel_harness<float> harness(16, 16, twice);
  harness.gate = pleach::numerical_gate::fp32();
  harness.now = pleach::steady_seconds;
  harness.fill = [](std::span<float> in, pleach::random_source& random) {
    for (float& x : in) x = static_cast<float>(random.uniform());
  };
  const pleach::kernel_run ran = harness.run(twice, 1);
  CHECK(ran.report.pass);
  CHECK(ran.seconds >= 0);
  CHECK(!harness.check(idle, 1).pass);
}

TEST_CASE("the gates of tokens and layers fail another answer") {
  const std::vector<float> logits{9, 1, 0};
  const pleach::token_trace said{pleach::greedy_step(logits, 2)};
  const pleach::token_trace other{
      pleach::token_step{.token = "2", .top = {pleach::token_choice{.token = "2", .logprob = 0}}}};
  const pleach::token_gate tokens{
      .max_logprob_error = 0.4, .mean_logprob_error = 0.1, .sure = 0.6, .forced = true};
  CHECK(tokens(said, said).pass);
  CHECK(!tokens(other, said).pass);

  const pleach::layer_gate layers{.layer_cosine = 0.9,
                                  .max_drop = 0.1,
                                  .position_cosine = 0.9,
                                  .logit_cosine = 0.9,
                                  .scale = 0.2,
                                  .min_steps = 1,
                                  .tokens = tokens};
  const pleach::model_trace reference{.width = 2, .layers = {{1, 2}}, .logits = {logits}};
  const pleach::layer_gate::report same = layers(reference, reference);
  CHECK_MESSAGE(same.pass, same.reason);
  for (const double one : {same.worst_layer, same.worst_position, same.worst_logits}) {
    CHECK(one == doctest::Approx(1));
  }
  CHECK(!layers({.width = 2, .layers = {{-1, 2}}, .logits = {logits}}, reference).pass);
}

TEST_CASE("a paired comparison sees a clear gain") {
  const pleach::comparison_plan plan{.goal = pleach::goal::min,
                                     .warmup = 0,
                                     .min_pairs = 4,
                                     .max_pairs = 8,
                                     .alpha = 0.05,
                                     .min_gain = 0.01,
                                     .fixed = true,
                                     .retries = 1,
                                     .screen_gain = 0};
  plan.validate().value();
  const pleach::sequential_rule rule{.clear_loss = 1.2, .resolution = 0.5, .futility_odds = 20};
  const pleach::clock_function now = pleach::steady_seconds;
  const auto slow = [](std::uint64_t /*seed*/) { return 2.0; };
  const auto fast = [](std::uint64_t /*seed*/) { return 1.0; };
  const pleach::paired_samples taken = pleach::compare(slow, fast, plan, 1, rule, now);
  CHECK(!taken.failure);
  CHECK(taken.origin == pleach::origin::measured);
  CHECK(taken.workload.empty());
  CHECK(taken.metrics.empty());
  CHECK(rule(taken.pairs, plan) == pleach::verdict::better);
  CHECK(pleach::speedup_of(taken.pairs, plan.goal).value == doctest::Approx(2));

  const auto invalid = [](std::uint64_t /*seed*/) { return -1.0; };
  CHECK(pleach::compare(invalid, fast).reference_failed);
  CHECK(pleach::seconds_of([] {}) >= 0);
}

TEST_CASE("a profile turns times into shares") {
  const pleach::profile times(
      std::vector<pleach::bottleneck>{{.name = "gemm", .share = 3}, {.name = "norm", .share = 1}});
  const std::vector<std::string> patterns{"GE*"};
  CHECK(times.share_of(patterns) == doctest::Approx(0.75));
}

}  // namespace
}  // namespace compatibility
