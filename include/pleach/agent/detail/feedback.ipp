#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <pleach/agent/feedback.hpp>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/detail/hash.hpp>
#include <pleach/detail/linkage.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE std::string formatted(std::string_view raw,
                                           const std::vector<std::string>& keep, bool* cut) {
  constexpr std::size_t most_lines = 40;
  const std::vector<std::string_view> all = split(trim(raw), '\n');
  std::vector<std::string> lines;
  for (const std::string_view each : all) {
    std::string line = clip(trim(each), 240);
    const bool wanted =
        keep.empty() || std::any_of(keep.begin(), keep.end(), [&](const std::string& k) {
          return each.find(k) != std::string_view::npos;
        });
    if (!wanted || line.empty() || std::find(lines.begin(), lines.end(), line) != lines.end())
      continue;
    if (cut != nullptr && (lines.size() == most_lines || line != trim(each))) *cut = true;
    if (lines.size() < most_lines) lines.push_back(std::move(line));
  }
  return lines.empty() ? clip(all[0], 240) : join(lines, "\n");
}

/// Hashes of runs of four tokens. Only words that shape control flow keep their spelling, so
/// renaming changes nothing.
inline std::set<std::uint64_t> shape_of(const source_files& files) {
  constexpr std::string_view kept =
      " for while do if else switch return def in break continue __shared__ __syncthreads ";
  std::set<std::uint64_t> shape;
  std::array<std::uint64_t, 4> last{};
  for (const auto& [unused, text] : files) {
    for (std::size_t i = 0; i < text.size();) {
      const std::size_t from = i++;
      while (is_word(text[from]) && i < text.size() && is_word(text[i])) ++i;
      const std::string token = text.substr(from, i - from);
      if (trim(token).empty()) continue;
      const bool plain =
          is_word(token[0]) && kept.find(" " + token + " ") == std::string_view::npos;
      last = {last[1], last[2], last[3], hash_text(plain ? "" : token)};
      shape.insert(combine(combine(last[0], last[1]), combine(last[2], last[3])));
    }
  }
  return shape;
}

}  // namespace detail

PLEACH_DETAIL_INLINE bool detail::feedback_policy::wants(const std::string& tool,
                                                         const source_files& files) const {
  const std::set<std::uint64_t> shape = detail::shape_of(files);
  double sum = 0, weights = 0;
  for (const detail::measured_program& p : programs) {
    if (!p.worth.contains(tool)) continue;
    const std::set<std::uint64_t> other = detail::shape_of(p.files);
    const auto shared = static_cast<double>(std::count_if(
        other.begin(), other.end(), [&](std::uint64_t h) { return shape.contains(h); }));
    const double similarity =
        shared / std::max(1.0, static_cast<double>(shape.size() + other.size()) - shared);
    // All programs together weigh as much as one twin, so the study's mean is the fallback.
    const double weight = (similarity >= min_similarity ? similarity * similarity : 0) +
                          1 / static_cast<double>(programs.size());
    sum += weight * p.worth.at(tool);
    weights += weight;
  }
  return weights == 0 || sum / weights >= min_worth;
}

PLEACH_DETAIL_INLINE result<std::string> detail::guidance(const source_files& files,
                                                          const std::vector<feedback_tool>& tools,
                                                          const detail::feedback_policy& policy,
                                                          const model& planner,
                                                          const detail::prompt_texts& prompts) {
  std::string reports;
  for (const feedback_tool& tool : tools) {
    if (!policy.wants(tool.name, files)) continue;
    const auto raw = tool.report(files);
    PLEACH_DETAIL_TRY(raw);
    reports += detail::section("Feedback: " + tool.name, detail::formatted(*raw, tool.keep));
  }
  if (!planner) return reports;
  const auto plan = planner({.system = prompts.planner,
                             .user = detail::listing(files) + reports,
                             .role = prompt_role::planner});
  PLEACH_DETAIL_TRY(plan);
  return plan->status == reply_status::complete ? detail::section("Plan", plan->text) : reports;
}

}  // namespace pleach
