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
    if (tail_.empty() && to_head < text.size()) after_head_ = text[to_head];
    const std::string_view rest = text.substr(to_head);
    tail_ += rest.substr(rest.size() - std::min(rest.size(), half_));
    if (tail_.size() > 2 * half_) tail_.erase(0, tail_.size() - half_);
  }

  [[nodiscard]] bool cut() const noexcept { return total_ > 2 * half_; }

  /// Where it is cut, no UTF-8 character is split, and `note` or a count of bytes marks the place.
  [[nodiscard]] std::string text(std::string_view note = {}) const {
    if (!cut()) return head_ + tail_;
    const auto continues = [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80U; };
    std::string_view head = head_;
    for (char next = after_head_; !head.empty() && continues(next); head.remove_suffix(1))
      next = head.back();
    std::string_view tail = std::string_view(tail_).substr(tail_.size() - half_);
    while (!tail.empty() && continues(tail.front())) tail.remove_prefix(1);
    const std::string mark =
        note.empty() ? std::to_string(total_ - head.size() - tail.size()) + " bytes left out"
                     : std::string(note);
    return std::string(head) + "\n[" + mark + "]\n" + std::string(tail);
  }

 private:
  std::size_t half_;
  std::size_t total_ = 0;
  std::string head_;
  char after_head_ = 0;
  std::string tail_;
};

}  // namespace pleach::detail
