// A spec of `pleach tune`, read and run from C++.
#include <pleach/tune/command_target.hpp>
#include <pleach/tune/dry_run.hpp>
#include <pleach/tune/read_spec.hpp>
#include <pleach/tune/spec_on_slurm.hpp>
#include <pleach/tune/spec_run.hpp>
#include <string>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

struct stored_spec {
  folder dir;

  stored_spec() { dir.restore("v1-unfinished"); }
  [[nodiscard]] pleach::spec read() const {
    return pleach::read_spec(dir / "credited.json").value();
  }
};

TEST_CASE_FIXTURE(stored_spec, "a spec's keys read back as members") {
  const pleach::spec s = read();
  CHECK(equivalent(s.folder, dir.path()));
  CHECK(s.sources == s.folder);
  CHECK(s.space.parameters().size() == 2);
  CHECK(s.baseline["tile"] == 8);
  CHECK(s.options.max_trials == 40);
  CHECK(s.workers == 1);
  CHECK(s.max_speedup == 50);
  CHECK(s.knowledge.workload == "a formula");
  CHECK(s.credit.value().pairs == 2);
  CHECK(s.warnings.empty());
  CHECK(contains(s.text, "bench.sh"));
  CHECK(!s.editable);
  CHECK(s.task.empty());
  CHECK(!s.tuners().members.empty());
  CHECK(contains(pleach::parse_spec(R"({"no_such_key": 1})", dir.path()).error().message,
                 "no_such_key"));
  CHECK(!pleach::work_on_spec(dir / "credited.json", dir / "missing.job"));
}

TEST_CASE_FIXTURE(stored_spec, "a spec's commands are a target") {
  const pleach::spec s = read();
  const pleach::command_target target = pleach::command_target::open(s, dir / "run").value();
  const pleach::state baseline({{pleach::spec::key, pleach::spec::key, s.baseline}});
  CHECK(!target.build(baseline));
  CHECK(target.check(baseline).gate.value().pass);
  CHECK(target.measure(baseline, 1).figure == 60);
  CHECK(target.profile(baseline)->empty());
  CHECK(target.slots().at(0).fingerprint(baseline) == target.fingerprint(baseline));
  CHECK(!pleach::command_target::owner(target.run_dir()).empty());
}

TEST_CASE_FIXTURE(stored_spec, "a dry run tries the baseline") {
  const pleach::dry_run_report tried = pleach::dry_run(read(), dir / "run").value();
  CHECK(!tried.failure);
  CHECK(tried.configurations == 12);
  CHECK(tried.checked);
  CHECK(tried.figure == doctest::Approx(60));
  CHECK(tried.noise == doctest::Approx(0));
  CHECK(tried.origin == pleach::origin::modelled);
  CHECK(tried.metrics.empty());
  CHECK(tried.shares.size() <= 1);
  CHECK(tried.build_s + tried.check_s + tried.sample_s > 0);
  CHECK(tried.least_s <= tried.most_s);
  CHECK(tried.warnings.empty());
}

TEST_CASE_FIXTURE(stored_spec, "a spec's run finds the best state, and gives credit") {
  pleach::spec_run run = pleach::spec_run::open(read(), dir / "run", dir / "knowledge").value();
  CHECK(run.run()->best.value()["tile"] == 32);
  const pleach::spec_run::campaign_type& search = run.search();
  CHECK(search.summary().speedup.value == doctest::Approx(4));
  CHECK(run.measure_credit({.pairs = 2})->changes.size() == 2);
  CHECK(run.take_warnings().empty());
}

}  // namespace
}  // namespace compatibility
