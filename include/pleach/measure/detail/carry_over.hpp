// Whether what one side of a comparison leaves behind, such as a cold cache, slows the other down.
#pragma once

#include <algorithm>
#include <array>
#include <pleach/detail/statistics.hpp>
#include <pleach/measure/sample.hpp>

namespace pleach::detail {

/// Student's test of the levels of each side's runs that follow a switch against those that do not.
class carry_over {
 public:
  void add(bool of_candidate, bool after_switch, double level) {
    side& own = sides_.at(of_candidate ? 1 : 0);
    own.all.add(level);
    (after_switch ? own.early : own.late).add(level);
  }

  /// Of the candidate over the reference, as a logarithm.
  [[nodiscard]] double gain() const { return sides_[1].all.mean - sides_[0].all.mean; }

  /// Whether a side is slower after a switch, by `least` or more.
  [[nodiscard]] bool is_seen(bool of_candidate, double least, const machine_noise& noise) const {
    const side& own = sides_.at(of_candidate ? 1 : 0);
    return lags(own.early, own.late, least, noise);
  }

  /// Whether the reference, once it has had the machine to itself, makes up half of the gain.
  [[nodiscard]] bool is_seen_in(const moments& recovered, const machine_noise& noise) const {
    return lags(sides_[0].all, recovered, gain() / 2, noise);
  }

 private:
  struct side {
    moments all, early, late;
  };

  [[nodiscard]] bool lags(const moments& early, const moments& late, double least,
                          const machine_noise& noise) const {
    if (early.count == 0 || late.count == 0 ||
        late.mean - early.mean < std::max(least, tuned::least_shift / 2))
      return false;
    double squares = 0;
    double freedom = 0;
    for (const side& s : sides_) {
      squares += s.early.squares + s.late.squares;
      freedom += std::max(s.early.count - 1, 0.0) + std::max(s.late.count - 1, 0.0);
    }
    // Earlier runs may hold the very effect that is sought, so they count only if these are few.
    const double known = freedom < tuned::small_sample
                             ? std::min(static_cast<double>(noise.freedom), tuned::lent_freedom)
                             : 0;
    if (freedom + known == 0) return false;
    const double variance =
        (squares + known * noise.deviation * noise.deviation) / (freedom + known);
    const double error = std::sqrt(variance * (1 / early.count + 1 / late.count));
    return student_tail((late.mean - early.mean) / std::max(error, 1e-12),
                        static_cast<std::size_t>(freedom + known)) < tuned::carry_over_level;
  }

  std::array<side, 2> sides_{};
};

}  // namespace pleach::detail
