#include <zlib.h>

#include <pleach/io/gzip.hpp>
#include <pleach/io/profiles/read_profile.hpp>
#include <sstream>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

using namespace pleach;

namespace {

/// "name calls ns share; ..." or the error.
std::string kernels_in(const std::string& text) {
  std::istringstream in(text);
  const auto times = pleach::detail::read_profile(in);
  if (!times) return times.error().message;
  std::string out;
  for (const kernel_times::kernel& k : times->kernels)
    out += fmt::format("{} {} {} {:.2f}; ", k.name, k.calls.value_or(0), k.total_ns.value_or(0),
                       k.share);
  return out + detail::join(times->warnings, "");
}

std::filesystem::path write_gzip(const test::folder& dir, const std::string& text) {
  gzFile file = ::gzopen((dir / "p.gz").c_str(), "wb");
  ::gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  ::gzclose(file);
  return dir / "p.gz";
}

constexpr const char* small_trace = R"({"deviceProperties": [{"name": "gpu"}], "traceEvents": [
  {"ph": "X", "cat": "kernel", "name": "gemm<1, 2>", "dur": 1000, "args": {"name": "inner", "dur": 7, "grid": [1]}},
  {"ph": "X", "cat": "gpu_user_annotation", "name": "step", "dur": 4000}, {"ph": "M", "name": "process_name"},
  {"ph": "X", "name": "no category", "dur": 5}, {"name": "norm", "dur": 1000.0, "cat": "Kernel", "ph": "X"},
  {"ph": "X", "cat": "kernel", "name": "gemm<1, 2>", "dur": 2000}], "after": [{"ph": "X", "cat": "kernel", "name": "no", "dur": 1}]})";

}  // namespace

TEST_CASE("every profiler's file gives the same kernels") {
  for (
      const char* text :
      {small_trace,
       R"([{"ph":"X","cat":"kernel","name":"norm","dur":1e3},{"ph":"X","cat":"kernel","name":"gemm<1, 2>","dur":1500},
               {"ph":"X","cat":"kernel","name":"gemm<1, 2>","dur":1500}])",
       "Name,Calls,TotalDurationNs,AverageNs,Percentage\nnorm.kd,1,1000000,1e6,2.5e+01\n\"gemm<1, "
       "2> [clone .kd]\",2,3000000,0,75\n",
       "KIND,KERNEL_NAME,START_TIMESTAMP,END_TIMESTAMP\nK,\"gemm<1, "
       "2>\",90071992547409931,90071992549409930\n"
       "K,norm,5,1000005\nK,\"gemm<1, 2>\",0,1000001\n",
       "[1/1] Executing 'cuda_gpu_kern_sum'\n\nTime (%),Total Time "
       "(ns),Instances,Name\n75,3000000,2,\"gemm<1, 2>\"\n25,1000000,1,norm\n",
       "Time(%),Total Time,Instances,Average,Name\n75,3000000,2,0,\"gemm<1, "
       "2>\"\n25,1000000,1,0,norm\n100,4000000,3,,Total\n",
       "==PROF== Connected\nID,Kernel Name,Metric Name,Metric Unit,Metric Value,Rule\n0,\"gemm<1, "
       "2>\",Duration,us,\"1,500.00\"\n"
       "0,\"gemm<1, 2>\",gpu__time_duration.sum,ms,1.5\n0,\"gemm<1, "
       "2>\",Registers,,n/a\n1,norm,Duration,msecond,1\n2,\"gemm<1, 2>\",Duration,ms,1.5\n"}) {
    CAPTURE(text);
    CHECK(kernels_in(text) == "gemm<1, 2> 2 3000000 0.75; norm 1 1000000 0.25; ");
  }
}

TEST_CASE("a perf report gives shares of each symbol's own time") {
  CHECK(kernels_in("# Samples: 1K\n# Overhead  Command  Shared Object  Symbol\n  30.00%  a  a  [.] "
                   "f(int, int)\n  10,00%  a  [kernel]  [k] g   \n") ==
        "f(int, int) 0 0 0.75; g 0 0 0.25; ");
  CHECK(kernels_in("# Children  Self  Command  Symbol\n  99.00%  0.00%  a  [.] main\n   "
                   "|--75.00%--f\n  75.00%  75.00%  a  [.] f\n") == "f 0 0 1.00; ");
}

TEST_CASE(
    "what is no profile of kernels is refused for its true reason, and a cut one gets a warning") {
  const std::string stats = "Name,Calls,TotalDurationNs,Percentage\n";
  CHECK_HAS(kernels_in(stats + "hipMemcpy,1,5,60\n__hipPushCallConfiguration,1,4,40\n"),
            "calls of the runtime");
  CHECK_HAS(kernels_in(stats + "CopyDeviceToHost,1,5,60\nCopyHostToDevice,1,4,40\n"),
            "it times copies");
  CHECK_HAS(kernels_in("Kind,Direction,Start_Timestamp,End_Timestamp\nCOPY,H2D,1,2\n"),
            "it times copies");
  CHECK_HAS(kernels_in(stats + "gemm,1,5,60\n"), "sum to 60.0, so it was cut");
  CHECK_HAS(kernels_in(stats + "gemm,1,-5,60\n"), "line 2");
  CHECK_HAS(kernels_in(stats), "no kernel that took any time");
  CHECK_HAS(kernels_in("Kernel_Name,Start_Timestamp,End_Timestamp\nk,9,5\n"),
            "ends before it starts");
  CHECK_HAS(kernels_in(R"({"benchmarks": []})"), "no trace events");
  CHECK_HAS(kernels_in(R"([{"ph": "X", "cat": "cpu_op", "name": "a", "dur": 1}])"),
            "no kernel that took any time");
  CHECK_HAS(kernels_in(std::string(small_trace).substr(0, 186) + " "), "the trace is");
  CHECK_HAS(kernels_in(std::string(1000, '[')), "nests deeper");
  CHECK_HAS(kernels_in("a,b\n1,2\n"), "no profile that pleach knows");
  CHECK(kernels_in(" \n") == "it is empty");
}

TEST_CASE("a hybrid processor's two tables count by their events, and other events not at all") {
  const auto table = [](const char* event, int count, const char* symbol) {
    return fmt::format(
        "# Samples: 9 of event '{}'\n# Event count (approx.): {}\n# Overhead  Command  Symbol\n"
        "  100.00%  a  [.] {}\n",
        event, count, symbol);
  };
  const std::string hybrid =
      table("cpu_atom/cycles/P", 200, "idle") + table("cpu_core/cycles/P", 1800, "work");
  CHECK(kernels_in(hybrid) == "work 0 0 0.90; idle 0 0 0.10; ");
  const std::string with_faults = kernels_in(table("page-faults", 5000, "touch") + hybrid);
  CHECK(with_faults.starts_with("work 0 0 0.90; idle 0 0 0.10; it has several events"));
  CHECK_HAS(with_faults, "and not 'page-faults'");
}

TEST_CASE("a dispatch counts once, however many counters it has") {
  const std::string header = "Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\n";
  for (const char* rows :
       {"k,A,0,10\nk,B,0,10\nk,A,20,50\nk,B,20,50\n", "k,A,0,10\nk,A,20,50\nk,B,0,10\nk,B,20,50\n",
        "k,A,0,10\nk,A,0,10\nk,A,20,50\nk,A,20,50\n"})
    CHECK(kernels_in(header + rows) == "k 2 40 1.00; ");
  CHECK_HAS(kernels_in("Kernel_Name,Counter_Name,Counter_Value\nk,A,1\n"), "--kernel-trace");
}

TEST_CASE("a kernel that lasts across others of its own stream is named") {
  const auto trace = [](int stream_of_long_one) {
    const auto event = [](const char* name, int stream, int start, int length) {
      return fmt::format(
          R"({{"ph": "X", "cat": "kernel", "name": "{}", "pid": 0, "tid": {}, "ts": {}, "dur": {}}})",
          name, stream, start, length);
    };
    std::string text = "[";
    for (int i = 0; i < 50; ++i) text += event("step", 7, 10 + 10 * i, 9) + ",";
    return text + event("graph", stream_of_long_one, 0, 2000) + "]";
  };
  CHECK_HAS(kernels_in(trace(7)), "one call of 'graph' lasts 2 ms, across at least 50 other");
  CHECK(kernels_in(trace(8)) == "graph 1 2000000 0.82; step 50 450000 0.18; ");
}

TEST_CASE("a damaged event is skipped and counted") {
  const std::string kernel = R"({"ph": "X", "cat": "kernel", "name": "k", "dur": 1})";
  for (const char* damaged :
       {R"({"ph": "X", "cat": "user_annotation", "name": "mode="fast"", "args": {"a": {}}})",
        R"({"ph": "X", "cat": "user_annotation", "name": "a 5" disk", "dur": 3})",
        R"({"ph": "X", "cat": "cpu_op", "name": "C:\models", "dur": 3})",
        R"({"ph": "X", "cat": "kernel", "name": "k", "dur": -4})"}) {
    CAPTURE(damaged);
    CHECK_HAS(kernels_in(fmt::format("{{\"traceEvents\": [{0},\n{1},\n{0}]}}", kernel, damaged)),
              "k 2 2000 1.00; skipped 1 damaged event");
  }
  CHECK_HAS(kernels_in("Kernel_Name,Start_Timestamp,End_Timestamp\nk,1,3\nk,9,x\nk,4,6\n"),
            "k 2 4 1.00; skipped 1 damaged event");
}

TEST_CASE("a thousands mark in whole nanoseconds is no decimal comma") {
  CHECK(kernels_in("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n"
                   "0,k,Duration,nsecond,\"12,750\"\n") == "k 1 12750 1.00; ");
}

TEST_CASE("a table that has been through a spreadsheet gives the same kernels") {
  const std::string trace = "Kernel_Name,Start_Timestamp,End_Timestamp\n";
  for (const char* row : {"k,100000.0,100500.0\n", "k,\"100,000\",\"100,500\"\n"})
    CHECK(kernels_in(trace + row) == "k 1 500 1.00; ");
  CHECK_HAS(kernels_in(trace + "k,1.00E+05,1.01E+05\n"), "is not a timestamp");
  CHECK(kernels_in("Name,Calls,TotalDurationNs,Percentage\nk,1,5,100%\n") == "k 1 5 1.00; ");
}

TEST_CASE("other tables in the same file are not taken for kernels") {
  CHECK(kernels_in("Time (%),Total Time (ns),Instances,Name\n100,5,1,k\n\n"
                   "Time (%),Total Time (ns),Num Calls,Name\n100,9,1,poll\n") ==
        "k 1 5 1.00; skipped the tables after the kernels' summary");
  const std::string header = "Name,Calls,TotalDurationNs,Percentage\n";
  CHECK_HAS(kernels_in(header + "k,1,5,100\n" + header + "hipMalloc,1,9,100\n"), "several tables");
}

TEST_CASE("rocprof's results are read, without a dispatch whose start is missing") {
  CHECK_HAS(kernels_in("Index,KernelName,BeginNs,EndNs\n0,k.kd,7000000000000,7000000000040\n"
                       "1,j.kd,0,7000000000090\n"),
            "k 1 40 1.00; skipped 1 damaged event");
}

TEST_CASE("a launch for which ncu has no duration is counted aloud") {
  CHECK(kernels_in("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n"
                   "0,k,duration,ns,7\n1,j,Registers,,32\n1,j,Threads,,64\n") ==
        "k 1 7 1.00; skipped 1 call with no Duration");
}

TEST_CASE("rocpd's database and its summaries are read") {
  CHECK(kernels_in("Name,Calls,Duration (Nsec),Percent (Inc)\ngemm,2,300,75\nnorm,1,100,25\n") ==
        "gemm 2 300 0.75; norm 1 100 0.25; ");
  CHECK_HAS(kernels_in(std::string("SQLite format 3") + '\0'), "rocpd convert");

  const test::folder dir;
  const auto database = [&](const char* name, const char* statements) {
    const char* script =
        "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    REQUIRE(!run_process({"python3", "-c", script, dir / name, statements}).failure);
    return test::run_pleach(dir, {"profile", name, "--json"});
  };
  const auto read = database("run.db", R"(
      CREATE TABLE rocpd_info_kernel_symbol(id, guid, display_name);
      CREATE TABLE rocpd_kernel_dispatch(guid, agent_id, queue_id, stream_id, kernel_id, start, end);
      INSERT INTO rocpd_info_kernel_symbol VALUES (1, 'a', 'gemm'), (1, 'b', 'norm');
      INSERT INTO rocpd_kernel_dispatch VALUES
        ('a', 0, 0, 0, 1, 0, 100), ('a', 0, 0, 0, 1, 100, 300), ('b', 0, 0, 0, 1, 0, 100);)");
  REQUIRE_MESSAGE(read.status == 0, read.err);
  CHECK(read.json()["kernels"][0].dump() ==
        R"({"name":"gemm","calls":2,"total_ns":300,"share":0.75})");
  CHECK(read.json()["format"] == "a rocpd database");
  CHECK_HAS(database("other.db", "CREATE TABLE t(x);").err, "not one of rocpd's");
  CHECK_HAS(database("endless.db", R"(CREATE VIEW kernels AS
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
      SELECT 'k' AS name, i AS start, i + 1 AS end FROM n;)")
                .err,
            "far more work than its size explains");
}

TEST_CASE("large files are read in pieces, within limits" * doctest::test_suite("statistics")) {
  std::string trace = "a title\nKernel_Name,Start_Timestamp,End_Timestamp\n";
  for (int i = 0; i < 400'000; ++i) trace += "\"two\nlines\",1000000000,1000000003\n";
  CHECK(kernels_in(trace) == "two\nlines 400000 1200000 1.00; ");
  CHECK_HAS(kernels_in(trace + "k,1,x\n"), "line 800003,");
  CHECK_HAS(kernels_in("{\"a\": \"" + std::string(24U << 20U, 'x') + "\"}"), "longer than 16 MiB");
  const test::folder dir;
  std::string bomb = "[{}";
  while (bomb.size() < 20U << 20U) bomb += ",{}                                                ";
  CHECK_HAS(test::problem(read_file(write_gzip(dir, bomb + "]"), pleach::detail::read_profile)),
            "expands more than 300-fold");
}

TEST_CASE("pleach profile reads gzip by its content, and refuses it when it is cut") {
  const test::folder dir;
  const auto path = write_gzip(dir, small_trace);
  CHECK(test::run_pleach(dir, {"profile", "p.gz", "--json"}).json()["kernels"][1].dump() ==
        R"({"name":"norm","calls":1,"total_ns":1000000,"share":0.25})");
  CHECK(read_file(path, pleach::detail::read_profile)
            ->profile(1)
            .share_of(std::vector<std::string>{"other"}) == 0.25);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 4);
  const auto cut = test::run_pleach(dir, {"profile", "p.gz"});
  CHECK(cut.status == 2);
  CHECK_HAS(cut.err, "p.gz: its compressed data are damaged or cut short");
  CHECK_HAS(test::run_pleach(dir, {"profile", "none"}).err, "none: No such file");
}

TEST_CASE("real profiles are read, and other tools' results are not taken for profiles" *
          doctest::test_suite("statistics") * doctest::skip(test::data_folder() == nullptr)) {
  int read = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           std::filesystem::path(test::data_folder()) / "formats")) {
    if (!entry.is_regular_file()) continue;
    const std::string tool = entry.path().parent_path().filename();
    const bool profiler = tool.starts_with("rocprof") || tool.ends_with("_csv") ||
                          tool == "torch_trace" || tool == "perf_report";
    const auto times = read_file(entry.path(), pleach::detail::read_profile);
    CAPTURE(entry.path());
    CHECK(static_cast<bool>(times) ==
          (profiler && !entry.path().filename().string().starts_with("not_kernels")));
    read += times ? 1 : 0;
  }
  CHECK(read == 17);
}
