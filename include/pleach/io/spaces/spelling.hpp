#pragma once

#include <map>
#include <string>
#include <vector>

namespace pleach::detail {

/// A value that stands for other words than its own text.
struct spelling {
  std::vector<std::string> words;
  bool named = false;  ///< If not, the spec gave a bare list, and the value is that list's JSON.
};

/// By parameter, then by the value's text.
using spellings = std::map<std::string, std::map<std::string, spelling>>;

}  // namespace pleach::detail
