// What an estimator hands back.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <pleach/attribution/intervals/cells.hpp>
#include <vector>

namespace pleach::detail {

/// An estimate of one Banzhaf term from some of the coalitions.
struct sampled_term {
  coalition players = 0;             ///< One, or a pair.
  std::vector<double> weights{};     ///< Of the cells' means.
  std::optional<spread> sampling{};  ///< The error that comes of the coalitions that are missing.
  double shrink = 1;                 ///< A factor for the reported value, and not for its interval.
  attribution::assumption assumes = attribution::assumption::uniform_sample;

  [[nodiscard]] double value(const cells& data) const {
    // The weights sum to 0, so any offset may go, and taking one off keeps the digits.
    double sum = 0;
    for (std::size_t k = 0; k < weights.size(); ++k)
      sum += weights[k] * (data.all()[k].mean - data.all()[0].mean);
    return sum;
  }
};

using term_sink = std::function<void(const sampled_term&)>;

/// The part of all coalitions that `data` lacks.
inline double unseen_part(const cells& data, std::size_t players) {
  return 1 - std::ldexp(static_cast<double>(data.all().size()), -static_cast<int>(players));
}

}  // namespace pleach::detail
