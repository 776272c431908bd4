#include <iostream>
#include <numeric>
#include <pleach/pleach.hpp>

int main() {
  constexpr std::size_t n = 2048;
  std::vector<float> in(n * n), out(n * n);
  std::iota(in.begin(), in.end(), 0.0F);

  const auto transpose = [&](const pleach::state& s) {
    const auto rows = s["rows"].as<std::size_t>();
    const auto columns = s["columns"].as<std::size_t>();
    for (std::size_t i0 = 0; i0 < n; i0 += rows)
      for (std::size_t j0 = 0; j0 < n; j0 += columns)
        for (std::size_t j = j0; j < j0 + columns; ++j)
          for (std::size_t i = i0; i < i0 + rows; ++i) out[j * n + i] = in[i * n + j];
  };
  const auto seconds = [&](const pleach::state& s) {
    return pleach::seconds_of([&] { transpose(s); });
  };
  const auto is_right = [&](const pleach::state& s) {
    out.assign(n * n, -1);
    transpose(s);
    for (std::size_t k = 0; k < n * n; ++k)
      if (out[k] != in[k % n * n + k / n]) return false;
    return true;
  };

  pleach::space tiles{{"rows", {1, 4, 8, 16, 64, 256}}, {"columns", {1, 4, 8, 16, 64, 256}}};
  tiles.require("rows * columns <= 4096");

  pleach::campaign search{pleach::tuner{"tiles", tiles}, {.max_trials = 15, .metric = "seconds"}};
  std::cout << summary_text(search.run({.measure = seconds, .check = is_right}).value());
}
