#pragma once

#include <algorithm>
#include <istream>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/text/json.hpp>
#include <set>
#include <streambuf>

namespace pleach::detail {

PLEACH_DETAIL_INLINE std::string dump(const json& j, int indent) {
  return j.dump(indent, ' ', false, json::error_handler_t::replace);
}

/// A text as a stream, which knows how far the parser has come.
class json_source : public std::streambuf {
 public:
  explicit json_source(std::string_view text) {
    char* const first = const_cast<char*>(text.data());  // nothing is written through it
    setg(first, first, first + text.size());
  }

  /// The number that was just read, as it is written. The parser has looked one character beyond.
  [[nodiscard]] std::string_view last_number() const {
    std::string_view read(eback(), gptr());
    if (!is_digit(read.back())) read.remove_suffix(1);
    return read.substr(read.find_last_not_of("0123456789+-.eE") + 1);
  }
};

PLEACH_DETAIL_INLINE result<json> parse_json(std::string_view text) {
  json_source source(text);
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, json::parse_event_t event, json& parsed) {
    if (event == json::parse_event_t::value && parsed.is_number_float() &&
        source.last_number().find_first_of(".eE") == std::string_view::npos)
      parsed = source.last_number();
    if (depth > max_json_depth)
      throw bad_input(fmt::format("it nests deeper than {} levels", max_json_depth));
    if (event == json::parse_event_t::object_start) keys.emplace_back();
    if (event == json::parse_event_t::object_end) keys.pop_back();
    if (event == json::parse_event_t::key &&
        !keys.back().insert(parsed.get<std::string>()).second) {
      throw bad_input("the key " + quote(parsed.get<std::string>()) + " appears twice");
    }
    return true;
  };
  std::istream in(&source);
  return guarded([&] { return json::parse(in, watch, true, true); });
}

PLEACH_DETAIL_INLINE std::string quote_non_finite(std::string_view text) {
  std::string out;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size();) {
    std::size_t length = 0;
    for (const std::string_view word :
         {"NaN", "-Infinity", "Infinity", "-nan", "nan", "-inf", "inf"}) {
      if (!in_string && length == 0 && text.substr(i).starts_with(word)) length = word.size();
    }
    if (length > 0) {
      out += fmt::format("\"{}\"", text.substr(i, length));
    } else {
      length = in_string && text[i] == '\\' ? 2 : 1;
      in_string = in_string != (text[i] == '"');
      out += text.substr(i, length);
    }
    i += length;
  }
  return out;
}

PLEACH_DETAIL_INLINE void field::fail(const std::string& why) const {
  throw bad_input(path_.empty() ? why : path_ + ": " + why);
}

PLEACH_DETAIL_INLINE void field::expect(bool holds, std::string_view what) const {
  if (!holds) fail(fmt::format("expected {}, not {}", what, clip(dump(*json_), 60)));
}

PLEACH_DETAIL_INLINE std::optional<field> field::find(const std::string& key) const {
  expect(json_->is_object(), "an object");
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return member(*found, key);
}

PLEACH_DETAIL_INLINE field field::operator[](const std::string& key) const {
  auto found = find(key);
  if (!found) fail(quote(key) + " is missing");
  return std::move(*found);
}

PLEACH_DETAIL_INLINE void field::allow(const std::vector<std::string_view>& keys) const {
  for (const auto& [key, unused] : members()) {
    if (std::count(keys.begin(), keys.end(), key) == 0 && key != "$schema" &&
        key != "description") {
      fail(fmt::format("unknown key {}; the keys are {}", quote(key), detail::join(keys, ", ")));
    }
  }
}

PLEACH_DETAIL_INLINE std::vector<std::pair<std::string, field>> field::members() const {
  expect(json_->is_object(), "an object");
  std::vector<std::pair<std::string, field>> all;
  for (const auto& item : json_->items())
    all.emplace_back(item.key(), member(item.value(), item.key()));
  return all;
}

PLEACH_DETAIL_INLINE std::vector<field> field::items() const {
  expect(json_->is_array(), "a list");
  std::vector<field> all;
  all.reserve(json_->size());
  for (const json& item : *json_) all.emplace_back(item, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

PLEACH_DETAIL_INLINE void field::read(bool& out) const {
  expect(json_->is_boolean(), "true or false");
  out = json_->get<bool>();
}

PLEACH_DETAIL_INLINE void field::read(std::string& out) const {
  expect(json_->is_string(), "a string");
  out = json_->get<std::string>();
}

PLEACH_DETAIL_INLINE void field::read(double& out) const {
  const std::string digits = json_->is_string() ? json_->get<std::string>() : "";
  if (const auto x = parse_number<double>(digits); x && is_long_integer(digits)) {
    out = *x;
    return;
  }
  expect(json_->is_number(), "a number");
  out = json_->get<double>();
}

PLEACH_DETAIL_INLINE void field::read(value& out) const {
  expect(json_->is_primitive(), "a number, a string, true, false or null");
  if (json_->is_null()) out = {};
  if (json_->is_boolean()) out = as<bool>();
  if (json_->is_string()) out = as<std::string>();
  if (json_->is_number_float()) out = as<double>();
  if (json_->is_number_unsigned())
    out = as<std::uint64_t>();
  else if (json_->is_number_integer())
    out = as<std::int64_t>();
}

PLEACH_DETAIL_INLINE field field::member(const json& j, const std::string& key) const {
  return field(j, path_.empty() ? key : path_ + "." + key);
}

}  // namespace pleach::detail
