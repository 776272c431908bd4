// Simulated machines that charge 1 for every run, for campaigns with a budget.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <pleach/search/campaign.hpp>
#include <set>

namespace test {

/// What a machine adds to a program's true time.
struct troubles {
  double noise = 0.05;
  double drift = 0;       ///< Its standard deviation. It fades over 100 runs.
  double spikes = 0;      ///< The share of runs that take 1.2 to 2 times as long.
  double slow_share = 0;  ///< The share of runs that take 1.5 times as long.
  double failures = 0;    ///< The share of runs that fail.
  double cold = 1;        ///< The factor on each state's first run.
  double step = 1;        ///< The factor on all runs from `step_at` on.
  double step_at = 0;
  double first = 1;  ///< The factor on the very first run.
};

class machine {
 public:
  using timing = std::function<double(const pleach::state&, pleach::random_source&)>;

  double now = 0;

  machine(timing true_time, troubles t, std::uint64_t seed)
      : true_time_(std::move(true_time)), troubles_(t), seed_(seed), random_(seed, 77) {}

  pleach::sample measure(const pleach::state& s) {
    now += 1;
    constexpr double kept = 0.99;
    drift_ = kept * drift_ + troubles_.drift * std::sqrt(1 - kept * kept) * random_.normal();
    if (random_.chance(troubles_.failures))
      return {.failure = pleach::failure{.message = "exit status 1", .exit_status = 1}};
    double time = true_time_(s, random_) * std::exp(drift_ + troubles_.noise * random_.normal());
    if (random_.chance(troubles_.spikes)) time *= 1.2 + 0.8 * random_.uniform();
    if (random_.chance(troubles_.slow_share)) time *= 1.5;
    if (now > troubles_.step_at) time *= troubles_.step;
    if (warm_.empty()) time *= troubles_.first;
    if (warm_.insert(s.hash()).second) time *= troubles_.cold;
    return {time, pleach::origin::modelled};
  }

  /// The defaults, with a budget in runs; or with none, for 0.
  pleach::campaign_options options(double budget) {
    pleach::campaign_options o{.seed = seed_,
                               .host = {[this] { return now; }, [this](double s) { now += s; }}};
    if (budget > 0) {
      o.max_time_s = budget;
      o.max_trials = SIZE_MAX;
    }
    return o;
  }

  pleach::summary search(pleach::team specialists, double budget) {
    return pleach::campaign{std::move(specialists), options(budget)}.run(*this).value();
  }

 private:
  timing true_time_;
  troubles troubles_;
  std::uint64_t seed_;
  pleach::random_source random_;
  double drift_ = 0;
  std::set<std::uint64_t> warm_;
};

inline bool recommends_a_change(const pleach::summary& s) {
  return s.best && !s.best->actions().empty();
}

}  // namespace test
