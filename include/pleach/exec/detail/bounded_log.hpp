#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace pleach::detail {

/// The head and the tail of a stream of any length, in memory of about 1.5 times `limit`.
class bounded_log {
 public:
  explicit bounded_log(std::size_t limit) : half_(limit / 2) {}

  void append(std::string_view text) {
    total_ += text.size();
    const std::size_t to_head = std::min(text.size(), half_ - head_.size());
    head_ += text.substr(0, to_head);
    tail_ += text.substr(to_head);
    if (tail_.size() > 2 * half_) tail_.erase(0, tail_.size() - half_);
  }

  [[nodiscard]] bool cut() const noexcept { return total_ > 2 * half_; }

  [[nodiscard]] std::string text() const {
    if (!cut()) return head_ + tail_;
    return head_ + "\n[" + std::to_string(total_ - 2 * half_) + " bytes left out]\n" +
           tail_.substr(tail_.size() - half_);
  }

 private:
  std::size_t half_;
  std::size_t total_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace pleach::detail
