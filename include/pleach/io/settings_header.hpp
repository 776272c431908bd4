// Settings as C++ source, so that a program can ship them without the tuner.
#pragma once

#include <pleach/core/configuration.hpp>
#include <pleach/core/text.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

/// A string literal in plain ASCII.
std::string cpp_string(std::string_view text);

/// A line of comment that no text can end or prolong.
std::string comment_line(std::string_view mark, std::string_view text);

/// The lines with which an export says whether its result is confirmed, and what else to know.
std::string standing_text(bool confirmed, const std::vector<std::string>& notes);

/// With a prefix, no name can be a keyword or one of the host's macros. It is added to `taken`.
std::string cpp_name(std::string name, std::set<std::string>& taken);

}  // namespace detail

/// A C++17 header with a constant `k_NAME` for each setting, in the namespace `tuned`. Each line
/// of `provenance` becomes a comment.
std::string settings_header(const configuration& settings, std::string_view provenance);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/settings_header.ipp>
#endif
