#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <pleach/io/detail/json_lines.hpp>
#include <pleach/memory/detail/durable.hpp>
#include <pleach/memory/detail/event_codec.hpp>
#include <string>
#include <utility>

namespace pleach {

struct journal_options {
  /// Wait for the disk before a result is acted on. Without it the journal still survives the end
  /// of the process, but not the loss of power.
  bool sync = true;
};

/// A campaign's events as JSON Lines, from which it resumes. The format is in docs/formats.md.
///
///     pleach::campaign search{...};
///     auto log = pleach::journal::open("run/journal.jsonl", search);
///     search.run(target);  // goes on where the last process ended
class journal {
 public:
  static constexpr int version = 2;
  static constexpr std::size_t max_record_mb = 64;

  using reader = std::function<result<>(const event&)>;

  /// Replays the stored events into `search`, which must be new, and records its events from then
  /// on. The file is locked until both the journal and the campaign are gone. A last record that
  /// was cut short is dropped; any other damage is an error, and the file is left as it is.
  template <class Campaign>
  static result<journal> open(const std::filesystem::path& path, Campaign& search,
                              journal_options options = {}) {
    auto opened = open_file(path, [&](const event& e) { return search.replay(e); }, options);
    if (!opened) return opened.error().at(path.string());
    search.record_to([log = *opened](const event& e) {
      // Proposing and choosing act on nothing, and the next result's sync covers them.
      const bool light = std::holds_alternative<events::proposed>(e.body) ||
                         std::holds_alternative<events::chosen>(e.body);
      return log.write(detail::encode_event(e), !light);
    });
    return opened;
  }

  /// Hands each event to `visit` and changes nothing, so it may run beside the writer.
  static result<> read(const std::filesystem::path& path, const reader& visit,
                       std::string* context = nullptr) {
    const auto found = scan(path, visit);
    if (!found) return found.error().at(path.string());
    if (context != nullptr) *context = found->context;
    return {};
  }

  /// The JSON text last given to `set_context`, by this process or an earlier one; else empty.
  [[nodiscard]] const std::string& context() const noexcept { return shared_->context; }

  /// Stores a description of what the campaign measures, for a later process to compare.
  result<> set_context(std::string_view json_text) {
    const auto parsed = detail::parse_json(json_text);
    PLEACH_DETAIL_TRY(parsed);
    std::string text = detail::dump(*parsed);
    if (text == shared_->context) return {};
    PLEACH_DETAIL_TRY(write({{"record", "context"}, {"context", *parsed}}, true));
    shared_->context = std::move(text);
    return {};
  }

 private:
  struct shared {
    std::filesystem::path path;
    detail::append_file file;
    journal_options options;
    std::string context;
  };

  struct contents {
    std::size_t whole_bytes = 0;  ///< Up to the end of the last whole record.
    bool lacks_newline = false;
    std::string context{};
  };

  static std::string header() {
    return detail::dump({{"format", "pleach-journal"}, {"version", version}});
  }

  /// Whether `line` is the beginning of any version's header.
  static bool is_torn_header(std::string_view line) {
    const std::string common = header().substr(0, header().size() - 2);
    return common.starts_with(line) || (line.starts_with(common) && line.size() < header().size());
  }

  static result<journal> open_file(const std::filesystem::path& path, const reader& visit,
                                   journal_options options) {
    std::error_code code;
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), code);
    auto file = detail::append_file::open(path);
    PLEACH_DETAIL_TRY(file);
    auto found = scan(path, visit);
    PLEACH_DETAIL_TRY(found);
    PLEACH_DETAIL_TRY(file->truncate(found->whole_bytes));
    if (found->whole_bytes == 0) PLEACH_DETAIL_TRY(file->append(header() + "\n", options.sync));
    if (found->lacks_newline) PLEACH_DETAIL_TRY(file->append("\n", options.sync));
    journal log;
    log.shared_ = std::make_shared<shared>(
        shared{path, std::move(*file), options, std::move(found->context)});
    return log;
  }

  static result<contents> scan(const std::filesystem::path& path, const reader& visit) {
    std::ifstream in(path, std::ios::binary);
    if (!in) return error{detail::system_message()};
    contents found;
    const auto take_line = [&](const detail::json_line& line) -> result<> {
      const bool first = line.number == 1;
      if (line.record) {
        PLEACH_DETAIL_TRY(take(*line.record, first, found, visit));
      } else if (first || !line.blank()) {
        if (line.torn() && (!first || is_torn_header(line.text))) return {};
        return first ? error{"this is not a pleach-journal file"} : line.record.error();
      }
      found.lacks_newline = line.lacks_newline;
      found.whole_bytes += line.text.size() + (line.lacks_newline ? 0 : 1);
      return {};
    };
    PLEACH_DETAIL_TRY(detail::each_json_line(in, take_line, {.max_line_mb = max_record_mb}));
    return found;
  }

  static result<> take(const detail::json& parsed, bool first, contents& found,
                       const reader& visit) {
    const auto e = detail::guarded([&]() -> std::optional<event> {
      const detail::field record(parsed);
      if (first) {
        detail::check_format(record, "pleach-journal", version);
      } else if (*record["record"] == "context") {
        found.context = detail::dump(*record["context"]);
      } else {
        return detail::decode_event(record);
      }
      return std::nullopt;
    });
    PLEACH_DETAIL_TRY(e);
    return *e ? visit(**e) : result<>();
  }

  result<> write(const detail::json& record, bool sync) const {
    const std::string line = detail::dump(record) + "\n";
    const result<> written =
        line.size() > max_record_mb << 20U
            ? error{fmt::format("a record is larger than {} MiB", max_record_mb)}
            : shared_->file.append(line, sync && shared_->options.sync);
    if (!written) return written.error().at(shared_->path.string());
    return {};
  }

  std::shared_ptr<shared> shared_;
};

}  // namespace pleach
