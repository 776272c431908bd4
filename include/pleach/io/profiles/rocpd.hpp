// The database that rocprofv3 writes by default since ROCm 7.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <pleach/detail/hash.hpp>
#include <pleach/io/profiles/kernel_tally.hpp>
#include <pleach/io/profiles/overlap_watch.hpp>
#include <pleach/io/profiles/read_profile.hpp>
#include <string>
#include <string_view>
#include <system_error>

namespace pleach::detail {

/// A pipe is never one, and must not lose its first bytes to the question.
inline bool is_database(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  std::string head(sqlite_mark.size(), '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return head == sqlite_mark;
}

class rocpd_reader {
 public:
  explicit rocpd_reader(const std::filesystem::path& path) {
    std::error_code ignored;
    sqlite3* opened = nullptr;
    // An absolute path cannot be taken for a URI.
    ::sqlite3_open_v2(std::filesystem::absolute(path, ignored).c_str(), &opened,
                      SQLITE_OPEN_READONLY, nullptr);
    database_.reset(opened);
    // A view is a program of the file's own, so it gets steps in proportion to the file's size.
    rounds_left_ = 1000 + std::filesystem::file_size(path, ignored) / 10;
  }

  result<kernel_times> read() {
    if (!database_) return error{"SQLite cannot start"};
    ::sqlite3_limit(database_.get(), SQLITE_LIMIT_LENGTH, max_value_bytes);
    ::sqlite3_progress_handler(database_.get(), steps_in_a_round, &is_spent, &rounds_left_);
    // The view `kernels` joins eight tables, and drops a dispatch if one of them lacks its row.
    for (
        const char* query :
        {R"(SELECT S.display_name, K.start, K."end", K.guid || K.agent_id || '/' || K.queue_id || '/' || K.stream_id
             FROM rocpd_kernel_dispatch K LEFT JOIN rocpd_info_kernel_symbol S
             ON S.id = K.kernel_id AND S.guid = K.guid)",
         R"(SELECT K.name, K.start, K."end", NULL FROM kernels K)"}) {
      sqlite3_stmt* prepared = nullptr;
      const int code = ::sqlite3_prepare_v2(database_.get(), query, -1, &prepared, nullptr);
      const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> rows(prepared,
                                                                       ::sqlite3_finalize);
      if (code == SQLITE_OK) return read_dispatches(rows.get());
      if (code != SQLITE_ERROR) return problem();
    }
    return error{"it is a database, but not one of rocpd's: " + problem().message};
  }

 private:
  static constexpr int steps_in_a_round = 1000;
  static constexpr int max_value_bytes = 16 << 20;

  static int is_spent(void* rounds_left) {
    return --*static_cast<std::uintmax_t*>(rounds_left) == 0 ? 1 : 0;
  }

  [[nodiscard]] error problem() const {
    if (rounds_left_ == 0) return {"its views take far more work than its size explains"};
    return {::sqlite3_errmsg(database_.get())};
  }

  result<kernel_times> read_dispatches(sqlite3_stmt* rows) const {
    const auto text_at = [&](int column) {
      const auto* text = reinterpret_cast<const char*>(::sqlite3_column_text(rows, column));
      return std::string_view(text != nullptr ? text : "");
    };
    kernel_tally tally;
    overlap_watch overlaps;
    int code = SQLITE_OK;
    while ((code = ::sqlite3_step(rows)) == SQLITE_ROW) {
      const std::string_view name = text_at(0);
      const std::int64_t start = ::sqlite3_column_int64(rows, 1);
      const std::int64_t end = ::sqlite3_column_int64(rows, 2);
      const bool timed = start >= 0 && end >= start;
      const double ns = timed ? static_cast<double>(end - start) : -1;
      const result<> added = tally.add(name, 1, ns);
      if (!tally.has_room()) return added.error();
      if (!added) tally.skip(added.error().message);
      if (added && !text_at(3).empty())
        overlaps.see(hash_text(text_at(3)), name, static_cast<double>(start), ns);
    }
    if (code != SQLITE_DONE) return problem();
    auto times = tally.finish("a rocpd database");
    if (times) overlaps.warn(times->warnings);
    return times;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, ::sqlite3_close};
  std::uintmax_t rounds_left_ = 0;
};

}  // namespace pleach::detail
