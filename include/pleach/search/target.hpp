// The program under search, as the campaign sees it.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/measure/compare.hpp>
#include <pleach/measure/profile.hpp>
#include <pleach/measure/sample.hpp>
#include <pleach/tree/state.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace pleach {

/// What a target's `check` found. It converts from a `bool`, a `gate_report` or a `failure`; left
/// empty, it says that there was nothing to check with.
struct check_result {
  std::optional<gate_report> gate{};
  std::optional<pleach::failure> failure{};
  /// A sample taken while the program was up for the check, which saves a start.
  std::optional<pleach::sample> sample{};
  bool cut_off = false;  ///< The check was ended at the deadline that it was given.

  check_result() = default;
  check_result(bool pass)
      : gate(gate_report{.pass = pass, .reason = pass ? "" : "the check failed"}) {}
  /// A number is more likely an error or a status than a verdict.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  check_result(Number) = delete;
  check_result(gate_report report) : gate(std::move(report)) {}
  check_result(pleach::failure crash) : failure(std::move(crash)) {}
};

/// How long a run or a check may take before the candidate is known to be far too slow. A target
/// that stops there says so with `cut_off`.
struct deadline {
  std::optional<double> seconds{};  ///< None if it must run to its end.
};

namespace detail {

template <class F>
concept figure_like = std::is_arithmetic_v<F> || std::same_as<F, sample>;

template <class T>
concept measures_in_time = requires(T& t, const state& s, std::uint64_t seed, deadline by) {
  { t.measure(s, seed, by) } -> figure_like;
};
template <class T>
concept checks_in_time = requires(T& t, const state& s, deadline by) {
  { t.check(s, by) } -> std::convertible_to<check_result>;
};
template <class T>
concept measures_seeded = requires(T& t, const state& s, std::uint64_t seed) {
  { t.measure(s, seed) } -> figure_like;
};
template <class T>
concept measures = requires(T& t, const state& s) {
  { t.measure(s) } -> figure_like;
};
template <class T>
concept is_benchmark = requires(T& t, const state& s) {
  { t(s) } -> figure_like;
};
template <class T>
concept builds = requires(T& t, const state& s) {
  { t.build(s) } -> std::convertible_to<std::optional<failure>>;
};
template <class T>
concept rebuilds = requires(T& t, const state& s) {
  { t.build_clean(s) } -> std::convertible_to<std::optional<failure>>;
};
template <class T>
concept checks = requires(T& t, const state& s) {
  { t.check(s) } -> std::convertible_to<check_result>;
};
template <class T>
concept checks_held_out = requires(T& t, const state& s) {
  { t.check_held_out(s) } -> std::convertible_to<check_result>;
};
template <class T>
concept profiles = requires(T& t, const state& s) {
  { t.profile(s) } -> std::convertible_to<result<profile>>;
};
template <class T>
concept fingerprints = requires(T& t, const state& s) {
  { t.fingerprint(s) } -> std::convertible_to<std::string>;
};

/// A function of a state, and perhaps of a seed and then a deadline.
class measure_hook {
 public:
  template <class F>
    requires(!std::same_as<F, measure_hook>)
  measure_hook(F f)
      : call_([f = std::move(f)]([[maybe_unused]] const state& s,
                                 [[maybe_unused]] std::uint64_t seed,
                                 [[maybe_unused]] deadline by) mutable {
          if constexpr (std::invocable<F&, const state&, std::uint64_t, deadline>) {
            return as_sample(f(s, seed, by));
          } else if constexpr (std::invocable<F&, const state&, std::uint64_t>) {
            return as_sample(f(s, seed));
          } else {
            static_assert(is_benchmark<F>,
                          "measure must take a const state& and return a double or a sample");
            if constexpr (is_benchmark<F>) return as_sample(f(s));
          }
        }) {}

  sample operator()(const state& s, std::uint64_t seed, deadline by) const {
    return call_(s, seed, by);
  }

 private:
  std::function<sample(const state&, std::uint64_t, deadline)> call_;
};

/// A function of a state, and perhaps of a deadline.
class check_hook {
 public:
  check_hook() = default;

  template <class F>
    requires(!std::same_as<F, check_hook>)
  check_hook(F f)
      : call_([f = std::move(f)](const state& s,
                                 [[maybe_unused]] deadline by) mutable -> check_result {
          if constexpr (std::invocable<F&, const state&, deadline>) {
            return f(s, by);
          } else {
            return f(s);
          }
        }) {}

  explicit operator bool() const noexcept { return static_cast<bool>(call_); }
  check_result operator()(const state& s, deadline by = {}) const { return call_(s, by); }

 private:
  std::function<check_result(const state&, deadline)> call_;
};

}  // namespace detail

/// A target as functions that are given by name, in this order. A misspelt name or a wrong
/// signature does not compile.
struct target_hooks {
  /// One run, as `double` or `sample` of `(const state&[, uint64_t seed[, deadline]])`. Draw the
  /// inputs from the seed, so that a cached answer gains nothing.
  detail::measure_hook measure;
  /// `bool`, `gate_report` or `check_result` of `(const state&[, deadline])`. Compare with the
  /// original baseline, so that small losses cannot add up.
  detail::check_hook check{};
  /// The same on other data, only for a state that is about to be kept.
  std::function<check_result(const state&)> check_held_out{};
  /// Where the time goes.
  std::function<result<pleach::profile>(const state&)> profile{};
  /// It begins every job, so cache what it builds.
  std::function<std::optional<failure>(const state&)> build{};
  /// The same before a state is recommended, if `build` may use what other states left.
  std::function<std::optional<failure>(const state&)> build_clean{};
  /// Of whatever no candidate may change, such as the benchmark's files.
  std::function<std::string(const state&)> fingerprint{};
  /// Ends whatever stays loaded between runs, before each pair of the final measurement.
  std::function<void()> start_afresh{};
};

/// A `target_hooks`; a function that serves as its `measure`; or an object whose public member
/// functions have its names and signatures.
template <class T>
concept target = detail::measures_in_time<T> || detail::measures_seeded<T> || detail::measures<T> ||
                 detail::is_benchmark<T>;

}  // namespace pleach
