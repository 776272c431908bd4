#pragma once

#include <fcntl.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <pleach/exec/processes/bounded_log.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

/// What a child prints to one stream: all of it up to `limit`, and else its head and tail. Beyond a
/// few MiB it waits in a temporary file, so that a child that never stops costs no memory.
class stream_capture {
 public:
  explicit stream_capture(std::size_t limit) : limit_(limit), ends_(std::min(limit, in_memory)) {}

  void append(std::string_view text) {
    const bool fitted = total_ <= in_memory;
    total_ += text.size();
    if (total_ > limit_) {
      file_.reset();
    } else if (fitted && total_ > in_memory) {
      file_.reset(std::tmpfile());
      if (file_) ::fcntl(::fileno(file_.get()), F_SETFD, FD_CLOEXEC);
      store(ends_.text());
    }
    store(text);
    ends_.append(text);
  }

  /// For a child that had to be ended: no one will read more than the ends.
  void drop_middle() { file_.reset(); }

  [[nodiscard]] bool cut() const noexcept { return ends_.cut() && !file_; }

  [[nodiscard]] std::string text() {
    if (file_) {
      std::string whole(total_, '\0');
      if (std::fseek(file_.get(), 0, SEEK_SET) == 0 &&
          std::fread(whole.data(), 1, total_, file_.get()) == total_)
        return whole;
      drop_middle();
    }
    return ends_.text();
  }

 private:
  static constexpr std::size_t in_memory = std::size_t{4} << 20U;

  void store(std::string_view text) {
    if (file_ && std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size())
      drop_middle();
  }

  std::size_t limit_;
  std::size_t total_ = 0;
  bounded_log ends_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, &std::fclose};
};

}  // namespace pleach::detail
