// CuGEdit's choice of feedback, against all feedback and a random choice, at equal tokens.
//
//   bench-selection STUDY.json RUN
//
// A study has run each program under every coalition, so the outcome of any way to choose is in its
// table. The policy for a program is made from all the others.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <pleach/attribution/intervals/cells.hpp>
#include <pleach/study/study_run.hpp>
#include <string>
#include <vector>

namespace {

using pleach::coalition;
using pleach::detail::moments;

/// Means for one plan.
struct outcome {
  double fast = 0;
  double tokens = 0;

  void add(const outcome& other, double weight) {
    fast += weight * other.fast;
    tokens += weight * other.tokens;
  }
};

using table = std::map<coalition, outcome>;

std::vector<table> tables_of(const pleach::study_result& r, std::size_t kernel) {
  std::vector<table> programs(r.checkpoints[kernel].programs.size());
  for (const pleach::detail::episode& e : r.episodes[kernel])
    programs[e.program][e.treatment.tools] = {
        .fast = e.rung == pleach::rung::fast ? 1.0 : 0.0,
        .tokens = static_cast<double>(e.plan.input_tokens + e.plan.output_tokens)};
  return programs;
}

coalition chosen_for(const pleach::study_result& r, const pleach::source_files& files) {
  pleach::detail::feedback_policy others = r.policy;
  std::erase_if(others.programs, [&](const auto& p) { return p.files == files; });
  coalition tools = 0;
  for (std::size_t i = 0; i < r.players.size(); ++i)
    tools |= others.wants(r.players[i], files) ? pleach::detail::only(i) : 0;
  return tools;
}

/// Each tool reports with the one chance that makes a plan cost `tokens`. Tokens grow with that
/// chance in a straight line.
outcome at_random(const std::vector<table>& programs, std::size_t players, double tokens) {
  const auto expected = [&](double chance) {
    outcome mean;
    for (const table& t : programs) {
      for (const auto& [tools, o] : t) {
        const std::size_t in = pleach::detail::size_of(tools);
        mean.add(o, std::pow(chance, in) * std::pow(1 - chance, players - in) /
                        static_cast<double>(programs.size()));
      }
    }
    return mean;
  };
  const double least = expected(0).tokens;
  return expected((tokens - least) / (expected(1).tokens - least));
}

std::map<std::string, outcome> ways_on(const pleach::study_result& r, std::size_t kernel) {
  const std::vector<table> programs = tables_of(r, kernel);
  const double weight = 1 / static_cast<double>(programs.size());
  std::map<std::string, outcome> ways;
  for (std::size_t p = 0; p < programs.size(); ++p) {
    const table& t = programs[p];
    ways["selected"].add(t.at(chosen_for(r, r.checkpoints[kernel].programs[p].files)), weight);
    ways["all"].add(t.at(pleach::detail::everyone(r.players.size())), weight);
    ways["none"].add(t.at(0), weight);
  }
  ways["random"] = at_random(programs, r.players.size(), ways["selected"].tokens);
  return ways;
}

std::string over_kernels(const moments& m) {
  const pleach::estimate e = pleach::detail::with_interval(
      m.mean, {{.variance = m.variance() / m.count, .freedom = m.count - 1}}, 1);
  return fmt::format("{:.1f} ({:.1f} to {:.1f})", e.value, e.low.value_or(0), e.high.value_or(0));
}

void compare(const pleach::study_result& r) {
  struct summary {
    moments tokens, fast, at_equal_tokens, behind;
  };
  std::map<std::string, summary> all;
  for (std::size_t kernel = 0; kernel < r.checkpoints.size(); ++kernel) {
    const auto ways = ways_on(r, kernel);
    const outcome& selected = ways.at("selected");
    for (const auto& [name, o] : ways) {
      // Dearer plans reach fewer programs. Cheaper ones gain nothing: a second try says the same.
      const double fair = o.fast * std::min(1.0, selected.tokens / o.tokens);
      all[name].tokens.add(o.tokens);
      all[name].fast.add(100 * o.fast);
      all[name].at_equal_tokens.add(100 * fair);
      all[name].behind.add(100 * (selected.fast - fair));
    }
  }
  fmt::print("| Feedback | Tokens a plan | Fast, % | At equal tokens | Selected, less this |\n");
  for (const auto& [name, s] : all)
    fmt::print("| {} | {:.0f} | {} | {} | {} |\n", name, s.tokens.mean, over_kernels(s.fast),
               over_kernels(s.at_equal_tokens), over_kernels(s.behind));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: bench-selection STUDY.json RUN\n");
    return 2;
  }
  auto run = pleach::study_run::open(pleach::read_study(argv[1]).value(), argv[2]).value();
  compare(run.run().value());
}
