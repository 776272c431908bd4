// What a campaign leaves behind: its journal, knowledge, credit, text and report.
#include <cmath>
#include <filesystem>
#include <pleach/html/report.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/pleach.hpp>
#include <pleach/report/graphviz.hpp>
#include <pleach/report/settings_header.hpp>
#include <string>

#include "formula.hpp"

namespace compatibility {
namespace {

TEST_CASE("a journal resumes its campaign, and gives a report") {
  const folder dir;
  const std::filesystem::path file = dir / "journal.jsonl";
  {
    pleach::campaign first{switches(), {.max_trials = 1}};
    pleach::journal log =
        pleach::journal::open(file, first, pleach::journal_options{.sync = false}).value();
    log.set_context(R"({"size":1})").value();
    first.run(formula{}).value();
  }
  {
    pleach::campaign other_seed{switches(), {.seed = 9}};
    const bool opens = static_cast<bool>(pleach::journal::open(file, other_seed));
    CHECK((!opens || !other_seed.ask()));
  }
  pleach::campaign search{switches()};
  const pleach::journal log = pleach::journal::open(file, search).value();
  CHECK(log.context() == R"({"size":1})");
  expect_fused(search.run(formula{}).value());

  std::string context;
  const pleach::journal::reader ignore = [](const pleach::event& /*unused*/) {
    return pleach::result<>{};
  };
  pleach::journal::read(file, ignore, &context).value();
  CHECK(context == log.context());
  static_assert(pleach::journal::version >= 1);
  static_assert(pleach::journal::max_record_mb >= 64);

  const pleach::report_files to{
      .html = dir / "page.html", .csv = dir / "trials.csv", .dot = dir / "tree.dot"};
  CHECK(pleach::write_report(dir.path(), to).value() == to.html);
  CHECK(contains(dir.read("trials.csv"), "fuse"));
  CHECK(contains(dir.read("tree.dot"), "digraph"));
}

TEST_CASE("a knowledge base hands a recipe to the next campaign") {
  const folder dir;
  const pleach::knowledge_key key{.workload = "a formula",
                                  .family = "formulas",
                                  .hardware = "none",
                                  .instruction_set = "none",
                                  .versions = {{"formula", "1"}}};
  const pleach::knowledge_base base(dir / "knowledge");
  CHECK(base.recall(key)->recipes.empty());
  pleach::campaign first{switches()};
  first.run(formula{}).value();
  base.remember(first, key, {"fuse first"}).value();

  const pleach::knowledge known = base.recall(key).value();
  CHECK(known.warnings.empty());
  CHECK(!known.lessons.empty());
  CHECK(known.failures.at(0).count > 0);
  pleach::campaign second{known, {.priors = known.priors}};
  expect_fused(second.run(formula{}).value());
  CHECK(known.shortfalls(second.tree()).empty());
  CHECK(std::string(pleach::knowledge::recipe_kind) == "recipe");

  const pleach::knowledge_entry entry = pleach::distil(first, key);
  CHECK(entry.speedup == doctest::Approx(2));
  CHECK(entry.recipe.at(0).proposal.action.key == "fuse");
  CHECK(pleach::recall({entry}, key).recipes.size() == 1);
  base.store("by-hand", entry).value();
}

TEST_CASE("credit goes to the change that earned it") {
  pleach::campaign search{switches()};
  search.run(formula{}).value();
  const pleach::credit_options options{.budget = 16,
                                       .pairs = 6,
                                       .warmup = 0,
                                       .tolerance = 0.02,
                                       .failed_subsets = pleach::failed_subset::leave_out};
  options.validate().value();
  const pleach::credit earned = pleach::measure_credit(formula{}, search, options).value();
  const pleach::kept_change& change = earned.changes.at(0);
  CHECK(change.action.key == "fuse");
  CHECK(change.still_gives.value().value == doctest::Approx(2));
  CHECK(change.pays);
  CHECK(change.in_smallest);
  CHECK(earned.game.banzhaf.at(0).value().value == doctest::Approx(std::log(2)));
  CHECK(earned.smallest.hash() == earned.best.hash());
  CHECK(!earned.smallest_speedup);
  CHECK(earned.subsets > 0);
  CHECK(earned.failed_subsets == 0);
  CHECK(earned.options.tolerance == 0.02);
  CHECK(earned.origin == pleach::origin::modelled);
  CHECK(contains(pleach::credit_text(earned), "fuse"));

  const folder dir;
  pleach::write_credit(dir.path(), earned).value();
  CHECK(contains(dir.read("credit.json"), "pleach-credit"));
}

TEST_CASE("a campaign can be put into words") {
  std::string heard;
  pleach::campaign search{switches()};
  search.observe(pleach::progress{[&](const std::string& line) { heard += line; }});
  const pleach::summary found = search.run(formula{}).value();
  CHECK(contains(heard, "fuse"));
  CHECK(contains(pleach::summary_text(found), "fuse"));
  CHECK(contains(pleach::tree_text(search.tree(), 2), "fuse"));
  CHECK(contains(pleach::tree_dot(search.tree(), found.origin), "fuse"));
  CHECK(pleach::front_text(search.tree(), search.options().limits).empty());
  CHECK(contains(pleach::settings_header({{"tile", 32}}, "from a formula"), "k_tile"));
}

}  // namespace
}  // namespace compatibility
