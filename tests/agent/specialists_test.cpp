#include <fmt/format.h>

#include <deque>
#include <pleach/agent/feedback.hpp>
#include <pleach/agent/model_specialists.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// The program is one file, and its time is the number in it. A model gives `answers` in turn.
struct scripted_agents {
  source_tree sources{{{"k", "100\n"}}};
  std::deque<result<reply>> answers;
  std::vector<prompt> asked;
  std::vector<std::string> notes;

  [[nodiscard]] sample measure(const state& s) const {
    return {std::stod(sources.files_of(s)->at("k")), origin::modelled};
  }
  [[nodiscard]] bool check(const state& s) const { return measure(s).figure > 1; }
  static pleach::profile profile(const state& /*unused*/) {
    return {{"gemm", 1}, {"ncclAllReduce", 3}};
  }

  void answer(const std::string& from, const std::string& to) {
    answers.emplace_back(reply{fmt::format(
        "make it {}\n<<<<<<< SEARCH\n{}\n=======\n{}\n>>>>>>> REPLACE\n", to, from, to)});
  }

  campaign<> search() {
    const model scripted = [this](const prompt& p) -> result<reply> {
      asked.push_back(p);
      if (answers.empty()) return reply{.status = reply_status::refused};
      const result<reply> next = answers.front();
      answers.pop_front();
      return next;
    };
    return campaign<>{
        model_specialists(sources, scripted,
                          {.hardware = "MI300X",
                           .lessons = {"mind the LDS"},
                           .at_once = 1,
                           .screen =
                               [this](const state& s) {
                                 return perform(*this, {.kind = job_kind::screen, .subject = s});
                               },
                           .say = [this](const std::string& line) { notes.push_back(line); }})};
  }
};

}  // namespace

TEST_CASE_FIXTURE(scripted_agents,
                  "a patch that is off by a space and one that comes twice end differently, and "
                  "neither silently") {
  answer(" 100", "50"), answer("100", "200"), answer("100", "200"), answer("100", "1"),
      answer("100", "50");
  campaign<> c = search();
  CHECK(sources.files_of(c.run(*this)->best.value())->at("k") == "50\n");
  CHECK_HAS(notes.at(0),
            "communication: the patch does not apply: k: the text that begins '100' differs in "
            "white space");
  CHECK_HAS(notes.at(1), "the patch repeats trial 1");
  CHECK_HAS(notes.at(2), "the output is wrong");
  CHECK(c.tree()[2].action().text().starts_with("make it 50 #"));
  CHECK_HAS(asked[0].system, "collectives");
  for (const char* part :
       {"MI300X", "mind the LDS", "75% ncclAllReduce", "reverted, slower", "Why it failed"})
    CHECK_HAS(asked[3].user, part);
}

TEST_CASE_FIXTURE(scripted_agents,
                  "a model's outage changes no statistic, and the campaign goes on after it") {
  answers.emplace_back(error{"connection refused"});
  answer("100", "50");
  campaign<> c = search();
  CHECK_HAS(test::problem(c.run(*this)), "connection refused");
  CHECK(c.tree().trials() == 0);
  CHECK(c.experience().belief("communication").weight ==
        pleach::detail::default_prior("communication").weight);
  CHECK(c.run(*this)->speedup.value == doctest::Approx(2));
  CHECK(asked[0].user == asked[1].user);
}

TEST_CASE(
    "feedback follows what it was worth for programs of a like shape, and a plan replaces it") {
  const source_files loops{
      {"k", "for (i = 0; i < n; ++i) for (j = 0; j < n; ++j) y[i] += a[i * n + j];"}};
  const source_files branches{{"k", "if (a) { return f(x, y); } else { while (p) p = p->next; }"}};
  const pleach::detail::feedback_policy policy{
      {{loops, {{"profiler", 0.3}, {"debugger", -0.1}}},
       {branches, {{"profiler", -0.1}, {"debugger", 0.3}}}}};
  const auto tool = [](const char* name) {
    return feedback_tool{
        name, [=](const source_files& /*unused*/) { return fmt::format("{} speaks", name); }};
  };
  const std::vector tools{tool("profiler"), tool("debugger")};
  const source_files renamed{
      {"k", "for (r = 0; r < m; ++r) for (c = 0; c < m; ++c) out[r] += w[r * m + c];"}};
  CHECK(*pleach::detail::guidance(renamed, tools, policy) ==
        "# Feedback: profiler\nprofiler speaks\n\n");
  CHECK(*pleach::detail::guidance(branches, tools, policy) ==
        "# Feedback: debugger\ndebugger speaks\n\n");
  const model strong = [](const prompt& p) {
    return reply{p.user.find("profiler speaks") != std::string::npos ? "tile it" : "?"};
  };
  CHECK(*pleach::detail::guidance(renamed, tools, policy, strong) == "# Plan\ntile it\n\n");
}
