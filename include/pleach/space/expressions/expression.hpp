#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <pleach/space/detail/arithmetic.hpp>
#include <pleach/space/detail/expression_parser.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A parsed Python expression over named values.
class expression {
 public:
  static result<expression> parse(std::string_view text) {
    auto root = expression_parser(text).parse();
    PLEACH_DETAIL_TRY(root);
    expression e;
    PLEACH_DETAIL_TRY(e.survey(*root, false));
    e.root_ = std::make_shared<const syntax>(std::move(*root));
    return e;
  }

  /// The names that it reads, each once.
  [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }

  [[nodiscard]] const syntax& root() const noexcept { return *root_; }

  result<value> operator()(const configuration& c) const { return evaluate(*root_, c); }

  /// The value of a part of an expression. None if that depends on a name that `c` lacks.
  static std::optional<result<value>> value_of(const syntax& part, const configuration& c) {
    result<value> v = evaluate(part, c);
    return is_unknown(v) ? std::nullopt : std::optional(std::move(v));
  }

  /// Whether it is true, where `c` may leave inactive parameters out. None if that depends on one:
  /// `a or b` is true once either is, and `a and b` false once either is. It is false where it
  /// divides by zero.
  [[nodiscard]] std::optional<bool> truth(const configuration& c) const {
    const result<value> v = evaluate(*root_, c);
    if (is_unknown(v)) return std::nullopt;
    return v && truthy(*v);
  }

 private:
  using type = syntax::type;

  static constexpr std::string_view unknown = "no parameter is named ";

  static bool is_unknown(const result<value>& v) {
    return !v && v.error().message.starts_with(unknown);
  }

  /// Collects names, and checks what the grammar alone does not.
  result<> survey(const syntax& t, bool may_be_list) {
    if (t.is == type::list && !may_be_list)
      return error{"a list may only follow 'in', or stand in min or max"};
    if (t.is == type::name && std::count(names_.begin(), names_.end(), t.words[0]) == 0)
      names_.push_back(t.words[0]);
    if (t.is == type::call) PLEACH_DETAIL_TRY(check_call(t));
    for (std::size_t i = 0; i < t.operands.size(); ++i) {
      const bool after_in = t.is == type::comparison && i > 0 && t.words[i - 1].ends_with("in");
      if (after_in && (t.operands[i].is != type::list || i + 1 < t.operands.size())) {
        return error{"'in' must be followed by a list, and end its comparison"};
      }
      PLEACH_DETAIL_TRY(survey(t.operands[i], after_in || takes_list(t)));
    }
    return {};
  }

  static bool takes_list(const syntax& t) {
    return t.is == type::call && t.words[0] != "abs" && t.operands.size() == 1 &&
           t.operands[0].is == type::list;
  }

  static result<> check_call(const syntax& t) {
    const std::string& function = t.words[0];
    if (function != "min" && function != "max" && function != "abs") {
      return error{"there is no function " + quote(function) + "; there are min, max and abs"};
    }
    const std::size_t count = (takes_list(t) ? t.operands[0] : t).operands.size();
    if (function == "abs" ? count != 1 : count == 0)
      return error{function + " has the wrong number of arguments"};
    return {};
  }

  static result<value> evaluate(const syntax& t, const configuration& c) {
    if (t.is == type::constant) return t.constant;
    if (t.is == type::name) {
      const value* found = c.find(t.words[0]);
      if (found == nullptr) return error{std::string(unknown) + quote(t.words[0])};
      return *found;
    }
    if (t.is == type::call)
      return call(t.words[0], (takes_list(t) ? t.operands[0] : t).operands, c);

    if (t.is == type::any || t.is == type::all) return junction(t, c);
    if (t.is == type::comparison) return chain(t, c);
    result<value> left = evaluate(t.operands[t.is == type::choice ? 1 : 0], c);
    PLEACH_DETAIL_TRY(left);
    if (t.is == type::negation) return value(!truthy(*left));
    if (t.is == type::choice) return evaluate(t.operands[truthy(*left) ? 0 : 2], c);
    for (std::size_t i = 1; left && i < t.operands.size(); ++i) {
      result<value> right = evaluate(t.operands[i], c);
      left = right ? arithmetic(t.words[i - 1], *left, *right) : std::move(right);
    }
    return left;
  }

  static result<value> junction(const syntax& t, const configuration& c) {
    result<value> last = value{};
    for (const syntax& operand : t.operands) {
      result<value> v = evaluate(operand, c);
      if (!is_unknown(v) && (!v || truthy(*v) == (t.is == type::any))) return v;
      if (last) last = std::move(v);  // one that is unknown stays
    }
    return last;
  }

  static result<value> chain(const syntax& t, const configuration& c) {
    result<value> whole = value(true);
    result<value> left = evaluate(t.operands[0], c);
    for (std::size_t i = 1; i < t.operands.size(); ++i) {
      const std::string& op = t.words[i - 1];
      const syntax& other = t.operands[i];
      result<value> right = op.ends_with("in") ? value{} : evaluate(other, c);
      // An inactive parameter is known to be None.
      const bool of_equality = op == "==" || op == "!=" || op.ends_with("in");
      if (of_equality && t.operands[i - 1].is == type::name && !left && has_none(other))
        left = value{};
      if (of_equality && other.is == type::name && !right && has_none(t.operands[i - 1]))
        right = value{};
      result<value> link = !left ? left : !right ? right : compare(op, *left, *right, other, c);
      if (!is_unknown(link) && (!link || !truthy(*link))) return link;
      if (whole) whole = std::move(link);
      left = std::move(right);
    }
    return whole;
  }

  static bool has_none(const syntax& t) {
    if (t.is == type::list) return std::any_of(t.operands.begin(), t.operands.end(), has_none);
    return t.is == type::constant && t.constant.is_none();
  }

  /// After 'in', the items of `list` stand in for `right`.
  static result<value> compare(const std::string& op, const value& left, const value& right,
                               const syntax& list, const configuration& c) {
    if (!op.ends_with("in")) {
      const auto holds = comparison(op, left, right);
      PLEACH_DETAIL_TRY(holds);
      return value(*holds);
    }
    result<value> absent = value(op != "in");
    for (const syntax& item : list.operands) {
      result<value> v = evaluate(item, c);
      if (v && *v == left) return value(op == "in");
      if (!v && !is_unknown(v)) return v;
      if (!v) absent = std::move(v);
    }
    return absent;
  }

  static result<value> call(const std::string& function, const std::vector<syntax>& arguments,
                            const configuration& c) {
    auto chosen = evaluate(arguments[0], c);
    PLEACH_DETAIL_TRY(chosen);
    if (function == "abs")
      return arithmetic(chosen->is_number() && chosen->as<double>() < 0 ? "-" : "+", 0, *chosen);
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      auto next = evaluate(arguments[i], c);
      PLEACH_DETAIL_TRY(next);
      const auto wins = comparison(function == "min" ? "<" : ">", *next, *chosen);
      PLEACH_DETAIL_TRY(wins);
      if (*wins) chosen = std::move(next);
    }
    return chosen;
  }

  std::shared_ptr<const syntax> root_;
  std::vector<std::string> names_;
};

}  // namespace pleach::detail
