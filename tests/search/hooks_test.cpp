#include <cstdint>
#include <pleach/report/terminal.hpp>
#include <pleach/search/campaign.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"

namespace {

using hook_names = std::vector<std::string>;

pleach::proposals three_halvings() {
  return {{{"kernel", "sound"}}, {{"kernel", "wrong"}}, {{"kernel", "frowned on"}}};
}

double halved_by_each(const pleach::state& s) {
  return 8.0 / static_cast<double>(1U << s.actions().size());
}

}  // namespace

TEST_CASE("hooks and policies that are given by name are called, and the summary lists them") {
  const auto review = [](const pleach::trial_evidence& e) {
    return e.trial.action().key == "frowned on" ? pleach::ruling::reject("no")
                                                : pleach::ruling::approve();
  };
  pleach::campaign search{three_halvings(), {}, {.review = review}};
  int restarts = 0;
  const pleach::summary found =
      search
          .run({.measure = [](const pleach::state& s,
                              std::uint64_t /*seed*/) { return halved_by_each(s); },
                .check = [](const pleach::state& s) { return !s.has("wrong"); },
                .start_afresh = [&] { ++restarts; }})
          .value();
  CHECK((found.best->has("sound") && found.best->actions().size() == 1));
  CHECK(restarts > 0);
  CHECK(found.hooks == hook_names{"measure", "check", "start_afresh", "review"});
  CHECK_HAS(summary_text(found), "hooks     measure, check, start_afresh, review\n");
}

TEST_CASE("a hook that is left out is not taken for one that passes") {
  const pleach::target_hooks bare{.measure = halved_by_each};
  const pleach::summary found = pleach::campaign{three_halvings()}.run(bare).value();
  CHECK((!found.checked && found.kept == 3));
  CHECK(found.hooks == hook_names{"measure"});
}

TEST_CASE("a stopping rule that is given by name takes the place of the default") {
  const pleach::policies never{.stopping_rule = [](auto /*pairs*/, const auto& /*plan*/) {
    return pleach::verdict::not_better;
  }};
  pleach::campaign search{three_halvings(), {}, never};
  CHECK(search.run(halved_by_each).value().kept == 0);
}

TEST_CASE("a class's misspelt member is missing from the summary's hooks") {
  struct target {
    static double measure(const pleach::state& s) { return halved_by_each(s); }
    static bool check(const pleach::state& /*s*/) { return true; }
    [[maybe_unused]] static bool check_heldout(const pleach::state& /*s*/) { return false; }
  };
  struct policy {
    static std::vector<pleach::request> inspect(const pleach::situation& /*s*/) { return {}; }
    [[maybe_unused]] static pleach::ruling reveiw(const pleach::trial_evidence& /*e*/) {
      return {};
    }
  };
  pleach::campaign search{three_halvings(), {}, pleach::critic{policy{}, pleach::default_critic{}}};
  CHECK(search.run(target{}).value().hooks == hook_names{"measure", "check", "inspect"});
}
