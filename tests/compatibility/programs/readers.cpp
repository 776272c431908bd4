// The readers of other tools' files.
#include <istream>
#include <pleach/io/game_table.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/npy.hpp>
#include <pleach/io/read_profile.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/t1_space.hpp>
#include <sstream>
#include <string>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

TEST_CASE("a profiler's file gives a profile") {
  const folder dir;
  dir.write(
      "stats.csv",
      "Name,Calls,TotalDurationNs,AverageNs,Percentage\ngemm,3,300,100,75\nnorm,1,100,100,25\n");
  const auto read = [](std::istream& in) { return pleach::read_profile(in); };
  const pleach::kernel_times times = pleach::read_file(dir / "stats.csv", read).value();
  CHECK(!times.format.empty());
  CHECK(times.warnings.empty());
  const pleach::kernel_time& largest = times.kernels.at(0);
  CHECK(largest.name == "gemm");
  CHECK(largest.calls == 3);
  CHECK(largest.total_ns == 300);
  CHECK(largest.share == doctest::Approx(0.75));
  CHECK(times.profile(10).begin()->name == "gemm");
}

TEST_CASE("a benchmark's output gives a sample") {
  const pleach::sample_fields wanted{.name = "time.ms",
                                     .row = "",
                                     .workload = {"size"},
                                     .metrics = {"memory_mb"},
                                     .origin = pleach::origin::recorded};
  const pleach::sample s =
      pleach::read_sample(R"({"time": {"ms": 2}, "size": 64, "memory_mb": 9})", wanted).value();
  CHECK(s.figure == 2);
  CHECK(contains(s.workload, "64"));
  CHECK(s.metrics.at("memory_mb") == 9);
  CHECK(s.origin == pleach::origin::recorded);
  CHECK(!pleach::read_sample("nothing", wanted));
}

TEST_CASE("tables give a recorded space and a game") {
  std::istringstream timings("tile,status,time_ms\n8,ok,2\n16,compile_error,\n");
  CHECK(pleach::read_recorded_space(timings)->best_time_ms() == 2);

  const folder dir;
  dir.write("game.csv", "coalition,value,group\nnone,0,early\ndebugger,1,early\n");
  const pleach::game_table table = pleach::read_game_table(dir / "game.csv").value();
  CHECK(table.games.at(0).players.at(0) == "debugger");
  CHECK(table.groups.at(0) == "early");
  CHECK(table.warnings.empty());
}

TEST_CASE("a T1 file gives a space") {
  std::istringstream t1(R"({"ConfigurationSpace": {"TuningParameters": [
    {"Name": "tile", "Type": "int", "Values": "[8, 16]", "Default": 8}]}})");
  CHECK(pleach::read_t1_space(t1)->parameters().at(0).name() == "tile");
}

TEST_CASE("a .npy file gives an array") {
  using namespace std::string_literals;
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }\n";
  const std::string length{static_cast<char>(header.size()), '\0'};
  const std::string two = "\0\0\0\x40"s;
  std::istringstream file("\x93NUMPY\1\0"s + length + header + two);
  const pleach::npy_array array = pleach::read_npy(file).value();
  CHECK(array.shape.at(0) == 1);
  CHECK(array.values.at(0) == 2);
}

}  // namespace
}  // namespace compatibility
