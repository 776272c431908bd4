// The programs that some search wrote, by generation.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <pleach/agent/model.hpp>
#include <string>
#include <vector>

namespace pleach {

/// One program that an agent wrote.
struct program {
  std::string id{};
  std::size_t generation = 0;
  /// Larger is better. None if it failed; such a program is part of the trajectory all the same.
  std::optional<double> score{};
  /// Empty if the source did not keep the code. A single text with no name has the path "".
  source_files files{};
  std::string parent{};  ///< It may name a program that is not there.
};

/// The programs of one run of a coding agent.
struct trajectory {
  std::string format{};
  std::vector<program> programs{};
  /// The program that the search itself ended with, if its record says so. Another may have had a
  /// higher score, by luck.
  std::string chosen{};
  std::vector<std::string> warnings{};  ///< What its reader skipped, and why.
  bool scored = true;  ///< False if its source has no scores, so that a missing one is no failure.

  /// The `chosen` one, or else the first of those with the highest score; null if all failed.
  [[nodiscard]] const program* best() const {
    const program* found = nullptr;
    for (const program& p : programs) {
      if (!chosen.empty() && p.id == chosen) return p.score ? &p : nullptr;
      if (p.score && (found == nullptr || p.score > found->score)) found = &p;
    }
    return found;
  }

  [[nodiscard]] std::map<std::size_t, std::vector<program>> generations() const {
    std::map<std::size_t, std::vector<program>> all;
    for (const program& p : programs) all[p.generation].push_back(p);
    return all;
  }
};

}  // namespace pleach
