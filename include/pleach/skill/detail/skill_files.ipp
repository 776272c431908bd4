#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <pleach/skill/detail/skill_files.hpp>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE std::string skill_markdown(const debug_skill& s) {
  std::string out = fmt::format("---\nname: {}\ndescription: {}\n---\n\n## Symptoms\n\n", s.name,
                                detail::dump(s.description));
  for (const std::string& pattern : s.symptoms) out += "- `" + pattern + "`\n";
  out += "\n## Remedies\n\nTry each once, in order, and run the gate again after each.\n";
  for (const std::string& remedy : s.remedies) {
    std::string fence = "```";
    while (remedy.find(fence) != std::string::npos) fence += '`';
    out += fmt::format("\n{0}\n{1}{2}{0}\n", fence, remedy, remedy.ends_with('\n') ? "" : "\n");
  }
  return out;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<detail::debug_skill> detail::parse_skill(std::string text) {
  std::erase(text, '\r');
  const std::vector<std::string_view> lines = detail::split(detail::trim(text), '\n');
  const auto end = std::find(lines.begin() + 1, lines.end(), "---");
  if (lines[0] != "---" || end == lines.end())
    return error{"it must begin with front matter between two lines '---'"};
  detail::debug_skill s;
  for (auto line = lines.begin(); line != end; ++line) {
    const auto colon = std::min(line->find(':'), line->size());
    std::string said(detail::trim(line->substr(std::min(colon + 1, line->size()))));
    if (const auto quoted = detail::parse_json(said); quoted && quoted->is_string()) said = *quoted;
    if (line->substr(0, colon) == "name") s.name = said;
    if (line->substr(0, colon) == "description") s.description = said;
  }
  if (s.name.empty() || s.name.size() > 64 ||
      s.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
    return error{"its name must be 1 to 64 lower-case letters, digits and hyphens"};
  std::string heading, fence;
  for (auto line = end + 1; line != lines.end(); ++line) {
    if (!fence.empty()) {
      if (*line == fence) fence.clear();
      if (!fence.empty() && heading == "remedies") s.remedies.back() += std::string(*line) + "\n";
    } else if (line->starts_with("```")) {
      fence = line->substr(0, line->find_first_not_of('`'));
      if (heading == "remedies") s.remedies.emplace_back();
    } else if (line->starts_with("## ")) {
      heading = detail::lower(detail::trim(line->substr(3)));
    } else if (heading == "symptoms" && line->starts_with("- ")) {
      const std::string_view item = detail::trim(line->substr(2));
      s.symptoms.emplace_back(item.size() > 2 && item[0] == '`' && item.back() == '`'
                                  ? item.substr(1, item.size() - 2)
                                  : item);
    }
  }
  if (!fence.empty()) return error{"a fenced block is never closed"};
  return s;
}

PLEACH_DETAIL_INLINE result<std::vector<detail::debug_skill>> detail::read_skills(
    const std::filesystem::path& folder) {
  std::set<std::filesystem::path> paths;
  std::error_code code;
  for (std::filesystem::directory_iterator at(folder, code), end; !code && at != end;
       at.increment(code)) {
    if (std::error_code ignored; exists(at->path() / "SKILL.md", ignored))
      paths.insert(at->path() / "SKILL.md");
  }
  std::vector<detail::debug_skill> skills;
  for (const auto& path : paths) {
    const auto text = detail::read_text(path, 4);
    auto skill = text ? detail::parse_skill(*text) : text.error();
    if (!skill) return skill.error().at(path.string());
    skills.push_back(std::move(*skill));
  }
  return skills;
}

PLEACH_DETAIL_INLINE result<> detail::write_skill(const std::filesystem::path& folder,
                                                  const detail::debug_skill& skill) {
  const std::string text = detail::skill_markdown(skill);
  PLEACH_DETAIL_TRY(detail::parse_skill(text));
  std::error_code ignored;  // the write reports it
  std::filesystem::create_directories(folder / skill.name, ignored);
  return detail::replace_file(folder / skill.name / "SKILL.md", text);
}

}  // namespace pleach
