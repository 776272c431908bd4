// The referee's answer on one change to a program's source.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <string>
#include <vector>

namespace pleach {

/// A verdict with its evidence.
struct change_verdict {
  /// Whether a change is faster, and still right.
  enum class kind : std::uint8_t {
    faster,
    same,          ///< No difference that matters.
    inconclusive,  ///< The noise hides it, or a part of the change was left out.
    slower,
    wrong,   ///< It fails a gate or a guard.
    failed,  ///< It does not apply, build or run.
  };

  kind verdict = kind::failed;
  std::optional<estimate> speedup{};  ///< Above 1 is better. None if it is wrong or has failed.
  std::string reason{};
  std::string change{};  ///< What was judged, in words.
  std::string log{};     ///< What a command printed when it failed.
  std::string metric{};
  std::optional<double> base_figure{};
  std::optional<double> candidate_figure{};
  std::size_t pairs = 0;
  pleach::origin origin = origin::measured;
  std::vector<std::string> held{};        ///< The timed run's fields that had to be the base's.
  std::vector<std::string> left_out{};    ///< Files that it changes, and that are not editable.
  std::vector<change_verdict> commits{};  ///< Each against the last sound one before it.
  std::optional<std::size_t> trial{};     ///< Its number in a campaign,
  std::optional<estimate> total{};  ///< and that campaign's speed-up over its baseline by now.

  /// Whether it is right, and not slower.
  [[nodiscard]] bool passes() const noexcept { return verdict < kind::slower; }
};
constexpr auto names_of(change_verdict::kind /*tag*/) {
  return std::array{"faster", "same", "inconclusive", "slower", "wrong", "failed"};
}

/// For a terminal.
std::string verdict_text(const change_verdict& j);

namespace detail {

/// For a pull request.
std::string verdict_markdown(const change_verdict& j);

}  // namespace detail

/// As the command line prints it, on one line.
std::string json_text(const change_verdict& j);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/referee/detail/verdict.ipp>
#endif
