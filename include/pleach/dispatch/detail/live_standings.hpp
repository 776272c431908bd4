// What one shape knows of its candidates, and which of them to try next.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace pleach::detail {

/// Times are kept as ratios to the leader's at the same moment, so that a machine which slows down
/// as a whole changes no standing. Not thread-safe, and it allocates only when it is made.
class live_standings {
 public:
  /// How things stand for the leader, which has had nearly all runs.
  struct pace {
    double time = 0;    ///< Of its recent runs.
    double noise = 0;   ///< The relative deviation of one.
    double served = 0;  ///< The time of all calls so far.
  };

  explicit live_standings(const std::vector<bool>& admitted) {
    for (const bool passed : admitted) all_.push_back({.admitted = passed});
    all_[0].runs = leader_runs;
  }

  [[nodiscard]] std::size_t size() const noexcept { return all_.size(); }
  [[nodiscard]] std::size_t leader() const noexcept { return leader_; }
  [[nodiscard]] double ratio(std::size_t i) const { return all_[i].ratio; }
  [[nodiscard]] bool is_known(std::size_t i) const { return all_[i].admitted && all_[i].runs > 0; }

  /// One that has never been handed out.
  [[nodiscard]] std::optional<std::size_t> untried() const {
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (all_[i].admitted && all_[i].runs == 0 && all_[i].unanswered == 0) return i;
    }
    return std::nullopt;
  }

  /// Candidate `i` is not offered again until its time is told. In case that never happens, it is
  /// after a wait that doubles each time.
  void hand_out(std::size_t i, const pace& now) {
    constexpr double first_wait = 1024;  // calls
    constexpr int most_doublings = 10;
    standing& s = all_[i];
    s.awaited_until = now.served + std::ldexp(first_wait * now.time, s.unanswered);
    s.unanswered = std::min(s.unanswered + 1, most_doublings);
  }

  /// The candidate that is likeliest to beat the leader; or else one that is due for another look,
  /// on which all together spend the part `watching` of the time.
  [[nodiscard]] std::optional<std::size_t> challenger(const pace& now, double watching) const {
    std::optional<std::size_t> contender;
    std::optional<std::size_t> overdue;
    double lowest = 1;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const standing& s = all_[i];
      if (!s.admitted || i == leader_ || now.served < s.awaited_until) continue;
      const double bound = s.runs == 0 ? 0 : s.ratio * (1 - doubt * now.noise / std::sqrt(s.runs));
      if (bound < lowest && s.runs < most_runs) {
        lowest = bound;
        contender = i;
      }
      const double cost = s.runs > 1 ? s.ratio : std::min(s.ratio, slowest_by_one_run);
      const double rest = static_cast<double>(all_.size()) * cost * now.time / watching;
      if ((s.stale || now.served - s.seen_at > rest) && (!overdue || s.ratio < ratio(*overdue)))
        overdue = i;
    }
    return overdue && all_[*overdue].stale ? overdue : contender ? contender : overdue;
  }

  /// Returns the factor by which the leader's time changes, which is 1 unless `i` takes over.
  double learn(std::size_t i, double time, const pace& now) {
    standing& s = all_[i];
    s.awaited_until = s.unanswered = 0;
    if (i == leader_) return 1;
    const double seen = time / now.time;
    // Noise only ever slows a run much, so one that is far faster is believed at once.
    const bool has_changed = s.stale || seen < s.ratio * (1 - surprise * now.noise);
    s.runs = has_changed ? 1 : std::min(s.runs + 1, most_runs);
    const double limit = s.runs > 1 ? s.ratio * (1 + surprise * now.noise) : seen;
    s.ratio += (std::min(seen, limit) - s.ratio) / s.runs;
    s.seen_at = now.served;
    s.stale = false;
    // It must lead by its own standard error, or equals would trade places for ever.
    return s.ratio * (1 + now.noise / std::sqrt(s.runs)) < 1 ? lead(i, now.served) : 1;
  }

  /// The leader's own runs have shown that it takes `factor` times as long as it seemed to.
  void correct_leader(double factor) {
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (i != leader_ && all_[i].runs > 0) all_[i].ratio /= factor;
    }
  }

  /// The leader's time has changed. That may be the machine or the leader alone, so all
  /// others are to run again.
  void doubt_all() {
    for (standing& s : all_) s.stale = s.runs > 0;
  }

  /// A ratio of 0 is not known.
  void restore(const std::vector<double>& ratios) {
    std::optional<std::size_t> fastest;
    for (standing& s : all_) s = {.admitted = s.admitted};
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (!all_[i].admitted || ratios[i] == 0) continue;
      all_[i].ratio = ratios[i];
      all_[i].runs = leader_runs;
      if (!fastest || ratios[i] < ratios[*fastest]) fastest = i;
    }
    leader_ = fastest.value_or(0);
    lead(leader_, 0);
  }

 private:
  static constexpr double doubt = 2.5;             ///< In standard errors.
  static constexpr double surprise = 4;            ///< In deviations of one run.
  static constexpr double most_runs = 32;          ///< Older ones fade.
  static constexpr double leader_runs = 2;         ///< What a deposed leader's standing counts as.
  static constexpr double slowest_by_one_run = 4;  ///< Any slower may have been a hiccup.

  struct standing {
    bool admitted = false;
    bool stale = false;
    double ratio = 1;
    double runs = 0;
    double seen_at = 0;  ///< By `pace::served`, as is the next.
    double awaited_until = 0;
    int unanswered = 0;
  };

  double lead(std::size_t i, double served) {
    const double factor = all_[i].ratio;
    for (standing& s : all_) s.ratio = s.runs > 0 ? s.ratio / factor : 1;
    all_[leader_].runs = leader_runs;
    all_[leader_].seen_at = served;
    all_[leader_].stale = false;
    leader_ = i;
    return factor;
  }

  std::vector<standing> all_;
  std::size_t leader_ = 0;
};

}  // namespace pleach::detail
