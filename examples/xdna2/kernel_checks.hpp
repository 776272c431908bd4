// Each kernel at each of a model's shapes, against the oracle's, under both starting rounding
// modes.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/skill/stage.hpp>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "kernels/xdna2/kernel_gate.hpp"
#include "kernels/xdna2/kernel_set.hpp"

namespace xdna2 {

class kernel_checks {
 public:
  kernel_checks(const decoder::shape& s, kernel_set& kernels, std::uint64_t seed)
      : s_(s), k_(kernels), random_(seed) {}

  pleach::stage_evidence run() && {
    check_rows();
    check_positions(tokens, 0, "");
    check_positions(1, tokens, " while decoding");
    check_one_tile();
    std::set<std::string> seen;
    for (const product& p : products_of(s_)) {
      if (seen.insert(p.key()).second) check_product(p);
    }
    check_herd();
    if (k_.device().cleared_l1 > 0)
      out_.warnings.emplace_back("the dataflow zeroes a buffer in L1, where only a kernel can");
    out_.pass = out_.symptom.empty();
    if (out_.pass)
      out_.notes.push_back(
          fmt::format("{} checks; GEMM's mean relative L1 error is {:.2e} on the functional model",
                      count_, out_.figures["gemm_error"] = gemm_error_));
    return std::move(out_);
  }

 private:
  static constexpr std::size_t tokens =
      40;  // more than one block of keys, and no multiple of a tile

  std::vector<float> draw(std::size_t size, double deviation = 1, double mean = 0) {
    return draw_operand(random_, size, deviation, mean);
  }

  /// `call(y)` works on a copy of `start`. Returns the error.
  template <class Call>
  double check(const std::string& kernel, const std::string& what, const std::vector<float>& start,
               Call call) {
    std::vector<float> expected = start;
    k_.on_cpu = kernel;
    call(expected);
    k_.on_cpu.clear();
    pleach::gate_report report;
    for (const aie::rounding_mode mode :
         {aie::rounding_mode::conv_even, aie::rounding_mode::floor}) {
      if (!out_.symptom.empty()) return 0;
      std::vector<float> found = start;
      k_.device().rounding = mode;
      ++count_;
      try {
        call(found);
        report = gate_of(kernel)(found, expected);
      } catch (const std::runtime_error& broken) {
        report = {.reason = broken.what()};
      }
      if (!report.pass)
        out_.symptom = fmt::format(
            "{} {}{}: {}", kernel, what,
            mode == aie::rounding_mode::floor ? ", starting in floor rounding" : "", report.reason);
    }
    return report.agreement ? report.agreement->mean_rel_l1 : 0;
  }

  void check_rows() {
    for (const double size : {1.0, 1e-3}) {
      const auto x = draw(tokens * s_.stream_width(), size), gain = draw(s_.stream_width(), 0.1, 1);
      const auto heads = draw(tokens * s_.head_size, size), head_gain = draw(s_.head_size, 0.1, 1);
      const char* what = size < 1 ? "of tiny rows" : "of rows";
      check("rms_norm", what, x, [&](output y) { k_.rms_norm(x, gain, y); });
      if (s_.qk_norm)
        check("head_norm", what, heads, [&](output y) { k_.head_norm(heads, head_gain, y); });
    }
    const auto other = draw(tokens * s_.hidden);
    check("add", "of rows", draw(other.size()), [&](output y) { k_.add(other, y); });
    check("silu_mul", "of rows", draw(other.size()), [&](output y) { k_.silu_mul(y, other); });
  }

  void check_positions(std::size_t count, std::size_t position, const std::string& when) {
    const auto q = draw(count * s_.width()), keys = draw((position + count) * s_.kv_width()),
               values = draw(keys.size());
    check("rope", "of queries" + when, q, [&](output y) { k_.rope(y, s_.width(), position); });
    check("attention", "of queries" + when, q, [&](output y) { k_.attention(q, keys, values, y); });
  }

  /// Only a core's first tile meets the rounding mode that the launch started in.
  void check_one_tile() {
    const decoder::matrix m{
        .outputs = 16, .inputs = 512, .values = draw(16UL * 512), .name = "check one tile"};
    const kernel_set::weight w = k_.prepare(m);
    const auto x = draw(m.values.size());
    check("gemm", "of one tile", std::vector<float>(256), [&](output y) { k_.linear(x, w, y); });
  }

  /// A product with one tile for each core. Its output is right whichever cores make it.
  void check_herd() {
    const gemm_tiling t = k_.plan.tiling({"", 32, 64});
    const decoder::matrix m{.outputs = t.n * t.herd_n,
                            .inputs = 32,
                            .values = draw(t.n * t.herd_n * 32),
                            .name = "check herd"};
    const kernel_set::weight w = k_.prepare(m);
    const auto x = draw(t.m * t.herd_m * m.inputs);
    std::size_t busy = 0;
    check("gemm", "on the whole herd", std::vector<float>(t.m * t.herd_m * m.outputs),
          [&](output y) {
            k_.device().busy_cores = 0;
            k_.linear(x, w, y);
            busy = k_.device().busy_cores;
          });
    if (out_.symptom.empty() && busy != t.herd_m * t.herd_n)
      out_.warnings.push_back(
          fmt::format("GEMM keeps {} of its herd's {} cores busy", busy, t.herd_m * t.herd_n));
  }

  void check_product(const product& p) {
    const double scale = 1 / std::sqrt(static_cast<double>(p.inputs));
    const decoder::matrix m{.outputs = p.outputs,
                            .inputs = p.inputs,
                            .values = draw(p.outputs * p.inputs, scale),
                            .name = "check " + p.key()};
    const kernel_set::weight w = k_.prepare(m);
    const std::string shape = fmt::format("{}x{}", p.inputs, p.outputs);
    // On a ramp, an element from the wrong place is never right by chance.
    std::vector<float> ramp(tokens * p.inputs);
    for (std::size_t i = 0; i < ramp.size(); ++i)
      ramp[i] = (static_cast<float>(i % 251) - 125) / 64;
    const auto x = draw(ramp.size(), scale);
    const std::vector<float> start(tokens * p.outputs);
    check("gemm", shape + " on a ramp", start, [&](output y) { k_.linear(ramp, w, y); });
    const double error = check("gemm", shape, start, [&](output y) { k_.linear(x, w, y); });
    gemm_error_ += (error - gemm_error_) / static_cast<double>(++gemms_);
    check("gemv", shape, start, [&](output y) {
      for (std::size_t t = 0; t < tokens; ++t)
        k_.linear(input(x).subspan(t * p.inputs, p.inputs), w, y.subspan(t * p.outputs, p.outputs));
    });
  }

  const decoder::shape& s_;
  kernel_set& k_;
  pleach::random_source random_;
  pleach::stage_evidence out_;
  double gemm_error_ = 0;  ///< The mean, over `gemms_` checks.
  std::size_t gemms_ = 0;
  std::size_t count_ = 0;
};

}  // namespace xdna2
