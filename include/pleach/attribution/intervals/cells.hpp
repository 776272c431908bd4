// Repeated observations, gathered by coalition, and the noise that they put into an index.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/attribution/attribution.hpp>
#include <pleach/attribution/detail/unit_levels.hpp>
#include <pleach/detail/statistics.hpp>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace pleach::detail {

/// The variance of an index, and how well that is itself known.
struct spread {
  double variance = 0;
  double freedom = 1;
};

/// Of a sum of independent parts, with Welch and Satterthwaite's degrees of freedom.
class spread_sum {
 public:
  void add(const spread& part) {
    variance_ += part.variance;
    // Summed as deviations in quadrature, so that tiny variances do not underflow when squared.
    doubt_ = std::hypot(doubt_, part.variance / std::sqrt(part.freedom));
  }
  [[nodiscard]] spread total() const {
    return {.variance = variance_, .freedom = doubt_ > 0 ? std::pow(variance_ / doubt_, 2) : 1};
  }

 private:
  double variance_ = 0;
  double doubt_ = 0;
};

/// A 95% interval that holds together with those of `tests` - 1 others.
inline estimate with_interval(double value, const std::optional<spread>& s, double tests) {
  if (!s) return {.value = value};
  const auto freedom = static_cast<std::size_t>(std::clamp(s->freedom + 1e-6, 1.0, 1e6));
  const double reach = student_quantile(0.025 / tests, freedom) * std::sqrt(s->variance);
  return {.value = value, .low = value - reach, .high = value + reach};
}

struct cell {
  coalition members = 0;
  double mean = 0;  ///< Over its units, each counted once however often it was observed.
  double units = 0;
  double variance = 0;
};

/// Every index is a weighted sum of the cells' means, so one formula gives all their errors.
class cells {
 public:
  static result<cells> of(const observed_game& game) {
    PLEACH_DETAIL_TRY(check(game));
    std::vector<observed_game::observation> rows = game.observations;
    const bool named_units = rows[0].unit.has_value();
    std::unordered_map<std::size_t, std::size_t> numbers;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i].unit =
          named_units ? numbers.try_emplace(rows[i].unit.value_or(0), numbers.size()).first->second
                      : i;
    }
    std::sort(rows.begin(), rows.end(),
              [](const observed_game::observation& a, const observed_game::observation& b) {
                return std::tie(a.members, a.unit, a.value) < std::tie(b.members, b.unit, b.value);
              });
    cells out;
    out.gather(rows);
    out.units_ = named_units ? numbers.size() : rows.size();
    const auto extreme = [](const observed_game::observation& o) {
      return o.value == 0 || o.value == 1;
    };
    const auto rate = [](const observed_game::observation& o) {
      return o.value >= 0 && o.value <= 1;
    };
    out.pass_fail_ = std::all_of(rows.begin(), rows.end(), extreme) ||
                     (named_units && std::all_of(rows.begin(), rows.end(), rate) &&
                      std::any_of(rows.begin(), rows.end(), extreme));
    out.sampled_ = game.sampled;
    out.level_units();
    return out;
  }

  /// In the order of their coalitions.
  [[nodiscard]] const std::vector<cell>& all() const noexcept { return cells_; }
  [[nodiscard]] bool repeats() const noexcept { return pooled_freedom_ > 0; }
  [[nodiscard]] bool sampled() const noexcept { return sampled_; }
  /// Whether the values are passes and failures, or each unit's share of passes.
  [[nodiscard]] bool are_shares() const noexcept { return pass_fail_; }
  [[nodiscard]] double mean_units() const {
    return static_cast<double>(entries_.size()) / static_cast<double>(cells_.size());
  }

  [[nodiscard]] std::optional<std::size_t> find(coalition members) const {
    const auto at = std::partition_point(cells_.begin(), cells_.end(),
                                         [&](const cell& c) { return c.members < members; });
    if (at == cells_.end() || at->members != members) return std::nullopt;
    return static_cast<std::size_t>(at - cells_.begin());
  }

  /// The variance of a typical cell's mean, apart from its units' own levels; 0 if nothing repeats.
  [[nodiscard]] double noise_of_a_cell() const {
    std::vector<moments> by_unit(units_);
    for (const unit_entry& e : entries_) by_unit[e.unit].add(e.value - cells_[e.cell].mean);
    double squares = 0;
    for (const moments& unit : by_unit) squares += unit.squares;
    const double freedom = pooled_freedom_ - static_cast<double>(units_) + 1;
    const bool within_units = units_ < entries_.size() && freedom >= 1;
    if (!repeats()) return 0;
    return (within_units ? squares / freedom : pooled_squares_ / pooled_freedom_) / mean_units();
  }

  /// The noise in the sum of `weight(k)` times the mean of cell k. None if nothing repeats.
  template <class Weight>
  [[nodiscard]] std::optional<spread> noise(Weight weight) const {
    if (!repeats()) return std::nullopt;
    const bool shared_units = units_ < entries_.size();
    std::vector<double> weights(cells_.size());
    spread_sum sum;
    double lone = 0;
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      const cell& c = cells_[k];
      const double w = weights[k] = weight(k);
      if (w == 0) continue;
      if (c.units == 1) {
        lone += w * w;
      } else if (!shared_units) {
        sum.add({.variance = w * w * at_least_chance(c.variance, c.units) / c.units,
                 .freedom = c.units - 1});
      }
    }
    // A cell with one unit borrows the variance of the others.
    if (lone > 0)
      sum.add({.variance =
                   lone * at_least_chance(pooled_squares_ / pooled_freedom_, pooled_freedom_ + 1),
               .freedom = pooled_freedom_});
    if (shared_units) sum.add(between_units(weights));
    return sum.total();
  }

 private:
  static result<> check(const observed_game& game) {
    if (game.players.empty()) return error{"the game has no players"};
    if (game.players.size() > max_players)
      return error{"a game has at most 64 players, not " + std::to_string(game.players.size())};
    if (game.observations.empty()) return error{"the game has no observations"};
    for (const observed_game::observation& o : game.observations) {
      if (o.members > everyone(game.players.size()))
        return error{"an observation has a player that the game does not"};
      if (!is_finite(o.value) || std::abs(o.value) > 1e100)
        return error{"every value must be a number between -1e100 and 1e100"};
      if (o.unit.has_value() != game.observations[0].unit.has_value())
        return error{"some observations have a unit, and some have none"};
    }
    return {};
  }

  void gather(std::span<const observed_game::observation> sorted) {
    for (std::size_t i = 0; i < sorted.size();) {
      const coalition members = sorted[i].members;
      moments over_units;
      while (i < sorted.size() && sorted[i].members == members) {
        const std::size_t unit = sorted[i].unit.value_or(0);
        moments within;
        for (; i < sorted.size() && sorted[i].members == members && sorted[i].unit == unit; ++i)
          within.add(sorted[i].value);
        over_units.add(within.mean);
        entries_.push_back({.cell = cells_.size(), .unit = unit, .value = within.mean});
      }
      cells_.push_back({.members = members,
                        .mean = over_units.mean,
                        .units = over_units.count,
                        .variance = over_units.variance()});
      pooled_squares_ += over_units.squares;
      pooled_freedom_ += over_units.count - 1;
    }
  }

  /// Only where units have most coalitions. With fewer, comparing within units would throw away too
  /// much.
  void level_units() {
    const std::size_t whole = cells_.size() * units_;
    const bool has_lone =
        std::any_of(cells_.begin(), cells_.end(), [](const cell& c) { return c.units < 2; });
    const unit_levels fit(entries_, cells_.size(), units_);
    levelled_ =
        entries_.size() < whole && 2 * entries_.size() > whole && !has_lone && fit.is_connected();
    if (!levelled_) return;
    const std::vector<double> values = fit.levelled();
    for (cell& c : cells_) c.mean = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      entries_[i].value = values[i];
      cells_[entries_[i].cell].mean += values[i] / cells_[entries_[i].cell].units;
    }
  }

  /// n passes in a row do not show that it never fails: Laplace's rule puts that at 1 in n + 2.
  [[nodiscard]] double at_least_chance(double variance, double n) const {
    return pass_fail_ && variance == 0 ? (n + 1) / ((n + 2) * (n + 2)) : variance;
  }

  /// Adds up each unit's pull on the index before squaring, which is what respects dependence
  /// within a unit. Where every unit has every coalition, this is the t interval of the units' own
  /// indices.
  [[nodiscard]] spread between_units(const std::vector<double>& weights) const {
    std::vector<std::optional<double>> by_unit(units_);
    moments sizes;
    const std::vector<double> influences =
        levelled_ ? unit_levels(entries_, cells_.size(), units_).influences(weights)
                  : std::vector<double>{};
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const unit_entry& e = entries_[i];
      const cell& c = cells_[e.cell];
      const double weight = levelled_ ? influences[i] * c.units : weights[e.cell];
      if (weight == 0 || c.units == 1) continue;
      by_unit[e.unit] = by_unit[e.unit].value_or(0) +
                        weight * (e.value - c.mean) / std::sqrt(c.units * (c.units - 1));
      sizes.add(c.units);
    }
    std::vector<double> pulls;
    spread s;
    for (const auto& pull : by_unit) {
      if (pull) {
        pulls.push_back(*pull);
        s.variance += *pull * *pull;
      }
    }
    if (pulls.empty()) return s;
    s.freedom = static_cast<double>(pulls.size() - 1);
    if (!pass_fail_) return s;
    // If hardly any unit differs from the rest, the next still may. With none, this gives about
    // the rule of three, 3 / units on either side; it fades out by the fifth that differs.
    const double usual = median(pulls);
    const auto unusual = std::count_if(pulls.begin(), pulls.end(),
                                       [&](double p) { return std::abs(p - usual) > 1e-12; });
    s.variance +=
        std::max(0.0, 2 - 0.4 * static_cast<double>(unusual)) / (sizes.mean * (sizes.mean - 1));
    return s;
  }

  std::vector<cell> cells_;
  std::vector<unit_entry> entries_;
  std::size_t units_ = 0;
  bool pass_fail_ = false;
  bool sampled_ = false;
  bool levelled_ = false;  ///< The entries are without their units' levels.
  double pooled_squares_ = 0;
  double pooled_freedom_ = 0;
};

}  // namespace pleach::detail
