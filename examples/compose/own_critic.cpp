// A rule of your own beside the default critic: no gain is worth a long tail of latency. It needs
// only pleach::core.
#include <iostream>
#include <pleach/search/campaign.hpp>

namespace {

/// A server that exists only as numbers. Large batches help the mean, and starve a few requests.
pleach::sample serve(const pleach::state& s) {
  const double mean_ms = 100 * (s.has("large batches") ? 0.5 : 1) * (s.has("fuse") ? 0.8 : 1);
  return {.figure = mean_ms,
          .origin = pleach::origin::modelled,
          .metrics = {{"p99_ms", s.has("large batches") ? 900 : 2 * mean_ms}}};
}

}  // namespace

int main() {
  const pleach::proposals ideas{{{.kind = "scheduling", .key = "large batches"}},
                                {{.kind = "kernel", .key = "fuse"}}};
  const auto guard_the_tail = [](const pleach::trial_evidence& e) {
    if (e.would_keep && e.trial.metrics.at("p99_ms") > 500)
      return pleach::ruling::reject("the slowest requests take too long");
    return pleach::ruling::approve();
  };
  pleach::campaign search{ideas, {}, {.review = guard_the_tail}};
  search.run(serve).value();
  for (const pleach::node_id id : search.tree().finished()) {
    const pleach::node& trial = search.tree()[id];
    std::cout << trial.action().key << ": " << name(trial.status) << "; " << trial.diagnosis.finding
              << '\n';
  }
}
