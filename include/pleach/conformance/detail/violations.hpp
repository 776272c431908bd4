// Conformance tests need no test framework: each returns the rules that were broken.
//
//     CHECK(pleach::target_violations(my_target, cases) == pleach::violations{});
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A line for each broken rule. Empty means that all hold.
using violations = std::vector<std::string>;

inline void expect(violations& found, bool holds, std::string otherwise) {
  if (!holds && std::find(found.begin(), found.end(), otherwise) == found.end())
    found.push_back(std::move(otherwise));
}

}  // namespace pleach::detail
