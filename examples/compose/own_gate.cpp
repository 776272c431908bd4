// A stage with a gate of your own: a port of a search engine's scorer may round as it likes, so
// long as it ranks the same documents first. Give it a folder for its record.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <pleach/skill/pipeline.hpp>
#include <string>
#include <vector>

namespace {

using scores = std::vector<double>;

struct same_leaders {
  std::size_t count = 3;

  pleach::gate_report operator()(const scores& actual, const scores& reference) const {
    const std::vector<std::size_t> found = leaders(actual);
    const std::vector<std::size_t> wanted = leaders(reference);
    const auto agreed =
        std::mismatch(found.begin(), found.end(), wanted.begin(), wanted.end()).first -
        found.begin();
    if (found != wanted)
      return {.reason = "another document is at rank " + std::to_string(agreed + 1)};
    return {.pass = true, .figures = {{"ranks_agreed", agreed}}};
  }

  [[nodiscard]] std::vector<std::size_t> leaders(const scores& s) const {
    std::vector<std::size_t> order(s.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return s[a] > s[b]; });
    order.resize(std::min(count, order.size()));
    return order;
  }
};

scores exact(const pleach::stage_input& /*unused*/) { return {0.31, 0.88, 0.52, 0.93, 0.07}; }

/// The same scores, rounded to multiples of `step`.
auto rounded_to(double step) {
  return [step](const pleach::stage_input& in) {
    scores s = exact(in);
    for (double& x : s) x = std::round(x / step) * step;
    return s;
  };
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector stages{
      pleach::gated_stage("8 bits", rounded_to(1.0 / 256), exact, same_leaders{}),
      pleach::gated_stage("2 bits", rounded_to(1.0 / 4), exact, same_leaders{})};
  const auto record = pleach::run_pipeline(stages, argc > 1 ? argv[1] : "gate-run").value();
  std::cout << pipeline_text(record) << (record.passed() ? "ship it\n" : "do not ship it\n");
}
