#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <memory>
#include <mutex>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/text/json_lines.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>

namespace pleach {
namespace detail {

struct journal_contents {
  std::size_t whole_bytes = 0;  ///< Up to the end of the last whole record.
  bool lacks_newline = false;
  std::string context{};
  run_store* runs = nullptr;
};

inline std::string journal_header() {
  return detail::dump({{"format", "pleach-journal"}, {"version", journal::version}});
}

/// Whether `line` is the beginning of any version's header.
inline bool is_torn_header(std::string_view line) {
  const std::string common = journal_header().substr(0, journal_header().size() - 2);
  return common.starts_with(line) ||
         (line.starts_with(common) && line.size() < journal_header().size());
}

/// Once a campaign has a job's result, that job's runs are no longer needed.
inline void settle_job(const event& e, run_store& runs) {
  if (const auto* told = std::get_if<events::told>(&e.body))
    runs.take({mark::settled, store_key(told->kind, told->node)});
}

inline result<> take_record(const detail::json& parsed, bool first, journal_contents& found,
                            const journal::reader& visit) {
  const auto e = detail::guarded([&]() -> std::optional<event> {
    const detail::field record(parsed);
    if (first) {
      detail::check_format(record, "pleach-journal", journal::version);
    } else if (*record["record"] == "context") {
      found.context = detail::dump(*record["context"]);
    } else if (*record["record"] == "bench") {
      store_record step;
      if (found.runs != nullptr) decode(record, step);
      if (found.runs != nullptr) found.runs->take(step);
    } else {
      return detail::decode_event(record);
    }
    return std::nullopt;
  });
  PLEACH_DETAIL_TRY(e);
  if (*e && found.runs != nullptr) settle_job(**e, *found.runs);
  return *e ? visit(**e) : result<>();
}

inline result<journal_contents> scan_journal(const std::filesystem::path& path,
                                             const journal::reader& visit, run_store* runs) {
  std::ifstream in(path, std::ios::binary);
  if (!in) return error{detail::system_message()};
  journal_contents found{.runs = runs};
  const auto take_line = [&](const detail::json_line& line) -> result<> {
    const bool first = line.number == 1;
    if (line.record) {
      PLEACH_DETAIL_TRY(take_record(*line.record, first, found, visit));
    } else if (first || !line.blank()) {
      if (line.torn() && (!first || is_torn_header(line.text))) return {};
      return first ? error{"this is not a pleach-journal file"} : line.record.error();
    }
    found.lacks_newline = line.lacks_newline;
    found.whole_bytes += line.text.size() + (line.lacks_newline ? 0 : 1);
    return {};
  };
  PLEACH_DETAIL_TRY(detail::each_json_line(in, take_line, {.max_line_mb = journal::max_record_mb}));
  return found;
}

}  // namespace detail

struct journal::shared {
  std::filesystem::path path;
  detail::append_file file;
  detail::journal_options options;
  std::string context;
  detail::run_store runs;
  std::mutex writing;  ///< Workers store their runs from their own threads.

  result<> write(const detail::json& record, bool sync) {
    const std::string line = detail::dump(record) + "\n";
    const std::scoped_lock lock(writing);
    const result<> written =
        line.size() > max_record_mb << 20U
            ? error{fmt::format("a record is larger than {} MiB", max_record_mb)}
            : file.append(line, sync && options.sync);
    if (!written) return written.error().at(path.string());
    return {};
  }
};

PLEACH_DETAIL_INLINE result<journal> journal::open_runs(const std::filesystem::path& path) {
  auto opened = open_file(path, [](const event& /*any*/) { return result<>(); }, {});
  return opened ? opened : opened.error().at(path.string());
}

PLEACH_DETAIL_INLINE void journal::set_surroundings(const std::string& text) const {
  shared_->runs.surroundings = detail::hex_text(detail::hash_text(text));
}

PLEACH_DETAIL_INLINE std::shared_ptr<detail::run_store> journal::runs() const {
  return {shared_, &shared_->runs};
}

PLEACH_DETAIL_INLINE result<> journal::read(const std::filesystem::path& path, const reader& visit,
                                            std::string* context) {
  const auto found = detail::scan_journal(path, visit, nullptr);
  if (!found) return found.error().at(path.string());
  if (context != nullptr) *context = found->context;
  return {};
}

PLEACH_DETAIL_INLINE const std::string& journal::context() const noexcept {
  return shared_->context;
}

PLEACH_DETAIL_INLINE result<> journal::set_context(std::string_view json_text) {
  const auto parsed = detail::parse_json(json_text);
  PLEACH_DETAIL_TRY(parsed);
  std::string text = detail::dump(*parsed);
  if (text == shared_->context) return {};
  PLEACH_DETAIL_TRY(shared_->write({{"record", "context"}, {"context", *parsed}}, true));
  shared_->context = std::move(text);
  return {};
}

PLEACH_DETAIL_INLINE result<journal> journal::open_file(const std::filesystem::path& path,
                                                        const reader& visit,
                                                        detail::journal_options options) {
  std::error_code code;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), code);
  auto file = detail::append_file::open(path);
  PLEACH_DETAIL_TRY(file);
  journal log;
  shared& own = *(log.shared_ = std::make_shared<shared>());
  auto found = detail::scan_journal(path, visit, &own.runs);
  PLEACH_DETAIL_TRY(found);
  PLEACH_DETAIL_TRY(file->truncate(found->whole_bytes));
  if (found->whole_bytes == 0)
    PLEACH_DETAIL_TRY(file->append(detail::journal_header() + "\n", options.sync));
  if (found->lacks_newline) PLEACH_DETAIL_TRY(file->append("\n", options.sync));
  own.path = path;
  own.file = std::move(*file);
  own.options = options;
  own.context = std::move(found->context);
  own.runs.write = [&own](const detail::store_record& r) {
    detail::json record{{"record", "bench"}};
    record.update(detail::encode(r));
    return own.write(record, r.result.has_value());
  };
  return log;
}

PLEACH_DETAIL_INLINE detail::event_sink journal::sink() const {
  return [own = shared_](const event& e) -> result<> {
    // Proposing and choosing act on nothing, and the next result's sync covers them.
    const bool light = std::holds_alternative<events::proposed>(e.body) ||
                       std::holds_alternative<events::chosen>(e.body);
    PLEACH_DETAIL_TRY(own->write(detail::encode_event(e), !light));
    detail::settle_job(e, own->runs);
    return {};
  };
}

}  // namespace pleach
