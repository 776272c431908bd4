// A campaign as text for people. These functions return strings; none prints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <pleach/core/text.hpp>
#include <pleach/search/event.hpp>
#include <pleach/search/front.hpp>
#include <pleach/search/summary.hpp>
#include <pleach/tree/tree.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {

/// The tree, with the kept changes down its spine. At most `max_lost` reverted or crashed trials
/// are shown for each state.
std::string tree_text(const tree& t, std::size_t max_lost = 3);

/// A campaign's result in a few lines.
std::string summary_text(const summary& s);

namespace detail {

/// The trade-off between speed and the limited metrics; empty if there is none to show.
std::string front_text(const tree& t, std::span<const metric_limit> limits);

/// The lines of `progress`, with what it remembers of those before.
class progress_text {
 public:
  std::vector<std::string> of(const events::chosen& e, const tree& t);
  std::vector<std::string> of(const events::told& e, const tree& t);
  static std::vector<std::string> of(const events::requested& e, const tree& /*unused*/);
  static std::vector<std::string> of(const events::started& /*unused*/, const tree& /*unused*/) {
    return aside("running the baseline");
  }
  static std::vector<std::string> of(const events::returned& e, const tree& /*unused*/) {
    return aside("the branch is spent; back to state " + std::to_string(e.node));
  }

 private:
  static std::vector<std::string> aside(const std::string& text);
  void add_trial(std::vector<std::string>& lines, const events::told& e, const tree& t);

  outlook now_;
  std::optional<node_id> shown_leader_;
  double shown_speedup_ = 1;
  double shown_s_ = 0;
  std::map<std::uint64_t, std::size_t> repeats_;  ///< Of each kind of failure.
};

}  // namespace detail

/// An observer that hands `write` lines of at most 80 columns: each new leader, test, keep and
/// failure, with the budget that is left. Its speed-ups are over the baseline.
template <class Write>
struct progress {
  Write write;
  detail::progress_text text{};

  template <class Event>
    requires requires(detail::progress_text& lines, const Event& e, const tree& t) {
      lines.of(e, t);
    }
  void operator()(const Event& e, const tree& t) {
    for (const std::string& line : text.of(e, t)) write(line);
  }
};

template <class Write>
progress(Write) -> progress<Write>;

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/progress.ipp>
#include <pleach/report/detail/terminal.ipp>
#endif
