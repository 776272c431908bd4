// Applying a model's answer to source files, exactly or not at all.
#pragma once

#include <functional>
#include <pleach/agent/edits/diff.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

/// Whether a patch may create the file at this relative path.
using path_filter = std::function<bool(const std::string&)>;

/// `text` may have prose around a unified diff, around search and replace blocks, or around whole
/// files in fenced blocks under their paths. The text to be replaced must match whole lines
/// exactly; only line numbers and line endings are forgiven. The limit is 4 MiB.
result<source_files> apply_patch(const source_files& files, std::string_view text,
                                 const path_filter& may_create = {});

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/patch.ipp>
#endif
