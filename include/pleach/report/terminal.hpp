// A campaign as text for people. These functions return strings; none prints.
#pragma once

#include <cstddef>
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

/// The trade-off between speed and the limited metrics; empty if there is none to show.
std::string front_text(const tree& t, std::span<const metric_limit> limits);

namespace detail {

std::string aside(const std::string& text);

std::vector<std::string> progress_lines(const events::told& e, const tree& t);

std::vector<std::string> progress_lines(const events::chosen& e);

std::vector<std::string> progress_lines(const events::requested& e);

}  // namespace detail

/// An observer that hands `write` a line for each step worth watching.
template <class Write>
struct progress {
  Write write;

  void operator()(const events::started& /*unused*/, const tree& /*unused*/) {
    write(detail::aside("running the baseline"));
  }
  void operator()(const events::told& e, const tree& t) { say(detail::progress_lines(e, t)); }
  void operator()(const events::requested& e, const tree& /*unused*/) {
    say(detail::progress_lines(e));
  }
  void operator()(const events::returned& e, const tree& /*unused*/) {
    write(detail::aside("the branch is spent; back to state " + std::to_string(e.node)));
  }
  void operator()(const events::chosen& e, const tree& /*unused*/) {
    say(detail::progress_lines(e));
  }

 private:
  void say(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) write(line);
  }
};

template <class Write>
progress(Write) -> progress<Write>;

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/terminal.ipp>
#endif
