// How a key, a token or a password is known in what a user has written.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// A stretch of a text that must not be stored or shown.
struct secret_place {
  std::size_t from = 0, size = 0;
  std::string name{};  ///< In lower case and underscores, such as api_key.
};

/// The words of --api-key, HF_TOKEN or accessToken, in lower case.
inline std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words{""};
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool breaks = !is_word(name[i]) || name[i] == '_';
    const bool hump = i > 0 && name[i] >= 'A' && name[i] <= 'Z' && name[i - 1] >= 'a';
    if (breaks || hump) words.emplace_back();
    if (!breaks) words.back() += lower(name.substr(i, 1));
  }
  std::erase(words, "");
  return words;
}

/// Whether what goes by `name` is a secret. The last word decides, so max_tokens and TOKEN_FILE are
/// none. Nor is a number, a path, a placeholder or a shell's variable.
inline bool is_secret(std::string_view name, std::string_view value) {
  const std::vector<std::string> words = words_of_name(name);
  if (words.empty() || value.empty() || value.find_first_of("/${[") == 0) return false;
  const auto is = [&](std::size_t from_end, std::initializer_list<std::string_view> any) {
    return from_end < words.size() &&
           std::ranges::count(any, words[words.size() - 1 - from_end]) > 0;
  };
  if (is(0, {"password", "passwd", "passphrase", "pgpassword"})) return true;
  if (value.size() < 12 && parse_number<double>(value)) return false;
  if (is(0, {"secret", "apikey", "authorization", "bearer", "credential", "credentials", "cookie"}))
    return true;
  if (is(0, {"token"}))
    return !is(1, {"eos", "bos", "pad", "unk", "sep", "cls", "mask", "stop", "start", "end", "per",
                   "first", "next"});
  if (is(0, {"key"}) && is(1, {"api", "access", "private", "secret", "license", "auth"}))
    return true;
  const bool is_opaque =
      value.size() >= 20 || (value.size() >= 8 && std::ranges::any_of(value, is_digit));
  return is_opaque && is(0, {"key", "pat", "auth", "pass", "pwd", "sig", "signature"}) &&
         name != "PWD";
}

/// Finds NAME=value, "name": "value", --name value, Bearer value, a URL's password, and keys that
/// are known by their first letters.
class secret_finder {
 public:
  static std::vector<secret_place> in(std::string_view text) {
    secret_finder f(text);
    for (std::size_t at = 0; at < text.size();) at = std::max(at + 1, f.look_at(at));
    return std::move(f.found_);
  }

 private:
  explicit secret_finder(std::string_view text) : text_(text) {}

  /// Returns where to look next.
  std::size_t look_at(std::size_t at) {
    if (text_.substr(at).starts_with("://")) return take_password(at + 3);
    std::size_t end = at;
    while (end < text_.size() && (is_word(text_[end]) || text_[end] == '-')) ++end;
    const std::string_view name = text_.substr(at, end - at);
    if (name.empty() || name.size() > 1000 || text_.substr(end).starts_with("://")) return end;
    for (const char* start : {"sk-", "hf_", "ghp_", "github_pat_", "glpat-", "AKIA", "AIza"}) {
      if (name.starts_with(start) && name.size() >= 18 && std::ranges::any_of(name, is_digit))
        return take(at, end, "key");
    }
    std::size_t from = skip(end, " \t\"'\\");
    const bool assigned = from < text_.size() && (text_[from] == '=' || text_[from] == ':');
    if (assigned) from = skip(from + 1, " \t\"'\\");
    if (!assigned && !name.starts_with('-') && name != "Bearer") return end;
    if (!assigned) from = skip(from, ", \t\r\n\"'");  // to the next argument in a list
    for (const std::string_view scheme : {"Bearer ", "Basic ", "token "}) {
      if (text_.substr(from).starts_with(scheme)) from += scheme.size();
    }
    const std::string_view value = word_at(from, " \t\r\n\"'\\&;,");
    if (const auto colon = value.find(':');
        (name == "-u" || name == "--user") && colon < value.size())
      return take(from + colon + 1, from + value.size(), "password");
    if (value.starts_with('-') || !is_secret(name, value)) return end;
    return take(from, from + value.size(), join(words_of_name(name), "_"));
  }

  /// In user:password@host, or in token@host.
  std::size_t take_password(std::size_t host) {
    const std::string_view authority = word_at(host, "/ \t\r\n\"'");
    const std::size_t end = authority.rfind('@'), colon = authority.find(':');
    if (end == std::string_view::npos) return host;
    if (colon < end) return take(host + colon + 1, host + end, "password");
    return is_secret("key", authority.substr(0, end)) ? take(host, host + end, "key") : host;
  }

  std::size_t take(std::size_t from, std::size_t to, std::string name) {
    if (from < to && text_[from] != '$' && text_[from] != '[' && text_[from] != '{')
      found_.push_back({from, to - from, std::move(name)});
    return to;
  }

  [[nodiscard]] std::string_view word_at(std::size_t from, const char* ends) const {
    constexpr std::size_t longest = 4096;  // so that a long text takes linear time
    const std::string_view rest = text_.substr(from, longest);
    return rest.substr(0, rest.find_first_of(ends));
  }

  [[nodiscard]] std::size_t skip(std::size_t from, const char* these) const {
    return std::min(text_.find_first_not_of(these, from), text_.size());
  }

  std::string_view text_;
  std::vector<secret_place> found_;
};

/// By its name alone.
inline bool is_credentials_file(std::string_view name) {
  constexpr std::array patterns{
      ".env",         ".env.*",      "*.env",       ".envrc",           ".netrc",
      ".npmrc",       ".pypirc",     ".pgpass",     ".git-credentials", "id_rsa",
      "id_ecdsa",     "id_ed25519",  "credentials", "credentials.json", "secrets.json",
      "secrets.y*ml", "secrets.toml"};
  return std::ranges::any_of(patterns, [&](const char* each) { return matches(each, name); });
}

}  // namespace pleach::detail
