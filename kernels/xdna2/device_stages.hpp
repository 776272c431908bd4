// What kernel validation, the two optimisation stages and the audit do on a device. Only exported
// kernels run there, one at a time, so each figure is a sum of kernels' times and no model's
// latency.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <pleach/skill/stage.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernels/xdna2/device_search.hpp"
#include "kernels/xdna2/plan.hpp"

namespace xdna2 {

/// A failure of the device, or a wrong result, throws.
struct device_stages {
  xdna2::device device;
  decoder::shape shape;
  std::size_t context;
  std::size_t tries;  ///< Tilings for each shape.
  std::filesystem::path run_folder;
  pleach::host host;

  /// Every design of the plan.
  [[nodiscard]] pleach::stage_evidence check_kernels(const pleach::stage_input& in,
                                                     std::uint64_t seed = 0) const {
    pleach::stage_evidence out{.pass = true, .origin = device.origin};
    const auto time = [&](const design& d) {
      const double us =
          or_throw(time_on(device, with_program(job_inputs(d, seed), d, in.files), host));
      return out.figures[d.name() + " us"] = us;
    };
    const plan laid(shape, context, in.settings);
    for (const bool prefill : {true, false}) {
      for (const weighted& each : products(laid, prefill))
        out.figures[figure(prefill)] +=
            each.ms_per_us * time(incumbent(laid, each.product, prefill).design);
    }
    if (!laid.has("head_on_npu")) time(incumbent(laid, head_of(shape), false).design);
    time(rmsnorm_design(context, shape.stream_width()));
    time(swiglu_design(context, shape.hidden));
    out.notes.push_back(
        fmt::format("{} exported designs pass on {}", out.figures.size() - 2, device.name));
    return out;
  }

  /// `settings` has all but the tiles, which start as `in` has them.
  [[nodiscard]] pleach::stage_evidence optimise(const pleach::stage_input& in,
                                                pleach::configuration settings,
                                                bool prefill) const {
    const plan start(shape, context, in.settings);
    const auto timed = products(plan(shape, context, settings), prefill);
    pleach::stage_evidence out{
        .pass = true, .settings = std::move(settings), .origin = device.origin};
    device_search search(device, in.files,
                         run_folder / (prefill ? "gemm_timings.csv" : "gemv_timings.csv"), host);
    double before = 0, after = 0, after_at_least = 0, after_at_most = 0;
    for (const auto& [each, ms_per_us] : timed) {
      const candidate first = incumbent(start, each, prefill);
      const auto [setting, found] =
          search.choose(first, candidates(each, prefill), tries, out.notes);
      out.settings.set(prefill ? each.key() : each.gemv_key(), setting);
      out.notes.push_back(fmt::format("{}: {:.1f} us -> {:.1f} us, {}, with the tiles {}",
                                      first.design.name(), found.before_us, found.after_us,
                                      name(device.origin), setting));
      before += ms_per_us * found.before_us;
      after += ms_per_us * found.after_us;
      after_at_least +=
          ms_per_us * found.before_us / found.speedup.high.value_or(found.speedup.value);
      after_at_most +=
          ms_per_us * found.before_us / found.speedup.low.value_or(found.speedup.value);
    }
    out.figures = {{"before_" + figure(prefill), before}, {figure(prefill), after}};
    if (after < before) {
      out.speedup = {
          .value = before / after, .low = before / after_at_most, .high = before / after_at_least};
    } else {
      out.warnings.push_back("no tiling that was tried is faster on " + device.name);
    }
    return out;
  }

  /// Clean builds, on inputs that no one has seen, must be as fast as was claimed.
  [[nodiscard]] pleach::stage_evidence audit(const pleach::stage_input& in) const {
    pleach::stage_evidence out = check_kernels(in, pleach::detail::audit_seed(in));
    for (const bool prefill : {true, false}) {
      const std::string why =
          disputed_time(device, in, figure(prefill), out.figures.at(figure(prefill)));
      if (!why.empty()) return {.symptom = why};
    }
    return out;
  }

 private:
  struct weighted {
    xdna2::product product;
    double ms_per_us;  ///< What one microsecond of it adds to a pass through the model.
  };

  static std::string figure(bool prefill) { return prefill ? "prefill_gemm_ms" : "decode_gemv_ms"; }

  /// One for each shape.
  [[nodiscard]] std::vector<weighted> products(const plan& laid, bool prefill) const {
    std::vector<weighted> all;
    const auto add = [&](const product& p, std::size_t uses) {
      auto same =
          std::ranges::find(all, p.key(), [](const weighted& w) { return w.product.key(); });
      if (same == all.end()) same = all.insert(same, {p, 0});
      same->ms_per_us += static_cast<double>(uses) / 1e3;
    };
    for (const product& p : products_of(shape)) add(p, shape.layers);
    if (!prefill && laid.has("head_on_npu")) add(head_of(shape), 1);
    return all;
  }

  [[nodiscard]] candidate with(const product& p, const gemm_tiling& t) const {
    return {setting_of(t), gemm_design({context, p.inputs, p.outputs}, t)};
  }
  static candidate with(const product& p, const gemv_tiling& t) {
    return {setting_of(t), gemv_design(p.outputs, p.inputs, t)};
  }

  [[nodiscard]] candidate incumbent(const plan& laid, const product& p, bool prefill) const {
    return prefill ? with(p, laid.tiling(p)) : with(p, laid.row_tiling(p));
  }

  /// No cast launch is exported, so a method that needs one could not be timed whole.
  [[nodiscard]] std::vector<candidate> candidates(const product& p, bool prefill) const {
    std::vector<candidate> all;
    if (!prefill) {
      for (const gemv_tiling& t : gemv_tilings(p.inputs)) all.push_back(with(p, t));
      return all;
    }
    const gemm_shape s{context, p.inputs, p.outputs};
    for (const auto& [unused, t] : gemm_tilings(s)) {
      if (t.method == gemm_method::drain && check_exported(s, t).empty()) all.push_back(with(p, t));
    }
    return all;
  }
};

}  // namespace xdna2
