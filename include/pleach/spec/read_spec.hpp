// Reading and checking a spec. The reference for each key is docs/reference/spec-keys.md.
#pragma once

#include <filesystem>
#include <pleach/io/gzip.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/spaces/t1_space.hpp>
#include <pleach/spec/spec.hpp>
#include <string_view>

namespace pleach {
namespace detail {

/// Checks all of a spec before anything runs. Its relative paths start at `folder`.
result<spec> parse_spec(std::string_view text, const std::filesystem::path& folder);

/// A spec with no commands, for `spec_run` with a target of your own. It may have the keys that
/// say what to search and for how long, and `checks`: any JSON that must stay the same on a resume.
result<spec> parse_search(std::string_view text);

}  // namespace detail

/// `parse_spec` for a file of at most 4 MiB.
result<spec> read_spec(const std::filesystem::path& path);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/spec/detail/read_spec.ipp>
#endif
