// A search over shapes in a run's folder: its journal, and its table in the forms that ship.
#pragma once

#include <filesystem>
#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/memory/journal.hpp>
#include <string>
#include <string_view>

namespace pleach {
namespace detail {

/// A table's journal. If `is_same` refuses its stored context, that is an error, unless it has no
/// trial to lose. The caller then sets the context.
result<journal> open_shape_journal(const std::filesystem::path& run_dir,
                                   const std::function<result<>(const std::string&)>& is_same);

/// Each entry has its kernel's settings spelt out too, for readers that want only those.
std::string dispatch_json(const dispatch_table& table);

std::string dispatch_csv(const dispatch_table& table);

}  // namespace detail

/// Makes `tune_shapes` with these options store each run in `run_dir`/runs.jsonl, and take up
/// those that are there. The file is locked while the options, or a copy of them, exist.
///
/// `context` says what the results depend on, such as the kernel's source and the device. A journal
/// that has trials from another context is refused. Shapes and values may be added.
result<> keep_journal(const std::filesystem::path& run_dir, shapes_options& options,
                      const std::string& context = {});

/// Writes dispatch.json, dispatch.csv and dispatch.hpp in `run_dir`. The header needs only C++17.
/// In the namespace `tuned` it has `k_NAME(sizes...)` and `k_NAME_nearest(sizes...)`, which answer
/// as the table's `at` and `nearest` do.
result<> write_dispatch(const std::filesystem::path& run_dir, const dispatch_table& table,
                        std::string_view name = "kernel");

/// Reads a dispatch.json.
result<dispatch_table> read_dispatch(const std::filesystem::path& file);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/memory/detail/dispatch_file.ipp>
#endif
