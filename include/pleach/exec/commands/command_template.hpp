// Arguments and environment values with {placeholders}. No shell ever reads them.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <pleach/detail/raise.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/processes/process_options.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// What each placeholder stands for: no word, one, or several.
using bindings = std::map<std::string, std::vector<std::string>, std::less<>>;

/// Words that stand or vanish together, such as {"--tile", "{tile}"}.
using word_group = std::vector<std::string>;
using command_template = std::vector<word_group>;
using environment_template = std::vector<std::pair<std::string, std::string>>;

/// Of the name that `text` starts with. One that starts with a slash may be a path, as ONNX names
/// its nodes.
inline std::size_t placeholder_length(std::string_view text) {
  if (text.empty() || is_digit(text[0])) return 0;
  const bool is_path = text.size() > 1 && text[0] == '/' && is_word(text[1]);
  std::size_t size = 0;
  while (size < text.size() && (is_name_part(text[size]) || (is_path && text[size] == '/'))) ++size;
  return size > 0 && text[size - 1] == '/' ? 0 : size;  // that is a pattern of awk's or sed's
}

/// Calls `text` for literal stretches of `word`, and `name` for each {name}. Braces around anything
/// else are literal, as in JSON or awk; so is a shell's ${name}; and {{name}} gives {name}.
template <class Text, class Name>
void scan_word(std::string_view word, Text text, Name name) {
  std::size_t from = 0;
  for (auto open = word.find('{'); open != std::string_view::npos;
       open = word.find('{', std::max(open + 1, from))) {
    const auto close = open + 1 + placeholder_length(word.substr(open + 1));
    if (close == open + 1 || close == word.size() || word[close] != '}') continue;
    if (open > 0 && word[open - 1] == '$') continue;
    const bool doubled =
        open > from && word[open - 1] == '{' && word.substr(close).starts_with("}}");
    text(word.substr(from, open - from - (doubled ? 1 : 0)));
    if (doubled) {
      text(word.substr(open, close + 1 - open));
    } else {
      name(word.substr(open + 1, close - open - 1));
    }
    from = close + (doubled ? 2 : 1);
  }
  text(word.substr(from));
}

/// A word that is one placeholder becomes that placeholder's words. Inside a longer word, several
/// are joined by spaces. None if a placeholder stands for no word.
inline std::optional<std::vector<std::string>> expand_word(std::string_view word,
                                                           const bindings& values) {
  std::string joined;
  const std::vector<std::string>* whole = nullptr;
  bool vanishes = false;
  scan_word(
      word, [&](std::string_view text) { joined += text; },
      [&](std::string_view name) {
        const auto found = values.find(name);
        if (found == values.end()) raise("no placeholder is named " + quote(name));
        vanishes = vanishes || found->second.empty();
        if (name.size() + 2 == word.size()) whole = &found->second;
        joined += join(found->second, " ");
      });
  if (vanishes) return std::nullopt;
  return whole != nullptr ? *whole : std::vector{joined};
}

inline std::vector<std::string> expand(const command_template& command, const bindings& values) {
  std::vector<std::string> argv;
  for (const word_group& group : command) {
    const std::size_t before = argv.size();
    for (const std::string& word : group) {
      const auto words = expand_word(word, values);
      if (!words) {
        argv.resize(before);
        break;
      }
      argv.insert(argv.end(), words->begin(), words->end());
    }
  }
  return argv;
}

inline environment expand(const environment_template& variables, const bindings& values) {
  environment env;
  for (const auto& [name, word] : variables) {
    const auto words = expand_word(word, values);
    env[name] = words ? std::optional(join(*words, " ")) : std::nullopt;
  }
  return env;
}

}  // namespace pleach::detail
