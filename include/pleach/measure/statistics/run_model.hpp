// From single noisy runs to how fast each state is: one additive model, fitted by backfitting.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <pleach/measure/comparison.hpp>
#include <pleach/measure/detail/drift.hpp>
#include <pleach/measure/detail/step_watch.hpp>
#include <pleach/measure/statistics/slow_runs.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Explains each run's level as
///
///     the state's level + the drift and the steps of its place + normal noise - a delay, for a
///     slow run
///
/// Drift, noise and delays show only in states that ran more than once. They are fitted again on
/// the latest runs, so a step takes no longer as runs pile up. An older run keeps the correction
/// that it had last.
class run_model {
 public:
  /// What is known of one state.
  struct standing {
    double level = 0;
    float weight = 0;  ///< In runs. One that was slow counts for none, and one in drift for less.
    std::uint32_t runs = 0;
    double old_sum = 0;  ///< Of the weighted levels of runs that have left the window.
    float old_weight = 0;
  };

  /// Adds a run of state number `id`, `gap` runs' time after the one before. Call `fit` next.
  /// `of_reference` says that others are compared with this state.
  void add(std::size_t id, double level, std::size_t place, double gap, bool of_reference = false) {
    if (states_.size() <= id) states_.resize(id + 1);
    if (places_.size() <= place) places_.resize(place + 1);
    standing& s = states_[id];
    place_now& here = places_[place];
    now_ += gap;
    level -= here.steps;
    window_.push_back({.id = id,
                       .place = place,
                       .level = level,
                       .at = now_,
                       .drift = here.drift,
                       .first = s.runs == 0});
    here.since_repeat = s.runs > 0 ? 0 : here.since_repeat + 1;
    if (s.runs > (cold_ ? 1 : 0)) {
      if (const auto step = here.watch.see(now_, level, s.level + here.drift, of_reference, noise_))
        take_step(*step, place);
    }
    if (s.runs++ == 0) {
      s.level = level - here.drift;
      s.weight = 1;
    } else {
      stale_ = true;
    }
    if (window_.size() > window_runs) retire_oldest();
  }

  /// Forgets the runs of `id`, whose number now stands for another state.
  void forget(std::size_t id) {
    std::erase_if(window_, [&](const run& r) { return r.id == id; });
    if (id < states_.size()) states_[id] = {};
  }

  /// Returns whether any state's standing may have changed through another's runs.
  bool fit() {
    if (!std::exchange(stale_, false)) return false;
    std::vector<run*> by_state;
    by_state.reserve(window_.size());
    for (run& r : window_) by_state.push_back(&r);
    std::sort(by_state.begin(), by_state.end(), [](const run* a, const run* b) {
      return a->id != b->id ? a->id < b->id : a->at < b->at;
    });
    std::vector<group> groups;
    for (auto from = by_state.begin(); from != by_state.end();) {
      const auto to =
          std::find_if(from, by_state.end(), [&](const run* r) { return r->id != (*from)->id; });
      groups.emplace_back(from, to);
      from = to;
    }
    std::vector<group> repeated = groups;
    std::erase_if(repeated, [&](group g) { return states_[g[0]->id].runs < 2; });

    constexpr int rounds = 3;  // each fit starts from the last, so a few are enough
    const double scale = rough_deviation(repeated);
    for (int round = 0; round < rounds; ++round) {
      for (const group g : repeated) place_state(g, scale);
      fit_drift();
    }
    for (const group g : groups) place_state(g, scale);
    describe_noise(repeated);
    return true;
  }

  [[nodiscard]] standing of(std::size_t id) const {
    return id < states_.size() ? states_[id] : standing{};
  }

  /// The standard error of a state's level.
  [[nodiscard]] double error_of(std::size_t id) const {
    return noise_.deviation / std::sqrt(std::max<double>(of(id).weight, tuned::least_weight));
  }

  /// The level that a run of `id` at `place` would show now.
  [[nodiscard]] double forecast(std::size_t id, std::size_t place) const {
    return of(id).level +
           (place < places_.size() ? places_[place].drift + places_[place].steps : 0);
  }

  /// Whether the speed of some place may have changed, which runs of the reference would show.
  [[nodiscard]] bool suspects_a_step() const {
    return std::any_of(places_.begin(), places_.end(),
                       [](const place_now& p) { return p.watch.in_doubt(); });
  }

  /// Whether some state has run again at `place` lately. Only that can show the drift.
  [[nodiscard]] bool is_anchored(std::size_t place) const {
    return place < places_.size() && places_[place].since_repeat < tuned::runs_adrift;
  }

  [[nodiscard]] const machine_noise& noise() const noexcept { return noise_; }
  /// Whether a state's first run is slower than its later ones.
  [[nodiscard]] bool starts_cold() const noexcept { return cold_; }

 private:
  static constexpr std::size_t window_runs = 256;
  /// Keeps rounding errors from counting as noise, or as slow runs.
  static constexpr double least_deviation = 1e-9;

  struct run {
    std::size_t id = 0;
    std::size_t place = 0;
    double level = 0;
    double at = 0;
    double drift = 0;
    bool first = false;  ///< Of its state.
    bool slow = false;
    double drift_variance = 0;  ///< Over that of the noise.

    [[nodiscard]] double corrected() const { return level - drift; }
    [[nodiscard]] double weight() const {
      return slow ? 0 : std::max(1 / (1 + drift_variance), tuned::least_weight);
    }
  };
  using group = std::span<run* const>;  ///< One state's runs, in order.

  struct place_now {
    double drift = 0;
    double steps = 0;  ///< Their sum. Runs are stored with it taken out.
    double since_repeat = 0;
    double last_size = 0;  ///< Of the last step, with when it came and when it was found.
    double last_from = 0;
    double last_at = 0;
    step_watch watch{};
  };

  /// A step comes some time before it shows. It is put where it leaves the runs in between most
  /// like the reference's.
  ///
  /// One that is soon reversed was a slow spell. Where spells begin and end is mostly a guess, and
  /// a wrong one makes runs look faster than any could be. So its runs count as slow ones after
  /// all.
  void take_step(const speed_step& step, std::size_t place) {
    place_now& here = places_[place];
    if (std::abs(step.size + here.last_size) < std::abs(here.last_size) / 2 &&
        step.before - here.last_at < step_watch::longest_spell()) {
      shift_runs(place, here.last_from, -std::exchange(here.last_size, 0));
      here.watch.expect_spells();
      return;
    }
    double from = step.before;
    double merit = 0;
    double best_merit = 0;
    for (auto r = window_.rbegin(); r != window_.rend() && r->at > step.after; ++r) {
      if (r->place != place || r->at >= step.before) continue;
      const double lead = r->level - step.reference;
      merit += std::abs(lead) - std::abs(lead - step.size);
      if (merit > best_merit) from = r->at;
      best_merit = std::max(merit, best_merit);
    }
    here.last_size = step.size;
    here.last_from = from;
    here.last_at = now_;
    shift_runs(place, from, step.size);
  }

  void shift_runs(std::size_t place, double from, double step) {
    for (run& r : window_) {
      if (r.place != place) continue;
      if (r.at >= from) r.level -= step;
      r.drift = 0;  // its fit was misled, and starts afresh
    }
    places_[place].steps += step;
    places_[place].drift = 0;
  }

  void retire_oldest() {
    const run& oldest = window_.front();
    standing& s = states_[oldest.id];
    s.old_sum += oldest.weight() * oldest.corrected();
    s.old_weight += static_cast<float>(oldest.weight());
    window_.pop_front();
  }

  /// The noise of one run, from the steps between a state's successive runs. It grows from the
  /// smallest steps until there is a gap, so that even a machine that is slow half of the time does
  /// not inflate it.
  [[nodiscard]] double rough_deviation(std::span<const group> repeated) const {
    std::vector<double> steps;
    for (const group g : repeated) {
      const bool may_be_cold = g[0]->first && (cold_ || g[0]->id == 0) && g.size() > 2;
      for (std::size_t i = may_be_cold ? 2 : 1; i < g.size(); ++i)
        steps.push_back(std::pow(g[i]->level - g[i - 1]->level, 2) / 2);
    }
    if (steps.empty()) return least_deviation;
    std::sort(steps.begin(), steps.end());
    const double always = std::max(2.0, static_cast<double>(steps.size()) / 4);
    double sum = 0;
    double count = 0;
    const auto cautious = [&] {
      return (1 + tuned::small_sample / count) * std::sqrt(sum / count);
    };
    for (const double step : steps) {
      if (count >= always && std::sqrt(step) > tuned::far * cautious()) break;
      sum += step;
      count += 1;
    }
    return std::max(cautious(), least_deviation);
  }

  /// Disturbances slow a run down and never speed it up, so a state's level is that of its faster
  /// runs.
  void place_state(group runs, double scale) {
    standing& s = states_[runs[0]->id];
    const auto mean_above = [&](double limit) {
      double sum = s.old_sum;
      double weight = s.old_weight;
      for (run* r : runs) {
        r->slow = r->corrected() < limit || (cold_ && r->first && s.runs > 1);
        sum += r->weight() * r->corrected();
        weight += r->weight();
      }
      if (weight == 0) return;
      s.level = sum / weight;
      s.weight = static_cast<float>(weight);
    };
    // Start near the top, but with many runs not at it, where one freak would decide.
    scratch_.assign(static_cast<std::size_t>(std::ceil(s.old_weight)), s.level);
    for (const run* r : runs) scratch_.push_back(r->corrected());
    const auto high =
        scratch_.end() - 1 - std::ssize(scratch_) / static_cast<int>(tuned::normal_runs);
    std::nth_element(scratch_.begin(), high, scratch_.end());
    mean_above(*high - (tuned::far + 1) * scale);
    mean_above(s.level - tuned::far * scale);
  }

  void fit_drift() {
    std::vector<std::vector<drift_point>> places(places_.size());
    for (const run& r : window_) {
      const standing& s = states_[r.id];
      places[r.place].push_back(
          {.at = r.at, .residual = r.level - s.level, .observed = s.runs > 1 && !r.slow});
    }
    for (std::vector<drift_point>& points : places) smooth_drift(points);
    std::vector<std::size_t> next(places.size());
    for (run& r : window_) {
      const drift_point& p = places[r.place][next[r.place]++];
      if (!p.known) continue;
      r.drift = places_[r.place].drift = p.drift;
      r.drift_variance = p.variance;
    }
  }

  void describe_noise(std::span<const group> repeated) {
    double squares = 0;
    double freedom = 0;
    double later_runs = 0;
    moments delays;
    std::vector<double> first_delays;
    for (const group g : repeated) {
      const standing& s = states_[g[0]->id];
      double counted = 0;
      for (const run* r : g) {
        const double delay = s.level - r->corrected();
        if (r->first) first_delays.push_back(delay);
        if (r->first && cold_) continue;
        later_runs += 1;
        if (r->slow) delays.add(delay);
        if (r->slow) continue;
        squares += delay * delay;
        counted += r->weight();  // the drift's fit took the rest
      }
      freedom += std::max(counted - (s.old_weight > 0 ? 0 : g.back()->weight()), 0.0);
    }
    if (freedom < tuned::least_weight) return;
    const double deviation = std::sqrt(squares / freedom);
    noise_ = {.deviation = deviation > least_deviation ? deviation : 0,
              .freedom = static_cast<std::size_t>(std::ceil(freedom)),
              .slow_share = delays.count / (later_runs + tuned::normal_runs),
              .slow_delay = delays.mean};
    if (first_delays.empty()) return;
    const double error = noise_.deviation / std::sqrt(static_cast<double>(first_delays.size()));
    cold_ = median(first_delays) > std::max(tuned::far * error, tuned::least_shift);
  }

  std::deque<run> window_;
  std::deque<standing> states_;
  std::vector<place_now> places_;
  std::vector<double> scratch_;
  machine_noise noise_;
  double now_ = 0;
  bool cold_ = false;
  bool stale_ = false;
};

}  // namespace pleach::detail
