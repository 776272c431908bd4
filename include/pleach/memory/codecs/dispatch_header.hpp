// A dispatch table as C++ source.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/dispatch/rules/unseen_rule.hpp>
#include <pleach/memory/detail/cpp_condition.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The members of a struct that can hold each of some configurations.
class cpp_struct {
 public:
  explicit cpp_struct(const std::vector<configuration>& all, const configuration& prototype = {}) {
    std::set<std::string> taken;
    for (const setting& s : all.front()) {
      member& m = members_.emplace_back(member{.key = s.name, .name = cpp_name(s.name, taken)});
      if (const value* widest = prototype.find(s.name)) m.type = std::max(m.type, widest->held());
      for (const configuration& c : all) m.type = std::max(m.type, c[s.name].held());
    }
  }

  /// Each member through `pattern`, in which {0} is its type and {1} its name. Members that hold
  /// names go through `of_names` instead, if that is given.
  [[nodiscard]] std::string each(std::string_view pattern, std::string_view separator,
                                 std::string_view of_names = {}) const {
    std::vector<std::string> parts;
    for (const member& m : members_) {
      const bool other = m.type == value::type::text && !of_names.empty();
      parts.push_back(fmt::format(fmt::runtime(other ? of_names : pattern), type_name(m), m.name));
    }
    return join(parts, separator);
  }

  /// Each member by its key, as a variable of its name.
  [[nodiscard]] std::map<std::string, cpp_condition::term> terms() const {
    std::map<std::string, cpp_condition::term> all;
    for (const member& m : members_) {
      const bool is_number = m.type != value::type::text;
      all[m.key] = {is_number ? "double(" + m.name + ")" : m.name, is_number};
    }
    return all;
  }

  /// An inactive parameter is 0, or empty.
  [[nodiscard]] std::string literal(const configuration& c) const {
    std::vector<std::string> parts;
    for (const member& m : members_) {
      const value& v = c[m.key];
      if (v.is_none()) {
        parts.emplace_back("{}");
      } else if (m.type == value::type::text) {
        parts.push_back(cpp_string(v.text()));
      } else {
        parts.push_back(m.type == value::type::real      ? fmt::format("{:#}", v.as<double>())
                        : m.type == value::type::boolean ? v.text()
                                                         : std::to_string(v.as<std::int64_t>()));
      }
    }
    return "{" + join(parts, ", ") + "}";
  }

 private:
  struct member {
    std::string key{};
    std::string name{};
    value::type type = value::type::boolean;  ///< The widest that occurs.
  };

  static const char* type_name(const member& m) {
    switch (m.type) {
      case value::type::text: return "std::string_view";
      case value::type::real: return "double";
      case value::type::integer: return "long long";
      default: return "bool";
    }
  }

  std::vector<member> members_;
};

inline constexpr std::string_view dispatch_header_form =
#include <pleach/memory/detail/dispatch_header.hpp.inc>
    ;

/// `table` has an entry.
inline std::string dispatch_source(const dispatch_table& table, const std::string& name) {
  std::vector<configuration> shapes;
  shapes.reserve(table.entries.size());
  for (const dispatch_table::entry& e : table.entries) shapes.push_back(e.shape.sizes);
  const cpp_struct settings(table.kernels, table.prototype);
  const cpp_struct sizes(shapes);
  const std::vector<std::size_t> general =
      table.general.empty() ? std::vector<std::size_t>{0} : table.general;
  std::string kernels;
  for (const configuration& k : table.kernels) kernels += "    " + settings.literal(k) + ",\n";
  std::string rows;
  for (const dispatch_table::entry& e : table.entries)
    rows += fmt::format("    {{{}, {}, {{{}}}}},\n", sizes.literal(e.shape.sizes), e.kernel,
                        fmt::join(e.votes, ", "));
  std::string rules;
  const auto named = sizes.terms();
  const shape_rules parsed = shape_rules::parse(table.constraints).value();
  for (std::size_t i = 0; i < general.size(); ++i) {
    const cpp_condition on{named, active_part({}, table.kernels[general[i]])};
    for (const expression& rule : parsed.all)
      rules += fmt::format("  require({}, {});\n", i, on.truth(rule.root()));
  }

  return fmt::format(
      fmt::runtime(dispatch_header_form), fmt::arg("name", name),
      fmt::arg("settings", settings.each("  {0} {1};", "\n")), fmt::arg("kernels", kernels),
      fmt::arg("sizes", sizes.each("    {0} {1};", "\n")), fmt::arg("rows", rows),
      fmt::arg("count", general.size()), fmt::arg("general", fmt::join(general, ", ")),
      fmt::arg("parameters", sizes.each("{0} {1}", ", ")),
      fmt::arg("is_same", sizes.each("row.sizes.{1} == {1}", " && ")),
      fmt::arg("length", likeness_length), fmt::arg("rules", rules),
      fmt::arg("gaps",
               sizes.each("    gap += std::pow(std::asinh(double(row.sizes.{1})) - "
                          "std::asinh(double({1})), 2);",
                          "\n",
                          fmt::format("    gap += row.sizes.{{1}} == {{1}} ? 0 : {};", name_gap))));
}

/// A header that needs no pleach, with each table under its name.
inline std::string dispatch_header(
    const std::vector<std::pair<std::string, dispatch_table>>& tables,
    std::string_view provenance) {
  std::string out;
  for (const std::string_view line : split(trim(provenance), '\n')) out += comment_line("//", line);
  out += "#pragma once\n\n#include <cmath>\n#include <string_view>\n\nnamespace tuned {\n";
  std::set<std::string> taken;
  for (const auto& [name, table] : tables) out += dispatch_source(table, cpp_name(name, taken));
  return out + "\n}  // namespace tuned\n";
}

}  // namespace pleach::detail
