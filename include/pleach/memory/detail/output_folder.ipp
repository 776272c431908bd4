#pragma once

#include <filesystem>
#include <pleach/detail/hash.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <string>
#include <system_error>
#include <utility>

namespace pleach {

PLEACH_DETAIL_INLINE detail::output_folder::output_folder(
    std::filesystem::path root, std::function<void(const std::string&)> say)
    : root_(std::move(root)), say_(std::move(say)) {
  const auto text = detail::read_bytes(root_ / ".written", 16);
  for (const std::string_view line : detail::split(text ? std::string_view(*text) : "", '\n')) {
    if (const auto gap = line.find(' '); gap != std::string_view::npos)
      written_[std::string(line.substr(gap + 1))] = line.substr(0, gap);
  }
}

PLEACH_DETAIL_INLINE result<> detail::output_folder::write(const std::string& name,
                                                           std::string_view text) {
  std::error_code ignored;  // the write reports it
  if (!name.starts_with('/'))
    std::filesystem::create_directories((root_ / name).parent_path(), ignored);
  const std::string hash = detail::hex_text(detail::hash_text(text));
  if (is_foreign(name) && hash_of(name) != hash) PLEACH_DETAIL_TRY(set_aside(name));
  PLEACH_DETAIL_TRY(detail::replace_file(root_ / name, text));
  written_[name] = hash;
  save();
  return {};
}

PLEACH_DETAIL_INLINE void detail::output_folder::remove(const std::string& name) {
  std::error_code ignored;
  if (is_foreign(name)) {
    static_cast<void>(set_aside(name));
  } else if (written_.erase(name) > 0) {
    std::filesystem::remove(root_ / name, ignored);
    save();
  }
}

PLEACH_DETAIL_INLINE result<> detail::output_folder::check_free(
    std::span<const char* const> names) const {
  for (const char* name : names) {
    if (is_foreign(name))
      return error{
          "the run would write this file, and pleach did not make it; move it, or name another "
          "folder"}
          .at((root_ / name).string());
  }
  return {};
}

PLEACH_DETAIL_INLINE std::string detail::output_folder::hash_of(const std::string& name) const {
  const auto bytes = detail::read_bytes(root_ / name, 2048);
  return bytes ? detail::hex_text(detail::hash_text(*bytes)) : "";
}

PLEACH_DETAIL_INLINE bool detail::output_folder::is_foreign(const std::string& name) const {
  std::error_code ignored;
  return std::filesystem::is_regular_file(root_ / name, ignored) &&
         (!written_.contains(name) || written_.at(name) != hash_of(name));
}

PLEACH_DETAIL_INLINE result<> detail::output_folder::set_aside(const std::string& name) const {
  const auto aside = detail::move_aside(root_ / name);
  PLEACH_DETAIL_TRY(aside);
  if (say_) say_("warning: pleach writes " + name + ", so yours is now " + aside->string());
  return {};
}

/// If this fails, the next write moves a file aside that it could have replaced.
PLEACH_DETAIL_INLINE void detail::output_folder::save() const {
  std::string text;
  for (const auto& [name, hash] : written_) text.append(hash).append(" ").append(name) += '\n';
  static_cast<void>(detail::write_text(root_ / ".written", text));
}

}  // namespace pleach
