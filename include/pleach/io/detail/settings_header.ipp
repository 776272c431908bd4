#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/settings_header.hpp>
#include <set>
#include <string>
#include <string_view>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE std::string cpp_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte >= 0x20 && byte < 0x7f && c != '"' && c != '\\' && c != '?';
    out += plain ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return out + "\"";
}

PLEACH_DETAIL_INLINE std::string comment_line(std::string_view mark, std::string_view text) {
  std::string line = printable(text);
  std::replace(line.begin(), line.end(), '\\', '/');
  return fmt::format("{} {}\n", mark, line);
}

PLEACH_DETAIL_INLINE std::string standing_text(bool confirmed,
                                               const std::vector<std::string>& notes) {
  std::string lines = fmt::format("confirmed: {}\n", confirmed);
  for (const std::string& note : notes) lines += "note: " + printable(note) + "\n";
  return lines;
}

PLEACH_DETAIL_INLINE std::string cpp_name(std::string name, std::set<std::string>& taken) {
  std::replace_if(name.begin(), name.end(), [](char c) { return !is_word(c); }, '_');
  name.insert(0, "k_");
  while (!taken.insert(name).second) name += '2';
  return name;
}

inline std::string cpp_constant(const std::string& name, const value& v) {
  if (v.is_none()) return "decltype(nullptr) " + name + " = nullptr";
  if (v.is_text()) return "char " + name + "[] = " + cpp_string(v.text());
  if (v.is_whole() && v.as<double>() > 0 && v.as<std::int64_t>() < 0)
    return "unsigned long long " + name + " = " + v.text() + "U";
  const bool narrow = std::abs(v.as<double>()) < 0x1p31;
  const char* type = v.held() == value::type::boolean ? "bool"
                     : !v.is_whole()                  ? "double"
                     : narrow                         ? "int"
                                                      : "long long";
  return fmt::format("{} {} = {}", type, name, v.text());
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string settings_header(const configuration& settings,
                                                 std::string_view provenance) {
  std::string out;
  for (const std::string_view line : detail::split(detail::trim(provenance), '\n'))
    out += detail::comment_line("//", line);
  out += "#pragma once\n\nnamespace tuned {\n\n";
  std::set<std::string> taken;
  for (const setting& s : settings)
    out += "inline constexpr " + detail::cpp_constant(detail::cpp_name(s.name, taken), s.value) +
           ";\n";
  return out + "\n}  // namespace tuned\n";
}

}  // namespace pleach
