#pragma once

#include <pleach/io/spaces/spelling.hpp>
#include <pleach/io/text/json.hpp>

namespace pleach::detail {

/// A configuration as the spec would write it.
inline json to_json(const configuration& c, const spellings& spelt) {
  json j = to_json(c);
  for (const auto& [name, values] : spelt) {
    const auto found = values.find(c[name].text());
    if (found != values.end() && !found->second.named) j[name] = found->second.words;
  }
  return j;
}

}  // namespace pleach::detail
