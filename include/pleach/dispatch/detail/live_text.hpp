// The saved form of a `live_dispatch`, which docs/formats.md describes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

struct live_row {
  std::vector<std::int64_t> sizes{};
  std::vector<double> ratios{};  ///< Each candidate's time over the best one's; 0 if not known.
};

inline constexpr std::string_view live_format = "pleach-live 1";

/// A name is one line of the text, and must find its candidate again.
inline result<> check_live_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name.empty() || name != trim(name) || name.find_first_of("\r\n") != std::string::npos)
      return error{"the name " + quote(name) + " must be one line, with no space at its ends"};
    if (std::count(names.begin(), names.end(), name) > 1)
      return error{"two candidates are named " + quote(name)};
  }
  return {};
}

inline std::string live_text(const std::vector<std::string>& names,
                             const std::vector<live_row>& rows) {
  std::string text = std::string(live_format) + "\n";
  for (const std::string& name : names) text += "candidate " + name + "\n";
  for (const live_row& row : rows) {
    text += "shape";
    for (const std::int64_t size : row.sizes) text += " " + std::to_string(size);
    text += " :";
    for (const double ratio : row.ratios) text += " " + short_text(ratio, 6);
    text += "\n";
  }
  return text + "end\n";
}

template <class Number>
result<std::vector<Number>> live_numbers(std::string_view text, std::size_t count,
                                         const std::string& noun) {
  std::vector<Number> numbers;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    const auto number = parse_number<Number>(word);
    if (!number) return error{quote(word) + " is no " + noun};
    numbers.push_back(*number);
  }
  if (numbers.size() == count) return numbers;
  return error{"it has " + counted(numbers.size(), noun) + ", and needs " + std::to_string(count)};
}

/// `saved` are the names in the text. The ratios are given in the order of `names`.
inline result<live_row> parse_live_row(std::string_view line, const std::vector<std::string>& saved,
                                       const std::vector<std::string>& names, std::size_t sizes) {
  const std::vector<std::string_view> halves = split(line, ':');
  if (halves.size() != 2) return error{"a shape needs its sizes, a colon, and its ratios"};
  const auto shape = live_numbers<std::int64_t>(halves[0], sizes, "size");
  PLEACH_DETAIL_TRY(shape);
  const auto ratios = live_numbers<double>(halves[1], saved.size(), "ratio");
  PLEACH_DETAIL_TRY(ratios);
  live_row row{.sizes = *shape, .ratios = std::vector<double>(names.size())};
  for (std::size_t i = 0; i < saved.size(); ++i) {
    const double ratio = (*ratios)[i];
    if (!is_finite(ratio) || ratio < 0) return error{"a ratio must be a number from 0 up"};
    const auto at = std::find(names.begin(), names.end(), saved[i]);
    if (at != names.end()) row.ratios[static_cast<std::size_t>(at - names.begin())] = ratio;
  }
  return row;
}

inline result<std::vector<live_row>> parse_live_text(std::string_view text,
                                                     const std::vector<std::string>& names,
                                                     std::size_t sizes) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view candidate = "candidate ";
  constexpr std::string_view shape = "shape ";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<std::string> saved;
  std::vector<live_row> rows;
  bool begun = false;
  std::size_t number = 0;
  for (const std::string_view whole : lines_of(text)) {
    const std::string place = "line " + std::to_string(++number);
    const std::string_view line = trim(whole);
    if (line.empty()) continue;
    if (!begun) {
      if (line != live_format) return error{"it does not begin with " + quote(live_format)};
      begun = true;
    } else if (line.starts_with(candidate) && rows.empty()) {
      saved.emplace_back(trim(line.substr(candidate.size())));
    } else if (line.starts_with(shape)) {
      auto row = parse_live_row(line.substr(shape.size()), saved, names, sizes);
      if (!row) return row.error().at(place);
      rows.push_back(std::move(*row));
    } else if (line == "end") {
      return rows;
    } else {
      return error{quote(line) + " is out of place"}.at(place);
    }
  }
  return error{begun ? "it is cut short" : "it is empty"};
}

}  // namespace pleach::detail
