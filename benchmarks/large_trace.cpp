// Reading a PyTorch trace of 500 MB beside one of 50 MB: the ratio of times, and the peak memory.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <pleach/core/clock.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/io/profiles/read_profile.hpp>

namespace {

void write_trace(const std::filesystem::path& path, std::streamoff bytes) {
  std::ofstream out(path);
  out << R"({"traceEvents": [{})";
  for (std::uint64_t i = 0; i % 1000 != 0 || out.tellp() < bytes; ++i) {
    out << fmt::format(
        R"(,{{"ph": "X", "cat": "{}", "name": "void gemm<half, {}>", "pid": 0, "tid": 7, )"
        R"("ts": {}.125, "dur": {}.5, "args": {{"stream": 7, "grid": [64, 1, 1], "correlation": {}}}}})"
        "\n",
        i % 3 == 0 ? "kernel" : "cpu_op", i % 500, 1'700'000'000'000 + i, i % 90, i);
  }
  out << "]}";
}

double seconds_to_read(const std::filesystem::path& path) {
  std::ifstream in(path);
  return pleach::seconds_of(
      [&] { benchmark::DoNotOptimize(pleach::detail::read_profile(in).value()); });
}

void large_trace(benchmark::State& state) {
  const auto folder = pleach::detail::scratch_folder::make().value();
  write_trace(folder.path() / "small", 50'000'000);
  write_trace(folder.path() / "large", 500'000'000);
  while (state.KeepRunning()) {
    const double before = seconds_to_read(folder.path() / "small");
    const double large = seconds_to_read(folder.path() / "large");
    state.counters["time_ratio"] = 2 * large / (before + seconds_to_read(folder.path() / "small"));
  }
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_mb"] = static_cast<double>(usage.ru_maxrss) / 1e3;
}
BENCHMARK(large_trace)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
