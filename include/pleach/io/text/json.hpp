// Reading JSON with errors that name the place, and writing JSON that is always strict.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <pleach/core/estimate.hpp>
#include <pleach/core/result.hpp>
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
std::string dump(const json& j, int indent = -1);

/// Refuses a key that appears twice in one object, and nesting beyond `max_json_depth`.
/// Comments are allowed. An integer beyond 64 bits becomes a string, which keeps its digits.
result<json> parse_json(std::string_view text);

/// Python writes NaN and Infinity bare. This puts them in quotes, so that the text is JSON.
std::string quote_non_finite(std::string_view text);

/// A place in a JSON document. Reading it as the wrong thing throws `bad_input` with its path.
class field {
 public:
  explicit field(const json& j, std::string path = {}) : json_(&j), path_(std::move(path)) {}

  const json* operator->() const noexcept { return json_; }
  const json& operator*() const noexcept { return *json_; }

  [[noreturn]] void fail(const std::string& why) const;

  void expect(bool holds, std::string_view what) const;

  /// None if the member is missing or null.
  [[nodiscard]] std::optional<field> find(const std::string& key) const;

  field operator[](const std::string& key) const;

  /// A misspelt key would otherwise be silently ignored.
  void allow(const std::vector<std::string_view>& keys) const;

  [[nodiscard]] std::vector<std::pair<std::string, field>> members() const;

  [[nodiscard]] std::vector<field> items() const;

  void read(bool& out) const;
  void read(std::string& out) const;
  void read(double& out) const;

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

  void read(value& out) const;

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
  [[nodiscard]] field member(const json& j, const std::string& key) const;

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
    case value::type::integer:
      return v.as<double>() < 0 ? json(v.as<std::int64_t>()) : json(v.as<std::uint64_t>());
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

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/json.ipp>
#endif
