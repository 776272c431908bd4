// Which of a trial's changes made it fail: by its name in the message, or else by bisection.
#pragma once

#include <algorithm>
#include <cctype>
#include <deque>
#include <pleach/detail/sort_by.hpp>
#include <pleach/search/detail/part_book.hpp>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// The shortest beginning of `suspects` that fails ends in the culprit. So of two changes that fail
/// only together, the later one is given up.
struct failure_trace {
  struct suspect {
    action change{};
    double odds = 0;  ///< That it is the culprit, before the trace.
  };

  std::vector<suspect> suspects{};  ///< The likeliest come last.
  std::size_t works = 0;            ///< The longest beginning that is known to work,
  std::size_t fails = 0;            ///< and the shortest that is known to fail.
  /// It may be that of an earlier keep too, so the suspects are all that differs from the baseline.
  bool comes_and_goes = false;
  bool has_new = false;            ///< Some suspect has never run.
  std::optional<node_id> probe{};  ///< The trial that is out.

  [[nodiscard]] bool is_done() const { return works + 1 >= fails; }

  /// The longest beginning that holds no more than half of the odds that are left.
  [[nodiscard]] std::size_t next() const {
    double left = 0;
    for (std::size_t i = works; i < fails; ++i) left += suspects[i].odds;
    std::size_t length = works + 1;
    for (double sum = suspects[works].odds; length + 1 < fails; ++length) {
      sum += suspects[length].odds;
      if (sum > left / 2) break;
    }
    return length;
  }
};

inline bool has_word(std::string_view text, std::string_view word) {
  const auto is_letter = [&](std::size_t i) {
    return i < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[i])) != 0 || text[i] == '_');
  };
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

class failure_traces {
 public:
  std::deque<failure_trace> pending;

  /// Whether `id` is the trial that the first trace waits for.
  [[nodiscard]] bool awaits(node_id id) const { return !pending.empty() && pending[0].probe == id; }

  /// Whether a configuration that has worked may be to blame.
  [[nodiscard]] bool doubts_leaders() const {
    return std::any_of(pending.begin(), pending.end(),
                       [](const failure_trace& t) { return !t.has_new; });
  }

  /// The first trace's trial has ended. With no verdict, it is run again.
  void hear(std::optional<bool> worked, part_book& parts, tree& t) {
    failure_trace& first = pending[0];
    first.probe.reset();
    if (worked) (*worked ? first.works : first.fails) = first.next();
    conclude(parts, t);
  }

  /// `n` has failed with this message.
  void begin(const node& n, std::string_view message, bool comes_and_goes, part_book& parts,
             tree& t) {
    const state s = t.state_of(n.id);
    failure_trace trace{.comes_and_goes = comes_and_goes,
                        .has_new = !comes_and_goes && parts.fresh_in(s) > 0};
    std::vector<failure_trace::suspect> named;
    for (const part_group& g : parts.groups) {
      const std::size_t place = g.arm_in(s).value_or(0);
      const part_arm& arm = g.arms[place];
      if (comes_and_goes && (arm.failed || !pending.empty())) return;  // it has its culprit
      if (comes_and_goes ? place == 0 : n.proposal.under(g.key) == nullptr) continue;
      // The leaders are known to work together once they have run.
      const bool is_sound = !comes_and_goes && parts.settled && place == g.leader;
      trace.works += is_sound ? 1 : 0;
      trace.suspects.push_back(
          {arm.change, is_sound ? 0
                                : g.failure_chance() /
                                      (comes_and_goes ? 1 : 1 + tuned::normal_runs * arm.runs)});
      const auto is_in_message = [&](const std::string& name) { return has_word(message, name); };
      if (is_in_message(g.key) ||
          std::any_of(g.bottlenecks.begin(), g.bottlenecks.end(), is_in_message))
        named.push_back({arm.change, arm.runs == 0 ? 1.0 : 0.0});
    }
    sort_by(trace.suspects, [](const auto& suspect) { return suspect.odds; });
    if (trace.works == trace.suspects.size()) trace.works = 0;
    if (named.size() == 1 && named[0].odds > 0) trace = {.suspects = named};
    trace.fails = trace.suspects.size();
    if (trace.fails > 0) pending.push_back(std::move(trace));
    conclude(parts, t);
  }

 private:
  void conclude(part_book& parts, tree& t) {
    for (const failure_trace& trace : pending) {
      if (trace.is_done()) blame(trace.suspects[trace.fails - 1].change, parts, t);
    }
    std::erase_if(pending, [](const failure_trace& trace) { return trace.is_done(); });
  }

  static void blame(const action& culprit, part_book& parts, tree& t) {
    part_group& g = parts.groups[parts.group_of(culprit.key)];
    const std::size_t place = g.arm_in(t.current_state().with(culprit)).value_or(0);
    if (place == 0) return;  // the baseline's works
    part_arm& arm = g.arms[place];
    arm.failed = true;
    if (arm.runs == 0) return parts.publish(g, arm, t);
    // It has worked before, and its speed still guides the tuner. What it shares with others like
    // it is to be avoided.
    configuration shared;
    for (const setting& s : arm.change.payload) {
      if (g.flaky && g.flaky->holds(s)) shared.set(s.name, s.value);
    }
    g.flaky = shared.empty() ? arm.change.payload : shared;
    if (!shared.empty())
      t.publish({.key = g.key,
                 .equal = shared,
                 .reason = "it keeps failing after it has worked",
                 .provisional = true});
  }
};

}  // namespace pleach::detail
