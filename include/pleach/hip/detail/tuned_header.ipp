#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <pleach/detail/linkage.hpp>
#include <pleach/hip/tuned_header.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::hip {

PLEACH_DETAIL_INLINE std::string tuned_header(const std::vector<tuned_kernel>& kernels,
                                              std::string_view provenance) {
  using namespace pleach::detail;
  const auto literal = [](const value& v) {
    return v.is_text() ? cpp_string(v.text()) : v.is_none() ? "{}" : v.text();
  };
  std::string out;
  for (const std::string_view line : split(trim(provenance), '\n')) out += comment_line("//", line);
  out += "#pragma once\n\n#include <string_view>\n\nnamespace tuned {\n";
  std::set<std::string> functions;
  for (const tuned_kernel& k : kernels) {
    const std::string name = cpp_name(k.name, functions);
    std::set<std::string> members, taken;
    std::vector<std::string> sizes;
    out += fmt::format("\nstruct {}_settings {{\n", name);
    for (const setting& s : k.fallback)
      out += fmt::format("  {} {};\n",
                         s.value.is_text()                     ? "std::string_view"
                         : s.value.held() == value::type::real ? "double"
                                                               : "long long",
                         cpp_name(s.name, members));
    out += fmt::format(
        "}};\nconstexpr {0}_settings {0}([[maybe_unused]] std::string_view architecture", name);
    for (const setting& s : k.winners.empty() ? configuration{} : k.winners[0].sizes)
      out += ", long long " + sizes.emplace_back(cpp_name(s.name, taken));
    out += ") {\n";
    const auto values = [&](const configuration& c) {
      std::vector<std::string> all;
      for (const setting& s : k.fallback)
        all.push_back(literal(c.find(s.name) != nullptr ? c[s.name] : s.value));
      return join(all, ", ");
    };
    for (const tuned_kernel::winner& w : k.winners) {
      out += "  if (architecture == " + cpp_string(w.architecture);
      auto size = sizes.begin();
      for (const setting& s : k.winners[0].sizes)
        out += fmt::format(" && {} == {}", *size++, w.sizes[s.name].as<std::int64_t>());
      out += ") return {" + values(w.settings) + "};\n";
    }
    out += "  return {" + values(k.fallback) + "};\n}\n";
  }
  return out + "\n}  // namespace tuned\n";
}

}  // namespace pleach::hip
