#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/memory/storage/document.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

void describe(const auto& visit, knowledge_key& x) {
  visit("workload", x.workload);
  visit("family", x.family);
  visit("hardware", x.hardware);
  visit("instruction_set", x.instruction_set);
  visit("versions", x.versions);
}

void describe(const auto& visit, recipe_step& x) {
  visit("proposal", x.proposal);
  visit("speedup", x.speedup);
}

void describe(const auto& visit, known_failure& x) {
  visit("action", x.action);
  visit("diagnosis", x.diagnosis);
  visit("count", x.count);
}

void describe(const auto& visit, knowledge_entry& x) {
  visit("key", x.key);
  visit("origin", x.origin);
  visit("speedup", x.speedup);
  visit("recipe", x.recipe);
  visit("priors", x.priors);
  visit("failures", x.failures);
  visit("lessons", x.lessons);
}

inline constexpr document_format knowledge_format{"pleach-knowledge"};

inline result<knowledge_entry> read_entry(const std::filesystem::path& path) {
  auto entry = detail::read_document<knowledge_entry>(path, knowledge_format);
  PLEACH_DETAIL_TRY(entry);
  if (const auto valid = campaign_options{.priors = entry->priors}.validate(); !valid)
    return valid.error().at(path.string());
  return entry;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<knowledge> knowledge_base::recall(const knowledge_key& key,
                                                              std::optional<origin> only) const {
  std::error_code code;
  std::filesystem::create_directories(folder_, code);
  std::vector<std::filesystem::path> paths;
  for (std::filesystem::directory_iterator at(folder_, code), end; !code && at != end;
       at.increment(code)) {
    if (at->path().extension() == ".json") paths.push_back(at->path());
  }
  if (code) return error{code.message()}.at(folder_.string());
  std::sort(paths.begin(), paths.end());

  std::vector<detail::knowledge_entry> entries;
  std::vector<std::string> warnings;
  for (const auto& path : paths) {
    if (auto entry = detail::read_entry(path)) {
      entries.push_back(std::move(*entry));
    } else {
      warnings.push_back(entry.error().message);
    }
  }
  knowledge known = pleach::detail::recall(std::move(entries), key, only);
  known.warnings = std::move(warnings);
  return known;
}

PLEACH_DETAIL_INLINE result<> knowledge_base::remember(
    const campaign_base& search, const knowledge_key& key,
    const std::vector<std::string>& lessons) const {
  if (search.tree().finished().empty()) return {};
  detail::knowledge_entry entry = detail::distil(search, key);
  entry.lessons.insert(entry.lessons.end(), lessons.begin(), lessons.end());
  // A campaign is known by what a resume does not change.
  const node& first = search.tree()[search.tree().finished().front()];
  const detail::json identity{detail::encode(key), search.options().seed, first.action().hash(),
                              first.cost_s};
  return store(detail::hex_text(detail::hash_text(detail::dump(identity))), entry);
}

PLEACH_DETAIL_INLINE result<> knowledge_base::store(const std::string& name,
                                                    const detail::knowledge_entry& entry) const {
  if (name.empty() || name.find('/') != std::string::npos)
    return error{detail::quote(name) + " is not a file name"};
  std::error_code ignored;  // the write below reports it
  std::filesystem::create_directories(folder_, ignored);
  return detail::write_document(folder_ / (name + ".json"), detail::knowledge_format, entry);
}

}  // namespace pleach
