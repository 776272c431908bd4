// Holds what a spec's `outputs` command prints to what the baseline's did.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <pleach/detail/text.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

inline std::vector<std::string_view> printed_words(std::string_view text) {
  constexpr std::string_view breaks = " \t\r\n,;:=[](){}\"";
  std::vector<std::string_view> words;
  for (auto from = text.find_first_not_of(breaks); from != std::string_view::npos;) {
    const auto to = text.find_first_of(breaks, from);
    words.push_back(text.substr(from, to - from));
    from = text.find_first_not_of(breaks, to);
  }
  return words;
}

/// As it is written. Hexadecimal digits such as 12e45 count, for an exponent would have a sign.
inline bool is_whole(std::string_view word) {
  return word.find_first_not_of("0123456789eE", word.starts_with('-') ? 1 : 0) ==
         std::string_view::npos;
}

/// Words and integers must be equal. The real numbers that follow one word are an array if there
/// are many. A few are more likely of different kinds, so each is its own scale.
class printed_comparison {
 public:
  printed_comparison(const numerical_gate& gate, std::string_view actual,
                     std::string_view reference)
      : gate_(gate), actual_(printed_words(actual)), reference_(printed_words(reference)) {
    const auto is_real = [](std::string_view w) { return !is_whole(w) && parse_number<double>(w); };
    reals_ = static_cast<std::size_t>(std::ranges::count_if(reference_, is_real));
  }

  [[nodiscard]] gate_report report() && {
    if (reference_.empty()) return {.reason = "'outputs' printed nothing"};
    if (const auto wrong = first_unequal()) return {.reason = *wrong};
    if (all_.reference.empty()) return {.pass = true};
    gate_report whole = gate_(all_.actual, all_.reference);
    if (!whole.pass) return whole;
    for (const auto& [label, numbers] : by_label_) {
      gate_report own = numbers.reference.size() > few ? gate_(numbers.actual, numbers.reference)
                                                       : each_alone(numbers);
      if (own.pass) continue;
      if (!label.empty()) own.reason.insert(0, "after " + quote(label) + ", ");
      return own;
    }
    return whole;
  }

 private:
  static constexpr std::size_t few = 16;

  struct pairs {
    std::vector<double> actual, reference;

    void add(double ours, double theirs) {
      actual.push_back(ours);
      reference.push_back(theirs);
    }
  };

  /// Sorts the numbers that may differ as it goes.
  std::optional<std::string> first_unequal() {
    std::string_view label;
    for (std::size_t i = 0; i < std::max(actual_.size(), reference_.size()); ++i) {
      const std::string_view a = i < actual_.size() ? actual_[i] : "";
      const std::string_view r = i < reference_.size() ? reference_[i] : "";
      const auto ours = parse_number<double>(a), theirs = parse_number<double>(r);
      if (ours && theirs && !(is_whole(a) && is_whole(r) && is_exact(r))) {
        all_.add(*ours, *theirs);
        by_label_[label].add(*ours, *theirs);
      } else if (a != r && !(a.ends_with('0') && ours == 0.0 && theirs == 0.0)) {  // -0 is 0
        const auto shown = [](std::string_view w) { return w.empty() ? "nothing more" : quote(w); };
        return "it prints " + shown(a) + " where the baseline prints " + shown(r) +
               (ours && theirs && reals_ == 0 ? "; if they may differ, give a 'tolerance'" : "");
      } else if (!theirs) {
        label = r;
      }
    }
    return std::nullopt;
  }

  /// A tolerance is for integers only if there is nothing else that it could be for. Among many
  /// reals, six digits are how %g writes one between 1e5 and 1e6.
  [[nodiscard]] bool is_exact(std::string_view integer) const {
    if (reals_ == 0) return !gate_.bounds_elements();
    return reals_ <= few || integer.size() != (integer.starts_with('-') ? 7U : 6U);
  }

  [[nodiscard]] gate_report each_alone(const pairs& numbers) const {
    numerical_gate by_element = gate_;
    by_element.mean_rel_l1 = by_element.bias = std::numeric_limits<double>::max();
    by_element.cosine = -1;
    for (std::size_t i = 0; i < numbers.reference.size(); ++i) {
      if (by_element(numbers.actual[i], numbers.reference[i]).pass) continue;
      return {.reason = "it prints " + exact_text(numbers.actual[i]) + " for " +
                        exact_text(numbers.reference[i]) +
                        "; if that is noise, give tolerance.absolute"};
    }
    return {.pass = true};
  }

  numerical_gate gate_;
  std::vector<std::string_view> actual_, reference_;
  std::size_t reals_ = 0;  ///< In the reference.
  pairs all_;
  std::map<std::string_view, pairs> by_label_;
};

}  // namespace pleach::detail
