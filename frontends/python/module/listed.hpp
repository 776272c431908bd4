// `space_search` over a list of configurations, which go by their places in it.
#pragma once

#include <cstdint>
#include <optional>
#include <pleach/space/recorded_space.hpp>
#include <utility>
#include <vector>

#include "values.hpp"

namespace python {

class listed_search {
 public:
  /// `rows` must differ, and have the same names. `hint` is empty, or has for each row the part of
  /// the best performance that is expected of it.
  listed_search(const nb::list& rows, std::vector<double> hint)
      : table_(rows_of(rows)), search_(table_.space(), hints_of(std::move(hint))) {}

  listed_search(const listed_search&) = delete;
  listed_search& operator=(const listed_search&) = delete;

  std::optional<std::size_t> ask(std::uint64_t seed) {
    const auto next = search_.ask(seed);
    return next ? table_.row_of(*next) : std::nullopt;
  }

  void tell(std::size_t row, std::optional<double> performance, double error) {
    search_.revise(table_.rows().at(row).configuration, performance, error);
  }

 private:
  static std::vector<pleach::recorded_space::entry> rows_of(const nb::list& rows) {
    std::vector<pleach::recorded_space::entry> all;
    all.reserve(rows.size());
    for (const nb::handle row : rows) all.push_back({configuration_of(nb::cast<nb::dict>(row))});
    return all;
  }

  [[nodiscard]] std::vector<pleach::detail::hint_function> hints_of(
      std::vector<double> hint) const {
    if (hint.empty()) return {};
    return {[this, hint = std::move(hint)](const pleach::configuration& c) {
      const auto row = table_.row_of(c);
      return row ? std::optional(hint.at(*row)) : std::nullopt;
    }};
  }

  pleach::recorded_space table_;
  pleach::space_search search_;
};

}  // namespace python
