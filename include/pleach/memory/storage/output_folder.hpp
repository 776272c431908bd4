// Writes what is meant for people, and replaces or removes only what pleach wrote itself.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <pleach/core/result.hpp>
#include <span>
#include <string>
#include <string_view>

namespace pleach::detail {

/// The file `.written` in the folder has a hash of each output. Any other file in an output's place
/// is someone's own or has been edited, and is first renamed to NAME.before.
class output_folder {
 public:
  /// `say` gets a line for each file that is renamed.
  explicit output_folder(std::filesystem::path root,
                         std::function<void(const std::string&)> say = {});

  /// `name` starts from the folder, unless it is absolute.
  result<> write(const std::string& name, std::string_view text);

  void remove(const std::string& name);

  /// For a run that has not begun: better a refusal now than a surprise at its end.
  [[nodiscard]] result<> check_free(std::span<const char* const> names) const;

 private:
  [[nodiscard]] std::string hash_of(const std::string& name) const;
  [[nodiscard]] bool is_foreign(const std::string& name) const;
  result<> set_aside(const std::string& name) const;
  void save() const;

  std::filesystem::path root_;
  std::function<void(const std::string&)> say_;
  std::map<std::string, std::string> written_;
};

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/memory/detail/output_folder.ipp>
#endif
