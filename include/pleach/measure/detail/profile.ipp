#pragma once

#include <algorithm>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/measure/profile.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE profile::profile(const std::vector<bottleneck>& times) {
  double total = 0;
  for (const bottleneck& b : times) {
    if (!detail::is_positive(b.share)) continue;
    total += b.share;
    const auto same = std::find_if(entries_.begin(), entries_.end(),
                                   [&](const bottleneck& e) { return e.name == b.name; });
    if (same == entries_.end()) {
      entries_.push_back(b);
    } else {
      same->share += b.share;
    }
  }
  // Shares that sum to 1 already keep their bits, so a stored profile reads back as it was.
  if (total < 1 - 1e-12 || total > 1 + 1e-12) {
    for (bottleneck& b : entries_) b.share /= total;
  }
  std::sort(entries_.begin(), entries_.end(), [](const bottleneck& a, const bottleneck& b) {
    return a.share != b.share ? a.share > b.share : a.name < b.name;
  });
}

PLEACH_DETAIL_INLINE double profile::share_of(std::span<const std::string> names) const {
  if (names.empty() || empty()) return 1;
  double sum = 0;
  for (const bottleneck& b : entries_) {
    const auto names_it = [&](const std::string& n) { return detail::matches(n, b.name); };
    if (std::any_of(names.begin(), names.end(), names_it)) sum += b.share;
  }
  return std::min(sum, 1.0);
}

}  // namespace pleach
