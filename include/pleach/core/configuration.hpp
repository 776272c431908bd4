#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <pleach/core/value.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {

/// A parameter with its value.
struct setting {
  std::string name;
  pleach::value value;
};

/// Values by name, in the order in which they were first set. Order does not affect equality.
class configuration {
 public:
  configuration() = default;
  configuration(std::initializer_list<setting> settings) {
    for (const setting& s : settings) set(s.name, s.value);
  }

  void set(std::string_view name, value v) {
    for (setting& s : settings_) {
      if (s.name == name) {
        s.value = std::move(v);
        return;
      }
    }
    settings_.push_back({std::string(name), std::move(v)});
  }

  /// `set`, for a name that it does not have yet. It takes no longer as settings pile up.
  void add(std::string_view name, value v) {
    settings_.push_back({std::string(name), std::move(v)});
  }

  /// Null if there is no such setting.
  [[nodiscard]] const value* find(std::string_view name) const noexcept {
    for (const setting& s : settings_) {
      if (s.name == name) return &s.value;
    }
    return nullptr;
  }

  /// Raises if there is no such setting.
  const value& operator[](std::string_view name) const {
    const value* found = find(name);
    if (found == nullptr) detail::raise("no parameter is named " + detail::quote(name));
    return *found;
  }

  [[nodiscard]] bool holds(const setting& s) const noexcept {
    const value* found = find(s.name);
    return found != nullptr && *found == s.value;
  }

  [[nodiscard]] auto begin() const noexcept { return settings_.begin(); }
  [[nodiscard]] auto end() const noexcept { return settings_.end(); }
  [[nodiscard]] std::size_t size() const noexcept { return settings_.size(); }
  [[nodiscard]] bool empty() const noexcept { return settings_.empty(); }

  /// "tile=16 unroll=2", with long values cut short.
  [[nodiscard]] std::string text() const {
    std::string out;
    for (const setting& s : settings_) {
      out += (out.empty() ? "" : " ") + s.name + "=" + detail::clip(s.value.text(), 48);
    }
    return out;
  }

  [[nodiscard]] std::uint64_t hash() const noexcept {
    std::uint64_t sum = 0;
    for (const setting& s : settings_) {
      sum += detail::combine(detail::hash_text(s.name), s.value.hash());
    }
    return sum;
  }

  friend bool operator==(const configuration& a, const configuration& b) noexcept {
    return a.size() == b.size() &&
           std::all_of(a.begin(), a.end(), [&](const setting& s) { return b.holds(s); });
  }

 private:
  std::vector<setting> settings_;
};

}  // namespace pleach
