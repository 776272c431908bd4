// Searching a table of recorded timings as if each row had to be measured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/space/space_search.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace pleach {

/// Every valid configuration of one kernel on one device, with its time.
class recorded_space {
 public:
  /// One configuration of a recorded table, with its time.
  struct entry {
    pleach::configuration configuration{};
    std::optional<double> time_ms{};  ///< None if it failed to compile or run.

    void tell(space_search& search) const {
      search.tell(configuration, time_ms ? std::optional(1 / *time_ms) : std::nullopt);
    }
  };

  /// All rows must have the same parameters. A repeated configuration stands for its first row.
  explicit recorded_space(std::vector<entry> rows, std::vector<std::string> warnings = {});

  /// What its reader skipped or found doubtful.
  [[nodiscard]] const std::vector<std::string>& warnings() const noexcept { return warnings_; }

  [[nodiscard]] const std::vector<entry>& rows() const noexcept { return rows_; }
  [[nodiscard]] std::optional<double> best_time_ms() const noexcept { return best_ms_; }

  [[nodiscard]] std::optional<std::size_t> row_of(const configuration& c) const;

  /// Which configurations exist, and nothing of their results.
  [[nodiscard]] pleach::space space() const;

  /// This table as a hint for a search of `other`. Parameters match by name, in any letter case.
  /// Where only this table has a parameter, its best value counts. A number matches its digits as
  /// text. It is an error if no row matches.
  result<detail::hint_function> hint_for(const pleach::space& other) const;

 private:
  std::vector<entry> rows_;
  std::vector<std::string> warnings_;
  std::unordered_map<std::uint64_t, std::size_t> index_;
  std::optional<double> best_ms_;
};

namespace detail {

/// What one search of a recorded table tried.
struct replay_run {
  std::vector<std::size_t> rows{};    ///< In the order evaluated.
  std::optional<std::size_t> best{};  ///< The fastest of them; none if all failed.
};

/// Evaluates up to `budget` rows. `search` must be a search of `table.space()`; it is taken by
/// value, so that one can serve as the start of many runs.
replay_run replay(const recorded_space& table, space_search search, std::size_t budget,
                  std::uint64_t seed);

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/space/detail/recorded_space.ipp>
#endif
