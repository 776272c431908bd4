#pragma once

#include <pleach/detail/linkage.hpp>
#include <pleach/hip/tuned_header.hpp>
#include <pleach/memory/codecs/dispatch_header.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::hip {
namespace detail {

/// The architecture is the first of a shape's sizes.
inline dispatch_table table_of(const tuned_kernel& k) {
  dispatch_table table{.kernels = {k.fallback}};
  for (const auto& w : k.winners.empty() ? std::vector<tuned_kernel::winner>(1) : k.winners) {
    configuration sizes{{"architecture", w.architecture}};
    for (const setting& s : w.sizes) sizes.set(s.name, s.value);
    table.entries.push_back(
        {.shape = {.sizes = sizes}, .kernel = table.kernels.size(), .votes = {0}});
    configuration& settings = table.kernels.emplace_back(k.fallback);
    for (const setting& s : w.settings) settings.set(s.name, s.value);
  }
  return table;
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string tuned_header(const std::vector<detail::tuned_kernel>& kernels,
                                              std::string_view provenance) {
  std::vector<std::pair<std::string, dispatch_table>> tables;
  tables.reserve(kernels.size());
  for (const detail::tuned_kernel& k : kernels) tables.emplace_back(k.name, detail::table_of(k));
  return pleach::detail::dispatch_header(tables, provenance);
}

}  // namespace pleach::hip
