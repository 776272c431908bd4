// Writes what is meant for people, and replaces or removes only what pleach wrote itself.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <pleach/detail/hash.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/io/detail/file.hpp>
#include <pleach/memory/detail/durable.hpp>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace pleach::detail {

/// The file `.written` in the folder has a hash of each output. Any other file in an output's place
/// is someone's own or has been edited, and is moved aside.
class output_folder {
 public:
  using path = std::filesystem::path;

  explicit output_folder(path root, std::function<void(const std::string&)> say = {})
      : root_(std::move(root)), say_(std::move(say)) {
    const auto text = read_bytes(root_ / ".written", 16);
    for (const std::string_view line : split(text ? std::string_view(*text) : "", '\n')) {
      if (const auto gap = line.find(' '); gap != std::string_view::npos)
        written_[std::string(line.substr(gap + 1))] = line.substr(0, gap);
    }
  }

  /// `name` starts from the folder, unless it is absolute.
  result<> write(const std::string& name, std::string_view text) {
    std::error_code ignored;  // the write reports it
    if (path(name).is_relative())
      std::filesystem::create_directories((root_ / name).parent_path(), ignored);
    const std::string hash = hex_text(hash_text(text));
    if (is_foreign(name) && hash_of(name) != hash) PLEACH_DETAIL_TRY(set_aside(name));
    PLEACH_DETAIL_TRY(replace_file(root_ / name, text));
    written_[name] = hash;
    save();
    return {};
  }

  void remove(const std::string& name) {
    std::error_code ignored;
    if (is_foreign(name)) {
      static_cast<void>(set_aside(name));
    } else if (written_.erase(name) > 0) {
      std::filesystem::remove(root_ / name, ignored);
      save();
    }
  }

  /// For a run that has not begun: better a refusal now than a surprise at its end.
  [[nodiscard]] result<> check_free(std::span<const char* const> names) const {
    for (const char* name : names) {
      if (is_foreign(name))
        return error{
            "the run would write this file, and pleach did not make it; move it, or name "
            "another folder"}
            .at((root_ / name).string());
    }
    return {};
  }

 private:
  [[nodiscard]] std::string hash_of(const std::string& name) const {
    const auto bytes = read_bytes(root_ / name, 2048);
    return bytes ? hex_text(hash_text(*bytes)) : "";
  }

  [[nodiscard]] bool is_foreign(const std::string& name) const {
    std::error_code ignored;
    return std::filesystem::is_regular_file(root_ / name, ignored) &&
           (!written_.contains(name) || written_.at(name) != hash_of(name));
  }

  result<> set_aside(const std::string& name) const {
    const auto aside = move_aside(root_ / name);
    PLEACH_DETAIL_TRY(aside);
    if (say_) say_("warning: pleach writes " + name + ", so yours is now " + aside->string());
    return {};
  }

  /// If this fails, the next write moves a file aside that it could have replaced.
  void save() const {
    std::string text;
    for (const auto& [name, hash] : written_) text += hash + " " + name + "\n";
    static_cast<void>(write_text(root_ / ".written", text));
  }

  path root_;
  std::function<void(const std::string&)> say_;
  std::map<std::string, std::string> written_;
};

}  // namespace pleach::detail
