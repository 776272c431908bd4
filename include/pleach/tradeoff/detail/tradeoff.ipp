#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/bench/bench.hpp>
#include <pleach/tradeoff/detail/prospects.hpp>
#include <pleach/tradeoff/tradeoff.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Its name in a `usage`.
inline result<std::string> allowance_named(const std::string& against,
                                           const campaign_options& options) {
  for (const metric_limit& limit : options.limits) {
    if (limit.name != against) continue;
    if (limit.max && limit.min)
      return error{quote(against) +
                   " has both a min and a max; a trade-off needs just one of them"};
    return (limit.max ? "max " : "min ") + against;
  }
  if (against == tradeoff_options::accuracy) return std::string(usage::of_check);
  return error{"against is " + quote(against) +
               ", but must be 'accuracy' or a metric with a limit"};
}

/// Qualifies a state, and pairs it with the baseline.
struct point_meter {
  bench& on;
  const campaign_options& options;
  std::string allowance;
  std::size_t pairs = 0;
  bool scouts = false;  ///< Its figures only help to choose the points.

  /// None if it fails, or misses anything but the allowance that is traded.
  result<std::optional<tradeoff::point>> operator()(const state& s) const {
    job work = on.pairs_of(job_kind::compare, s, s.original(), scouts ? 1 : 0, pairs);
    work.qualify->any_accuracy = allowance == usage::of_check;
    if (scouts) work.qualify->checks = 1;
    std::erase_if(work.limits, [&](const metric_limit& l) {
      return allowance == (l.max ? "max " : "min ") + l.name;
    });
    const auto found = on.run(work, !scouts);
    PLEACH_DETAIL_TRY(found);
    metrics used = limits_used(options.limits, found->metrics);
    used.insert(found->used.begin(), found->used.end());
    if (on.objection(work, *found) || !used.contains(allowance))
      return std::optional<tradeoff::point>();
    return std::optional(tradeoff::point{.state = s,
                                         .speedup = speedup_of(found->pairs, options.goal),
                                         .used = used.at(allowance),
                                         .metrics = found->metrics});
  }
};

/// A state that failed its check was never timed, and a model can only guess how fast such states
/// are. So time at most `count` of them briefly, from all along the range of what they use.
inline result<> scout(std::vector<prospect>& known, std::size_t count, point_meter meter) {
  meter.pairs = 2;
  meter.scouts = true;
  std::vector<prospect*> untimed;
  for (prospect& p : known) {
    if (!p.level && p.meets_others && p.used > 1) untimed.push_back(&p);
  }
  std::sort(untimed.begin(), untimed.end(), [](const prospect* a, const prospect* b) {
    return std::pair(a->used, a) > std::pair(b->used, b);
  });
  count = std::min(count, untimed.size());
  for (std::size_t k = 0; k < count; ++k) {
    prospect& p = *untimed[k * untimed.size() / count];
    const auto timed = meter(p.state);
    PLEACH_DETAIL_TRY(timed);
    p.meets_others = timed->has_value();
    if (const std::optional<tradeoff::point>& found = *timed)
      p.level = std::log(found->speedup.value);
  }
  return {};
}

/// Adds the `best` state and others along the front to `points`, `count` in all. If predicted
/// states turn out to fail, tried ones take their places.
inline result<> confirm(std::vector<prospect> known, const std::optional<state>& best,
                        std::size_t count, const point_meter& meter,
                        std::vector<tradeoff::point>& points) {
  std::set<std::uint64_t> measured{known.front().state.hash()};
  const std::size_t wanted = points.size() + count;
  const auto take = [&](const std::vector<state>& states) -> result<std::size_t> {
    std::size_t failed = 0;
    for (const state& s : states) {
      if (points.size() == wanted || !measured.insert(s.hash()).second) continue;
      const auto confirmed = meter(s);
      PLEACH_DETAIL_TRY(confirmed);
      if (const std::optional<tradeoff::point>& p = *confirmed) points.push_back(*p);
      if (!confirmed->has_value()) ++failed;
    }
    return failed;
  };
  if (best) PLEACH_DETAIL_TRY(take({*best}));
  const auto failed = take(spread_along(front_of(known), count - 1));
  PLEACH_DETAIL_TRY(failed);
  std::erase_if(known, [](const prospect& p) { return !p.is_tried; });
  if (*failed > 0) PLEACH_DETAIL_TRY(take(spread_along(front_of(std::move(known)), count - 1)));
  return {};
}

PLEACH_DETAIL_INLINE result<tradeoff> tradeoff_of(const campaign_base& search,
                                                  const tradeoff_options& options,
                                                  any_executor workers) {
  PLEACH_DETAIL_TRY(options.validate());
  const campaign_options& campaign = search.options();
  const auto allowance = allowance_named(options.against, campaign);
  PLEACH_DETAIL_TRY(allowance);
  std::vector<prospect> known = tried_states(search.tree(), *allowance);
  if (known.empty() || !known.front().state.actions().empty())
    return error{"the baseline did not say how much it uses of " + quote(options.against)};

  const summary found = search.summary();
  const prospect baseline = known.front();
  bench on(std::move(workers), search.later_terms());
  const auto surveyed = on.run(on.runs_of(baseline.state, 1));
  PLEACH_DETAIL_TRY(surveyed);
  const point_meter measure{on, campaign, *allowance, options.pairs};
  PLEACH_DETAIL_TRY(scout(known, options.points, measure));
  add_predictions(known, search, found.noise);

  tradeoff out{.against = options.against, .origin = found.origin};
  if (baseline.meets_others) {
    out.points.push_back({.state = baseline.state,
                          .speedup = {.value = 1},
                          .used = baseline.used,
                          .metrics = surveyed->metrics});
  }
  PLEACH_DETAIL_TRY(confirm(std::move(known), found.best, options.points, measure, out.points));
  for (tradeoff::point& p : out.points)
    p.is_best = found.best && p.state.hash() == found.best->hash();
  std::sort(out.points.begin(), out.points.end(),
            [](const tradeoff::point& a, const tradeoff::point& b) {
              return std::pair(a.used, a.speedup.value) < std::pair(b.used, b.speedup.value);
            });
  return out;
}

}  // namespace pleach::detail
