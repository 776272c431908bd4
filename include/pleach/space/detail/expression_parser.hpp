// The syntax of constraints: a subset of Python's expressions.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <pleach/core/result.hpp>
#include <pleach/core/value.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct syntax {
  enum class type : std::uint8_t {
    constant,
    name,
    list,
    call,        ///< `words[0]` is the function.
    arithmetic,  ///< `words` stand between the operands, and apply from the left.
    comparison,  ///< Likewise, as a chain.
    all,
    any,
    negation,
    choice,  ///< operands[0] if operands[1] else operands[2]
  };

  type is = type::constant;
  value constant{};
  std::vector<std::string> words{};
  std::vector<syntax> operands{};
};

/// Recursive descent. After the first error every rule returns at once, and the error is reported.
class expression_parser {
 public:
  static constexpr std::size_t max_length = 10'000;
  static constexpr int max_depth = 100;

  explicit expression_parser(std::string_view text) : text_(text) {}

  result<syntax> parse() {
    if (text_.size() > max_length)
      return error{"it is longer than " + std::to_string(max_length) + " characters"};
    syntax whole = choice();
    if (const std::string_view rest = peek(); !rest.empty()) {
      const char* hint = rest == "=" ? "; compare with '=='"
                         : rest == "&&" || rest == "||" || rest == "!"
                             ? "; write 'and', 'or' and 'not'"
                             : "";
      fail("unexpected " + quote(rest) + hint);
    }
    if (!problem_.empty()) return error{problem_};
    return whole;
  }

 private:
  using type = syntax::type;

  static syntax make(type is, std::vector<std::string> words, syntax first) {
    syntax t{.is = is, .words = std::move(words)};
    t.operands.push_back(std::move(first));
    return t;
  }

  void fail(const std::string& why) {
    if (problem_.empty()) problem_ = "column " + std::to_string(at_ + 1) + ": " + why;
  }

  /// The next token; empty at the end, or after an error.
  std::string_view peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    const std::string_view rest = text_.substr(at_);
    if (rest.empty() || !problem_.empty()) return {};
    if (rest[0] == '\'' || rest[0] == '"')
      return rest.substr(0, std::min(rest.find(rest[0], 1), rest.size()) + 1);
    const bool number =
        is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]));
    std::size_t n = 0;
    for (; n < rest.size(); ++n) {
      const bool sign = n > 0 && lower(rest[n - 1]) == 'e' && (rest[n] == '-' || rest[n] == '+');
      if (!is_word(rest[n]) && !(number && (rest[n] == '.' || sign))) break;
    }
    if (n > 0) return rest.substr(0, n);
    for (const std::string_view two :
         {"**", "//", "<=", ">=", "==", "!=", "<<", ">>", "&&", "||"}) {
      if (rest.starts_with(two)) return two;
    }
    return rest.substr(0, 1);
  }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail("expected " + quote(token));
  }

  syntax nested(syntax (expression_parser::*rule)()) {
    if (++depth_ > max_depth) fail("it nests deeper than " + std::to_string(max_depth));
    syntax t = problem_.empty() ? (this->*rule)() : syntax{};
    --depth_;
    return t;
  }

  syntax choice() {
    syntax first = joined("or", type::any, &expression_parser::conjunction);
    if (!accept("if")) return first;
    syntax t = make(type::choice, {}, std::move(first));
    t.operands.push_back(joined("or", type::any, &expression_parser::conjunction));
    expect("else");
    t.operands.push_back(nested(&expression_parser::choice));
    return t;
  }

  syntax conjunction() { return joined("and", type::all, &expression_parser::negation); }

  syntax joined(std::string_view word, type is, syntax (expression_parser::*part)()) {
    syntax t = make(is, {}, (this->*part)());
    while (accept(word)) t.operands.push_back((this->*part)());
    return unwrap(std::move(t));
  }

  static syntax unwrap(syntax t) {
    return t.operands.size() == 1 ? std::move(t.operands[0]) : std::move(t);
  }

  syntax negation() {
    if (accept("not")) return make(type::negation, {}, nested(&expression_parser::negation));
    syntax chain = make(type::comparison, {}, binary(0));
    for (std::string op = comparator(); !op.empty(); op = comparator()) {
      chain.words.push_back(op);
      chain.operands.push_back(binary(0));
    }
    return unwrap(std::move(chain));
  }

  std::string comparator() {
    for (const char* op : {"==", "!=", "<=", ">=", "<", ">", "in"}) {
      if (accept(op)) return op;
    }
    if (accept("is")) return accept("not") ? "!=" : "==";
    if (!accept("not")) return {};
    expect("in");
    return "not in";
  }

  syntax binary(std::size_t level) {
    static constexpr std::array<std::array<std::string_view, 4>, 6> levels{
        {{"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}}};
    if (level == levels.size()) return unary();
    syntax t = make(type::arithmetic, {}, binary(level + 1));
    for (auto op = peek();
         !op.empty() && std::count(levels[level].begin(), levels[level].end(), op) > 0;
         op = peek()) {
      at_ += op.size();
      t.words.emplace_back(op);
      t.operands.push_back(binary(level + 1));
    }
    return unwrap(std::move(t));
  }

  syntax unary() {
    const std::string op(peek());
    const bool sign = accept("-") || accept("+");
    syntax left = sign ? syntax{.constant = 0} : atom();
    if (!sign && !accept("**")) return left;
    syntax t = make(type::arithmetic, {sign ? op : "**"}, std::move(left));
    t.operands.push_back(nested(&expression_parser::unary));
    return t;
  }

  /// Items up to `close`. In round brackets, one item with no comma is that item.
  syntax items(std::string_view close, bool may_be_single) {
    syntax list{.is = type::list};
    bool comma = true;
    while (comma && !peek().empty() && peek() != close) {
      list.operands.push_back(nested(&expression_parser::choice));
      comma = accept(",");
    }
    expect(close);
    return may_be_single && !comma ? unwrap(std::move(list)) : std::move(list);
  }

  syntax atom() {
    if (accept("(")) return items(")", true);
    if (accept("[")) return items("]", false);
    if (accept("{")) return items("}", false);
    if (accept("True") || accept("true")) return {.constant = true};
    if (accept("False") || accept("false")) return {.constant = false};
    if (accept("None") || accept("null")) return {};
    const std::string_view token = peek();
    syntax t = token.empty() || !is_word(token[0]) || is_digit(token[0])
                   ? syntax{.constant = literal(token)}
                   : syntax{.is = type::name, .words = {std::string(token)}};
    at_ += token.size();
    if (t.is == type::name && accept("(")) {
      t.is = type::call;
      t.operands = items(")", false).operands;
    }
    return t;
  }

  value literal(std::string_view token) {
    if (token.starts_with('\'') || token.starts_with('"')) {
      if (token.size() > 1 && token.back() == token[0])
        return std::string(token.substr(1, token.size() - 2));
      fail("the string has no closing quote");
      return {};
    }
    std::string digits(token);
    std::erase(digits, '_');
    if (const auto whole = parse_number<std::int64_t>(digits)) return *whole;
    if (const auto real = parse_number<double>(digits)) return *real;
    fail(token.empty()
             ? "it ends where a value should follow"
             : "expected a value, not " + quote(token) + (token == "!" ? "; write 'not'" : ""));
    return {};
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::string problem_;
};

}  // namespace pleach::detail
