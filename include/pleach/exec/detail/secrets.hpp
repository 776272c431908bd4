// Keys that no child and no stored log may see. The environment belongs to the whole process, and
// so does this list.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

class secrets {
 public:
  static secrets& all() {
    static secrets list;
    return list;
  }

  /// The value of an environment variable, which children no longer inherit from now on.
  std::optional<std::string> take(const std::string& variable) {
    const char* found = std::getenv(variable.c_str());
    if (found == nullptr) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    return values_[variable] = trim(found);
  }

  /// `entry` is "NAME=value". A copy of a key under another name is withheld too.
  [[nodiscard]] bool withholds(std::string_view entry) {
    if (redact(std::string(entry)) != entry) return true;
    const std::scoped_lock lock(mutex_);
    return values_.contains(std::string(entry.substr(0, entry.find('='))));
  }

  [[nodiscard]] std::string redact(std::string text) {
    constexpr std::size_t shortest = 8;  // local servers take keys such as "x", which are no secret
    const std::scoped_lock lock(mutex_);
    for (const auto& [unused, key] : values_) {
      for (auto at = text.find(key); key.size() >= shortest && at != std::string::npos;
           at = text.find(key, at + 1))
        text.replace(at, key.size(), "[key]");
    }
    return text;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> values_;
};

}  // namespace pleach::detail
