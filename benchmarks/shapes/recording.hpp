// A recorded table of configurations' times on shapes. Its columns shape_* give the shape.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <pleach/io/recorded_table.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace bench {

struct recording {
  std::vector<std::string> sizes;
  std::vector<pleach::configuration> shapes;
  std::vector<pleach::configuration> kernels;
  std::vector<std::vector<double>> times;  ///< By shape, then by kernel; infinite if there is none.

  explicit recording(const std::string& path) {
    std::ifstream file(path);
    const pleach::recorded_space table = pleach::read_recorded_space(file).value();
    for (const pleach::recorded_space::entry& row : table.rows()) {
      pleach::configuration shape;
      pleach::configuration kernel;
      for (const pleach::setting& s : row.configuration)
        (s.name.starts_with("shape_") ? shape : kernel).set(s.name, s.value);
      const std::size_t s = place(shapes, shape);
      const std::size_t k = place(kernels, kernel);
      times.resize(shapes.size());
      times[s].resize(std::max(times[s].size(), k + 1), HUGE_VAL);
      times[s][k] = row.time_ms.value();
    }
    for (std::vector<double>& own : times) own.resize(kernels.size(), HUGE_VAL);
    for (const pleach::setting& size : shapes.at(0)) sizes.push_back(size.name);
  }

  [[nodiscard]] std::size_t shape_of(const pleach::configuration& c) const {
    return places_.at(c.hash());
  }
  [[nodiscard]] std::size_t kernel_of(const pleach::configuration& c) const { return shape_of(c); }
  [[nodiscard]] double best_time(std::size_t shape) const {
    return *std::min_element(times[shape].begin(), times[shape].end());
  }

  /// A kernel's speed on a shape, over the best one's.
  [[nodiscard]] double fraction(std::size_t shape, const pleach::configuration& kernel) const {
    return best_time(shape) / times[shape][kernel_of(kernel)];
  }

  /// Of all kernels.
  [[nodiscard]] pleach::space space() const {
    std::vector<pleach::recorded_space::entry> all;
    all.reserve(kernels.size());
    for (const pleach::configuration& k : kernels) all.push_back({.configuration = k});
    return pleach::recorded_space(all).space();
  }

  /// One shape's rows, without their sizes.
  [[nodiscard]] pleach::recorded_space of_shape(std::size_t shape) const {
    std::vector<pleach::recorded_space::entry> all;
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      if (times[shape][k] < HUGE_VAL) all.push_back({kernels[k], times[shape][k]});
    }
    return pleach::recorded_space(all);
  }

  /// The rows of the shapes for which `wanted` holds.
  template <class Wanted>
  [[nodiscard]] pleach::recorded_space rows(Wanted wanted) const {
    std::vector<pleach::recorded_space::entry> all;
    for (std::size_t s = 0; s < shapes.size(); ++s) {
      for (std::size_t k = 0; wanted(s) && k < kernels.size(); ++k) {
        if (times[s][k] == HUGE_VAL) continue;
        all.push_back({.configuration = shapes[s], .time_ms = times[s][k]});
        for (const pleach::setting& each : kernels[k])
          all.back().configuration.set(each.name, each.value);
      }
    }
    return pleach::recorded_space(all);
  }

 private:
  std::size_t place(std::vector<pleach::configuration>& all, const pleach::configuration& c) {
    const auto [at, is_new] = places_.emplace(c.hash(), all.size());
    if (is_new) all.push_back(c);
    return at->second;
  }

  std::unordered_map<std::uint64_t, std::size_t> places_;  ///< Of shapes and kernels, by hash.
};

}  // namespace bench
