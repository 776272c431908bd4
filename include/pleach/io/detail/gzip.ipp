#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <istream>
#include <memory>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/text/file.hpp>
#include <streambuf>
#include <string>
#include <vector>

namespace pleach::detail {

/// zlib passes a file that is not compressed through as it is.
class gzip_buffer : public std::streambuf {
 public:
  static constexpr std::size_t max_gb = 64;
  /// Real traces compress by 10 to 50. This is checked from 16 MiB on.
  static constexpr std::size_t max_ratio = 300;

  explicit gzip_buffer(const std::filesystem::path& path)
      : file_(::gzopen(path.c_str(), "rbe"), &::gzclose) {
    if (!file_) problem_ = system_message();
  }

  /// Why the stream ended early; empty if it did not.
  [[nodiscard]] const std::string& problem() const noexcept { return problem_; }

 protected:
  int_type underflow() override {
    if (!problem_.empty()) return traits_type::eof();
    const int count = ::gzread(file_.get(), block_.data(), static_cast<unsigned>(block_.size()));
    int code = Z_OK;
    ::gzerror(file_.get(), &code);
    if (code != Z_OK)
      problem_ =
          code == Z_ERRNO ? system_message() : "its compressed data are damaged or cut short";
    if (count <= 0) return traits_type::eof();
    total_ += static_cast<std::size_t>(count);
    const auto consumed = ::gzoffset(file_.get());  // -1 for a pipe
    if (total_ > (16U << 20U) && consumed > 0 &&
        total_ / max_ratio > static_cast<std::size_t>(consumed)) {
      problem_ = fmt::format("it expands more than {}-fold; decompress it yourself if you trust it",
                             max_ratio);
    }
    if (total_ > max_gb << 30U)
      problem_ = fmt::format("it is larger than the limit of {} GiB", max_gb);
    setg(block_.data(), block_.data(), block_.data() + count);
    return traits_type::to_int_type(block_[0]);
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> block_ = std::vector<char>(1U << 17U);
  std::size_t total_ = 0;
  std::string problem_;
};

PLEACH_DETAIL_INLINE result<> with_stream_of(const std::filesystem::path& path,
                                             const std::function<void(std::istream&)>& read) {
  gzip_buffer buffer(path);
  std::istream in(&buffer);
  read(in);
  if (!buffer.problem().empty()) return error{buffer.problem()}.at(path.string());
  return {};
}

}  // namespace pleach::detail
