#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>

namespace pleach::detail {

/// A trace for the JSON parser: `head`, then the rest of a stream. After damage, it finds a place
/// from which the parser can start again.
class trace_source : public std::streambuf {
 public:
  /// The parser holds a whole token in memory, so the stream ends if one goes on for longer.
  static constexpr std::size_t max_token_mb = 16;

  trace_source(std::string head, std::istream& rest) : block_(std::move(head)), rest_(rest) {
    show();
  }

  void token_ended() noexcept { since_token_ = 0; }
  [[nodiscard]] bool overran() const noexcept { return since_token_ > max_token_mb << 20U; }
  [[nodiscard]] std::size_t position() const noexcept {
    return passed_ + static_cast<std::size_t>(gptr() - eback());
  }

  /// Moves to the bracket that opens the list of events. False if there is none.
  bool seek_list() {
    constexpr std::string_view key = "\"traceEvents\"";
    while (!ahead(key.size()).starts_with(key)) {
      if (!skip()) return false;
    }
    while (sgetc() != '[') {
      if (!skip()) return false;
    }
    return true;
  }

  enum class place : std::uint8_t { event, end_of_list, nowhere };

  /// Moves to the next event, which then reads as the first of a list. Quotes mean nothing after
  /// damage, so an event is known by its looks.
  place seek_event() {
    bool list_ended = false;
    for (int last = 0; sgetc() != traits_type::eof(); skip()) {
      const int c = sgetc();
      if (c == '{' && (last == ',' || last == '}') && begins_event()) {
        const std::size_t at = position();
        block_ = "[" + std::string(gptr(), egptr());
        passed_ = at - 1;
        show();
        return place::event;
      }
      list_ended = list_ended || (c == ']' && last == '}');
      if (c > ' ') last = c;
    }
    return list_ended ? place::end_of_list : place::nowhere;
  }

 protected:
  int_type underflow() override {
    return overran() || ahead(1).empty() ? traits_type::eof() : traits_type::to_int_type(*gptr());
  }

 private:
  void show() { setg(block_.data(), block_.data(), block_.data() + block_.size()); }

  bool skip() {
    token_ended();
    return sbumpc() != traits_type::eof();
  }

  /// At least `count` bytes from here on, unless the stream ends sooner.
  std::string_view ahead(std::size_t count) {
    constexpr std::size_t block_bytes = std::size_t{1} << 16U;
    if (const auto left = static_cast<std::size_t>(egptr() - gptr()); left < count && rest_) {
      passed_ = position();
      block_.erase(0, block_.size() - left);
      block_.resize(left + block_bytes);
      rest_.read(block_.data() + left, block_bytes);
      block_.resize(left + static_cast<std::size_t>(rest_.gcount()));
      since_token_ += block_.size();
      show();
    }
    return {gptr(), egptr()};
  }

  bool begins_event() {
    constexpr std::array first_keys{"\"ph\"",  "\"name\"", "\"cat\"", "\"pid\"",
                                    "\"tid\"", "\"ts\"",   "\"dur\"", "\"args\""};
    constexpr std::size_t reach = 64;
    std::string_view next = ahead(reach).substr(1, reach);
    next.remove_prefix(std::min(next.find_first_not_of(" \t\r\n"), next.size()));
    return std::any_of(first_keys.begin(), first_keys.end(),
                       [&](const char* key) { return next.starts_with(key); });
  }

  std::string block_;
  std::istream& rest_;
  std::size_t passed_ = 0;  ///< The bytes before `block_`.
  std::size_t since_token_ = 0;
};

}  // namespace pleach::detail
