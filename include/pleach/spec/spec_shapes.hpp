// A spec with `shapes`, from its commands to its dispatch table: what `pleach tune` runs for one.
#pragma once

#include <filesystem>
#include <pleach/dispatch/tune_shapes.hpp>
#include <pleach/spec/spec.hpp>

namespace pleach {
namespace detail {

/// With no workers, it runs the spec's commands.
result<dispatch_table> tune_spec_shapes(const any_executor* own, const spec& source,
                                        const std::filesystem::path& run_dir);

}  // namespace detail

/// Begins the search in `run_dir`, or takes up the one that is there, and leaves the table there as
/// `write_dispatch` does. A search that stops abruptly leaves no table, and replaces none.
inline result<dispatch_table> tune_shapes(const spec& source,
                                          const std::filesystem::path& run_dir) {
  return detail::tune_spec_shapes(nullptr, source, run_dir);
}

/// The same with a target of your own. See `parse_search`.
template <target Target>
result<dispatch_table> tune_shapes(Target& own, const spec& source,
                                   const std::filesystem::path& run_dir) {
  const detail::any_executor whole = detail::workers_of(own, source.options.host);
  return detail::tune_spec_shapes(&whole, source, run_dir);
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/spec/detail/spec_shapes.ipp>
#endif
