#pragma once

#include <filesystem>
#include <pleach/search/knowledge.hpp>
#include <pleach/search/options.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

/// Results, failure signatures and lessons across campaigns: a folder with a JSON file for each.
/// Every file is replaced whole, so any number of campaigns may read and write at once.
///
///     const auto known = base.recall(key).value();
///     pleach::campaign search{{my_specialist, known}, {.priors = known.priors}};
///     search.run(target);
///     base.remember(search, key);
class knowledge_base {
 public:
  explicit knowledge_base(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Makes the folder if it is missing. An entry that cannot be read is left alone, and named in
  /// the result's warnings: one bad file should not stop everyone who shares the folder.
  /// `only` is as for `pleach::recall`.
  result<knowledge> recall(const knowledge_key& key, std::optional<origin> only = {}) const;

  /// Stores what `search` has found, with any lessons of your own. Storing the same campaign
  /// again, as after a resume, replaces its entry. One with no finished trial stores nothing.
  result<> remember(const campaign_base& search, const knowledge_key& key,
                    const std::vector<std::string>& lessons = {}) const;

  /// Writes the file `name`.json.
  result<> store(const std::string& name, const detail::knowledge_entry& entry) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/memory/detail/knowledge_base.ipp>
#endif
