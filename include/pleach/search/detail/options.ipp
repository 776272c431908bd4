#pragma once

#include <algorithm>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/options.hpp>
#include <string>

namespace pleach {

PLEACH_DETAIL_INLINE comparison_plan detail::measurement_options::plan(job_kind kind,
                                                                       goal aim) const {
  comparison_plan p{.goal = aim,
                    .warmup = warmup,
                    .min_pairs = min_pairs,
                    .max_pairs = max_pairs,
                    .alpha = alpha,
                    .min_gain = min_gain,
                    .fixed = false,
                    .retries = retries};
  if (kind == job_kind::confirm) {
    p.max_pairs *= 2;
  } else if (kind == job_kind::audit || kind == job_kind::final) {
    p.min_pairs = p.max_pairs = final_pairs;
    p.fixed = true;
    p.trailing = kind == job_kind::final && warmup > 0 ? 4 : 0;
  }
  return p;
}

PLEACH_DETAIL_INLINE result<> detail::measurement_options::validate() const {
  if (final_pairs < 2 || final_pairs % 2 != 0) {
    return error{"final_pairs is " + std::to_string(final_pairs) +
                 ", but must be even and at least 2"};
  }
  if (cutoff != 0 && !(cutoff > 1 && detail::is_finite(cutoff)))
    return error{"cutoff is " + detail::short_text(cutoff) + ", but must be 0, or above 1"};
  return plan(job_kind::compare, goal::min).validate();
}

PLEACH_DETAIL_INLINE result<> campaign_options::validate() const {
  const auto bad = [](const std::string& field, double v, const std::string& rule) {
    return error{field + " is " + detail::short_text(v) + ", but must be " + rule};
  };
  if (max_time_s && !detail::is_positive(*max_time_s))
    return bad("max_time_s", *max_time_s, "positive");
  if (target_figure && !detail::is_positive(*target_figure)) {
    return bad("target_figure", *target_figure, "positive");
  }
  if (plateau == 0U) return bad("plateau", 0, "at least 1");
  if (max_attempts == 0) return bad("max_attempts", 0, "at least 1");
  if (!host.now || !host.sleep) return error{"host.now and host.sleep must not be empty"};
  for (const detail::prior& p : priors) {
    const std::string of = " of the prior for " + detail::quote(p.kind);
    if (!detail::is_positive(p.cost)) return bad("cost" + of, p.cost, "positive");
    if (!detail::is_positive(p.weight)) return bad("weight" + of, p.weight, "positive");
    for (const double part : {p.gain, p.accuracy_risk, p.crash_risk}) {
      if (!(part >= 0 && part <= 1)) return bad("a gain or risk" + of, part, "from 0 to 1");
    }
  }
  for (const detail::metric_limit& l : limits) {
    const std::string of = "the limit on " + detail::quote(l.name);
    if (!l.min && !l.max) return error{of + " needs a min or a max"};
    for (const std::optional<double>& bound : {l.min, l.max}) {
      if (bound && !detail::is_positive(*bound)) return bad(of, *bound, "positive");
    }
    if (l.min && l.max && *l.min > *l.max) return error{of + " has its min above its max"};
  }
  return measurement.validate();
}

}  // namespace pleach
