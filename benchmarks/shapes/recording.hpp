// A recorded table in which every configuration has a time on every shape.
#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <pleach/io/recorded_table.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

struct recording {
  std::vector<std::string> sizes{"shape_m", "shape_n", "shape_k"};
  std::vector<pleach::configuration> shapes;
  std::vector<pleach::configuration> kernels;
  std::vector<std::vector<double>> times;  ///< By shape, then by kernel.

  explicit recording(const std::string& path) {
    std::ifstream file(path);
    const pleach::recorded_space table = pleach::read_recorded_space(file).value();
    for (const pleach::recorded_row& row : table.rows()) {
      pleach::configuration shape;
      pleach::configuration kernel;
      for (const pleach::setting& s : row.configuration)
        (std::count(sizes.begin(), sizes.end(), s.name) > 0 ? shape : kernel).set(s.name, s.value);
      const std::size_t s = place(shapes, shape);
      const std::size_t k = place(kernels, kernel);
      times.resize(shapes.size());
      times[s].resize(std::max(times[s].size(), k + 1));
      times[s][k] = row.time_ms.value();
    }
    if (table.rows().size() != shapes.size() * kernels.size())
      throw std::runtime_error(path + " lacks some configurations on some shapes");
  }

  /// A kernel's speed on a shape, over the best one's.
  [[nodiscard]] double fraction(std::size_t shape, const pleach::configuration& kernel) const {
    const auto k = std::find(kernels.begin(), kernels.end(), kernel) - kernels.begin();
    const std::vector<double>& own = times[shape];
    return *std::min_element(own.begin(), own.end()) / own.at(static_cast<std::size_t>(k));
  }

  /// One shape's rows, without their sizes.
  [[nodiscard]] pleach::recorded_space of_shape(std::size_t shape) const {
    std::vector<pleach::recorded_row> all;
    all.reserve(kernels.size());
    for (std::size_t k = 0; k < kernels.size(); ++k) all.push_back({kernels[k], times[shape][k]});
    return pleach::recorded_space(all);
  }

  /// The rows of the shapes for which `wanted` holds.
  template <class Wanted>
  [[nodiscard]] pleach::recorded_space rows(Wanted wanted) const {
    std::vector<pleach::recorded_row> all;
    for (std::size_t s = 0; s < shapes.size(); ++s) {
      for (std::size_t k = 0; wanted(s) && k < kernels.size(); ++k) {
        all.push_back({.configuration = shapes[s], .time_ms = times[s][k]});
        for (const pleach::setting& each : kernels[k])
          all.back().configuration.set(each.name, each.value);
      }
    }
    return pleach::recorded_space(all);
  }

 private:
  static std::size_t place(std::vector<pleach::configuration>& all,
                           const pleach::configuration& c) {
    const auto at = static_cast<std::size_t>(std::find(all.begin(), all.end(), c) - all.begin());
    if (at == all.size()) all.push_back(c);
    return at;
  }
};

}  // namespace bench
