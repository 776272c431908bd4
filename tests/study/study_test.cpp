#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/study/detail/schedule.hpp>
#include <pleach/study/generate.hpp>
#include <pleach/study/study.hpp>
#include <set>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/games.hpp"

using namespace pleach;

namespace {

/// A program is its level, and an edit succeeds with a chance that the plan's tools and the level
/// set. The debugger matters at low levels, the profiler at high ones, and the analyzer with the
/// profiler.
struct simulated_agent {
  static constexpr std::array names{"debugger", "analyzer", "profiler"};

  static double chance(coalition tools, int level) {
    const double late = std::min(level, 4) / 4.0;
    return 0.1 + 0.6 * (1 - late) * has_player(tools, 0) +
           has_player(tools, 2) * (0.4 * late + 0.2 * has_player(tools, 1));
  }

  static int level_in(const source_files& files) { return std::stoi(files.begin()->second); }
  static source_files at_level(int level) { return {{"k", std::to_string(level) + "\n"}}; }

  static reply answer(const prompt& p) {
    coalition seen = 0;
    for (std::size_t i = 0; i < 3; ++i)
      seen |= p.user.find(fmt::format("<{}>", names[i])) != std::string::npos
                  ? pleach::detail::only(i)
                  : 0;
    if (p.files.empty()) return {fmt::format("use {}.", seen)};
    if (const auto at = p.user.find("use "); at != std::string::npos)
      seen = std::stoul(p.user.substr(at + 4));
    // As with a real model, one seed gives unrelated draws for different prompts.
    const bool works =
        random_source(p.seed, detail::hash_text(p.user)).chance(chance(seen, level_in(p.files)));
    return {fmt::format("```\n{}\n```", works ? level_in(p.files) + 1 : -1)};
  }

  static workload task(coalition tools = 7) {
    workload w{.baseline = at_level(0)};
    w.evaluate = [](const source_files& files, const source_files& /*reference*/) {
      return level_in(files) < 0 ? evaluation{rung::compiled}
                                 : evaluation{rung::pass, 1.0 + level_in(files)};
    };
    for (std::size_t i = 0; i < 3; ++i) {
      if (has_player(tools, i))
        w.tools.push_back({names[i], [i](const source_files& f) {
                             return fmt::format("<{}> of {}", names[i], level_in(f));
                           }});
    }
    return w;
  }

  static checkpoint frozen(int level, std::size_t count) {
    checkpoint c{"sim", task()};
    for (std::size_t i = 0; i < count; ++i)
      c.programs.push_back({std::to_string(i), 1, 1, at_level(level)});
    return c;
  }

  static double truth(std::size_t i, std::size_t j, int level) {
    return test::by_definition(*tabulate(3, [&](coalition c) { return chance(c, level); }), i, j,
                               false);
  }

  static attribution passes(const study_result& r) {
    return std::find_if(r.games.begin(), r.games.end(),
                        [](const study_result::game& g) { return g.metric == rung::pass; })
        ->terms;
  }
};

std::vector<study_condition> all_conditions() {
  return {study_condition::p_s,  study_condition::np_f, study_condition::np_nf,
          study_condition::np_s, study_condition::dp,   study_condition::p_rf};
}

}  // namespace

TEST_CASE_FIXTURE(
    simulated_agent,
    "a withheld tool's text is in no prompt, and a coder with a plan sees no feedback") {
  checkpoint c = frozen(1, 1);
  c.programs.push_back({"other", 1, {}, at_level(2)});
  int reports = 0;
  c.workload.tools[0].report = [&](const source_files& f) {
    ++reports;
    return fmt::format("<debugger> of {}", level_in(f));
  };
  std::vector<prompt> asked;
  const std::vector<pleach::detail::named_model> models{{"m", [&](const prompt& p) {
                                                           asked.push_back(p);
                                                           return answer(p);
                                                         }}};
  const study_options options{.samples = 2,
                              .forms = {{"analyzer", study_options::feedback_form::off}},
                              .conditions = all_conditions(),
                              .workers = 1};
  const study_result r = run_study({c}, models, options).value();
  CHECK(reports == 2);
  CHECK(asked.size() == 2 * *detail::calls_per_program(c.workload.tools, models, options));
  std::multiset<std::string> plans;
  for (const prompt& p : asked) {
    CHECK(p.user.find("analyzer") == std::string::npos);
    CHECK((p.user.find("# Plan") == std::string::npos || p.user.find('<') == std::string::npos));
    if (p.system == options.prompts.planner && p.user.starts_with(detail::listing(at_level(1))))
      plans.insert(p.user.substr(detail::listing(at_level(1)).size()));
  }
  const auto told = [](const char* tool, int level) {
    return fmt::format("# Feedback: {0}\n<{0}> of {1}\n\n", tool, level);
  };
  CHECK(plans == std::multiset<std::string>{
                     "", told("debugger", 1), told("profiler", 1),
                     told("debugger", 1) + told("profiler", 1),
                     told("debugger", 2) + told("profiler", 2),
                     "# Feedback: debugger\nuse 1.\n\n# Feedback: profiler\nuse 4.\n\n"});
}

TEST_CASE_FIXTURE(simulated_agent,
                  "failed calls stay in the shares, plans transfer, and workers change nothing") {
  const std::vector<pleach::detail::named_model> models{
      {"strong", answer}, {"weak", [](const prompt& p) {
                             return p.files.empty() ? reply{.status = reply_status::refused}
                                                    : answer(p);
                           }}};
  study_options options{.samples = 1, .transfers = {{"strong", "weak"}}, .workers = 1};
  const study_result one = run_study({frozen(0, 30)}, models, options).value();
  CHECK(one.calls.at(reply_status::refused) == 8 * 30);
  const auto share = [&](const char* model) {
    return std::find_if(one.shares.begin(), one.shares.end(),
                        [&](const study_result::condition_share& s) {
                          return s.model == model && s.metric == rung::pass;
                        })
        ->share.value;
  };
  CHECK(share("weak") == 0);
  CHECK(share("strong>weak") == share("strong"));
  CHECK(std::any_of(
      one.differences.begin(), one.differences.end(), [](const study_result::comparison& d) {
        return d.a.model == "strong>weak" && d.b.model == "weak" && d.difference.above(0.5);
      }));
  options.workers = 4;
  CHECK(passes(run_study({frozen(0, 30)}, models, options).value()).banzhaf == passes(one).banzhaf);
}

TEST_CASE_FIXTURE(simulated_agent, "a study recovers planted effects within its intervals" *
                                       doctest::test_suite("statistics")) {
  double covered = 0, terms = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const attribution a = passes(
        run_study({frozen(2, 30)}, {{"m", answer}}, {.samples = 1, .workers = 1, .seed = seed})
            .value());
    for (std::size_t i = 0; i < 3; ++i, ++terms)
      covered += test::covers(a.banzhaf[i], truth(i, i, 2));
    for (const attribution::pair_terms& p : a.pairs) {
      covered += test::covers(p.banzhaf_interaction, truth(p.i, p.j, 2));
      ++terms;
    }
  }
  MESSAGE("coverage ", covered / terms);
  CHECK(covered / terms > 0.92);
}

TEST_CASE_FIXTURE(simulated_agent,
                  "at equal cost, frozen attribution errs less than end-to-end ablation" *
                      doctest::test_suite("statistics")) {
  // What is each tool worth in generation 4 of the full agent? Ablation runs a search with each
  // coalition: 8 x 4 x 10 children. The study runs one search, and 8 x 35 episodes.
  detail::moments frozen_error, ablated_error;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    std::vector<double> ablated(8);
    int level = 0;
    for (coalition tools = 0; tools < 8; ++tools) {
      const auto grown =
          generate_trajectory(
              task(tools), answer,
              {.generations = 4, .children = 10, .workers = 1, .seed = seed * 8 + tools})
              .value();
      level = 0;
      for (const program& p : grown.programs) {
        if (p.generation == 4 && p.score) ablated[tools] += 0.1;
        if (p.generation < 4) level = std::max(level, level_in(p.files));
      }
    }
    const attribution a = passes(
        run_study({frozen(level, 35)}, {{"m", answer}}, {.samples = 1, .workers = 1, .seed = seed})
            .value());
    for (std::size_t i = 0; i < 3; ++i) {
      frozen_error.add(std::pow(a.banzhaf[i]->value - truth(i, i, level), 2));
      ablated_error.add(
          std::pow(test::by_definition(ablated, i, i, false) - truth(i, i, level), 2));
    }
  }
  MESSAGE("root mean squared error: frozen ", std::sqrt(frozen_error.mean), ", ablation ",
          std::sqrt(ablated_error.mean));
  CHECK(frozen_error.mean < ablated_error.mean / 2);
}

TEST_CASE_FIXTURE(simulated_agent, "a slip in a study's parts is an error that names the part") {
  const auto problem_with = [](auto slip) {
    checkpoint c = frozen(1, 2);
    study_options options{.samples = 1};
    slip(c.workload, options);
    return test::problem(run_study({c}, {{"m", answer}}, options));
  };
  CHECK_HAS(problem_with([](workload& w, study_options&) { w.evaluate = {}; }),
            "needs an evaluate");
  CHECK_HAS(problem_with([](workload& w, study_options&) { w.tools[1].name = "debugger"; }),
            "two tools are named 'debugger'");
  CHECK_HAS(problem_with([](workload&, study_options& o) {
              o.forms["profile"] = study_options::feedback_form::raw;
            }),
            "no tool is named 'profile'");
  CHECK_HAS(problem_with([](workload& w, study_options&) {
              w.tools[2].report = [](const source_files& files) { return files.at("missing"); };
            }),
            "the tool 'profiler': it threw");
}

TEST_CASE_FIXTURE(simulated_agent, "only the study's own threshold makes a program fast") {
  checkpoint c = frozen(1, 2);
  c.workload.evaluate = [](const auto&, const auto&) { return evaluation{rung::fast, 1}; };
  const study_result r = run_study({c}, {{"m", answer}}, {.samples = 1}).value();
  for (const pleach::detail::episode& e : r.episodes[0]) CHECK(e.rung == rung::pass);
  CHECK(r.worth("profiler")->value == 0);
}
