#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <pleach/search/event.hpp>
#include <string>
#include <string_view>

namespace pleach {
namespace detail {

/// How carefully a `journal` writes.
struct journal_options {
  /// Wait for the disk before a result is acted on. Without it the journal still survives the end
  /// of the process, but not the loss of power.
  bool sync = true;
};

}  // namespace detail

/// A campaign's events and each run as it ends, as JSON Lines, from which it resumes. The format is
/// in docs/formats.md.
///
///     pleach::campaign search{...};
///     auto log = pleach::journal::open("run/journal.jsonl", search);
///     search.run(target);  // goes on where the last process ended
class journal {
 public:
  static constexpr int version = 3;
  static constexpr std::size_t max_record_mb = 64;

  using reader = std::function<result<>(const event&)>;

  /// Replays the stored events into `search`, which must be new, and records its events from then
  /// on. The file is locked until both the journal and the campaign are gone. A last record that
  /// was cut short is dropped; any other damage is an error, and the file is left as it is.
  template <class Campaign>
  static result<journal> open(const std::filesystem::path& path, Campaign& search,
                              detail::journal_options options = {}) {
    auto opened = open_file(path, [&](const event& e) { return search.replay(e); }, options);
    if (!opened) return opened.error().at(path.string());
    search.record_to(opened->sink(), opened->runs());
    return opened;
  }

  /// The same for work that is no campaign, such as a table of shapes.
  static result<journal> open_runs(const std::filesystem::path& path);

  /// Hands each event to `visit` and changes nothing, so it may run beside the writer.
  static result<> read(const std::filesystem::path& path, const reader& visit,
                       std::string* context = nullptr);

  /// The JSON text last given to `set_context`, by this process or an earlier one; else empty.
  [[nodiscard]] const std::string& context() const noexcept;

  /// Stores a description of what the campaign measures, for a later process to compare.
  result<> set_context(std::string_view json_text);

  /// Names what figures depend on, such as the device and the compiler. A result from other
  /// surroundings is measured again.
  void set_surroundings(const std::string& text) const;

  /// It keeps the file locked too.
  [[nodiscard]] std::shared_ptr<detail::run_store> runs() const;

 private:
  struct shared;

  static result<journal> open_file(const std::filesystem::path& path, const reader& visit,
                                   detail::journal_options options);

  [[nodiscard]] detail::event_sink sink() const;

  std::shared_ptr<shared> shared_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/memory/detail/journal.ipp>
#endif
