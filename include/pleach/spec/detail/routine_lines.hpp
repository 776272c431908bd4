#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <pleach/critic/logs/log_lines.hpp>
#include <pleach/exec/processes/supervisor.hpp>
#include <pleach/memory/storage/document.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct stored_lines {
  std::vector<std::uint64_t> signatures{};
};

void describe(const auto& visit, stored_lines& x) { visit("signatures", x.signatures); }

/// What the baseline prints when it succeeds. Such a line explains no failure, however alarming it
/// reads, so failures' logs go without it. Thread-safe.
class routine_lines {
 public:
  /// They are kept in `file`, since a resumed campaign may meet a failure before the baseline runs.
  explicit routine_lines(std::filesystem::path file) : file_(std::move(file)) {
    if (const auto stored = read_document<stored_lines>(file_, format))
      known_.insert(stored->signatures.begin(), stored->signatures.end());
  }

  void learn(const process_result& healthy) {
    const std::scoped_lock lock(mutex_);
    const std::size_t before = known_.size();
    for (const std::string& text : {ends_of(healthy.out), ends_of(healthy.err)}) {
      for (const std::string_view line : split(text, '\n')) {
        const std::uint64_t signature = signature_of(trim(line), no_words);
        if (signature != no_words && known_.size() < max_lines) known_.insert(signature);
      }
    }
    // If this write fails, the next process learns them again.
    if (known_.size() > before)
      static_cast<void>(
          write_document(file_, format, stored_lines{{known_.begin(), known_.end()}}));
  }

  /// The log of a run that has failed.
  std::string log_of(const process_result& ran) {
    const std::scoped_lock lock(mutex_);
    return supervisor::excerpt(without_routine(ran.out), without_routine(ran.err));
  }

 private:
  static constexpr document_format format{"pleach-routine-lines"};
  static constexpr std::size_t max_lines = 20'000;
  static constexpr std::uint64_t no_words = 1;

  static std::string ends_of(std::string_view text) {
    bounded_log ends(std::size_t{256} << 10U);
    ends.append(text);
    return ends.text();
  }

  [[nodiscard]] std::string without_routine(std::string_view printed) const {
    const std::string text = ends_of(printed);
    std::string rest;
    for (const std::string_view line : lines_of(text)) {
      if (!known_.contains(signature_of(trim(line), no_words))) rest += line;
    }
    return rest;
  }

  std::filesystem::path file_;
  std::mutex mutex_;
  std::set<std::uint64_t> known_;
};

}  // namespace pleach::detail
