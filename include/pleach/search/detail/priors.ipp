#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/priors.hpp>
#include <string>
#include <string_view>

namespace pleach {

PLEACH_DETAIL_INLINE detail::prior detail::default_prior(std::string_view kind) {
  struct risks {
    std::string_view kind;
    double accuracy, crash;
  };
  constexpr std::array<risks, 6> known{{{"scheduling", 0, 0.05},
                                        {"communication", 0.05, 0.15},
                                        {"backend", 0.10, 0.15},
                                        {"kernel", 0.15, 0.2},
                                        {"precision", 0.30, 0.1},
                                        {"vendor_kernel", 0.15, 0.5}}};
  detail::prior p{.kind = std::string(kind)};
  for (const risks& r : known) {
    if (r.kind != kind) continue;
    p.accuracy_risk = r.accuracy;
    p.crash_risk = r.crash;
  }
  return p;
}

PLEACH_DETAIL_INLINE void detail::experience::learn(const node& n) {
  if (detail::blames_machine(n.diagnosis.cause) || n.diagnosis.cause == cause::superseded) return;
  const std::string& kind = n.action().kind;
  record& r = kinds_.try_emplace(kind, record{.belief = detail::default_prior(kind)}).first->second;
  r.trials += 1;
  trials_ += 1;
  if (n.cost_s > 0) {
    // Trials get cheaper as the program gets faster, so a cost is judged beside recent ones.
    const double log_cost = std::log(n.cost_s);
    const double excess = log_cost - typical_cost_.value_or(log_cost);
    typical_cost_ = log_cost - cost_memory * excess;
    r.costs.add(std::clamp(excess, -most_excess, most_excess));
  }
  if (n.status == node_status::crashed) {
    r.crashes += 1;
  } else if (!n.speedup) {
    r.wrong += 1;  // whatever time it showed says nothing about gains
  } else {
    learn_gain(n);
  }
}

PLEACH_DETAIL_INLINE void detail::experience::learn_gain(const node& n) {
  const std::string& kind = n.action().kind;
  const double saved = n.status == node_status::kept ? 1 - 1 / n.speedup->value : 0;
  record& r = kinds_.try_emplace(kind, record{.belief = detail::default_prior(kind)}).first->second;
  r.gains.add(std::clamp(saved / std::max(n.share, least_share), 0.0, 1.0));
}

PLEACH_DETAIL_INLINE score_terms detail::experience::expect(const proposal& offer, double share,
                                                            double urgency) const {
  record r = find(offer.action.kind);
  if (offer.claimed_speedup) {
    r.belief.gain = std::max(0.0, 1 - 1 / *offer.claimed_speedup);
    r.gains.of_prior = 1;  // a claim is news, so it has not faded
  }
  detail::prior p = refined(r);
  if (offer.expected_gain) p.gain = std::min(*offer.expected_gain, 1.0);
  return {.estimate = {.gain = std::max(share, least_share) * p.gain,
                       .cost = p.cost,
                       .accuracy_risk = p.accuracy_risk,
                       .crash_risk = p.crash_risk},
          .context = {.urgency = urgency,
                      .total_trials = static_cast<std::size_t>(trials_),
                      .category_trials = static_cast<std::size_t>(r.trials)}};
}

PLEACH_DETAIL_INLINE detail::experience::record detail::experience::find(
    const std::string& kind) const {
  const auto found = kinds_.find(kind);
  return found != kinds_.end() ? found->second : record{.belief = detail::default_prior(kind)};
}

PLEACH_DETAIL_INLINE detail::prior detail::experience::refined(const record& r) {
  detail::prior p = r.belief;
  const auto blend = [&](double before, double sum, double count) {
    return (p.weight * before + sum) / (p.weight + count);
  };
  p.gain = r.gains.with_prior(p.gain, p.weight);
  p.cost = std::exp(r.costs.with_prior(std::log(p.cost), p.weight));
  p.accuracy_risk = blend(p.accuracy_risk, r.wrong, r.trials - r.crashes);
  p.crash_risk = blend(p.crash_risk, r.crashes, r.trials);
  p.weight += r.trials;
  return p;
}

}  // namespace pleach
