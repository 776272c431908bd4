// Skills as SKILL.md folders, which coding agents read too.
#pragma once

#include <filesystem>
#include <pleach/skill/detail/debug_skill.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

std::string skill_markdown(const debug_skill& s);

/// Symptoms are the list under a heading "Symptoms", and remedies the fenced blocks under
/// "Remedies". Other text is for readers.
result<debug_skill> parse_skill(std::string text);

/// Every FOLDER/NAME/SKILL.md, each of at most 4 MiB. A folder that is not there has none.
result<std::vector<debug_skill>> read_skills(const std::filesystem::path& folder);

/// Stores a skill below `folder`, in the form that `read_skills` reads.
result<> write_skill(const std::filesystem::path& folder, const debug_skill& skill);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/skill/detail/skill_files.ipp>
#endif
