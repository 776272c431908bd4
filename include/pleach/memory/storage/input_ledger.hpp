// Which files stored results came from, so that an edit to one is not answered from the store.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <pleach/memory/storage/document.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A hash of each file's contents, by its name.
using file_hashes = std::map<std::string, std::string>;

/// Begins the name of a program on the PATH.
inline constexpr const char* installed_mark = "the program ";

struct ledger_entry {
  std::string identity{};  ///< What its results were first stored under.
  file_hashes first{};
  std::string last_identity{};
  file_hashes last{};
};

void describe(const auto& visit, ledger_entry& x) {
  visit("identity", x.identity);
  visit("first", x.first);
  visit("last_identity", x.last_identity);
  visit("last", x.last);
}

struct ledger_contents {
  std::map<std::string, ledger_entry> entries{};
  std::vector<std::string> outputs{};  ///< Files that a run was seen to write, such as logs.
};

void describe(const auto& visit, ledger_contents& x) {
  visit("entries", x.entries);
  visit("outputs", x.outputs);
}

/// inputs.json. Whatever is as it was when it was first seen keeps its plain identity, so a folder
/// without this file keeps its results, and an edit that is undone finds its own again. The caller
/// holds the folder's lock.
class input_ledger {
 public:
  using listing = std::function<result<file_hashes>()>;

  static result<std::shared_ptr<input_ledger>> open(const std::filesystem::path& run_dir) {
    auto ledger = std::make_shared<input_ledger>();
    ledger->path_ = run_dir / "inputs.json";
    if (std::error_code ignored; !std::filesystem::exists(ledger->path_, ignored)) return ledger;
    auto stored = read_document<ledger_contents>(ledger->path_, format);
    PLEACH_DETAIL_TRY(stored);
    ledger->stored_ = std::move(*stored);
    return ledger;
  }

  /// The files as they are now. `find_outputs` will list them again.
  result<file_hashes> watch(const listing& list) {
    const std::scoped_lock lock(mutex_);
    auto files = list();
    if (files) watched_.emplace_back(list, *files);
    return files;
  }

  /// What has changed under the run's own hands is no input. If it counted, a command that keeps a
  /// log would be paid for again on every resume.
  result<> find_outputs() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [list, before] : watched_) {
      const result<file_hashes> now = list();
      PLEACH_DETAIL_TRY(now);
      const std::vector<std::string> names = changed_names(inputs_of(before), inputs_of(*now));
      if (names.empty()) continue;
      stored_.outputs.insert(stored_.outputs.end(), names.begin(), names.end());
      warnings_.push_back(listed(names) +
                          " changed during the run, and will be taken for output; "
                          "if you edited that, start again in a new folder");
      PLEACH_DETAIL_TRY(write_document(path_, format, stored_));
    }
    return {};
  }

  /// What to store the results of `subject` under, such as "the tool 'lint'". Those of the same
  /// subject and `kind` share their results as long as `files` are the same, whatever `identity`.
  result<std::string> key(const std::string& subject, const std::string& kind,
                          const std::string& identity, const file_hashes& files) {
    const std::scoped_lock lock(mutex_);
    const file_hashes now = inputs_of(files);
    const std::string place = subject + " " + hex_text(hash_text(kind));
    ledger_entry& e = stored_.entries.try_emplace(place, ledger_entry{identity, now, identity, now})
                          .first->second;
    for (const auto& file : now) {
      // A ledger that did not list it takes it to be unchanged.
      if (file.first.starts_with(installed_mark) && e.first.insert(file).second)
        e.last.insert(file);
    }
    if (const auto edited = changed_names(inputs_of(e.last), now); !edited.empty())
      warnings_.push_back("for " + subject + ", results from before the change to " +
                          listed(edited) + " do not count");
    if (e.last_identity != identity)
      warnings_.push_back(
          subject + " has moved and is taken to be the same; if it is another, use a new folder");
    e.last = now;
    e.last_identity = identity;
    PLEACH_DETAIL_TRY(write_document(path_, format, stored_));
    return now == inputs_of(e.first) ? e.identity
                                     : e.identity + " " + hex_text(hash_text(dump(now)));
  }

  std::vector<std::string> take_warnings() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(warnings_, {});
  }

 private:
  static constexpr document_format format{"pleach-inputs"};

  [[nodiscard]] file_hashes inputs_of(file_hashes files) const {
    for (const std::string& name : stored_.outputs) files.erase(name);
    return files;
  }

  static std::vector<std::string> changed_names(const file_hashes& before, const file_hashes& now) {
    std::vector<std::string> names;
    for (const auto& [name, hash] : before) {
      if (!now.contains(name) || now.at(name) != hash) names.push_back(name);
    }
    for (const auto& [name, unused] : now) {
      if (!before.contains(name)) names.push_back(name);
    }
    return names;
  }

  static std::string listed(std::vector<std::string> names) {
    for (std::string& name : names) name = quote(name);
    return clip(join(names, ", "), 300);
  }

  std::mutex mutex_;
  std::filesystem::path path_;
  ledger_contents stored_;
  std::vector<std::pair<listing, file_hashes>> watched_;
  std::vector<std::string> warnings_;
};

}  // namespace pleach::detail
