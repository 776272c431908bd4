// What Linux says about the machine.
#pragma once

#include <filesystem>
#include <optional>
#include <pleach/core/clock.hpp>
#include <pleach/critic/health.hpp>
#include <string>
#include <utility>

namespace pleach {

/// For `knowledge_key::hardware`, where the processor is what counts.
std::string processor_name();

namespace detail {

/// Those of this processor that a kernel's author would ask about.
std::string vector_extensions();

}  // namespace detail

/// A probe for `machine_watch`. It reads afresh at most every five seconds, so as not to disturb
/// measurements.
class system_probe {
 public:
  /// `folder` is on the disk that matters. Leftovers are daemons started by commands that ran with
  /// this `process_options::owner`.
  system_probe(std::filesystem::path folder, std::string owner)
      : folder_(std::move(folder)), owner_(std::move(owner)) {}

  detail::machine_readings operator()();

 private:
  std::filesystem::path folder_;
  std::string owner_;
  std::optional<double> read_at_;
  detail::machine_readings last_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/exec/detail/system_probe.ipp>
#endif
