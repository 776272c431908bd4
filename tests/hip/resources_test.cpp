#include <cstddef>
#include <pleach/hip/resources.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernels/hip/checks.hpp"
#include "tests/support/doctest.hpp"

TEST_CASE("the occupancy is the one that LLVM 22 reports") {
  struct report {
    std::string architecture;
    std::size_t threads, lds_bytes, vector_registers, scalar_registers, waves;
  };
  for (const report& r : std::vector<report>{{"gfx90a", 256, 0, 21, 25, 8},
                                             {"gfx90a", 64, 20'000, 21, 25, 1},
                                             {"gfx90a", 320, 30'000, 21, 25, 3},
                                             {"gfx90a", 768, 0, 21, 25, 6},
                                             {"gfx90a", 256, 0, 130, 25, 3},
                                             {"gfx942", 256, 0, 21, 108, 7},
                                             {"gfx950", 256, 40'000, 21, 27, 4},
                                             {"gfx908", 128, 0, 21, 25, 8},
                                             {"gfx908", 256, 0, 51, 25, 4},
                                             {"gfx1030", 256, 0, 101, 25, 9},
                                             {"gfx1100", 256, 0, 101, 25, 12},
                                             {"gfx1102", 256, 0, 101, 25, 9},
                                             {"gfx1201", 64, 20'000, 21, 25, 3},
                                             {"gfx1250", 64, 4, 21, 25, 8},
                                             {"gfx1250", 256, 100'000, 21, 25, 6},
                                             {"gfx1250", 256, 4, 131, 25, 7}}) {
    CAPTURE(r.architecture);
    const pleach::hip::resources used{.vector_registers = r.vector_registers,
                                      .scalar_registers = r.scalar_registers,
                                      .lds_bytes = r.lds_bytes,
                                      .wave_size = r.architecture.starts_with("gfx1") ? 32U : 64U,
                                      .architecture = r.architecture};
    CHECK(used.occupancy(r.threads) == r.waves);
  }
}

TEST_CASE("a work-group may have as much LDS as LLVM 22 allows it") {
  for (const auto& [name, kib] :
       {std::pair{"gfx942", 64U}, {"gfx950", 160U}, {"gfx1201", 64U}, {"gfx1250", 320U}}) {
    const pleach::hip::resources full{
        .lds_bytes = kib << 10U, .wave_size = 32, .max_threads = 256, .architecture = name};
    CHECK(!pleach::hip::resource_limits{}.check(full, {}));
    CHECK(pleach::hip::resource_limits{}.check(full, {.lds_bytes = 4}));
  }
}

TEST_CASE("the matrix cores' kernel is checked on every Instinct GPU") {
  for (const char* name : {"gfx908", "gfx90a", "gfx942", "gfx950"})
    CHECK(hip_kernels::has_matrix_cores(name));
  CHECK(!hip_kernels::has_matrix_cores("gfx1100"));
}
