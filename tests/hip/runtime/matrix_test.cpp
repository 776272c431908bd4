// The whole space of the GEMM for the matrix cores.
#include <future>
#include <map>
#include <pleach/hip/compiler.hpp>
#include <pleach/hip/host_device.hpp>
#include <pleach/space/models/points.hpp>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/hip_sources.hpp"

TEST_CASE("every point of the MFMA space passes the gate on the host" *
          doctest::test_suite("matrix")) {
  // gfx950's space holds that of every other architecture.
  const pleach::space all = hip_kernels::matrix_space("gfx950");
  const std::vector<pleach::detail::point> points = pleach::detail::list_points(all).value();
  const std::string source = test::hip_sources().at("matrix_gemm.hip");
  const std::size_t splits = all.parameters().back().values().size();  // they share a build
  const std::size_t workers = std::max(1U, std::thread::hardware_concurrency());
  const auto faults_of = [&](std::size_t worker) {
    auto host = pleach::hip::host_device::open({.architecture = "gfx950"}).value();
    std::vector<std::string> faults;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (i / splits % workers != worker) continue;
      const pleach::configuration c = all.decode(points[i]);
      const std::string fault = hip_kernels::fault_in(
          hip_kernels::check_matrix_gemm(host, source, c, (i + i / splits) % 2 == 0));
      faults.push_back(fault.empty() ? "" : c.text() + ": " + fault);
    }
    return faults;
  };
  std::vector<std::future<std::vector<std::string>>> parts;
  while (parts.size() < workers)
    parts.push_back(std::async(std::launch::async, faults_of, parts.size()));
  std::size_t checked = 0;
  for (auto& part : parts) {
    for (const std::string& fault : part.get()) {
      CHECK(fault == "");
      ++checked;
    }
  }
  MESSAGE(checked, " points");
  CHECK(checked == points.size());
}

TEST_CASE("a wrong layout, a lost barrier and a split that overwrites fail that gate" *
          doctest::test_suite("compiler")) {
  auto host = pleach::hip::host_device::open().value();
  const auto fault = [&](const char* right, const char* wrong, const pleach::configuration& c) {
    const std::string source =
        test::hip_sources("matrix_gemm.hip", right, wrong).at("matrix_gemm.hip");
    return hip_kernels::fault_in(hip_kernels::check_matrix_gemm(
        host, source, *hip_kernels::matrix_space("gfx942").complete(c), true));
  };
  CHECK(fault("", "", {{"MFMA", 32}, {"SPLIT_K", 2}}) == "");
  CHECK(fault("(e / 4 * groups + group) * 4 + e % 4", "group * 16 + e", {{"MFMA", 32}}) != "");
  CHECK_HAS(fault("if (STAGES == 1) __syncthreads();", "", {}), "a missing barrier");
  CHECK(fault("unsafeAtomicAdd(y + (size_t)r * n + c, sum)", "y[(size_t)r * n + c] = sum",
              {{"SPLIT_K", 2}}) != "");
}

TEST_CASE("hiprtc compiles the kernels for each architecture that it knows" *
          doctest::test_suite("compiler")) {
  const pleach::source_files sources = test::hip_sources();
  const std::vector<std::string> known = pleach::hip::detail::known_architectures();
  std::string compiled;
  for (const std::string architecture : {"gfx90a", "gfx942", "gfx950", "gfx1201"}) {
    if (std::count(known.begin(), known.end(), architecture) == 0) continue;
    std::map<std::string, pleach::space> spaces = hip_kernels::spaces();
    if (hip_kernels::has_matrix_cores(architecture))
      spaces.emplace("matrix_gemm", hip_kernels::matrix_space(architecture));
    for (const auto& [name, space] : spaces) {
      const auto made = pleach::hip::compiler(architecture)(
          {name,
           "#include <hip/hip_fp16.h>\n" + sources.at(name + ".hip"),
           {{"common.hip", sources.at("common.hip")}},
           *space.complete({})});
      CHECK_MESSAGE(made.resources.has_value(), name, ": ",
                    made.failure.value_or(pleach::failure{}).log);
    }
    compiled += " " + architecture;
  }
  MESSAGE(pleach::hip::compiler::version(), ":", compiled);
  CHECK(!compiled.empty());
}
