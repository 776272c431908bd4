// What the critic sees of the campaign as a whole, and what it may ask for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <pleach/measure/profile.hpp>
#include <pleach/tree/tree.hpp>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

/// Signs of life that the tree does not hold.
struct vitals {
  std::size_t machine_faults = 0;  ///< Results in a row that the machine was blamed for.
  std::size_t pauses = 0;          ///< Since the last result.
  std::size_t restarted_at = 0;    ///< Trials finished when the campaign last resumed from a stop.
  std::size_t checked_at = 0;      ///< Trials finished at the last recheck or restart.
  double longest_job_s = 0;
};

}  // namespace detail

/// What a policy's `inspect` is shown.
struct situation {
  const pleach::tree& tree;
  const pleach::profile& profile;  ///< Of the current state.
  pleach::detail::vitals vitals{};
  double silent_s = 0;     ///< Since a job was last handed out or told; 0 if none is out.
  bool arrived = false;    ///< The current state is new and profiled, and nothing is proposed yet.
  bool exhausted = false;  ///< Nothing is left to try at the current state.
};

/// What a `request` asks for.
enum class remedy : std::uint8_t {
  pause,      ///< Hand out no job for `seconds`.
  stop,       ///< End the campaign now. It can be resumed.
  recheck,    ///< Build, check and run the current state again.
  roll_back,  ///< Give up the kept node `nodes[0]`, and all below it.
  revive,     ///< Offer the actions of `nodes` again at the current state.
  lift,       ///< Drop the provisional constraints.
};
constexpr auto names_of(remedy /*tag*/) {
  return std::array{"pause", "stop", "recheck", "roll_back", "revive", "lift"};
}

/// The critic changes nothing itself. The campaign applies a request that makes sense, and records
/// what it cost.
struct request {
  pleach::remedy remedy = remedy::stop;
  std::string reason{};
  std::vector<node_id> nodes{};
  double seconds = 0;
  std::optional<pleach::constraint> constraint{};  ///< Published with a roll-back.
};

}  // namespace pleach
