// What the ways in which programs fail mean.
#pragma once

#include <pleach/tree/diagnosis.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// Matches a failure that shows any of its markers, signals or its timeout.
struct failure_rule {
  pleach::cause cause = cause::unknown;
  std::string advice{};
  std::vector<std::string> markers{};  ///< Plain text, in any letter case.
  std::vector<int> signals{};          ///< Also as a shell reports them: exit status 128 + signal.
  bool on_timeout = false;
};

/// The first rule that matches decides, so specific markers come before general ones. Signals
/// have their Linux numbers, wherever this runs, because it is the worker's log that is read.
std::vector<failure_rule> default_failure_rules();

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/critic/detail/failure_rules.ipp>
#endif
