// Whether a state's runs keep within an allowance: a score's tolerance, or a limit on a metric.
#pragma once

#include <algorithm>
#include <pleach/detail/statistics.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// The part of it that each run used. 1 is all.
struct allowance_use {
  enum class standing : std::uint8_t { within, open, beyond };

  std::vector<double> parts{};
  std::string worst{};  ///< What the run that used most said, if it was beyond.

  void add(double part, const std::string& complaint) {
    if (part > 1 && std::none_of(parts.begin(), parts.end(), [&](double x) { return x > part; }))
      worst = complaint;
    parts.push_back(part);
  }

  [[nodiscard]] moments summed() const {
    moments all;
    for (const double x : parts) all.add(x);
    return all;
  }

  /// A steady figure must be within the bound in every run. A noisy one must have its mean there,
  /// by Student's test at the one-sided `level`, and may stray far beyond it in one run of ten.
  [[nodiscard]] standing at(double level) const {
    const double centre = median(parts);
    std::vector<double> distances = parts;
    for (double& d : distances) d = std::abs(d - centre);
    const double deviation = 1.4826 * median(distances);
    const auto strays =
        static_cast<std::size_t>(std::count_if(parts.begin(), parts.end(), [&](double x) {
          return x > std::max(1.0, centre + 6 * deviation);
        }));
    const bool steady = deviation < 0.001;
    if (centre > 1 || strays > (steady ? 0 : std::max<std::size_t>(1, parts.size() / 10)))
      return standing::beyond;
    const moments all = summed();
    if (all.squares == 0) return standing::within;
    const double t = (1 - all.mean) / std::sqrt(all.variance() / all.count);
    return t >= 0 && student_tail(t, parts.size() - 1) <= level ? standing::within : standing::open;
  }

  /// For one that is not within the bound.
  [[nodiscard]] std::string reason(const std::string& name) const {
    const moments all = summed();
    if (!worst.empty() && (all.mean > 1 || at(0.5) == standing::beyond)) return worst;
    return "over " + counted(parts.size(), "run") + " it uses " + short_text(all.mean) +
           " of the allowance " + quote(name) + ", and with its noise that may be beyond it";
  }
};

}  // namespace pleach::detail
