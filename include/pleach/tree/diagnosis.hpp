#pragma once

#include <array>
#include <cstdint>
#include <pleach/core/names.hpp>
#include <string>

namespace pleach {

/// Why a trial ended as it did.
enum class cause : std::uint8_t {
  none,
  faster,
  // Reverted:
  no_gain,            ///< Any gain is too small to keep.
  inconclusive,       ///< The noise hides whatever gain there is.
  slower,             ///< Clearly worse.
  slower_end_to_end,  ///< Said to be faster alone, and clearly worse in the whole program.
  unconfirmed,        ///< Looked better once, and not on fresh samples.
  inaccurate,         ///< Failed the numerical gate.
  over_limit,         ///< Another of its metrics is beyond a limit.
  vetoed,             ///< Rejected by the critic.
  superseded,         ///< Another trial reached the same state first.
  // Crashed:
  implementation,  ///< The idea may be sound, and this attempt has a flaw.
  dependency,      ///< Something that it needs is missing.
  resources,       ///< Too much memory, or too many registers or threads.
  unsupported,     ///< A shape, type or option that the stack does not offer.
  wrong_target,    ///< Built for other hardware.
  communication,   ///< Ranks failed to reach each other.
  hang,            ///< Did not end by its deadline.
  unstable,        ///< Was kept, and failed later.
  machine,         ///< The machine's fault, which may pass.
  hardware,        ///< The machine's fault, which will not.
  unknown,
};

constexpr auto names_of(cause /*tag*/) {
  return std::array{"none",         "faster",        "no_gain",
                    "inconclusive", "slower",        "slower_end_to_end",
                    "unconfirmed",  "inaccurate",    "over_limit",
                    "vetoed",       "superseded",    "implementation",
                    "dependency",   "resources",     "unsupported",
                    "wrong_target", "communication", "hang",
                    "unstable",     "machine",       "hardware",
                    "unknown"};
}

namespace detail {

/// Such a failure says nothing about the candidate.
constexpr bool blames_machine(cause c) noexcept {
  return c == cause::machine || c == cause::hardware;
}

/// The attempt was at fault and the idea was not, so a specialist should retry with the finding.
constexpr bool invites_retry(cause c) noexcept {
  return c == cause::implementation || c == cause::dependency || c == cause::hang;
}

}  // namespace detail

/// Why a trial ended as it did, for programs and for people.
struct diagnosis {
  pleach::cause cause = cause::none;
  std::string finding{};        ///< One line for people and specialists.
  std::uint64_t signature = 0;  ///< Equal for failures that look alike; 0 if nothing failed.

  friend bool operator==(const diagnosis&, const diagnosis&) = default;
};

}  // namespace pleach
