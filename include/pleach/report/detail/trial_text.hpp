// Trials and their changes in words.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <pleach/core/text.hpp>
#include <pleach/tree/tree.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

inline std::string spaced(std::string_view word) {
  std::string out(word);
  std::replace(out.begin(), out.end(), '_', ' ');
  return out;
}

inline std::string set_aside_text(const std::string& place, const std::string& why) {
  return place + " is set aside, since the baseline fails there: " + why;
}

/// The settings that a trial changes in `before`; with one tuner, its key would only be noise.
inline std::string change_text(const state& before, const action& a) {
  if (!before.has_parameters(a.key)) return a.text();
  const configuration old = before.settings(a.key);
  action change{.key = a.key};
  for (const setting& s : before.expanded(a)) {
    if (!old.holds(s)) change.payload.set(s.name, s.value);
  }
  return a.key == "parameters" ? change.payload.text() : change.text();
}

inline std::string change_text(const state& before, const proposal& p) {
  std::string text = change_text(before, p.action);
  for (const action& a : p.along) text += ", " + change_text(before, a);
  return text;
}

inline std::vector<std::vector<node_id>> children_of(const tree& t) {
  std::vector<std::vector<node_id>> children(t.size());
  for (const node& n : t) {
    if (n.id != tree::root) children[n.parent].push_back(n.id);
  }
  return children;
}

inline std::string trial_text(const node& n, const state& before) {
  std::string line =
      fmt::format("{:>3} {:<8} {:>6}  {}", n.id, name(n.status),
                  n.speedup ? factor_text(n.speedup->value) : "", change_text(before, n.proposal));
  const diagnosis& d = n.diagnosis;
  if (d.cause != cause::faster && d.cause != cause::none) {
    line += fmt::format("  [{}{}{}]", spaced(name(d.cause)), d.finding.empty() ? "" : ": ",
                        clip(d.finding, 160));
  } else if (!d.finding.empty()) {
    line += "  [" + clip(d.finding, 160) + "]";
  }
  return printable(line);
}

/// What `s` changes in its baseline, an action at a time.
inline std::vector<std::string> changes_of(const state& s) {
  std::vector<std::string> changes;
  for (const action& a : s.actions()) changes.push_back(change_text(s.original(), a));
  return changes;
}

/// Each node's change to its parent's state, in time linear in the size of the tree.
inline std::vector<std::string> changes_of(const tree& t) {
  std::vector<std::vector<node_id>> children = children_of(t);
  std::vector<std::string> changes(t.size(), "baseline");
  std::vector<std::pair<node_id, state>> open{{tree::root, t.current_state().original()}};
  while (!open.empty()) {
    const auto [id, at] = std::move(open.back());
    open.pop_back();
    for (const node_id c : children[id]) {
      changes[c] = change_text(at, t[c].proposal);
      if (!children[c].empty()) open.emplace_back(c, at.with_all(t[c].proposal));
    }
  }
  return changes;
}

}  // namespace pleach::detail
