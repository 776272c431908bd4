// A reasoning model thinks aloud before it answers, and its drafts are no answer.
#pragma once

#include <array>
#include <pleach/agent/model.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace pleach::detail {

/// Where a reply's thinking ends, if the prompt's template has opened it. In a block of code, a
/// diff or quotes, the tag is the program's own text.
inline std::size_t end_of_unopened(std::string_view text, std::string_view close) {
  bool fenced = false;
  for (const std::string_view line : lines_of(text)) {
    fenced = fenced != line.starts_with("```");
    const auto at = line.find(close);
    if (at == std::string_view::npos) continue;
    const bool is_code = fenced || line.find_first_of("+- \t") == 0 ||
                         line.substr(0, at).find_first_of("\"`<") != std::string_view::npos;
    if (at == 0 ? !fenced : !is_code)
      return static_cast<std::size_t>(line.data() - text.data()) + at;
  }
  return std::string_view::npos;
}

/// Takes the thinking off the front of `r`, and returns whether there was any. If it never ends,
/// the reply was cut off before its answer.
inline bool drop_reasoning(reply& r) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> tags{
      {{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"[THINK]", "[/THINK]"}}};
  for (const auto& [open, close] : tags) {
    const bool opened = trim(r.text).starts_with(open);
    const auto end = opened ? r.text.find(close) : end_of_unopened(r.text, close);
    if (end != std::string::npos) {
      r.text.erase(0, r.text.find_first_not_of("\r\n", end + close.size()));
    } else if (opened) {
      r.text.clear();
      if (r.status == reply_status::complete) r.status = reply_status::cut_off;
    }
    if (opened || end != std::string::npos) return true;
  }
  return false;
}

}  // namespace pleach::detail
