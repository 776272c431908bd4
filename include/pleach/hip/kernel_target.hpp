// Tuning one kernel, on any device.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <pleach/dispatch/tune_shapes.hpp>
#include <pleach/hip/launch.hpp>
#include <pleach/search/target.hpp>
#include <pleach/space/tuner.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::hip {

/// A kernel to tune: its source, its parameters, how to launch it and what it must compute.
struct kernel_spec {
  kernel_source source;
  pleach::space space;  ///< Each parameter becomes a macro.
  /// From the parameters and the sizes together.
  std::function<geometry(const configuration&)> launch{};
  std::function<std::vector<argument>(const configuration& sizes, random_source&)> arguments{};
  /// What the written arguments should hold, one after another.
  std::function<std::vector<float>(const configuration& sizes, const std::vector<argument>&)>
      reference{};
  std::vector<weighted_shape> shapes{1};
  numerical_gate gate = numerical_gate::fp32();
  /// To be beaten, in place of the space's first configuration. Only a `gpu` can run it.
  std::function<detail::device_callable(const configuration& sizes)> baseline{};
};

/// Its figure is the weighted sum of the shapes' times, in microseconds. Every run has fresh inputs
/// and poisoned outputs, and must leave its inputs alone.
template <device Device>
class kernel_target {
 public:
  /// `on` must outlive the target.
  kernel_target(kernel_spec spec, Device& on) : spec_(std::move(spec)), device_(&on) {}

  [[nodiscard]] pleach::tuner tuner() const {
    if (!spec_.baseline) return {spec_.source.name, spec_.space};
    return {spec_.source.name, with_choice(), {.allows = [](const state& s) {
              return s[choice].as<bool>();
            }}};
  }

  /// A choice for each of the spec's shapes, in place of one for all. With a callable as the
  /// baseline, that is the fallback, and the other choices have the setting `OWN_KERNEL`.
  result<dispatch_table> tune_shapes(shapes_options options = {.metric = "us"}) {
    if (!spec_.baseline) return pleach::tune_shapes(*this, spec_.space, spec_.shapes, options);
    const result<action> callable = tuner().baseline();
    PLEACH_DETAIL_TRY(callable);
    options.baseline = callable->payload;
    for (configuration& own : options.start) own.set(choice, true);
    const auto given = options.allows;
    options.allows = [&callable, &given](const configuration& sizes, const configuration& c) {
      return c[choice].as<bool>() ? !given || given(sizes, c) : c == callable->payload;
    };
    auto table = pleach::tune_shapes(*this, with_choice(), spec_.shapes, options);
    if (table) table->allows = given;  // the rule above holds whatever the shape
    return table;
  }

  std::optional<failure> build(const state& s) {
    for (const weighted_shape& shape : shapes_of(s)) {
      if (auto refused = calls_baseline(s) ? std::nullopt
                                           : device_->prepare(source_of(s), geometry_of(s, shape)))
        return refused;
    }
    return std::nullopt;
  }

  check_result check(const state& s) {
    gate_report report{.reason = "there is no shape, or no reference"};
    for (const weighted_shape& shape :
         spec_.reference ? shapes_of(s) : std::vector<weighted_shape>{}) {
      const outcome o = run(s, shape, s.hash());
      if (o.launched.failure) return *o.launched.failure;
      report = spec_.gate(o.written, spec_.reference(shape.sizes, o.given));
      if (!report.pass)
        return gate_report{.pass = false,
                           .reason = shape.sizes.text() + ": " + report.reason,
                           .agreement = report.agreement};
    }
    return report;
  }

  sample measure(const state& s, std::uint64_t seed) {
    const std::uint64_t key = s.hash() + (has_shape(s) ? shapes_of(s)[0].sizes.hash() : 0);
    if (const auto known = modelled_.find(key); known != modelled_.end()) return known->second;
    sample total;
    for (const weighted_shape& shape : shapes_of(s)) {
      const outcome o = run(s, shape, seed);
      if (o.launched.failure) return {.failure = o.launched.failure};
      if (!std::all_of(o.written.begin(), o.written.end(), pleach::detail::is_finite))
        return {.failure = failure{.message = "a timed launch left NaN in its output"}};
      total = {total.figure + 1e6 * shape.weight * o.launched.seconds, o.launched.origin};
    }
    if (total.origin == origin::modelled) modelled_[key] = total;
    return total;
  }

 private:
  static constexpr const char* choice = "OWN_KERNEL";

  struct outcome {
    std::vector<argument> given;
    detail::launch_result launched{};
    std::vector<float> written{};
  };

  [[nodiscard]] pleach::space with_choice() const {
    return pleach::space(spec_.space).add({choice, {false, true}});
  }

  /// Whether the state is one of `tune_shapes`.
  static bool has_shape(const state& s) {
    return s.has_parameters(pleach::detail::shape_key) &&
           s.has_parameters(pleach::detail::kernel_key);
  }

  [[nodiscard]] std::vector<weighted_shape> shapes_of(const state& s) const {
    if (!has_shape(s)) return spec_.shapes;
    return {{.sizes = s.settings(pleach::detail::shape_key)}};
  }

  [[nodiscard]] bool calls_baseline(const state& s) const {
    return spec_.baseline && !s[choice].as<bool>();
  }

  [[nodiscard]] kernel_source source_of(const state& s) const {
    kernel_source source = spec_.source;
    for (const setting& each : s.settings(has_shape(s) ? pleach::detail::kernel_key : source.name))
      source.defines.set(each.name, each.value);
    return source;
  }

  [[nodiscard]] geometry geometry_of(const state& s, const weighted_shape& shape) const {
    configuration all = source_of(s).defines;
    for (const setting& size : shape.sizes) all.set(size.name, size.value);
    return spec_.launch(all);
  }

  outcome run(const state& s, const weighted_shape& shape, std::uint64_t seed) {
    random_source random(seed);
    outcome o{spec_.arguments(shape.sizes, random),
              {failure{.message = "this device cannot run a callable as the baseline"}}};
    std::vector<argument> after = o.given;
    if (!calls_baseline(s)) {
      o.launched = device_->run(source_of(s), geometry_of(s, shape), after);
    } else if constexpr (requires { device_->run(detail::device_callable{}, after); }) {
      o.launched = device_->run(spec_.baseline(shape.sizes), after);
    }
    for (std::size_t i = 0; i < after.size() && !o.launched.failure; ++i) {
      const std::vector<float> values =
          after[i].is_written() ? after[i].values() : std::vector<float>{};
      o.written.insert(o.written.end(), values.begin(), values.end());
      if (!after[i].is_written() && after[i].bytes != o.given[i].bytes)
        o.launched.failure =
            failure{.message = "illegal memory access: it changed its input, argument " +
                               std::to_string(i)};
    }
    return o;
  }

  kernel_spec spec_;
  Device* device_;
  std::map<std::uint64_t, sample> modelled_;
};

}  // namespace pleach::hip
