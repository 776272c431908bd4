// Policies that watch the campaign as a whole.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/critic/request.hpp>
#include <string>
#include <vector>

namespace pleach {

/// Watches for machine faults, runs of crashes, kept states that turn out flaky, and stalls.
struct health {
  /// After a machine fault it pauses for this long, and twice as long after each further one,
  double first_pause_s = 1;
  std::size_t max_machine_faults = 8;  ///< and stops after this many in a row.
  /// This many failures in a row with one signature, or twice as many of any kind, put the
  /// current state in doubt, and it is checked again.
  std::size_t suspicious_failures = 3;
  std::size_t crash_window = 40;  ///< It stops when, of this many trials,
  double max_crash_rate = 0.95;   ///< more than this part crashed.
  /// A kept state that fails in more than this part of its jobs is given up for a slower one,
  double max_fault_rate = 0.25;
  std::size_t min_faults = 3;         ///< once it has failed this often.
  std::size_t suspect_trials = 1000;  ///< For how long the values that it brought in are ruled out.
  /// It stops when no job ends for this long and for 100 times the longest job so far.
  double stall_s = 3600;

  [[nodiscard]] std::vector<request> inspect(const situation& s) const;

 private:
  [[nodiscard]] std::optional<request> on_machine_faults(const situation& s) const;

  /// Finds the highest flaky node near the end of the path, as those below inherit its flaw.
  [[nodiscard]] std::optional<request> on_flaky_state(const tree& t) const;

  /// A late crash does not show in a trial, so a tuner would go straight back to its cause. This
  /// rules out the values that `flaky` brought in, all together. If earlier flaky states share some
  /// of them, those are the likely cause, and are ruled out alone.
  [[nodiscard]] std::optional<constraint> suspects(const tree& t, const node& flaky,
                                                   const std::string& reason) const;

  [[nodiscard]] std::optional<request> on_failures(const situation& s) const;

  [[nodiscard]] std::optional<request> on_crash_rate(const situation& s) const;

  [[nodiscard]] std::optional<request> on_stall(const situation& s) const;
};

namespace detail {

/// What a probe could find out. See `system_probe` for Linux.
struct machine_readings {
  std::optional<double> free_disk_mb{};
  std::optional<double> free_memory_mb{};
  std::size_t leftover_processes = 0;
};

}  // namespace detail

/// Pauses while the machine is short of disk or memory or littered with processes, and stops if
/// that does not pass. With no probe it does nothing.
struct machine_watch {
  std::function<detail::machine_readings()> probe{};
  double min_disk_mb = 64;
  double min_memory_mb = 128;
  std::size_t max_leftovers = 16;
  double pause_s = 30;
  std::size_t max_pauses = 10;

  [[nodiscard]] std::vector<request> inspect(const situation& s) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/critic/detail/health.ipp>
#endif
