// Commands, the local pool, the machine's probe and Slurm.
#include <optional>
#include <pleach/exec/local_pool.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/exec/slurm.hpp>
#include <pleach/exec/system_probe.hpp>
#include <vector>

#include "formula.hpp"

namespace compatibility {
namespace {

TEST_CASE("a command runs with every option") {
  const folder dir;
  const pleach::process_options options{
      .dir = dir.path(),
      .env = pleach::environment{{"WORD", "one"}, {"UNSET", std::nullopt}},
      .timeout_s = 60,
      .grace_s = 1,
      .memory_bytes = 1U << 30U,
      .log_bytes = 4096,
      .cancelled = [] { return false; },
      .owner = "compatibility",
      .spare_daemons = false,
      .dies_with_parent = true,
      .input = "two"};
  const pleach::process_result ran =
      pleach::run_process({"sh", "-c", "echo $WORD; cat >&2"}, options);
  CHECK(!ran.failure);
  CHECK(ran.out == "one\n");
  CHECK(ran.err == "two");
  CHECK(!ran.out_cut);
  CHECK(ran.wall_s > 0);
  CHECK(pleach::run_process({"sh", "-c", "exit 3"}).failure.value().exit_status == 3);
  CHECK(pleach::run_process({"sleep", "60"}, {.timeout_s = 0.05}).failure.value().timed_out);
}

TEST_CASE("a pool of two slots runs a campaign") {
  pleach::local_pool pool(std::vector<formula>(2), 2, pleach::host{}, pleach::sequential_rule{});
  CHECK(pool.capacity() == 2);
  pleach::campaign search{switches()};
  expect_fused(search.run(pool).value());
}

TEST_CASE("the system's probe fits the machine's watch") {
  const folder dir;
  const pleach::machine_watch watch{.probe = pleach::system_probe(dir.path(), "compatibility")};
  CHECK(watch.probe().free_disk_mb.has_value());
  CHECK(!pleach::processor_name().empty());
}

TEST_CASE("Slurm needs a worker, and a worker needs a job") {
  static_assert(pleach::executor<pleach::slurm>);
  static_assert(requires(const pleach::slurm& cluster) { cluster.idle(); });
  const folder dir;
  const pleach::slurm_options options{.worker = {},
                                      .sbatch = {"--gres=gpu:1"},
                                      .jobs = 2,
                                      .poll_s = 1,
                                      .file_wait_s = 10,
                                      .env = {},
                                      .host = {}};
  CHECK(!pleach::slurm::open(dir / "slurm", options));
  CHECK(
      !pleach::work_on(formula{}, dir / "missing.job", pleach::host{}, pleach::sequential_rule{}));
}

}  // namespace
}  // namespace compatibility
