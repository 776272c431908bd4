#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace pleach::detail {

/// By a number, the least first. Equals keep their order, so a seed gives the same run everywhere.
template <class Item, class Key>
void sort_by(std::vector<Item>& items, Key key) {
  std::vector<std::pair<double, std::size_t>> keys(items.size());
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = {static_cast<double>(key(items[i])), i};
  std::sort(keys.begin(), keys.end());
  const std::vector<Item> before = items;
  for (std::size_t i = 0; i < keys.size(); ++i) items[i] = before[keys[i].second];
}

}  // namespace pleach::detail
