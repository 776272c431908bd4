// Lists of values written in Python, as in Kernel Tuner's T1 files.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/space/expressions/expression.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// Takes lists, tuples, `range(...)`, `list(...)`, comprehensions with one `for` and an optional
/// `if`, and `+` between any of them. The items are `expression`s.
class value_list {
 public:
  using values = std::vector<value>;
  static constexpr std::size_t max_values = 100'000;

  static result<values> parse(std::string_view text) {
    if (text.size() > 1U << 20U) return error{"it is longer than 1 MiB"};
    return value_list().sum(text, 0);
  }

 private:
  /// Splits at each `separator` that is outside brackets and quotes.
  static std::vector<std::string_view> pieces(std::string_view text, std::string_view separator) {
    std::vector<std::string_view> found;
    std::size_t from = 0;
    int depth = 0;
    char quote_mark = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (quote_mark != 0) {
        if (c == quote_mark) quote_mark = 0;
      } else if (c == '"' || c == '\'') {
        quote_mark = c;
      } else if (c == '(' || c == '[' || c == ')' || c == ']') {
        depth += c == '(' || c == '[' ? 1 : -1;
      } else if (depth == 0 && i >= from && text.substr(i).starts_with(separator)) {
        found.push_back(trim(text.substr(from, i - from)));
        from = i + separator.size();
      }
    }
    found.push_back(trim(text.substr(from)));
    return found;
  }

  static std::optional<std::string_view> inside(std::string_view text, std::string_view open,
                                                char close) {
    if (!text.starts_with(open) || !text.ends_with(close)) return std::nullopt;
    return trim(text.substr(open.size(), text.size() - open.size() - 1));
  }

  /// Counts work and not the result's size, so that nesting cannot multiply it.
  result<> spend(double count) {
    spent_ += count;
    if (spent_ <= 4 * max_values && count <= max_values) return {};
    return error{"it has more than 100,000 values"};
  }

  result<values> sum(std::string_view text, int depth) {
    if (depth > 8) return error{"it nests too deeply"};
    values all;
    for (const std::string_view part : pieces(text, "+")) {
      const auto some = term(part, depth + 1);
      PLEACH_DETAIL_TRY(some);
      all.insert(all.end(), some->begin(), some->end());
    }
    PLEACH_DETAIL_TRY(spend(static_cast<double>(all.size())));
    return all;
  }

  result<values> term(std::string_view text, int depth) {
    if (const auto in = inside(text, "list(", ')')) return sum(*in, depth);
    if (const auto in = inside(text, "range(", ')')) return range(*in);
    auto in = inside(text, "[", ']');
    if (!in) in = inside(text, "(", ')');
    if (!in) return error{quote(text) + " is not a list, a range or a comprehension"};
    const auto halves = pieces(*in, " for ");
    if (halves.size() > 2) return error{"a comprehension may have one 'for'"};
    return halves.size() == 2 ? comprehension(halves[0], halves[1], depth) : items(*in);
  }

  static result<values> items(std::string_view text) {
    std::vector<std::string_view> listed = pieces(text, ",");
    if (listed.back().empty()) listed.pop_back();
    values all;
    for (const std::string_view item : listed) {
      const auto parsed = expression::parse(item);
      const auto v = parsed ? (*parsed)({}) : result<value>(parsed.error());
      if (!v) return v.error().at(quote(item));
      all.push_back(*v);
    }
    return all;
  }

  result<values> range(std::string_view arguments) {
    const auto given = items(arguments);
    PLEACH_DETAIL_TRY(given);
    const auto usable = [](const value& v) {
      return v.is_whole() && std::abs(v.as<double>()) < 0x1p52;
    };
    const std::size_t n = given->size();
    if (n < 1 || n > 3 || !std::all_of(given->begin(), given->end(), usable))
      return error{"range takes one to three whole numbers"};
    const std::int64_t start = n > 1 ? (*given)[0].as<std::int64_t>() : 0;
    const auto stop = (*given)[n > 1 ? 1 : 0].as<std::int64_t>();
    const std::int64_t step = n > 2 ? (*given)[2].as<std::int64_t>() : 1;
    if (step == 0) return error{"a range's step must not be 0"};
    PLEACH_DETAIL_TRY(
        spend(std::max(0.0, static_cast<double>(stop - start) / static_cast<double>(step))));
    values all;
    for (std::int64_t x = start; step > 0 ? x < stop : x > stop; x += step) all.emplace_back(x);
    return all;
  }

  result<values> comprehension(std::string_view element, std::string_view clause, int depth) {
    const auto filtered = pieces(clause, " if ");
    const auto loop = pieces(filtered[0], " in ");
    if (filtered.size() > 2 || loop.size() != 2)
      return error{"expected [ITEM for NAME in LIST if CONDITION]"};
    const auto source = sum(loop[1], depth);
    const auto item = expression::parse(element);
    const auto condition = expression::parse(filtered.size() == 2 ? filtered[1] : "True");
    PLEACH_DETAIL_TRY(source);
    PLEACH_DETAIL_TRY(item);
    PLEACH_DETAIL_TRY(condition);
    // A long item costs as much as many short ones.
    const std::size_t weight = (element.size() + clause.size()) / 100;
    PLEACH_DETAIL_TRY(spend(static_cast<double>(source->size() * weight)));
    values all;
    for (const value& x : *source) {
      const configuration scope{{std::string(loop[0]), x}};
      const auto wanted = (*condition)(scope);
      PLEACH_DETAIL_TRY(wanted);
      if (!truthy(*wanted)) continue;
      const auto v = (*item)(scope);
      PLEACH_DETAIL_TRY(v);
      all.push_back(*v);
    }
    return all;
  }

  double spent_ = 0;
};

}  // namespace pleach::detail
