#pragma once

#include <filesystem>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/io/text/file.hpp>
#include <string>
#include <string_view>

namespace test {

/// A temporary folder that goes when this does.
class folder {
 public:
  [[nodiscard]] const std::filesystem::path& path() const { return held_.path(); }
  std::filesystem::path operator/(const std::string& name) const { return path() / name; }

  std::filesystem::path write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((path() / name).parent_path());
    pleach::detail::write_text(path() / name, text).value();
    return path() / name;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    return pleach::detail::read_text(path() / name, 1024).value();
  }

 private:
  pleach::detail::scratch_folder held_ = pleach::detail::scratch_folder::make().value();
};

}  // namespace test
