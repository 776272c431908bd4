#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <functional>
#include <pleach/core/clock.hpp>
#include <pleach/core/random.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <span>
#include <vector>

namespace pleach {
namespace detail {

/// The gate's answer to one run of a kernel, and that run's time.
struct kernel_run {
  gate_report report{};
  double seconds = 0;  ///< Of the kernel alone. It means nothing unless the report passes.
};

}  // namespace detail

/// Runs a kernel so that it cannot pass, or look fast, without doing the work.
///
/// Every call gets fresh inputs in the same buffers, so a cached answer is wrong or useless. The
/// output starts as NaN, the reference never touches it, and the input and the memory around the
/// output must come back unchanged. Timed calls are checked like any other.
template <std::floating_point T = float, class Gate = numerical_gate>
class kernel_harness {
  static_assert(gate_for<Gate, std::span<T>, std::vector<T>>,
                "a gate must be callable as gate_report(actual, reference)");

 public:
  using function = std::function<void(std::span<const T> input, std::span<T> output)>;

  Gate gate{};
  detail::clock_function now = detail::steady_seconds;
  /// By default, standard normal values.
  std::function<void(std::span<T>, random_source&)> fill = [](std::span<T> input,
                                                              random_source& random) {
    for (T& x : input) x = static_cast<T>(random.normal());
  };

  kernel_harness(std::size_t input_size, std::size_t output_size, function reference)
      : reference_(std::move(reference)), input_(input_size), output_(output_size + 2 * margin) {}

  /// `kernel(input, output)` takes two spans of `T`. Pass the seed that `measure` was given.
  template <class Kernel>
  detail::kernel_run run(Kernel&& kernel, std::uint64_t seed) {
    if (!reference_) return {.report = {.reason = "there is no reference"}};
    random_source random(seed);
    fill(input_, random);
    const std::vector<T> given = input_;
    std::fill(output_.begin(), output_.end(), poison());
    const std::span<T> output = std::span(output_).subspan(margin, output_.size() - 2 * margin);

    const double start = now();
    kernel(std::span(input_), output);
    const double seconds = now() - start;

    if (!std::equal(given.begin(), given.end(), input_.begin(), same_bits))
      return {.report = {.reason = "the kernel changed its input"}};
    const auto untouched = [](T x) { return same_bits(x, poison()); };
    if (!std::all_of(output_.begin(), output_.begin() + margin, untouched) ||
        !std::all_of(output_.end() - margin, output_.end(), untouched)) {
      return {.report = {.reason = "the kernel wrote outside its output"}};
    }
    std::vector<T> expected(output.size(), poison());
    reference_(given, expected);
    return {gate(output, expected), seconds};
  }

  /// Two runs, because one cannot show a kernel that repeats its first answer.
  template <class Kernel>
  gate_report check(Kernel&& kernel, std::uint64_t seed = 0) {
    const gate_report first = run(kernel, seed).report;
    return first.pass ? run(kernel, seed + 1).report : first;
  }

 private:
  static constexpr std::ptrdiff_t margin = 64;
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  static T poison() { return std::bit_cast<T>(~bits{0}); }  // a NaN, even under -ffast-math
  static bool same_bits(T a, T b) { return std::bit_cast<bits>(a) == std::bit_cast<bits>(b); }

  function reference_;
  std::vector<T> input_;
  std::vector<T> output_;
};

}  // namespace pleach
