// Users' files as UTF-8 text.
#pragma once

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <pleach/core/result.hpp>
#include <pleach/detail/raise.hpp>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

namespace pleach::detail {

inline std::string system_message(int code = errno) {
  return std::generic_category().message(code);
}

/// Appends `bytes` to `out` as UTF-8, as far as they are valid in `encoding`, and returns the rest.
inline std::string_view convert_to_utf8(const char* encoding, std::string_view bytes,
                                        std::string& out) {
  iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    raise(fmt::format("iconv cannot read {}: {}", encoding, system_message()));
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter(opened,
                                                                                    ::iconv_close);
  char* from = const_cast<char*>(bytes.data());  // iconv does not write through it
  std::size_t left = bytes.size();
  std::array<char, 1U << 16U> block{};
  for (bool block_full = true; block_full && left > 0;) {
    char* to = block.data();
    std::size_t room = block.size();
    ::iconv(converter.get(), &from, &left, &to, &room);
    block_full = errno == E2BIG;
    out.append(block.data(), to);
  }
  return bytes.substr(bytes.size() - left);
}

inline bool is_utf8(std::string_view text) {
  constexpr unsigned char last_ascii = 0x7f;
  constexpr unsigned char last_lead =
      0xf4;  // glibc would take higher ones, which lie beyond Unicode
  unsigned char highest = 0;
  for (const char c : text) highest = std::max(highest, static_cast<unsigned char>(c));
  if (highest <= last_ascii) return true;
  std::string copy;
  return highest <= last_lead && convert_to_utf8("UTF-8", text, copy).empty();
}

/// Decodes UTF-8 or UTF-16 by the byte order mark. Bytes that are not UTF-8 are taken as Latin-1.
/// In UTF-16, a lone surrogate becomes U+FFFD, and an odd last byte is dropped.
inline std::string decode_text(std::string bytes) {
  std::string text;
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    const char* encoding = bytes[0] == '\xff' ? "UTF-16LE" : "UTF-16BE";
    constexpr std::size_t unit = 2;
    // Each round steps over one unit: first the mark, then any at which the conversion stopped.
    for (std::string_view rest = bytes; rest.size() >= unit;) {
      rest = convert_to_utf8(encoding, rest.substr(unit), text);
      if (rest.size() >= unit) text += "\xef\xbf\xbd";
    }
    return text;
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  if (is_utf8(bytes)) return bytes;
  convert_to_utf8("ISO-8859-1", bytes, text);
  return text;
}

inline error too_large(std::size_t limit_mb) {
  return {fmt::format("it is larger than the limit of {} MiB", limit_mb)};
}

inline result<std::string> read_bytes(std::istream& in, std::size_t limit_mb) {
  std::string bytes;
  std::array<char, 1U << 16U> block{};
  while (in.read(block.data(), block.size()) || in.gcount() > 0) {
    bytes.append(block.data(), static_cast<std::size_t>(in.gcount()));
    if (bytes.size() > limit_mb << 20U) return too_large(limit_mb);
  }
  if (in.bad()) return error{system_message()};
  return bytes;
}

/// The error does not name the file: callers put its name in front of every error about it.
inline result<std::string> read_bytes(const std::filesystem::path& path, std::size_t limit_mb) {
  std::error_code code;
  if (std::filesystem::is_directory(path, code)) return error{"it is a folder, not a file"};
  if (const auto size = std::filesystem::file_size(path, code); !code && size > limit_mb << 20U)
    return too_large(limit_mb);
  std::ifstream in(path, std::ios::binary);
  if (!in) return error{system_message()};
  return read_bytes(in, limit_mb);
}

/// From a path or a stream.
template <class Source>
result<std::string> read_text(Source&& source, std::size_t limit_mb) {
  auto bytes = read_bytes(source, limit_mb);
  PLEACH_DETAIL_TRY(bytes);
  return decode_text(std::move(*bytes));
}

inline result<> write_text(const std::filesystem::path& path, std::string_view text) {
  std::ofstream out(path, std::ios::binary);
  out << text;
  out.close();
  if (!out) return error{system_message()}.at(path.string());
  return {};
}

}  // namespace pleach::detail
