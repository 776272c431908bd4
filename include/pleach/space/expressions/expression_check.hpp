// Mistakes in a constraint or a condition that Python would let pass, and that would silently make
// the space another than the user meant.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <pleach/core/random.hpp>
#include <pleach/space/expressions/expression.hpp>
#include <pleach/space/parameter.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach::detail {

class expression_check {
 public:
  /// Each name of `e` must be one of `parameters`.
  expression_check(const expression& e, std::span<const parameter> parameters, bool is_condition)
      : expression_(e), parameters_(parameters), is_condition_(is_condition) {
    inspect(e.root(), true);
    try_values();
  }

  /// Empty if there is none.
  [[nodiscard]] const std::string& mistake() const noexcept { return mistake_; }

  /// Something that may be meant, as when a parameter is held at one value for a while.
  [[nodiscard]] const std::string& doubt() const noexcept { return doubt_; }

 private:
  using type = syntax::type;

  [[nodiscard]] const parameter* parameter_named(const std::string& name) const {
    return &*std::find_if(parameters_.begin(), parameters_.end(),
                          [&](const parameter& p) { return p.name() == name; });
  }

  [[nodiscard]] const parameter* parameter_of(const syntax& t) const {
    return t.is == type::name ? parameter_named(t.words[0]) : nullptr;
  }

  /// Whether `t` can be text, or else whether it can be a number.
  [[nodiscard]] bool can_be(const syntax& t, bool text) const {
    const auto is_so = [&](const value& v) { return text ? v.is_text() : v.is_number(); };
    if (t.is == type::constant) return is_so(t.constant);
    if (const parameter* p = parameter_of(t))
      return p->values().empty() ? !text
                                 : std::any_of(p->values().begin(), p->values().end(), is_so);
    if (t.is == type::arithmetic || t.is == type::comparison || t.is == type::negation)
      return !text;
    return std::any_of(t.operands.begin(), t.operands.end(),
                       [&](const syntax& operand) { return can_be(operand, text); });
  }

  static std::string written(const value& v) { return v.is_text() ? quote(v.text()) : v.text(); }

  static std::string values_of(const parameter& p) {
    if (p.values().empty())
      return p.name() + " is a range of numbers from " + p.at(p.first()).text();
    std::vector<std::string> all;
    for (const value& v : p.values()) all.push_back(written(v));
    return p.name() + " is one of " + clip(join(all, ", "), 300);
  }

  void refuse(const std::string& why, const parameter* about) {
    if (mistake_.empty()) mistake_ = why + (about != nullptr ? "; " + values_of(*about) : "");
  }

  void inspect(const syntax& t, bool as_truth) {
    if (as_truth && (t.is == type::name || t.is == type::constant)) inspect_truth(t);
    for (std::size_t i = 0; i < t.operands.size(); ++i) {
      const bool junction = t.is == type::all || t.is == type::any;
      if (const value& v = t.operands[i].constant;
          as_truth && t.is == type::any && t.operands[i].is == type::constant && v.is_number() &&
          v.held() != value::type::boolean)
        refuse("the number " + v.text() + " by itself is no comparison; use 'in'", nullptr);
      inspect(t.operands[i],
              (junction && as_truth) || t.is == type::negation || (t.is == type::choice && i == 1));
      if (t.is != type::comparison || i == 0) continue;
      const std::string& op = t.words[i - 1];
      const std::span<const syntax> others =
          op.ends_with("in") ? std::span(t.operands[i].operands) : std::span(&t.operands[i], 1);
      for (const syntax& other : others) {
        const bool ordering = op[0] == '<' || op[0] == '>';
        inspect_pair(t.operands[i - 1], other, ordering);
        inspect_pair(other, t.operands[i - 1], ordering);
      }
    }
  }

  /// As in `mode == 'a' or 'b'`, or in `fused` where that is "on" or "off".
  void inspect_truth(const syntax& t) {
    const parameter* p = parameter_of(t);
    const auto is_true_text = [](const value& v) { return v.is_text() && truthy(v); };
    if (p == nullptr && is_true_text(t.constant))
      refuse("the text " + written(t.constant) + " by itself is always true", nullptr);
    if (p != nullptr && p->values().size() > 1 &&
        std::all_of(p->values().begin(), p->values().end(), is_true_text))
      refuse("text by itself is always true, so compare it", p);
  }

  void inspect_pair(const syntax& a, const syntax& b, bool ordering) {
    const parameter* p = parameter_of(a);
    const auto only = [&](const syntax& t, bool text) {
      return can_be(t, text) && !can_be(t, !text);
    };
    if (only(a, true) && only(b, false))
      refuse("text is compared with a number", p != nullptr ? p : parameter_of(b));
    if (p == nullptr) return;
    const std::vector<value>& values = p->values();
    const auto is_digits = [](const value& v) {
      return v.is_text() && parse_number<double>(v.text());
    };
    if (ordering && !values.empty() && std::all_of(values.begin(), values.end(), is_digits))
      refuse("text is ordered by its letters, so that '16' is below '4'", p);
    if (ordering || b.is != type::constant || b.constant.is_none() || p->coordinate_of(b.constant))
      return;
    const std::string never = p->name() + " is never " + written(b.constant);
    const bool misspelt = std::any_of(values.begin(), values.end(), [&](const value& v) {
      return v.text() == b.constant.text();
    });
    if (b.constant.is_text() || misspelt || is_condition_) {
      refuse(never, p);
    } else if (doubt_.empty()) {
      doubt_ = never + "; " + values_of(*p);
    }
  }

  /// Tries every combination of the values that it reads, or as many at random. That finds the
  /// remaining mistakes of type, such as a name among the factors of a product.
  void try_values() {
    constexpr double max_tries = 1024;
    double combinations = 1;
    for (const std::string& name : expression_.names()) {
      const parameter& p = *parameter_named(name);
      combinations =
          std::min(combinations * (p.is_real() ? 2 * max_tries : p.count()), 2 * max_tries);
    }
    const bool all = combinations <= max_tries;
    random_source random(0);
    bool ever_true = expression_.truth({}) == true;
    for (std::size_t n = 0; static_cast<double>(n) < std::min(combinations, max_tries); ++n) {
      configuration c;
      std::size_t digits = n;
      for (const std::string& name : expression_.names()) {
        const parameter& p = *parameter_named(name);
        const std::size_t count = all ? static_cast<std::size_t>(p.count()) : 1;
        c.set(name, p.at(all ? p.first() + static_cast<double>(digits % count) : p.draw(random)));
        digits /= count;
      }
      const result<value> v = expression_(c);
      if (!v && v.error().message != no_number) refuse(v.error().message, nullptr);
      ever_true = ever_true || (v && truthy(*v));
    }
    if (all && !ever_true && is_condition_) doubt_ = "it is never true, so nothing is tuned";
  }

  const expression& expression_;
  std::span<const parameter> parameters_;
  bool is_condition_;
  std::string mistake_;
  std::string doubt_;
};

}  // namespace pleach::detail
