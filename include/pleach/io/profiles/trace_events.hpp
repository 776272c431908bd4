// The kernels of a PyTorch profiler trace, or the nodes of ONNX Runtime's, read as a stream.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <istream>
#include <pleach/detail/hash.hpp>
#include <pleach/io/kernel_times.hpp>
#include <pleach/io/profiles/kernel_tally.hpp>
#include <pleach/io/profiles/overlap_watch.hpp>
#include <pleach/io/profiles/trace_source.hpp>
#include <pleach/io/text/json.hpp>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// What `record_shapes=True` adds to an operator's event.
struct traced_inputs {
  std::vector<std::vector<std::int64_t>> dimensions{};
  std::vector<std::string> types{};
};

/// A SAX handler for nlohmann_json. Only complete events of the category "kernel" count;
/// annotations span the same time again.
class trace_reader {
 public:
  explicit trace_reader(trace_source& source) : source_(source) {}

  /// If set, it gets each event that has its inputs' dimensions.
  std::function<void(std::string_view name, const traced_inputs&)> on_operator;

  result<kernel_times> read() {
    PLEACH_DETAIL_TRY(scan());
    // On a GPU a node's own time is only that of its launch.
    if (saw_node_ && !saw_kernel_) return nodes_.finish("an ONNX Runtime profile");
    auto times = tally_.finish("a PyTorch trace");
    PLEACH_DETAIL_TRY(times);
    if (damage_after_)
      times->warnings.push_back(fmt::format("from byte {} on it was not read", *damage_after_));
    overlaps_.warn(times->warnings);
    return times;
  }

  /// Goes through all events.
  result<> scan() {
    std::istream in(&source_);
    for (bool strict = true; !json::sax_parse(in, this, json::input_format_t::json, strict);) {
      if (source_.overran())
        return error{
            fmt::format("a single value is longer than {} MiB", trace_source::max_token_mb)};
      if (!problem_.empty()) return error{problem_};
      const auto goes_on = recover();
      PLEACH_DETAIL_TRY(goes_on);
      if (!*goes_on) break;
      depth_ = list_depth_ = 0;
      strict = false;
      in.clear();
    }
    if (!saw_event_) return error{"it is JSON with no trace events, so it is no profile"};
    return {};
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
      if (key_ == "cat") event_.node = text == "Node";
      if (key_ == "ph") {
        event_.complete = text == "X";
        saw_event_ = true;
      }
      if (key_ == "pid" || key_ == "tid") event_.stream[key_ == "tid" ? 1 : 0] = hash_text(text);
      if (const auto x = key_ == "dur" || key_ == "ts" ? parse_number<double>(text) : std::nullopt)
        number(*x);
    } else if (key_ == "op_name") {
      event_.holds_nodes = text == "Loop" || text == "If" || text == "Scan";
    } else if (in_inputs("Input type", 1)) {
      event_.inputs.types.push_back(clip(text, 80));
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
    if (in_inputs("Input Dims", 1)) event_.inputs.dimensions.emplace_back();
    return descend();
  }

  bool end_array() {
    if (depth_-- == list_depth_) {
      list_depth_ = 0;
      list_ended_ = true;
    }
    return token();
  }

  bool start_object(std::size_t /*size*/) {
    if (depth_ == list_depth_) event_ = {};
    return descend();
  }

  bool end_object() {
    const bool ends_event = in_event();
    --depth_;
    return token() && (!ends_event || count_event());
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/, const json::exception& e) {
    cut_short_ = std::string_view(e.what()).find("end of input") != std::string_view::npos;
    return false;
  }

 private:
  struct trace_event {
    std::string name{};
    std::optional<double> microseconds{};
    std::optional<double> start{};
    std::array<std::uint64_t, 2> stream{};
    bool kernel = false;
    bool node = false;
    bool holds_nodes = false;  ///< Which have events of their own.
    bool complete = false;
    traced_inputs inputs{};
  };

  [[nodiscard]] bool in_event() const noexcept {
    return list_depth_ > 0 && depth_ == list_depth_ + 1;
  }

  /// Whether this is `levels` lists deep in the event's argument `name`, and room is left.
  [[nodiscard]] bool in_inputs(std::string_view name, int levels) const {
    constexpr std::size_t most_inputs = 64;
    return on_operator && list_depth_ > 0 && depth_ == list_depth_ + 2 + levels && key_ == name &&
           event_.inputs.dimensions.size() + event_.inputs.types.size() < 2 * most_inputs;
  }

  bool count_event() {
    if (!event_.inputs.dimensions.empty()) on_operator(event_.name, event_.inputs);
    if (event_.node) return count_node();
    if (!event_.kernel || !event_.complete) return true;
    saw_kernel_ = true;
    const double ns = std::round(event_.microseconds.value_or(0) * 1e3);
    const result<> added = event_.microseconds
                               ? tally_.add(event_.name, 1, ns)
                               : error{"the kernel " + quote(event_.name) + " has no 'dur'"};
    if (!tally_.has_room()) return fail(added.error().message);
    if (!added) tally_.skip(added.error().message);
    if (added && event_.start)
      overlaps_.see(combine(event_.stream[0], event_.stream[1]), event_.name, *event_.start * 1e3,
                    ns);
    return true;
  }

  /// ONNX Runtime also has events for the fences around a node.
  bool count_node() {
    constexpr std::string_view ending = "_kernel_time";
    if (!event_.name.ends_with(ending) || !event_.microseconds || event_.holds_nodes) return true;
    saw_node_ = true;
    const result<> added = nodes_.add(event_.name.substr(0, event_.name.size() - ending.size()), 1,
                                      std::round(*event_.microseconds * 1e3));
    if (!nodes_.has_room()) return fail(added.error().message);
    if (!added) nodes_.skip(added.error().message);
    return true;
  }

  /// Steps over the damage at which the parser has stopped. Returns whether more is to be read.
  result<bool> recover() {
    const std::size_t byte = source_.position();
    const error cut{fmt::format("the trace is cut short at byte {}", byte)};
    if (list_depth_ == 0 && !list_ended_) {
      if (source_.seek_list()) return true;
      return error{
          fmt::format("it has no trace events, and is not one JSON document at byte {}", byte)};
    }
    if (list_depth_ == 0) {
      damage_after_ = byte;
      return false;
    }
    if (cut_short_) return cut;
    // PyTorch has written such as a bare inf among an event's arguments, which are not needed.
    const bool only_arguments = depth_ > list_depth_ + 1 && event_.kernel && event_.complete &&
                                event_.microseconds && !event_.name.empty();
    if (!only_arguments) tally_.skip(fmt::format("the trace is not valid JSON at byte {}", byte));
    if (only_arguments && !count_event()) return error{problem_};
    const trace_source::place found = source_.seek_event();
    if (found == trace_source::place::nowhere) return cut;
    return found == trace_source::place::event;
  }

  bool token() {
    source_.token_ended();
    return true;
  }

  bool number(double x) {
    if (in_event()) {
      if (key_ == "dur") event_.microseconds = x;
      if (key_ == "ts") event_.start = x;
      if (key_ == "pid" || key_ == "tid")
        event_.stream[key_ == "tid" ? 1 : 0] = std::bit_cast<std::uint64_t>(x);
    } else if (in_inputs("Input Dims", 2) && !event_.inputs.dimensions.empty()) {
      constexpr std::size_t most_dimensions = 16;
      std::vector<std::int64_t>& sizes = event_.inputs.dimensions.back();
      if (sizes.size() < most_dimensions && std::abs(x) < 0x1p53)
        sizes.push_back(static_cast<std::int64_t>(x));
    }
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

  trace_source& source_;
  overlap_watch overlaps_;
  kernel_tally tally_, nodes_;
  trace_event event_;
  std::string key_;
  std::string problem_;
  int depth_ = 0;
  int list_depth_ = 0;  ///< Of the list of events, while inside it.
  bool saw_event_ = false;
  bool saw_node_ = false;
  bool saw_kernel_ = false;
  bool list_ended_ = false;
  bool cut_short_ = false;
  std::optional<std::size_t> damage_after_;  ///< Beyond the list of events.
};

inline result<kernel_times> read_trace(std::string head, std::istream& rest) {
  trace_source source(std::move(head), rest);
  return trace_reader(source).read();
}

}  // namespace pleach::detail
