#include "kernels/hip/gemm_devices.hpp"
#include "kernels/hip/gemm_table.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

namespace {

hip_kernels::gemm_model mi300x() { return hip_kernels::model_of("gfx942", "bf16")->model; }

}  // namespace

TEST_CASE("the GEMM model charges for a launch, for whole tiles and for whole rounds of them") {
  hip_kernels::gemm_model model = mi300x();
  CHECK(model.best_microseconds({}) == doctest::Approx(model.rates.launch_us).epsilon(0.3));
  model.rates.memory_bytes = 1e30;
  const auto busy = [&](double m) {
    return model.microseconds({.m = m, .n = 256, .k = 4096}, {.m = 256, .n = 256}) -
           model.rates.launch_us;
  };
  CHECK(busy(1) == doctest::Approx(busy(256 * 304)));
  CHECK(busy(256 * 304 + 1) == doctest::Approx(2 * busy(256 * 304)));
}

TEST_CASE(
    "the GEMM model splits a long sum over idle units, and reads again what the cache lacks") {
  hip_kernels::gemm_model model = mi300x();
  const auto gain_of_split = [&](const hip_kernels::gemm_problem& p) {
    return model.microseconds(p, {}) / model.microseconds(p, {.split = 8});
  };
  CHECK(gain_of_split({.m = 16, .n = 256, .k = 16384}) > 4);
  CHECK(gain_of_split({.m = 8192, .n = 8192, .k = 512}) < 0.5);
  const hip_kernels::gemm_problem large{.m = 8192, .n = 8192, .k = 4096};
  const double cached = model.microseconds(large, {.m = 32, .n = 32});
  model.device.cache_bytes = 1 << 20;
  CHECK(model.microseconds(large, {.m = 32, .n = 32}) > cached);
}

TEST_CASE("a fit from the published peaks finds a planted GPU again") {
  pleach::random_source random(1);
  std::vector<hip_kernels::timed_gemm> times;
  while (times.size() < 40) {
    const auto size = [&] { return std::round(std::exp2(14 * random.uniform())); };
    hip_kernels::timed_gemm& t =
        times.emplace_back(80, hip_kernels::gemm_problem{1, size(), size(), size()});
    t.microseconds = t.modelled(mi300x());
  }
  const hip_kernels::gemm_model found =
      fitted(*hip_kernels::published_model("gfx942", "bf16"), times);
  CHECK(found.rates.launch_us == doctest::Approx(mi300x().rates.launch_us).epsilon(0.1));
  for (const hip_kernels::timed_gemm& t : times)
    CHECK(t.modelled(found) == doctest::Approx(t.microseconds).epsilon(0.15));
}

TEST_CASE("only what was fitted is called calibrated, and a prediction never reads a time") {
  CHECK(hip_kernels::model_of("gfx90a:xnack-", "f32")->calibrated);
  CHECK(!hip_kernels::model_of("gfx950", "bf16")->calibrated);
  CHECK_HAS(test::problem(hip_kernels::model_of("gfx1201", "bf16")), "and not 'gfx1201'");
  CHECK_HAS(test::problem(hip_kernels::model_of("gfx942", "fp4")), "and not 'fp4'");
  const test::folder dir;
  const auto path = dir.write("t.csv", "K;us;M;N\r\n4096;none;1;64\r\n");
  const auto rows = hip_kernels::read_gemms(path, 304, false);
  CHECK((rows->at(0).units == 304 && rows->at(0).problem.k == 4096 &&
         rows->at(0).problem.batch == 1));
  CHECK_HAS(test::problem(hip_kernels::read_gemms(path, 304, true)), "line 2, column 'us'");
  CHECK_HAS(
      test::problem(hip_kernels::read_gemms(dir.write("t.csv", "m,n,k\n1,0,1\n"), 304, false)),
      "line 2, column 'n': it must be a whole number");
}

TEST_CASE("the shipped constants fit the times that they came from" *
          doctest::skip(test::data_folder() == nullptr)) {
  for (const auto& [file, architecture, type] : {std::array{"aiter_gfx942_bf16", "gfx942", "bf16"},
                                                 {"aiter_gfx942_a8w8_blockscale", "gfx942", "a8w8"},
                                                 {"neusight_mi210_fp32", "gfx90a", "f32"},
                                                 {"tracelens_mi300x_bf16", "gfx942", "bf16"}}) {
    const auto rows = hip_kernels::read_gemms(
        std::string(test::data_folder()) + "/gemm_times/" + file + ".csv", 1, true);
    const hip_kernels::gemm_model model = hip_kernels::model_of(architecture, type)->model;
    std::size_t close = 0;
    for (const hip_kernels::timed_gemm& t : rows.value())
      close += std::abs(t.modelled(model) / t.microseconds - 1) < 0.15 ? 1U : 0U;
    CHECK_MESSAGE(2 * close > rows->size(), file);
  }
}
