// The JSON in a program's output, among its progress lines and logs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <pleach/detail/text.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace pleach::detail {

struct found_documents {
  std::deque<json> documents{};  ///< Objects, and lists of objects, in order.
  std::size_t stray_lines = 0;
  std::size_t dropped = 0;     ///< Earlier documents, for which there was no room.
  std::string_view damaged{};  ///< What began like a document after the last whole one.
  /// The latest lines after that in which JSON follows other text, from where it begins.
  std::deque<std::string_view> prefixed{};
};

class document_finder {
 public:
  /// Of all documents together, which take ten times that in memory. The last stays in any case.
  static constexpr std::size_t max_kept_bytes = std::size_t{2} << 20U;

  static found_documents search(std::string_view text) {
    document_finder finder;
    if (!finder.take(trim(text))) {
      while (!text.empty()) finder.step(text);
    }
    return std::move(finder.found_);
  }

 private:
  /// Takes a line off `text`. A progress bar ends its lines with a carriage return alone, and may
  /// leave a terminal's control sequences in front of the next.
  static std::string_view next_line(std::string_view& text) {
    const auto ends = [](char c) { return c == '\n' || c == '\r'; };
    std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), ends));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    while (line.starts_with("\x1b[")) {
      const auto last = line.find_first_not_of("0123456789;?", 2);
      line.remove_prefix(last == std::string_view::npos ? line.size() : last + 1);
    }
    for (const std::string_view reset : {"\x1b[0m", "\x1b[m", "\x1b[39m"}) {
      if (line.ends_with(reset)) line.remove_suffix(reset.size());
    }
    return line;
  }

  static bool opens(std::string_view line) {
    if (!line.starts_with('{') && !line.starts_with('[')) return false;
    const std::string_view rest = trim(line.substr(1));
    return rest.empty() || (line[0] == '{' ? rest[0] == '"' || rest[0] == '}' : rest[0] == '{');
  }

  /// What of a line can belong to a document that is spread over many.
  static std::string_view json_part(std::string_view line) {
    line = trim(line);
    if (line.empty() || line[0] == '"' || opens(line)) return line;
    const std::string_view marks = line.substr(0, line.find_first_not_of("]}, "));
    if (!marks.empty()) return opens(line.substr(marks.size())) ? line : marks;
    const bool is_values = line.find_first_not_of("0123456789+-.eE[], ") == std::string_view::npos;
    return is_values || line.starts_with("null") || line.starts_with("true") ||
                   line.starts_with("false") || line.starts_with("NaN")
               ? line
               : std::string_view{};
  }

  /// How many more brackets a line opens than it closes.
  static int depth_of(std::string_view line) {
    int depth = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] == '\\')
        ++i;
      else if (line[i] == '"')
        in_string = !in_string;
      else if (!in_string && (line[i] == '{' || line[i] == '['))
        ++depth;
      else if (!in_string && (line[i] == '}' || line[i] == ']'))
        --depth;
    }
    return depth;
  }

  bool take(std::string_view text) {
    if (!opens(text) || (!text.ends_with('}') && !text.ends_with(']'))) return false;
    if (text.size() > max_kept_bytes && depth_of(text.substr(0, text.find('\n'))) == 0 &&
        text.find('\n') != std::string_view::npos)
      return false;  // JSON Lines, which need not be copied to find that out
    auto parsed = parse_json(quote_non_finite(text));
    const auto is_object = [](const json& j) { return j.is_object(); };
    if (!parsed || !(is_object(*parsed) || std::any_of(parsed->begin(), parsed->end(), is_object)))
      return false;
    found_.documents.push_back(std::move(*parsed));
    found_.damaged = {};
    found_.prefixed.clear();
    constexpr std::size_t least_size = 100;  // however short its text, a document takes room
    sizes_.push_back(std::max(text.size(), least_size));
    for (kept_ += sizes_.back(); kept_ > max_kept_bytes && sizes_.size() > 1; ++found_.dropped) {
      kept_ -= sizes_.front();
      sizes_.pop_front();
      found_.documents.pop_front();
    }
    return true;
  }

  /// Takes a document of several lines off `text`, without the stray lines within it.
  bool take_spread(std::string_view& text) {
    std::string_view rest = text;
    std::string document;
    std::size_t strays = 0;
    int depth = 0;
    do {
      const std::string_view line = next_line(rest);
      const std::string_view part = json_part(line);
      if (part.size() < trim(line).size()) ++strays;
      depth += depth_of(part);
      if (!part.empty()) (document += part) += '\n';
    } while (depth > 0 && !rest.empty());
    if (!take(trim(document))) return false;
    found_.stray_lines += strays;
    text = rest;
    return true;
  }

  void step(std::string_view& text) {
    const std::string_view from = text;
    const std::string_view line = next_line(text);
    const std::string_view content = trim(line);
    if (content.empty()) return;
    // The items of a document that is damaged are no results of their own.
    const bool indented = line[0] == ' ' || line[0] == '\t';
    in_damage_ = in_damage_ && (indented || !opens(content));
    if (!in_damage_ && opens(content)) {
      if (take(content)) return;
      const bool spread = depth_of(content) > 0;
      if (std::string_view rest = from; spread && tries_left_ > 0) {
        if (take_spread(rest)) {
          text = rest;
          return;
        }
        --tries_left_;
      }
      found_.damaged = spread ? from : content;
      in_damage_ = spread;
    } else if (const auto at = content.find("{\""); !in_damage_ && at != std::string_view::npos) {
      constexpr std::size_t max_prefixed = 100;
      found_.prefixed.push_back(content.substr(at));
      if (found_.prefixed.size() > max_prefixed) found_.prefixed.pop_front();
    }
    ++found_.stray_lines;
  }

  found_documents found_;
  std::deque<std::size_t> sizes_;  ///< Of the documents' texts.
  std::size_t kept_ = 0;
  int tries_left_ = 16;  ///< Each that fails may have read to the end of the text.
  bool in_damage_ = false;
};

}  // namespace pleach::detail
