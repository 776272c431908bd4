#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <pleach/core/result.hpp>
#include <string>
#include <system_error>

namespace pleach::detail {

/// A temporary folder that goes when this does.
class scratch_folder {
 public:
  static result<scratch_folder> make() {
    std::error_code code;
    std::string pattern =
        (std::filesystem::canonical(std::filesystem::temp_directory_path(code), code) /
         "pleach-XXXXXX")
            .string();
    if (code || ::mkdtemp(pattern.data()) == nullptr)
      return error{code ? code.message() : std::generic_category().message(errno)}.at(
          "no temporary folder");
    return scratch_folder(pattern);
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return *path_; }

 private:
  explicit scratch_folder(const std::string& path)
      : path_(new std::filesystem::path(path), &remove) {}

  static void remove(const std::filesystem::path* path) {
    std::error_code ignored;
    std::filesystem::remove_all(*path, ignored);
    delete path;
  }

  std::shared_ptr<const std::filesystem::path> path_;
};

}  // namespace pleach::detail
