// A target with no noise, whose best state any correct search finds.
#pragma once

#include <cstdint>
#include <optional>
#include <pleach/search/campaign.hpp>
#include <string>

#include "tests/compatibility/support.hpp"

namespace compatibility {

/// "fuse" halves the time, "sloppy" is faster and wrong, "pad" is slower, and "broken" crashes.
struct formula {
  static double ms(const pleach::state& s) {
    const double attention = s.has("fuse") ? 2 : 12;
    const double gemm = s.has("sloppy") ? 4 : 8;
    const double padding = s.has("pad") ? 10 : 0;
    return attention + gemm + padding;
  }

  static std::optional<pleach::failure> build(const pleach::state& s) {
    if (!s.has("broken")) return std::nullopt;
    return pleach::failure{.message = "build failed", .log = "FlexLM", .exit_status = 1};
  }
  static bool check(const pleach::state& s) { return !s.has("sloppy"); }
  static pleach::sample measure(const pleach::state& s, std::uint64_t /*seed*/) {
    return {.figure = ms(s),
            .origin = pleach::origin::modelled,
            .workload = "one size",
            .wall_s = ms(s) / 1000,
            .failure = std::nullopt,
            .metrics = {{"memory_mb", s.has("fuse") ? 200 : 100}}};
  }
  static pleach::profile profile(const pleach::state& s) {
    return {{"attention", s.has("fuse") ? 2.0 : 12.0}, {"gemm", 8}};
  }
  static std::string fingerprint(const pleach::state& /*unused*/) { return "unchanged"; }
};

inline pleach::proposals switches() {
  return {{.action = {.kind = "kernel", .key = "fuse"}, .bottlenecks = {"attention"}},
          {.action = {.kind = "precision", .key = "sloppy"}, .bottlenecks = {"gemm"}},
          {.action = {.kind = "layout", .key = "pad"}},
          {.action = {.kind = "kernel", .key = "broken"}}};
}

/// The answer for `switches` on `formula`.
inline void expect_fused(const pleach::summary& found) {
  REQUIRE(found.best.has_value());
  CHECK(found.best->has("fuse"));
  CHECK(found.best->actions().size() == 1);
  CHECK(found.speedup.value == doctest::Approx(2));
}

}  // namespace compatibility
