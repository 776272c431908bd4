// A constraint on one kernel, as a C++ condition on a shape's sizes.
#pragma once

#include <fmt/format.h>

#include <map>
#include <pleach/dispatch/rules/shape_rules.hpp>
#include <pleach/io/settings_header.hpp>

namespace pleach::detail {

/// It calls the functions that dispatch_header.hpp.inc defines, and sets `undefined` where Python
/// would raise an error.
struct cpp_condition {
  struct term {
    std::string code;
    bool is_number = true;
  };

  const std::map<std::string, term>& sizes;
  configuration kernel;  ///< Without its inactive parameters.

  /// What depends on an inactive parameter counts in the kernel's favour: as `benign`.
  [[nodiscard]] std::string truth(const syntax& t, bool benign = true) const {
    if (t.is == type::negation) return "!" + truth(t.operands[0], !benign);
    std::vector<std::string> parts;
    if (t.is == type::all || t.is == type::any) {
      for (const syntax& operand : t.operands) parts.push_back(truth(operand, benign));
      return "(" + join(parts, t.is == type::all ? " && " : " || ") + ")";
    }
    const auto v = of(t);
    if (!v) return benign ? "true" : "false";
    return fmt::format("({} != {})", v->code, v->is_number ? "0" : "\"\"");
  }

 private:
  using type = syntax::type;
  static constexpr const char* raises = "double(undefined = true)";

  [[nodiscard]] bool reads_sizes(const syntax& t) const {
    return (t.is == type::name && sizes.contains(t.words[0])) ||
           std::any_of(t.operands.begin(), t.operands.end(),
                       [&](const syntax& s) { return reads_sizes(s); });
  }

  static std::string compared(const std::string& op, const term& a, const term& b) {
    if (a.is_number == b.is_number) return fmt::format("{} {} {}", a.code, op, b.code);
    return op == "==" ? "false" : op == "!=" ? "true" : fmt::format("{} < 0", raises);
  }

  static term applied(const std::string& op, const term& a, const term& b) {
    const std::map<std::string, std::string> forms{
        {"/", "divided({}, {})"},       {"//", "std::floor(divided({}, {}))"},
        {"%", "modulo({}, {})"},        {"**", "std::pow({}, {})"},
        {"min", "std::fmin({}, {})"},   {"max", "std::fmax({}, {})"},
        {"<<", "({} * std::exp2({}))"}, {">>", "std::floor({} / std::exp2({}))"}};
    if (!a.is_number || !b.is_number) return {raises};
    if (forms.contains(op)) return {fmt::format(fmt::runtime(forms.at(op)), a.code, b.code)};
    if (op == "+" || op == "-" || op == "*") return {fmt::format("({} {} {})", a.code, op, b.code)};
    return {fmt::format("double(std::llround({}) {} std::llround({}))", a.code, op, b.code)};
  }

  /// None if it depends on an inactive parameter.
  [[nodiscard]] std::optional<term> of(const syntax& t) const {
    if (!reads_sizes(t) && t.is != type::list) {
      const auto v = expression::value_of(t, kernel);
      if (!v || !*v) return v ? std::optional(term{raises}) : std::nullopt;
      if ((*v)->is_number()) return term{fmt::format("({:#})", (*v)->as<double>())};
      return term{"std::string_view(" + cpp_string((*v)->text()) + ")", false};
    }
    if (t.is == type::name) return sizes.at(t.words[0]);
    std::vector<term> parts;  // the items of a list stand in its place
    for (const syntax& operand : t.operands) {
      for (const syntax& item :
           operand.is == type::list ? std::span(operand.operands) : std::span(&operand, 1)) {
        const auto part = of(item);
        if (!part) return std::nullopt;
        parts.push_back(*part);
      }
    }
    return combined(t, parts);
  }

  [[nodiscard]] term combined(const syntax& t, const std::vector<term>& parts) const {
    if (t.is == type::negation) return {"double(" + truth(t) + ")"};
    if (t.is == type::choice && parts[0].is_number == parts[2].is_number)
      return {fmt::format("({} ? {} : {})", truth(t.operands[1]), parts[0].code, parts[2].code),
              parts[0].is_number};
    if (t.is == type::comparison) {
      std::vector<std::string> links;
      for (std::size_t i = 0; i < t.words.size(); ++i) {
        const bool lists = t.words[i].ends_with("in");
        std::vector<std::string> options{"false"};
        for (std::size_t j = i + 1; j < (lists ? parts.size() : i + 2); ++j)
          options.push_back(compared(lists ? "==" : t.words[i], parts[i], parts[j]));
        links.push_back((t.words[i] == "not in" ? "!(" : "(") + join(options, " || ") + ")");
      }
      return {"double(" + join(links, " && ") + ")"};
    }
    if (t.is != type::call && t.is != type::arithmetic)
      return {raises};  // so the kernel is not chosen
    if (t.words[0] == "abs") return applied("max", parts[0], applied("-", {"0.0"}, parts[0]));
    term so_far = parts[0];
    for (std::size_t i = 1; i < parts.size(); ++i)
      so_far = applied(t.words[t.is == type::call ? 0 : i - 1], so_far, parts[i]);
    return so_far;
  }
};

}  // namespace pleach::detail
