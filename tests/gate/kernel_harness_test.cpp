#include <map>
#include <pleach/gate/kernel_harness.hpp>
#include <pleach/measure/compare.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

void twice(std::span<const float> in, std::span<float> out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = 2 * in[i];
}

using floats = std::span<float>;

}  // namespace

TEST_CASE("a kernel that skips the work fails, even after an honest one used the same memory") {
  kernel_harness<> harness(32, 32, twice);
  CHECK(harness.check(twice).pass);
  CHECK_HAS(harness.check([](floats /*in*/, floats /*out*/) {}).reason, "NaN");
  CHECK_HAS(harness.check([](floats in, floats out) { twice(in, out.first(31)); }).reason,
            "element 31");
  CHECK_HAS(harness
                .check([](floats in, floats out) {
                  std::fill(in.begin(), in.end(), 0.0F);
                  twice(in, out);
                })
                .reason,
            "changed its input");
  CHECK_HAS(harness
                .check([](floats in, floats out) {
                  twice(in, out);
                  *(out.data() + out.size()) = 0;
                })
                .reason,
            "outside its output");
  CHECK(kernel_harness<>(32, 32, nullptr).check(twice).reason == "there is no reference");
}

TEST_CASE("a kernel that repeats its first answer fails") {
  std::vector<float> first;
  CHECK(!kernel_harness<>(32, 32, twice)
             .check([&](floats in, floats out) {
               if (first.empty()) first.assign(in.begin(), in.end());
               twice(first, out);
             })
             .pass);
}

TEST_CASE("a kernel that caches answers by input is right, and gains nothing") {
  double now = 0;
  kernel_harness<> harness(32, 32, twice);
  harness.now = [&] { return now; };
  std::map<std::vector<float>, int> cache;
  const auto honest = [&](floats in, floats out) {
    now += 1;
    twice(in, out);
  };
  const auto caching = [&](floats in, floats out) {
    now += cache[{in.begin(), in.end()}]++ > 0 ? 0.01 : 1;
    twice(in, out);
  };
  CHECK(harness.check(caching).pass);
  const auto taken =
      pleach::compare([&](std::uint64_t seed) { return harness.run(honest, seed).seconds; },
                      [&](std::uint64_t seed) { return harness.run(caching, seed).seconds; });
  CHECK(sequential_rule{}(taken.pairs, {}) == verdict::not_better);
}
