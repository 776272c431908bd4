#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <pleach/core/failure.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/io/text/file.hpp>
#include <string>
#include <tuple>
#include <utility>

namespace pleach::detail {

/// A folder for each state. Only the baseline's and those used last are kept, so a long campaign
/// does not fill the disk. Thread-safe.
class build_area {
 public:
  build_area(const fs::path& parent, std::size_t room) : root_(parent / "builds"), room_(room) {}

  [[nodiscard]] const fs::path& root() const noexcept { return root_; }

  /// Starts empty: what an earlier process left may be half built, or built from older sources.
  result<> clear() const {
    std::error_code code;
    if (fs::exists(root_, code) && !fs::is_empty(root_, code) &&
        !fs::exists(root_ / builds_marker, code))
      return error{"this folder is in the way, and pleach did not make it"}.at(root_.string());
    fs::create_directories(root_, code);
    PLEACH_DETAIL_TRY(write_text(root_ / builds_marker, ""));
    // The marker stays throughout, so that being killed here leaves a folder that is still ours.
    for (fs::directory_iterator at(root_, code), end; !code && at != end; at.increment(code)) {
      if (at->path().filename() != builds_marker) fs::remove_all(at->path(), code);
    }
    if (code) return error{code.message()}.at(root_.string());
    return {};
  }

  /// Takes over the finished builds of the process before, and leaves receipts for the next.
  result<> adopt() {
    lasting_ = true;
    std::error_code code;
    if (!fs::exists(root_, code)) return clear();
    std::multimap<fs::file_time_type, std::uint64_t> found;
    for (fs::directory_iterator at(root_, code), end; !code && at != end; at.increment(code)) {
      const std::string name = at->path().stem().string();
      std::uint64_t hash = 0;
      if (at->path().extension() == ".built" &&
          std::from_chars(name.data(), name.data() + name.size(), hash, 16).ec == std::errc{})
        found.emplace(at->last_write_time(code), hash);
    }
    if (code) return error{code.message()}.at(root_.string());
    for (const auto& [unused, hash] : found) enter(hash, {})->built = true;
    return {};
  }

  /// The folder of a state, which counts as a use of it.
  fs::path folder(std::uint64_t state_hash) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(state_hash);
    if (found == entries_.end()) return root_ / hex_text(state_hash);
    found->second->used = ++uses_;
    return found->second->place;
  }

  /// Calls `build(folder)`, unless that has succeeded for this state. The folder is empty, or was
  /// another state's of the same `family`. It stays in its place, since builds hold absolute paths.
  /// A `clean` build is one that began in an empty folder.
  template <class Build>
  std::optional<failure> ensure(std::uint64_t state_hash, std::optional<std::uint64_t> family,
                                bool clean, Build build) {
    try {
      const std::shared_ptr<entry> e = enter(state_hash, lasting_ ? std::nullopt : family);
      const std::scoped_lock lock(e->building);
      if (!e->built || (clean && !e->clean)) {
        if (!e->family || clean) fs::remove_all(e->place);
        fs::create_directories(e->place);
        e->built = false;
        e->clean = fs::is_empty(e->place);
        if (std::optional<failure> failed = build(e->place)) {
          if (lasting_) fs::remove_all(e->place);
          return failed;
        }
        e->built = true;
      }
      if (lasting_)
        static_cast<void>(write_text(receipt(*e), "\n"));  // without it, it is built again
      return std::nullopt;
    } catch (const fs::filesystem_error& problem) {
      return failure{.message = problem.what(), .machine_fault = true};
    }
  }

 private:
  struct entry {
    std::mutex building;
    fs::path place;
    std::optional<std::uint64_t> family;
    bool built = false;
    bool clean = true;
    std::uint64_t used = 0;
  };

  static fs::path receipt(const entry& e) { return e.place.string() + ".built"; }

  /// Takes out the entry that is least missed, if room is short or its folder is wanted and failed.
  std::shared_ptr<entry> evict(std::optional<std::uint64_t> family) {
    const auto rank = [&](const auto& each) {
      const bool pinned = each.first == 0 || each.second.use_count() > 1;
      const bool spare = !pinned && family && each.second->family == family && !each.second->built;
      return std::tuple(pinned, !spare, each.second->used);
    };
    const auto oldest =
        std::min_element(entries_.begin(), entries_.end(),
                         [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    if (oldest == entries_.end()) return nullptr;
    const auto [pinned, needed, used] = rank(*oldest);
    if (pinned || (needed && entries_.size() < room_)) return nullptr;
    return std::move(entries_.extract(oldest).mapped());
  }

  std::shared_ptr<entry> enter(std::uint64_t state_hash, std::optional<std::uint64_t> family) {
    const std::scoped_lock lock(mutex_);
    if (!entries_.contains(state_hash)) {
      const std::shared_ptr<entry> old = evict(family);
      const bool inherits = old && family && old->family == family;
      if (old && !inherits) {
        fs::remove(receipt(*old));
        fs::remove_all(old->place);
      }
      entry& e = *(entries_[state_hash] = std::make_shared<entry>());
      e.family = family;
      e.place = inherits
                    ? old->place
                    : root_ / (family ? "source-" + std::to_string(uses_) : hex_text(state_hash));
    }
    entries_[state_hash]->used = ++uses_;
    return entries_[state_hash];
  }

  fs::path root_;
  std::size_t room_;
  bool lasting_ = false;
  std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<entry>> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace pleach::detail
