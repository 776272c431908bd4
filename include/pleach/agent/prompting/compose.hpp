// Putting prompts together. What is filled in is never scanned for placeholders.
#pragma once

#include <fmt/format.h>

#include <pleach/agent/model.hpp>
#include <pleach/agent/prompting/prompts.hpp>
#include <pleach/exec/commands/command_template.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

inline std::string fill(std::string_view text, std::string_view name, std::string_view with) {
  std::string out;
  scan_word(
      text, [&](std::string_view literal) { out += literal; },
      [&](std::string_view found) {
        out += found == name ? std::string(with) : fmt::format("{{{}}}", found);
      });
  return out;
}

/// Empty if there is nothing to say.
inline std::string section(std::string_view title, std::string_view body) {
  return trim(body).empty() ? "" : fmt::format("# {}\n{}\n\n", title, trim(body));
}

inline std::string listing(const source_files& files, std::string_view title = "Program") {
  std::string out;
  for (const auto& [path, text] : files) {
    std::string fence = "```";
    while (text.find(fence) != std::string::npos) fence += '`';
    out +=
        fmt::format("{0}\n{1}\n{2}{3}{1}\n", path, fence, text, text.ends_with('\n') ? "" : "\n");
  }
  return section(title, out);
}

}  // namespace pleach::detail
