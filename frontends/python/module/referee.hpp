#pragma once

#include <filesystem>
#include <optional>
#include <pleach/referee/compare_versions.hpp>
#include <string>

#include "another_thread.hpp"

namespace python {

/// The judgement as JSON, and as text.
inline nb::tuple compare(const std::filesystem::path& file, const std::string& base,
                         const std::string& candidate, bool commits,
                         const std::optional<std::filesystem::path>& dir) {
  pleach::spec spec = or_raise(pleach::read_spec(file));
  callbacks calls;
  spec.options.host.cancel = &calls.cancelled;
  const pleach::change_verdict found =
      or_raise(in_another_thread(calls, "there is no verdict yet", [&] {
        return compare_versions(spec, base, candidate,
                                {.commits = commits, .dir = dir.value_or("")});
      }));
  return nb::make_tuple(json_text(found), text(verdict_text(found)));
}

}  // namespace python
