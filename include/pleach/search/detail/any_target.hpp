// Where a target's type is checked, and erased.
#pragma once

#include <cstdint>
#include <optional>
#include <pleach/detail/has_member.hpp>
#include <pleach/measure/compare.hpp>
#include <pleach/search/target.hpp>
#include <string>
#include <utility>
#include <vector>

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

struct target_names {
  int check, check_held_out, profile, build, build_clean, fingerprint, start_afresh;
};

#define PLEACH_DETAIL_NAMED(member) PLEACH_DETAIL_HAS_MEMBER(Target, target_names, member)

/// Gives any target all members. A member that has a hook's name and cannot be called as that hook
/// is an error, because ignoring it would silently turn a check off.
template <class Target>
struct full_target final : any_target {
  static constexpr bool restarts = requires(Target& t) { t.start_afresh(); };

  static_assert(target<Target>,
                "a target needs a member measure(const state&) that returns a double or a sample");
  static_assert((builds<Target> || !PLEACH_DETAIL_NAMED(build)) &&
                    (rebuilds<Target> || !PLEACH_DETAIL_NAMED(build_clean)),
                "a target's build and build_clean must be public: optional<failure>(const state&)");
  static_assert(
      checks<Target> || checks_in_time<Target> || !PLEACH_DETAIL_NAMED(check),
      "a target's check must take a const state&, return a bool or a gate_report, and be public");
  static_assert(checks_held_out<Target> || !PLEACH_DETAIL_NAMED(check_held_out),
                "a target's check_held_out must take a const state&, return a bool or a "
                "gate_report, and be public");
  static_assert(profiles<Target> || !PLEACH_DETAIL_NAMED(profile),
                "a target's profile must be public: profile(const state&)");
  static_assert(fingerprints<Target> || !PLEACH_DETAIL_NAMED(fingerprint),
                "a target's fingerprint must be public: string(const state&)");
  static_assert(restarts || !PLEACH_DETAIL_NAMED(start_afresh),
                "a target's start_afresh must be public: void()");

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
      if (clean && given(&target_hooks::build_clean)) return inner.build_clean(s);
    }
    if constexpr (builds<Target>) {
      if (given(&target_hooks::build)) return inner.build(s);
    }
    return std::nullopt;
  }
  [[nodiscard]] check_result check([[maybe_unused]] const state& s,
                                   [[maybe_unused]] deadline by) const override {
    if constexpr (checks_in_time<Target>) {
      if (given(&target_hooks::check)) return inner.check(s, by);
    } else if constexpr (checks<Target>) {
      return inner.check(s);
    }
    return {};
  }
  [[nodiscard]] check_result check_held_out([[maybe_unused]] const state& s) const override {
    if constexpr (checks_held_out<Target>) {
      if (given(&target_hooks::check_held_out)) return inner.check_held_out(s);
    }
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
    if constexpr (profiles<Target>) {
      if (given(&target_hooks::profile)) return inner.profile(s);
    }
    return pleach::profile{};
  }
  [[nodiscard]] std::string fingerprint([[maybe_unused]] const state& s) const override {
    if constexpr (fingerprints<Target>) {
      if (given(&target_hooks::fingerprint)) return inner.fingerprint(s);
    }
    return {};
  }
  void start_afresh() const override {
    if constexpr (restarts) {
      if (given(&target_hooks::start_afresh)) inner.start_afresh();
    }
  }

  /// The names of those that it has.
  [[nodiscard]] std::vector<std::string> hooks() const {
    std::vector<std::string> found{"measure"};
    for (const auto& [name, is_there] :
         {std::pair<const char*, bool>{
              "check", (checks<Target> || checks_in_time<Target>) && given(&target_hooks::check)},
          {"check_held_out", checks_held_out<Target> && given(&target_hooks::check_held_out)},
          {"profile", profiles<Target> && given(&target_hooks::profile)},
          {"build", builds<Target> && given(&target_hooks::build)},
          {"build_clean", rebuilds<Target> && given(&target_hooks::build_clean)},
          {"fingerprint", fingerprints<Target> && given(&target_hooks::fingerprint)},
          {"start_afresh", restarts && given(&target_hooks::start_afresh)}}) {
      if (is_there) found.emplace_back(name);
    }
    return found;
  }

 private:
  /// Only a `target_hooks` can leave a hook empty.
  template <class Hook>
  [[nodiscard]] bool given([[maybe_unused]] Hook target_hooks::* hook) const {
    if constexpr (std::derived_from<Target, target_hooks>) return static_cast<bool>(inner.*hook);
    return true;
  }
};

#undef PLEACH_DETAIL_NAMED

}  // namespace pleach::detail
