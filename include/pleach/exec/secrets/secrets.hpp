// The one place that decides what of a user's settings and of a program's output may be stored or
// shown. The environment belongs to the whole process, and so does this list.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <pleach/detail/text.hpp>
#include <pleach/exec/detail/secret_forms.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Settings are *masked*: secrets are found in them by their form, and remembered. Output is
/// *redacted* of those, and of the environment's.
class secrets {
 public:
  /// What to write in a secret's place, given its name and its value.
  using stand_in = std::function<std::string(const std::string&, std::string_view)>;

  static secrets& all() {
    static secrets list;
    return list;
  }

  /// A model's key, from an environment variable that children no longer inherit from now on.
  std::optional<std::string> take(const std::string& variable) {
    const char* found = std::getenv(variable.c_str());
    if (found == nullptr) return std::nullopt;
    remember(variable, trim(found));
    const std::scoped_lock lock(mutex_);
    return model_keys_[variable] = trim(found);
  }

  /// `entry` is "NAME=value". A copy of a model's key under another name is withheld too.
  [[nodiscard]] bool withholds(std::string_view entry) {
    if (without_model_keys(std::string(entry)) != entry) return true;
    const std::scoped_lock lock(mutex_);
    return model_keys_.contains(std::string(entry.substr(0, entry.find('='))));
  }

  /// For a model's reply, whose code must otherwise stay as it is.
  [[nodiscard]] std::string without_model_keys(std::string text) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [unused, key] : model_keys_) {
      if (key.size() >= shortest) replace_all(text, key, hidden);
    }
    return text;
  }

  [[nodiscard]] std::string redact(std::string text, const stand_in& instead = {}) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view both = *entry, name = both.substr(0, both.find('='));
      const std::string_view value = both.substr(std::min(name.size() + 1, both.size()));
      if (is_secret(name, value)) remember(name, trim(value));
      for (const secret_place& p : secret_finder::in(value))
        remember(p.name, value.substr(p.from, p.size));
    }
    const std::scoped_lock lock(mutex_);
    for (const auto& [value, name] : known_) {
      if (text.find(value) != std::string::npos)
        replace_all(text, value, instead ? instead(name, value) : hidden);
    }
    return text;
  }

  /// `name` is what the text goes by: its key, its variable, or the flag before it.
  [[nodiscard]] std::string mask(std::string_view name, std::string_view text,
                                 const stand_in& instead = {}) {
    std::vector<secret_place> places = secret_finder::in(text);
    for (const secret_place& p : places) remember(p.name, text.substr(p.from, p.size));
    if (is_secret(name, text)) places = {{0, text.size(), join(words_of_name(name), "_")}};
    if (const auto colon = text.find(':');
        (name == "-u" || name == "--user") && colon < text.size())
      places = {{colon + 1, text.size() - colon - 1, "password"}};
    std::string out;
    std::size_t done = 0;
    for (const secret_place& p : places) {
      const std::string_view value = text.substr(p.from, p.size);
      remember(p.name, value);
      out += text.substr(done, p.from - done);
      out += instead ? instead(p.name, value) : hidden;
      done = p.from + p.size;
    }
    return out += text.substr(done);
  }

  /// A command's arguments.
  [[nodiscard]] std::vector<std::string> mask(const std::vector<std::string>& words,
                                              const stand_in& instead = {}) {
    std::vector<std::string> out;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const bool has_flag = i > 0 && words[i - 1].starts_with('-') && !words[i].starts_with('-') &&
                            words[i - 1].find('=') == std::string::npos;
      out.push_back(mask(has_flag ? words[i - 1] : "", words[i], instead));
    }
    return out;
  }

  /// A message that may quote settings which could not be read.
  [[nodiscard]] std::string fit_to_show(std::string_view message) {
    return redact(mask("", message));
  }

 private:
  static constexpr const char* hidden = "[secret]";
  static constexpr std::size_t shortest = 8;  ///< Local servers take keys such as "x" or "EMPTY".

  /// So that a secret goes before one that is a part of it.
  struct longest_first {
    bool operator()(const std::string& a, const std::string& b) const {
      return a.size() != b.size() ? a.size() > b.size() : a < b;
    }
  };

  void remember(std::string_view name, std::string_view value) {
    const std::scoped_lock lock(mutex_);
    // A plain word or number, such as "postgres", may well stand in a result for its own sake.
    const bool plain =
        value.size() < 12 &&
        (value.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos ||
         parse_number<double>(value));
    if (value.size() >= shortest && !plain) known_.emplace(value, join(words_of_name(name), "_"));
  }

  std::mutex mutex_;
  std::map<std::string, std::string> model_keys_;            ///< By variable.
  std::map<std::string, std::string, longest_first> known_;  ///< Each with its name.
};

}  // namespace pleach::detail
