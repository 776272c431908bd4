#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <pleach/io/text/file.hpp>
#include <string>
#include <system_error>
#include <utility>

namespace pleach::detail {

/// A file that a command is about to write or add to. No earlier run's result may pass for its own.
class result_file {
 public:
  explicit result_file(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code code;
    // Dating an old result back shows whether this run wrote one, and deletes nothing.
    std::filesystem::last_write_time(path_, stale_ - age, code);
    const std::uintmax_t size = std::filesystem::file_size(path_, code);
    old_size_ = code ? 0 : static_cast<std::streamoff>(size);
    if (old_size_ > 0) old_end_ = up_to_old_size().second;
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  [[nodiscard]] bool was_written() const {
    std::error_code code;
    return std::filesystem::last_write_time(path_, code) >= stale_;
  }

  /// What the command has added, if it appends lines, and else the whole file.
  result<std::string> new_text() const {
    constexpr std::size_t max_mb = 64;
    if (old_end_.ends_with('\n')) {
      auto [in, end] = up_to_old_size();
      if (end == old_end_ && in.peek() != std::ifstream::traits_type::eof())
        return read_text(in, max_mb);
    }
    return read_text(path_, max_mb);
  }

 private:
  static constexpr std::chrono::hours age{48};

  /// The file at the place where it ended before, and the last bytes up to there.
  [[nodiscard]] std::pair<std::ifstream, std::string> up_to_old_size() const {
    const std::streamoff count = std::min<std::streamoff>(old_size_, 1 << 16);
    std::string bytes(static_cast<std::size_t>(count), '\0');
    std::ifstream in(path_, std::ios::binary);
    in.seekg(old_size_ - count).read(bytes.data(), count);
    return {std::move(in), std::move(bytes)};
  }

  std::filesystem::path path_;
  std::filesystem::file_time_type stale_ = std::filesystem::file_time_type::clock::now() - age;
  std::streamoff old_size_ = 0;
  std::string old_end_;
};

}  // namespace pleach::detail
