#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <pleach/agent/edits/changed_paths.hpp>
#include <pleach/agent/edits/patch.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class patcher {
 public:
  patcher(source_files files, std::string_view text, const path_filter& may_create)
      : files_(std::move(files)), lines_(lines_of(text)), may_create_(may_create) {}

  result<source_files> apply() && {
    // The first marker settles the form, since the files themselves may hold the others.
    for (at_ = 0; at_ < lines_.size(); ++at_) {
      if (begins_file()) return each([&] { return begins_file(); }, &patcher::file_diff);
      if (is_mark("<<<<<<< SEARCH"))
        return each([&] { return is_mark("<<<<<<< SEARCH"); }, &patcher::replacement);
    }
    at_ = 0;
    return each([&] { return line().starts_with("```"); }, &patcher::whole_file);
  }

 private:
  using lines = std::vector<std::string>;

  [[nodiscard]] std::string_view line(std::size_t ahead = 0) const {
    return at_ + ahead < lines_.size() ? lines_[at_ + ahead] : "";
  }
  [[nodiscard]] bool is_mark(std::string_view mark) const { return trim(line()) == mark; }
  [[nodiscard]] bool begins_file() const {
    return line().starts_with("--- ") && line(1).starts_with("+++ ") && line(2).starts_with("@@");
  }

  template <class Begins>
  result<source_files> each(Begins begins, result<> (patcher::*take)()) {
    while (at_ < lines_.size()) {
      if (begins()) {
        PLEACH_DETAIL_TRY((this->*take)());
      } else {
        ++at_;
      }
    }
    if (last_path_.empty())
      return error{"it holds no diff, no search and replace block, and no named file"};
    return std::move(files_);
  }

  result<std::string*> open(const std::string& path) {
    const auto parts = split(path, '/');
    const bool plain =
        std::none_of(parts.begin(), parts.end(),
                     [](std::string_view p) { return p.empty() || p.starts_with('.'); }) &&
        std::none_of(path.begin(), path.end(),
                     [](char c) { return (c >= 0 && c < ' ') || c == '\\'; });
    if (!files_.contains(path) && !(plain && may_create_ && may_create_(path)))
      return error{quote(path) + " is not among the files that may be edited"};
    last_path_ = path;
    return &files_[path];
  }

  /// The path on the line above this block, in or out of Markdown; empty if there is none.
  [[nodiscard]] std::string path_above() const {
    std::size_t i = at_;
    while (i > 0 && (trim(lines_[i - 1]).empty() || (i == at_ && lines_[i - 1].starts_with("```"))))
      --i;
    std::string_view name = i > 0 ? lines_[i - 1] : "";
    name.remove_prefix(std::min(name.find_first_not_of("#*` \t"), name.size()));
    name = name.substr(0, name.find_last_not_of(":*` \t\r\n") + 1);
    const bool looks_like_path = name.find(' ') == std::string_view::npos &&
                                 name.find_first_of("./") != std::string_view::npos &&
                                 !name.ends_with('.');
    return files_.contains(std::string(name)) || looks_like_path ? std::string(name) : "";
  }

  /// Models write LF whatever the file has.
  static void match_endings(const std::string& file, lines& block) {
    if (file.find("\r\n") == std::string::npos || file.find("\r\n") + 1 != file.find('\n')) return;
    for (std::string& l : block) {
      if (l.ends_with('\n') && !l.ends_with("\r\n")) l.insert(l.size() - 1, "\r");
    }
  }

  /// Where `wanted` stands in `have`: at `hint` if it does there, and else at its one place.
  static result<std::size_t> locate(const std::vector<std::string_view>& have, const lines& wanted,
                                    std::optional<std::size_t> hint) {
    const auto stands_at = [&](std::size_t i, auto same) {
      return i <= have.size() && wanted.size() <= have.size() - i &&
             std::equal(wanted.begin(), wanted.end(), have.begin() + static_cast<std::ptrdiff_t>(i),
                        same);
    };
    const auto exact = [](std::string_view w, std::string_view h) {
      return w == h || (!h.ends_with('\n') && w.ends_with('\n') && w.substr(0, w.size() - 1) == h);
    };
    const auto loose = [](std::string w, std::string_view h) {
      std::string other(h);
      for (std::string* s : {&w, &other})
        std::erase_if(*s, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
      return w == other;
    };
    if (hint && stands_at(*hint, exact)) return *hint;
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i <= have.size() && found.size() < 2; ++i) {
      if (stands_at(i, exact)) found.push_back(i);
    }
    if (found.size() == 1) return found[0];
    const std::string what = "the text that begins " + quote(wanted.empty() ? "" : trim(wanted[0]));
    if (!found.empty()) return error{what + " is there more than once; give more lines around it"};
    for (std::size_t i = 0; i < have.size(); ++i) {
      if (stands_at(i, loose))
        return error{fmt::format("{} differs in white space from line {}", what, i + 1)};
    }
    return error{what + " is not there"};
  }

  /// Returns where the text was found.
  result<std::size_t> replace(std::string& file, lines old_text, lines new_text,
                              std::optional<std::size_t> hint = {}, bool literal = false) const {
    const std::vector<std::string_view> have = lines_of(file);
    if (!literal || !locate(have, old_text, hint)) {
      match_endings(file, old_text);
      match_endings(file, new_text);
    }
    auto at = locate(have, old_text, hint);
    if (!at) return at.error().at(last_path_);
    const std::span all(have);
    file = join(all.first(*at), "") + join(new_text, "") +
           join(all.subspan(*at + old_text.size()), "");
    return at;
  }

  static std::string diff_path(std::string_view header) {
    std::string_view path = trim(split(header.substr(4), '\t')[0]);
    if (path.starts_with("a/") || path.starts_with("b/")) path.remove_prefix(2);
    return std::string(path);
  }

  /// Models miscount, so a hunk's lengths only settle what could be read in two ways.
  void read_hunk(std::size_t old_count, lines& old_text, lines& new_text) {
    const auto continues = [&](std::size_t ahead) {
      return !line(ahead).empty() &&
             std::string_view(" +-\\").find(line(ahead)[0]) != std::string_view::npos;
    };
    for (++at_; at_ < lines_.size() && (old_text.size() < old_count || !begins_file()); ++at_) {
      const bool blank = trim(line()).empty() && line()[0] != ' ';  // context that lost its space
      if (blank ? !continues(1) || line(1).starts_with("--- ") : !continues(0)) break;
      // git format-patch ends with a mail's signature.
      if (trim(line()) == "--" && old_text.size() >= old_count && !continues(1)) break;
      if (line()[0] == '\\') continue;
      std::string text(line().substr(blank ? 0 : 1));
      if (!text.ends_with('\n')) text += '\n';
      if (line(1).starts_with('\\')) text.pop_back();
      if (line()[0] != '+') old_text.push_back(text);
      if (line()[0] != '-') new_text.push_back(std::move(text));
    }
  }

  result<> file_diff() {
    const std::string from = diff_path(line());
    const std::string to = diff_path(line(1));
    const bool removes = to == "/dev/null";
    if (from == "/dev/null" && files_.contains(to)) return error{quote(to) + " exists already"};
    const auto file = open(removes ? from : to);
    PLEACH_DETAIL_TRY(file);
    std::size_t shift = 0;  // wraps around when lines were removed
    for (at_ += 2; line().starts_with("@@");) {
      const auto words = split(line(), ' ');
      const auto range =
          split(words.size() > 1 && words[1].starts_with('-') ? words[1].substr(1) : "", ',');
      const auto start = parse_number<std::size_t>(range[0]);
      lines old_text, new_text;
      read_hunk(parse_number<std::size_t>(range.size() > 1 ? range[1] : "0").value_or(0), old_text,
                new_text);
      const std::size_t stated = start.value_or(0) - (old_text.empty() ? 0 : 1);
      const auto found = replace(**file, old_text, new_text,
                                 start ? std::optional(stated + shift) : std::nullopt, true);
      PLEACH_DETAIL_TRY(found);
      shift = *found - stated + new_text.size() - old_text.size();
    }
    if (removes && !(*file)->empty())
      return error{"the diff removes " + quote(from) + ", but not all of its lines"};
    if (removes) files_.erase(from);
    return {};
  }

  result<lines> read_until(std::string_view mark) {
    lines block;
    for (++at_; !is_mark(mark); ++at_) {
      if (at_ >= lines_.size()) return error{"a block has no closing " + quote(mark)};
      block.emplace_back(line());
    }
    return block;
  }

  result<> replacement() {
    std::string path = path_above();
    if (path.empty()) path = files_.size() == 1 ? files_.begin()->first : last_path_;
    if (path.empty())
      return error{"a search and replace block needs its file's path on the line above"};
    const auto file = open(path);
    PLEACH_DETAIL_TRY(file);
    const auto old_text = read_until("=======");
    PLEACH_DETAIL_TRY(old_text);
    const auto new_text = read_until(">>>>>>> REPLACE");
    PLEACH_DETAIL_TRY(new_text);
    PLEACH_DETAIL_TRY(replace(**file, *old_text, *new_text));
    return {};
  }

  /// A block with no path is an illustration, unless there is one block and one file.
  result<> whole_file() {
    std::string path = path_above();
    const auto fences = std::count_if(lines_.begin(), lines_.end(),
                                      [](std::string_view l) { return l.starts_with("```"); });
    if (path.empty() && files_.size() == 1 && fences == 2) path = files_.begin()->first;
    auto text = read_until(line().substr(0, line().find_first_not_of('`')));
    PLEACH_DETAIL_TRY(text);
    ++at_;
    if (path.empty()) return {};
    const auto file = open(path);
    PLEACH_DETAIL_TRY(file);
    match_endings(**file, *text);
    **file = join(*text, "");
    return {};
  }

  source_files files_;
  std::vector<std::string_view> lines_;
  const path_filter& may_create_;
  std::size_t at_ = 0;
  std::string last_path_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<source_files> detail::apply_patch(
    const source_files& files, std::string_view text, const detail::path_filter& may_create) {
  if (text.size() > 4U << 20U) return error{"it is larger than 4 MiB"};
  auto patched = detail::patcher(files, text, may_create).apply();
  if (patched && detail::changed_paths(files, *patched).empty()) return error{"it changes nothing"};
  return patched;
}

}  // namespace pleach
