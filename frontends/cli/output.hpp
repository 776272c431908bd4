// What the project's programs write: JSON, and files.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <system_error>

namespace console {

using json = nlohmann::ordered_json;

/// With its line break. Bytes that are not UTF-8, as in crash logs, become U+FFFD.
inline std::string json_line(const json& document, int indent = -1) {
  return document.dump(indent, ' ', false, json::error_handler_t::replace) + "\n";
}

/// A reader sees the old file or the new one, and never a part. Throws if it cannot be written.
inline void write_file(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path partial = path.string() + ".partial";
  std::ofstream out(partial, std::ios::binary);
  out << text;
  out.close();
  if (!out) throw std::system_error(errno, std::generic_category(), path.string());
  std::filesystem::rename(partial, path);
}

}  // namespace console
