// One shape of a `live_dispatch`: its budget for exploring, shared among threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <pleach/dispatch/detail/live_standings.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

struct live_turn {
  std::uint32_t candidate = 0;
  bool explores = false;
  double reserved = 0;  ///< What the budget was charged for it in advance.
};

/// Nearly all calls run the leader, and those only load and store a few numbers. Two threads may
/// then overwrite each other, which loses a sample, and time that could have paid for exploring.
/// All else happens under a flag that a thread takes or goes without, and never waits for.
class live_race {
 public:
  live_race(const std::vector<bool>& admitted, double exploration, bool first_round)
      : standings_(admitted),
        ratios_(admitted.size()),
        exploration_(exploration),
        first_round_(first_round) {}

  [[nodiscard]] std::size_t best() const noexcept { return leader_.load(relaxed); }

  live_turn ask() noexcept {
    if (served_.load(relaxed) < due_.load(relaxed) || busy_.test_and_set(std::memory_order_acquire))
      return {.candidate = leader_.load(relaxed)};
    const live_turn turn = choose();
    busy_.clear(std::memory_order_release);
    return turn;
  }

  void tell(const live_turn& turn, double time) noexcept {
    if (turn.explores) {
      tell_explored(turn, time);
      return;
    }
    const double before = served_.load(relaxed);
    served_.store(before + time, relaxed);
    if (turn.candidate != leader_.load(relaxed)) return;
    const double level = level_.load(relaxed);
    if (before <= level || level == 0) {  // the very first call may have been cold
      level_.store(level == 0 ? time : std::min(level, time), relaxed);
      return;
    }
    // A spike moves it little, and a lasting change within some tens of calls.
    const double step = std::clamp(time - level, -level, level / 2);
    level_.store(level + step / memory, relaxed);
    const double spread = spread_.load(relaxed);
    spread_.store(spread + (std::abs(step) - spread) / memory, relaxed);
  }

  /// Each candidate's time over the leader's; 0 if it is not known.
  [[nodiscard]] std::vector<double> ratios() const {
    std::vector<double> all;
    all.reserve(ratios_.size());
    for (const std::atomic<double>& ratio : ratios_) all.push_back(ratio.load(relaxed));
    return all;
  }

  /// Replaces all standings. Unlike the others, it waits for the flag.
  void restore(const std::vector<double>& saved) {
    while (busy_.test_and_set(std::memory_order_acquire)) {
    }
    const std::size_t before = standings_.leader();
    standings_.restore(saved);
    if (standings_.leader() != before) level_.store(0, relaxed);
    anchor_ = settled_at_ = promised_ = 0;
    publish();
    busy_.clear(std::memory_order_release);
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr double memory = 16;  ///< The leader's calls that make up its recent time.

  static constexpr double look_every = 32;  ///< Calls between decisions, with nothing to explore.
  static constexpr double least_noise = 0.02;
  static constexpr double first_noise = 0.05;  ///< Until the leader's own runs have shown it.
  /// The part of the budget for candidates that are clearly slower, in case that changes.
  static constexpr double watching = 0.1;

  [[nodiscard]] live_standings::pace pace() const {
    constexpr double deviations_per_spread = 1.25;  // for normal noise
    const double level = level_.load(relaxed);
    const double served = served_.load(relaxed);
    const double noise = level > 0 ? deviations_per_spread * spread_.load(relaxed) / level : 0;
    return {.time = level,
            .noise = std::max(noise, anchor_ == 0 ? first_noise : least_noise),
            .served = served};
  }

  live_turn choose() {
    // Nothing can be compared until the leader has had two calls.
    const double level = level_.load(relaxed);
    if (level == 0 || served_.load(relaxed) <= level) return {.candidate = leader_.load(relaxed)};
    if (exploration_ == 0) {
      due_.store(std::numeric_limits<double>::max(), relaxed);
      return {.candidate = leader_.load(relaxed)};
    }
    const live_standings::pace now = pace();
    std::optional<std::size_t> next = first_round_ ? standings_.untried() : std::nullopt;
    if (!next) {
      watch_for_change(now);
      next = standings_.challenger(now, watching * exploration_);
      if (next && explored_.load(relaxed) + cost_of(*next, now) > exploration_ * now.served)
        next.reset();
    }
    due_.store(next ? 0 : now.served + look_every * now.time, relaxed);
    if (!next) return {.candidate = leader_.load(relaxed)};
    standings_.hand_out(*next, now);
    explored_.fetch_add(cost_of(*next, now), relaxed);
    return {.candidate = static_cast<std::uint32_t>(*next),
            .explores = true,
            .reserved = cost_of(*next, now)};
  }

  [[nodiscard]] double cost_of(std::size_t candidate, const live_standings::pace& now) const {
    return standings_.ratio(candidate) * now.time;
  }

  /// `anchor_` is the leader's time when the standings were last in order.
  void watch_for_change(const live_standings::pace& now) {
    constexpr double least_change = 0.1;
    if (anchor_ == 0) {  // a new leader's time must settle first
      if (settled_at_ == 0) settled_at_ = now.served + 2 * memory * now.time;
      if (now.served < settled_at_) return;
      anchor_ = now.time;
      if (promised_ > 0) standings_.correct_leader(now.time / std::exchange(promised_, 0));
    } else if (std::abs(now.time / anchor_ - 1) > std::max(least_change, now.noise)) {
      standings_.doubt_all();
      anchor_ = settled_at_ = 0;
    }
  }

  void tell_explored(const live_turn& turn, double time) {
    explored_.fetch_add(time - turn.reserved, relaxed);
    served_.store(served_.load(relaxed) + time, relaxed);
    if (busy_.test_and_set(std::memory_order_acquire)) return;
    const live_standings::pace now = pace();
    const double factor = now.time > 0 ? standings_.learn(turn.candidate, time, now) : 1;
    if (factor != 1) {
      promised_ = now.time * factor;
      level_.store(promised_, relaxed);
      spread_.store(spread_.load(relaxed) * factor, relaxed);
      anchor_ = settled_at_ = 0;
    }
    publish();
    busy_.clear(std::memory_order_release);
  }

  void publish() {
    leader_.store(static_cast<std::uint32_t>(standings_.leader()), relaxed);
    for (std::size_t i = 0; i < ratios_.size(); ++i)
      ratios_[i].store(standings_.is_known(i) ? standings_.ratio(i) : 0, relaxed);
  }

  std::atomic<std::uint32_t> leader_{0};
  std::atomic<double> served_{0};  ///< The time of all calls.
  std::atomic<double> due_{0};     ///< The `served_` at which to decide again.
  std::atomic<double> level_{0};   ///< The leader's recent time,
  std::atomic<double> spread_{0};  ///< and how far its calls lie from that.
  std::atomic<double> explored_{0};

  std::atomic_flag busy_;  ///< Guards the next four.
  live_standings standings_;
  double anchor_ = 0;
  double settled_at_ = 0;
  double promised_ = 0;  ///< The time with which a new leader took over, perhaps by luck.

  std::vector<std::atomic<double>> ratios_;  ///< A copy of the standings, for any thread to read.
  double exploration_;
  bool first_round_;
};

}  // namespace pleach::detail
