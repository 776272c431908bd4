// The kept patches as mails for `git am`, each with what it was worth.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <pleach/core/text.hpp>
#include <pleach/credit/credit_result.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// A patch's key, less the hash that ends it.
inline std::string summary_of_patch(const action& a) {
  return printable(a.key.substr(0, a.key.rfind(" #")));
}

class patch_series {
 public:
  /// `prefix` leads from the top of the repository to the sources. `earned` may be null.
  patch_series(const spec& source, const summary& outcome, const tree& t, std::string prefix,
               const credit* earned)
      : source_(source), outcome_(outcome), tree_(t), prefix_(std::move(prefix)), earned_(earned) {}

  /// By their file names.
  [[nodiscard]] result<std::map<std::string, std::string>> mails() const {
    std::map<std::string, std::string> all;
    state so_far = outcome_.best->original();
    source_files before = source_.editable->original();
    for (const action& a : outcome_.best->actions()) {
      if (source_tree::diff_of(a) == nullptr) continue;
      so_far.apply(a);
      auto after = source_.editable->files_of(so_far);
      PLEACH_DETAIL_TRY(after);
      const std::string name = fmt::format("{:04}-{}.patch", all.size() + 1, slug_of(a));
      all[name] = mail(a, unified_diff(from_top(before), from_top(*after)));
      before = std::move(*after);
    }
    return all;
  }

 private:
  static std::string slug_of(const action& a) {
    std::string slug;
    for (const char c : lower(summary_of_patch(a).substr(0, 50))) {
      if (is_word(c) || (!slug.empty() && !slug.ends_with('-'))) slug += is_word(c) ? c : '-';
    }
    return slug.empty() ? "change" : slug.substr(0, slug.find_last_not_of('-') + 1);
  }

  [[nodiscard]] source_files from_top(const source_files& files) const {
    source_files moved;
    for (const auto& [path, text] : files) moved[prefix_ + path] = text;
    return moved;
  }

  [[nodiscard]] std::string worth_of(const action& a) const {
    std::string text;
    for (node_id id = tree_.best(); id != tree::root; id = tree_[id].parent) {
      const node& n = tree_[id];
      if (n.proposal.under(a.key) != nullptr && n.speedup)
        text += fmt::format("Speed-up: {} over the state before it{}\n", speedup_text(*n.speedup),
                            n.proposal.along.empty() ? "" : ", together with other changes");
    }
    for (const credit::change& c :
         earned_ != nullptr ? earned_->changes : std::vector<credit::change>{}) {
      if (c.action == a && c.still_gives)
        text +=
            fmt::format("Credit: {} over the series without it\n", speedup_text(*c.still_gives));
    }
    return text + fmt::format("Series: {} over the baseline, {}\nFigures: {} {}, by pleach on {}\n",
                              speedup_text(outcome_.speedup),
                              outcome_.confirmed ? "confirmed" : "not confirmed",
                              name(outcome_.origin), printable(outcome_.metric),
                              printable(source_.knowledge.hardware));
  }

  /// Encoded, since `git am` would drop the carriage returns of a plain mail.
  static std::string quoted_printable(std::string text) {
    replace_all(text, "=", "=3D");
    replace_all(text, "\r", "=0D");
    return text;
  }

  [[nodiscard]] std::string mail(const action& a, const std::string& diff) const {
    const bool has_returns = diff.find('\r') != std::string::npos;
    const std::string body = worth_of(a) + "---\n" + diff;
    return fmt::format(
        "From {} Mon Sep 17 00:00:00 2001\nFrom: pleach <pleach@localhost>\nSubject: [PATCH] {}\n"
        "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: {}\n\n{}",
        std::string(40, '0'), summary_of_patch(a), has_returns ? "quoted-printable" : "8bit",
        has_returns ? quoted_printable(body) : body);
  }

  const spec& source_;
  const summary& outcome_;
  const tree& tree_;
  std::string prefix_;
  const credit* earned_;
};

}  // namespace pleach::detail
