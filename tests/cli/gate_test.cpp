#include <fmt/format.h>

#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

std::string npy(const std::string& type, bool fortran, const std::string& shape,
                const std::string& data) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                  fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace

TEST_CASE(
    "pleach gate compares arrays of any float type and order, and its status says how it went") {
  const test::folder dir;
  dir.write("reference.npy", npy("<f8", false, "2, 3", bytes_of<double>({1, 2, 3, 4, 5, 6})));
  const auto gate = [&](const std::string& file, const char* flag = "--json") {
    dir.write("actual.npy", file);
    return test::run_pleach(dir, {"gate", "actual.npy", "reference.npy", flag});
  };
  CHECK(gate(npy(">f2", true, "2, 3", std::string("\x3c\0\x44\0\x40\0\x45\0\x42\0\x46\0", 12)))
            .json()["max_abs"] == 0);
  const std::string near = npy("<f4", false, "2, 3", bytes_of<float>({1, 2, 3, 4, 5, 6.03F}));
  CHECK(gate(near).status == 1);
  CHECK(gate(near, "--precision=bf16").status == 0);
  CHECK(gate(near, "--fp32").status == 1);
  CHECK(gate(near, "--mean-rel-l1=1e-4").status == 1);
  CHECK(gate(npy("<f8", false, "3, 2", bytes_of<double>({1, 2, 3, 4, 5, 6}))).json()["pass"] ==
        false);
  CHECK_HAS(gate(npy("<c8", false, "1,", "12345678")).err, "actual.npy: its type '<c8' is not");
  CHECK_HAS(gate(npy("<f4", false, "9,", "1234")).err, "cut short");
  CHECK_HAS(gate(npy("<f4", false, "99999, 99999", "")).err, "2^28");
}

TEST_CASE("pleach gate holds integers to their last bit") {
  const test::folder dir;
  const auto file = [](std::int64_t x) {
    return npy("<i8", false, "2,", bytes_of<std::int64_t>({-3, x}));
  };
  constexpr std::int64_t large = std::int64_t{1} << 60U;
  dir.write("reference.npy", file(large));
  dir.write("same.npy", file(large));
  dir.write("off.npy", file(large + 1));
  CHECK(test::run_pleach(dir, {"gate", "same.npy", "reference.npy"}).status == 0);
  CHECK(test::run_pleach(dir, {"gate", "off.npy", "reference.npy"}).status == 1);
}
