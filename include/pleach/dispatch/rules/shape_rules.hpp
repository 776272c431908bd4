// The constraints that say which kernels a shape may have.
#pragma once

#include <algorithm>
#include <pleach/space/expressions/expression.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// An expression must not see inactive parameters.
inline configuration active_part(configuration sizes, const configuration& settings) {
  for (const setting& s : settings) {
    if (!s.value.is_none()) sizes.set(s.name, s.value);
  }
  return sizes;
}

struct shape_rules {
  std::vector<expression> all{};

  static result<shape_rules> parse(const std::vector<std::string>& constraints) {
    shape_rules rules;
    for (const std::string& text : constraints) {
      auto parsed = expression::parse(text);
      if (!parsed) return parsed.error().at("the constraint " + quote(text));
      rules.all.push_back(std::move(*parsed));
    }
    return rules;
  }

  [[nodiscard]] bool allow(const configuration& sizes, const configuration& settings) const {
    if (all.empty()) return true;
    const configuration whole = active_part(sizes, settings);
    return std::all_of(all.begin(), all.end(),
                       [&](const expression& e) { return e.truth(whole) != false; });
  }
};

}  // namespace pleach::detail
