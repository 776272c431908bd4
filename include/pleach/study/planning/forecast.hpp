// What a study will cost, and what it can find, before any model is called.
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/study/read_study.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// Its figures are modelled, and for an empty folder. docs/studies.md has the assumptions.
struct study_forecast {
  struct usage {
    std::string model{};
    double input_tokens = 0;
    double output_tokens = 0;
    std::optional<double> cost{};  ///< None unless the file has this model's prices.
  };

  struct power {
    std::string trajectory{};  ///< Empty for the effects over all of them.
    std::size_t programs = 0;
    /// The smallest Banzhaf value that four studies in five tell from 0. None with one program.
    std::optional<double> detectable{};
  };

  std::vector<usage> models{};
  std::vector<power> powers{};
};

/// Also tries what can be tried with no model: each workload's baseline must pass, and each tool
/// must run. The error of a baseline that fails begins with "the baseline".
result<study_forecast> forecast_study(const study_spec& s);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/forecast.ipp>
#endif
