// Written plainly. Only this file may change.
#include "index.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

std::vector<int> document_counts(const std::vector<document>& documents, int words) {
  std::vector<int> counts(static_cast<std::size_t>(words));
  for (const document& d : documents) {
    for (const int word : std::set<int>(d.begin(), d.end()))
      ++counts[static_cast<std::size_t>(word)];
  }
  return counts;
}

std::vector<float> scores(const std::vector<document>& documents, const document& query,
                          const std::vector<int>& counts) {
  const auto total = static_cast<float>(documents.size());
  std::vector<float> all;
  all.reserve(documents.size());
  for (const document& d : documents) {
    float sum = 0;
    for (const int word : d) {
      if (std::find(query.begin(), query.end(), word) != query.end())
        sum += std::log(total / static_cast<float>(counts[static_cast<std::size_t>(word)]));
    }
    all.push_back(sum);
  }
  return all;
}

std::vector<std::size_t> commonest(const std::vector<int>& counts, std::size_t count) {
  std::vector<std::size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](std::size_t a, std::size_t b) {
    return counts[a] != counts[b] ? counts[a] > counts[b] : a < b;
  };
  std::sort(order.begin(), order.end(), is_before);
  order.resize(std::min(count, order.size()));
  return order;
}
