// Where a target's type is checked, and erased.
#pragma once

#include <cstdint>
#include <optional>
#include <pleach/measure/compare.hpp>
#include <pleach/search/target.hpp>
#include <string>

namespace pleach::detail {

/// A target of any type, as the engine sees it.
class any_target {
 public:
  any_target() = default;
  any_target(const any_target&) = default;
  any_target& operator=(const any_target&) = default;
  virtual ~any_target() = default;

  [[nodiscard]] virtual sample measure(const state& s, std::uint64_t seed, deadline by) const = 0;
  [[nodiscard]] virtual std::optional<failure> build(const state& s, bool clean) const = 0;
  [[nodiscard]] virtual check_result check(const state& s, deadline by) const = 0;
  [[nodiscard]] virtual check_result check_held_out(const state& s) const = 0;
  /// Of the run that `s` has just had at `seed`, next to one of `beside`.
  [[nodiscard]] virtual check_result check_run(const state& s, const state& beside,
                                               std::uint64_t seed) const = 0;
  virtual result<pleach::profile> profile(const state& s) const = 0;
  [[nodiscard]] virtual std::string fingerprint(const state& s) const = 0;
  virtual void start_afresh() const = 0;
};

/// Gives any target all members. A member with the right name and the wrong type is an
/// error, because ignoring it would silently turn a check off.
template <class Target>
struct full_target final : any_target {
  static_assert(target<Target>,
                "a target needs a member measure(const state&) that returns a double or a sample");
  static_assert((builds<Target> || !requires { &Target::build; }) &&
                    (rebuilds<Target> || !requires { &Target::build_clean; }),
                "a target's build and build_clean must be: optional<failure>(const state&)");
  static_assert(
      checks<Target> || checks_in_time<Target> || !requires { &Target::check; },
      "a target's check must take a const state& and return a bool or a gate_report");
  static_assert(
      checks_held_out<Target> || !requires { &Target::check_held_out; },
      "a target's check_held_out must take a const state& and return a bool or a gate_report");
  static_assert(
      profiles<Target> || !requires { &Target::profile; },
      "a target's profile must be: profile(const state&)");
  static_assert(
      fingerprints<Target> || !requires { &Target::fingerprint; },
      "a target's fingerprint must be: string(const state&)");

  Target& inner;

  explicit full_target(Target& given) : inner(given) {}

  [[nodiscard]] sample measure(const state& s, [[maybe_unused]] std::uint64_t seed,
                               [[maybe_unused]] deadline by) const override {
    if constexpr (measures_in_time<Target>) {
      return as_sample(inner.measure(s, seed, by));
    } else if constexpr (measures_seeded<Target>) {
      return as_sample(inner.measure(s, seed));
    } else if constexpr (measures<Target>) {
      return as_sample(inner.measure(s));
    } else if constexpr (is_benchmark<Target>) {
      return as_sample(inner(s));
    } else {
      return {};  // leaves the assertion above as the only error
    }
  }
  [[nodiscard]] std::optional<failure> build([[maybe_unused]] const state& s,
                                             [[maybe_unused]] bool clean) const override {
    if constexpr (rebuilds<Target>) {
      if (clean) return inner.build_clean(s);
    }
    if constexpr (builds<Target>) return inner.build(s);
    return std::nullopt;
  }
  [[nodiscard]] check_result check([[maybe_unused]] const state& s,
                                   [[maybe_unused]] deadline by) const override {
    if constexpr (checks_in_time<Target>) {
      return inner.check(s, by);
    } else if constexpr (checks<Target>) {
      return inner.check(s);
    } else {
      return {};
    }
  }
  [[nodiscard]] check_result check_held_out([[maybe_unused]] const state& s) const override {
    if constexpr (checks_held_out<Target>) return inner.check_held_out(s);
    return {};
  }
  [[nodiscard]] check_result check_run([[maybe_unused]] const state& s,
                                       [[maybe_unused]] const state& beside,
                                       [[maybe_unused]] std::uint64_t seed) const override {
    if constexpr (requires { inner.check_run(s, beside, seed); })
      return inner.check_run(s, beside, seed);
    return {};
  }
  result<pleach::profile> profile([[maybe_unused]] const state& s) const override {
    if constexpr (profiles<Target>) return inner.profile(s);
    return pleach::profile{};
  }
  [[nodiscard]] std::string fingerprint([[maybe_unused]] const state& s) const override {
    if constexpr (fingerprints<Target>) return inner.fingerprint(s);
    return {};
  }
  void start_afresh() const override {
    if constexpr (requires { inner.start_afresh(); }) inner.start_afresh();
  }
};

}  // namespace pleach::detail
