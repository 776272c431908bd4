// The program under search, as the campaign sees it.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <pleach/gate/numerical_gate.hpp>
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

}  // namespace detail

/// A target is a function from a state to a figure, or an object with these members:
///
///     double or sample measure(const state&[, uint64_t seed]);  // one run; the seed is for inputs
///     optional<failure> build(const state&);    // optional; begins every job, so cache it
///     optional<failure> build_clean(const state&);  // optional; with nothing of other states'
///     check_result check(const state&);         // optional; against the original baseline
///     check_result check_held_out(const state&);  // optional; only before a keep
///     profile profile(const state&);            // optional; or result<profile>
///     string fingerprint(const state&);         // optional; of what no candidate may change
///     void start_afresh();                      // optional; before each final pair
///
/// `measure`, after its seed, and `check` may also take a `deadline`.
template <class T>
concept target = detail::measures_in_time<T> || detail::measures_seeded<T> || detail::measures<T> ||
                 detail::is_benchmark<T>;

}  // namespace pleach
