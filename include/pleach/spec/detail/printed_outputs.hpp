// What a spec's `outputs` command prints, and what of it the gate cannot judge.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/text.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

struct printed_outputs {
  std::vector<double> numbers{};     ///< NaN and infinity included.
  std::vector<std::string> words{};  ///< The first of all else.
  bool all_integers = true;          ///< As they are written.

  static printed_outputs of(std::string_view text) {
    constexpr std::string_view breaks = " \t\r\n,;:=[](){}\"";
    constexpr std::size_t max_words = 1000;
    printed_outputs out;
    for (auto from = text.find_first_not_of(breaks); from != std::string_view::npos;) {
      const auto to = text.find_first_of(breaks, from);
      const std::string_view word = text.substr(from, to - from);
      if (const auto number = parse_number<double>(word)) {
        out.numbers.push_back(*number);
        out.all_integers =
            out.all_integers && word.find_first_not_of("-0123456789") == std::string_view::npos;
      } else if (out.words.size() < max_words) {
        out.words.push_back(clip(word, 100));
      }
      from = text.find_first_not_of(breaks, to);
    }
    return out;
  }
};

/// Checksums and counts have no rounding error, so the first that differs fails.
inline std::optional<std::string> integer_mismatch(const printed_outputs& actual,
                                                   const printed_outputs& reference) {
  if (!actual.all_integers || !reference.all_integers) return std::nullopt;
  const auto [a, r] = std::ranges::mismatch(actual.numbers, reference.numbers);
  if (a == actual.numbers.end() || r == reference.numbers.end()) return std::nullopt;
  return "it prints only integers, and has " + exact_text(*a) + " for " + exact_text(*r) +
         "; if they may differ, give a 'tolerance'";
}

/// Why `actual` may be wrong, though it has passed `gate`.
inline std::optional<std::string> doubt_about(const printed_outputs& actual,
                                              const printed_outputs& reference,
                                              const numerical_gate& gate) {
  const auto [a, r] = std::ranges::mismatch(actual.words, reference.words);
  if (a != actual.words.end() || r != reference.words.end()) {
    return "only numbers are compared, and a candidate passed that prints " +
           (a != actual.words.end() ? quote(*a) : "nothing") + " for the baseline's " +
           (r != reference.words.end() ? quote(*r) : "nothing");
  }
  // In a long array, small elements rightly carry the error of large ones. A few numbers are more
  // likely of different kinds, such as a size and a sum.
  constexpr std::size_t few = 16;
  if (reference.numbers.size() > few || gate.absolute > 0) return std::nullopt;
  for (std::size_t i = 0; i < std::min(actual.numbers.size(), reference.numbers.size()); ++i) {
    const double own = actual.numbers[i], wanted = reference.numbers[i];
    if (std::abs(own - wanted) > std::max(0.01, 10 * gate.relative) * std::abs(wanted)) {
      return "a candidate passed with " + short_text(own, 6) + " for " + short_text(wanted, 6) +
             ", since larger numbers set the scale; if that is wrong, set tolerance.of_scale to 0";
    }
  }
  return std::nullopt;
}

}  // namespace pleach::detail
