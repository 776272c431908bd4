// The kernels of a PyTorch profiler trace, read as a stream.
#pragma once

#include <cmath>
#include <istream>
#include <pleach/io/detail/json.hpp>
#include <pleach/io/detail/profiles/kernel_tally.hpp>
#include <pleach/io/kernel_times.hpp>
#include <streambuf>
#include <string>
#include <utility>

namespace pleach::detail {

/// Gives `head`, then the rest of a stream. The JSON parser holds a whole token in memory, so this
/// ends the stream if one goes on for too long.
class token_watch : public std::streambuf {
 public:
  static constexpr std::size_t max_token_mb = 16;

  token_watch(std::string head, std::istream& rest) : block_(std::move(head)), rest_(rest) {
    show();
  }

  void token_ended() noexcept { since_token_ = 0; }
  [[nodiscard]] bool overran() const noexcept { return since_token_ > max_token_mb << 20U; }

 protected:
  int_type underflow() override {
    if (overran()) return traits_type::eof();
    block_.resize(std::size_t{1} << 16U);
    rest_.read(block_.data(), std::ssize(block_));
    block_.resize(static_cast<std::size_t>(rest_.gcount()));
    since_token_ += block_.size();
    show();
    return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_[0]);
  }

 private:
  void show() { setg(block_.data(), block_.data(), block_.data() + block_.size()); }

  std::string block_;
  std::istream& rest_;
  std::size_t since_token_ = 0;
};

/// A SAX handler for nlohmann_json. Only complete events of the category "kernel" count;
/// annotations span the same time again.
class trace_reader {
 public:
  explicit trace_reader(token_watch& source) : source_(source) {}

  result<kernel_times> finish() const {
    if (source_.overran())
      return error{fmt::format("a single value is longer than {} MiB", token_watch::max_token_mb)};
    if (!problem_.empty()) return error{problem_};
    if (!saw_event_) return error{"it is JSON with no trace events, so it is no profile"};
    return tally_.finish("a PyTorch trace");
  }

  bool null() { return token(); }
  bool boolean(bool /*unused*/) { return token(); }
  bool binary(json::binary_t& /*unused*/) { return token(); }
  bool number_integer(std::int64_t x) { return number(static_cast<double>(x)); }
  bool number_unsigned(std::uint64_t x) { return number(static_cast<double>(x)); }
  bool number_float(double x, const std::string& /*text*/) { return number(x); }

  bool string(std::string& text) {
    if (in_event()) {
      if (key_ == "name") event_.name = text;
      if (key_ == "cat") event_.kernel = lower(text) == "kernel";
      if (key_ == "ph") {
        event_.complete = text == "X";
        saw_event_ = true;
      }
      if (key_ == "dur") event_.microseconds = parse_number<double>(text);
    }
    return token();
  }

  bool key(std::string& text) {
    key_ = text;
    return token();
  }

  bool start_array(std::size_t /*size*/) {
    if (depth_ == 0 || (depth_ == 1 && list_depth_ == 0 && key_ == "traceEvents"))
      list_depth_ = depth_ + 1;
    return descend();
  }

  bool end_array() {
    if (depth_-- == list_depth_) list_depth_ = 0;
    return token();
  }

  bool start_object(std::size_t /*size*/) {
    if (depth_ == list_depth_) event_ = {};
    return descend();
  }

  bool end_object() {
    const bool counts = in_event() && event_.kernel && event_.complete;
    --depth_;
    if (!counts) return token();
    const result<> added = event_.microseconds
                               ? tally_.add(event_.name, 1, std::round(*event_.microseconds * 1e3))
                               : error{"the kernel " + quote(event_.name) + " has no 'dur'"};
    return added ? token() : fail(added.error().message);
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const json::exception& e) {
    const bool cut = std::string_view(e.what()).find("end of input") != std::string_view::npos;
    if (!saw_event_)
      return fail(
          fmt::format("it has no trace events, and is not one JSON document at byte {}", byte));
    return fail(
        fmt::format("the trace {} at byte {}", cut ? "is cut short" : "is not valid JSON", byte));
  }

 private:
  struct trace_event {
    std::string name{};
    std::optional<double> microseconds{};
    bool kernel = false;
    bool complete = false;
  };

  [[nodiscard]] bool in_event() const noexcept {
    return list_depth_ > 0 && depth_ == list_depth_ + 1;
  }

  bool token() {
    source_.token_ended();
    return true;
  }

  bool number(double x) {
    if (in_event() && key_ == "dur") event_.microseconds = x;
    return token();
  }

  bool descend() {
    return ++depth_ <= max_json_depth
               ? token()
               : fail(fmt::format("it nests deeper than {} levels", max_json_depth));
  }

  bool fail(std::string why) {
    problem_ = std::move(why);
    return false;
  }

  token_watch& source_;
  kernel_tally tally_;
  trace_event event_;
  std::string key_;
  std::string problem_;
  int depth_ = 0;
  int list_depth_ = 0;  ///< Of the list of events, while inside it.
  bool saw_event_ = false;
};

inline result<kernel_times> read_trace(std::string head, std::istream& rest) {
  token_watch source(std::move(head), rest);
  std::istream in(&source);
  trace_reader reader(source);
  json::sax_parse(in, &reader);
  return reader.finish();
}

}  // namespace pleach::detail
