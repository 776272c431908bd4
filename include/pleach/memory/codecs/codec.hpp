// Plain structs to and from JSON. A struct lists its members once, in a function
// `describe(visit, object)` that serves both directions.
#pragma once

#include <map>
#include <optional>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/measure/profile.hpp>
#include <pleach/tree/state.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace pleach::detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;
template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

template <class T>
inline constexpr bool is_map = false;
template <class T>
inline constexpr bool is_map<std::map<std::string, T>> = true;

template <class T>
json encode(const T& object);
template <class T>
void decode(const field& f, T& object);

/// Leaves out what is absent or empty, which keeps the lines short enough to read.
struct member_writer {
  json& out;

  template <class T>
  void operator()(const char* key, const T& member) const {
    json encoded = encode(member);
    const bool empty =
        encoded.is_string() ? encoded.get_ref<const std::string&>().empty() : encoded.empty();
    if (!empty || (is_optional<T> && !encoded.is_null())) out[key] = std::move(encoded);
  }
};

/// Passes over keys that it does not know, so a member can be added without a new version.
struct member_reader {
  const field& in;

  template <class T>
  void operator()(const char* key, T& member) const {
    if (const auto found = in.find(key)) decode(*found, member);
  }
};

void describe(const auto& visit, estimate& x) {
  visit("value", x.value);
  visit("low", x.low);
  visit("high", x.high);
}

/// A setting is part of an action's identity, so text that JSON cannot hold is stored as bytes.
inline json encode_settings(const configuration& c) {
  json j = to_json(c);
  for (const setting& s : c) {
    const std::string text = s.value.is_text() ? s.value.text() : "";
    if (!is_utf8(text)) j[s.name] = std::vector<unsigned char>(text.begin(), text.end());
  }
  return j;
}

inline value decode_setting(const field& f) {
  if (!f->is_array()) return f.as<value>();
  const auto bytes = f.as<std::vector<unsigned char>>();
  return std::string(bytes.begin(), bytes.end());
}

template <class T>
json encode(const T& object) {
  if constexpr (std::is_enum_v<T>) {
    return name(object);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return object;
  } else if constexpr (is_map<T>) {
    json members = json::object();
    for (const auto& [key, item] : object) members[key] = encode(item);
    return members;
  } else if constexpr (is_optional<T>) {
    return object ? encode(*object) : json();
  } else if constexpr (is_vector<T>) {
    json list = json::array();
    for (const auto& item : object) list.push_back(encode(item));
    return list;
  } else if constexpr (std::is_same_v<T, configuration>) {
    return encode_settings(object);
  } else if constexpr (std::is_same_v<T, state>) {
    return {{"baseline", encode(std::vector(object.baseline().begin(), object.baseline().end()))},
            {"actions", encode(std::vector(object.actions().begin(), object.actions().end()))}};
  } else if constexpr (std::is_same_v<T, profile>) {
    json shares = json::object();
    for (const bottleneck& b : object) shares[b.name] = b.share;
    return shares;
  } else {
    json members = json::object();
    describe(member_writer{members}, const_cast<T&>(object));  // the writer only reads
    return members;
  }
}

template <class T>
void decode(const field& f, T& object) {
  if constexpr (std::is_enum_v<T> || std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    f.read(object);
  } else if constexpr (is_map<T>) {
    for (const auto& [key, item] : f.members()) decode(item, object[key]);
  } else if constexpr (is_optional<T>) {
    if (!f->is_null()) decode(f, object.emplace());
  } else if constexpr (is_vector<T>) {
    for (const field& item : f.items()) decode(item, object.emplace_back());
  } else if constexpr (std::is_same_v<T, configuration>) {
    for (const auto& [key, item] : f.members()) object.set(key, decode_setting(item));
  } else if constexpr (std::is_same_v<T, state>) {
    std::vector<action> baseline, actions;
    decode(f["baseline"], baseline);
    decode(f["actions"], actions);
    object = state(std::move(baseline));
    for (const action& a : actions) object.apply(a);
  } else if constexpr (std::is_same_v<T, profile>) {
    std::vector<bottleneck> shares;
    for (const auto& [key, item] : f.members()) shares.push_back({key, item.template as<double>()});
    object = profile(shares);
  } else {
    describe(member_reader{f}, object);
  }
}

/// Refuses a document of another format, or of a version that this release does not know.
inline void check_format(const field& f, const std::string& format, int newest) {
  const auto found = f->is_object() ? f.find("format") : std::nullopt;
  if (!found || **found != format) f.fail("this is not a " + format + " file");
  if (const int version = f["version"].as<int>(); version < 1 || version > newest) {
    f.fail(
        fmt::format("it has format version {}, and this pleach reads up to {}", version, newest));
  }
}

}  // namespace pleach::detail
