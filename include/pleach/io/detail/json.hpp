// Reading JSON with errors that name the place, and writing JSON that is always strict.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <pleach/core/estimate.hpp>
#include <pleach/core/result.hpp>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

using json = nlohmann::ordered_json;

inline constexpr int max_json_depth = 64;

/// Thrown by `field`, and turned into a `result` by `guarded` before it leaves pleach.
struct bad_input : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Read>
auto guarded(Read read) -> result<decltype(read())> {
  try {
    if constexpr (std::is_void_v<decltype(read())>) {
      read();
      return {};
    } else {
      return read();
    }
  } catch (const bad_input& e) {
    return error{e.what()};
  } catch (const json::exception& e) {
    const std::string_view what = e.what();  // "[json.exception.parse_error.101] parse error at..."
    return error{clip(what.substr(what.find("] ") + 2), 400)};
  }
}

/// One line, or indented. Bytes that are not UTF-8, as in crash logs, become U+FFFD.
inline std::string dump(const json& j, int indent = -1) {
  return j.dump(indent, ' ', false, json::error_handler_t::replace);
}

/// Refuses a key that appears twice in one object, and nesting beyond `max_json_depth`.
/// Comments are allowed.
inline result<json> parse_json(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, json::parse_event_t event, const json& parsed) {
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
  return guarded([&] { return json::parse(text, watch, true, true); });
}

/// Python writes NaN and Infinity bare. This puts them in quotes, so that the text is JSON.
inline std::string quote_non_finite(std::string_view text) {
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

/// A place in a JSON document. Reading it as the wrong thing throws `bad_input` with its path.
class field {
 public:
  explicit field(const json& j, std::string path = {}) : json_(&j), path_(std::move(path)) {}

  const json* operator->() const noexcept { return json_; }
  const json& operator*() const noexcept { return *json_; }

  [[noreturn]] void fail(const std::string& why) const {
    throw bad_input(path_.empty() ? why : path_ + ": " + why);
  }

  void expect(bool holds, std::string_view what) const {
    if (!holds) fail(fmt::format("expected {}, not {}", what, clip(dump(*json_), 60)));
  }

  /// None if the member is missing or null.
  [[nodiscard]] std::optional<field> find(const std::string& key) const {
    expect(json_->is_object(), "an object");
    const auto found = json_->find(key);
    if (found == json_->end() || found->is_null()) return std::nullopt;
    return member(*found, key);
  }

  field operator[](const std::string& key) const {
    auto found = find(key);
    if (!found) fail(quote(key) + " is missing");
    return std::move(*found);
  }

  /// A misspelt key would otherwise be silently ignored.
  void allow(std::initializer_list<std::string_view> keys) const {
    for (const auto& [key, unused] : members()) {
      if (std::count(keys.begin(), keys.end(), key) == 0 && key != "$schema" &&
          key != "description") {
        fail(fmt::format("unknown key {}; the keys are {}", quote(key), detail::join(keys, ", ")));
      }
    }
  }

  [[nodiscard]] std::vector<std::pair<std::string, field>> members() const {
    expect(json_->is_object(), "an object");
    std::vector<std::pair<std::string, field>> all;
    for (const auto& item : json_->items())
      all.emplace_back(item.key(), member(item.value(), item.key()));
    return all;
  }

  [[nodiscard]] std::vector<field> items() const {
    expect(json_->is_array(), "a list");
    std::vector<field> all;
    all.reserve(json_->size());
    for (const json& item : *json_)
      all.emplace_back(item, fmt::format("{}[{}]", path_, all.size()));
    return all;
  }

  void read(bool& out) const {
    expect(json_->is_boolean(), "true or false");
    out = json_->get<bool>();
  }
  void read(std::string& out) const {
    expect(json_->is_string(), "a string");
    out = json_->get<std::string>();
  }
  void read(double& out) const {
    expect(json_->is_number(), "a number");
    out = json_->get<double>();
  }

  template <std::integral Integer>
  void read(Integer& out) const {
    const char* wanted = std::is_signed_v<Integer> ? "a whole number" : "a whole number from 0 up";
    const auto take = [&](auto whole) {
      expect(std::in_range<Integer>(whole), wanted);
      out = static_cast<Integer>(whole);
    };
    if (json_->is_number_unsigned()) return take(json_->get<std::uint64_t>());
    const double x = json_->is_number() ? json_->get<double>() : 0.5;
    expect(json_->is_number_integer() || (x == std::floor(x) && std::abs(x) < 0x1p53), wanted);
    take(json_->get<std::int64_t>());
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  void read(Enum& out) const {
    const auto found =
        json_->is_string() ? from_name<Enum>(json_->get<std::string>()) : std::nullopt;
    if (!found) expect(false, fmt::format("one of {}", fmt::join(names_of(Enum{}), ", ")));
    out = found.value_or(out);
  }

  void read(value& out) const {
    expect(json_->is_primitive(), "a number, a string, true, false or null");
    if (json_->is_null()) out = {};
    if (json_->is_boolean()) out = as<bool>();
    if (json_->is_string()) out = as<std::string>();
    if (json_->is_number_float()) out = as<double>();
    if (json_->is_number_integer()) out = as<std::int64_t>();
  }

  template <class T>
  void read(std::optional<T>& out) const {
    out = as<T>();
  }

  template <class T>
  void read(std::vector<T>& out) const {
    out.clear();
    for (const field& item : items()) out.push_back(item.as<T>());
  }

  template <class T>
  [[nodiscard]] T as() const {
    T out{};
    read(out);
    return out;
  }

  /// Leaves `out` alone if the member is missing.
  template <class T>
  void read(const std::string& key, T& out) const {
    if (const auto found = find(key)) found->read(out);
  }

 private:
  [[nodiscard]] field member(const json& j, const std::string& key) const {
    return field(j, path_.empty() ? key : path_ + "." + key);
  }

  const json* json_;
  std::string path_;
};

template <class T>
void read_positive(const field& owner, const std::string& key, T& out) {
  if (const auto f = owner.find(key)) f->expect(f->as<double>() > 0, "a positive number");
  owner.read(key, out);
}

inline json to_json(const value& v) {
  switch (v.held()) {
    case value::type::boolean: return v.as<bool>();
    case value::type::integer: return v.as<std::int64_t>();
    case value::type::real: return v.as<double>();
    case value::type::text: return v.text();
    case value::type::none: break;
  }
  return nullptr;
}

inline json to_json(const configuration& c) {
  json j = json::object();
  for (const setting& s : c) j[s.name] = to_json(s.value);
  return j;
}

inline json to_json(const std::optional<double>& x) { return x ? json(*x) : json(); }

inline json to_json(const estimate& e) {
  return {{"value", e.value}, {"low", to_json(e.low)}, {"high", to_json(e.high)}};
}

}  // namespace pleach::detail
