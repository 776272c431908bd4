// The one table of a spec's keys.
#pragma once

#include <pleach/detail/raise.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

inline constexpr std::string_view spec_keys =
#include <pleach/io/keys/spec_keys.inc>
    ;

/// Those of one of the table's objects, such as "metric".
inline std::vector<std::string_view> keys_of(const std::string& object) {
  const std::size_t heading = spec_keys.find("\n@" + object + "\n");
  if (heading == std::string_view::npos) raise("a spec has no object " + object);
  const std::string_view rest = spec_keys.substr(heading + object.size() + 3);
  std::vector<std::string_view> keys;
  for (const std::string_view row : split(trim(rest.substr(0, rest.find("\n\n"))), '\n'))
    keys.push_back(row.substr(0, row.find(' ')));
  return keys;
}

}  // namespace pleach::detail
