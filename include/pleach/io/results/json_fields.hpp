// Finding a figure in a benchmark's JSON.
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/detail/text.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// The values from `whole` down to the field that `name` names; empty if there is none. Dots lead
/// into objects and lists, as in "results.0.median", unless a key has the dot in it.
inline std::vector<const json*> path_to(const json& whole, std::string_view name) {
  const auto through = [&](const json& member, std::size_t key_size) {
    std::vector<const json*> path =
        name.size() == key_size ? std::vector{&member} : path_to(member, name.substr(key_size + 1));
    if (!path.empty()) path.insert(path.begin(), &whole);
    return path;
  };
  if (whole.is_array()) {
    const std::string_view digits = name.substr(0, name.find('.'));
    const auto index = parse_number<std::size_t>(digits);
    if (index && *index < whole.size()) return through(whole[*index], digits.size());
  }
  if (!whole.is_object()) return {};
  for (const auto& item : whole.items()) {
    const std::string& key = item.key();
    if (!name.starts_with(key) || (name.size() > key.size() && name[key.size()] != '.')) continue;
    if (auto path = through(item.value(), key.size()); !path.empty()) return path;
  }
  return {};
}

/// Null if there is none.
inline const json* find_field(const json& whole, std::string_view name) {
  const std::vector<const json*> path = path_to(whole, name);
  return path.empty() ? nullptr : path.back();
}

/// Python's writers put "inf" and "NaN" in quotes.
inline std::optional<double> number_in(const json* j) {
  if (j != nullptr && j->is_number()) return j->get<double>();
  if (j == nullptr || !j->is_string()) return std::nullopt;
  return parse_number<double>(j->get_ref<const std::string&>());
}

}  // namespace pleach::detail
