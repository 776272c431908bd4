// Chooses tiles by a device's times. The cost model only says what to try next.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <pleach/io/text/file.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernels/xdna2/device.hpp"
#include "kernels/xdna2/learned_costs.hpp"

namespace xdna2 {

struct candidate {
  std::string setting;
  xdna2::design design;
};

struct chosen_tiles {
  std::string setting;
  pleach::detail::contest_outcome outcome;
};

/// For the shapes of one kernel. What one shape teaches the cost model serves the next.
class device_search {
 public:
  /// Each time is added to `timings`, in the columns that `calibrate` reads.
  device_search(const device& d, const pleach::source_files& workspace,
                std::filesystem::path timings, const pleach::host& around)
      : device_(d), workspace_(workspace), timings_(std::move(timings)), host_(around) {}

  /// Throws if the incumbent fails. Adds a note on each candidate that does.
  chosen_tiles choose(const candidate& incumbent, std::vector<candidate> left, std::size_t tries,
                      std::vector<std::string>& notes) {
    const device_job inputs = job_inputs(incumbent.design, 0);
    device_contest contest(device_, with_program(inputs, incumbent.design, workspace_), host_);
    learn(incumbent.design, contest.incumbent_us());
    std::erase_if(left, [&](const candidate& c) { return c.setting == incumbent.setting; });

    std::vector<candidate> tried;
    while (tried.size() < tries && !left.empty() && !host_.cancelled()) {
      const auto next = most_promising(left, tried);
      const candidate& c = tried.emplace_back(std::move(*next));
      left.erase(next);
      if (const auto us = contest.enter(with_program(inputs, c.design, workspace_))) {
        learn(c.design, *us);
      } else {
        notes.push_back(fmt::format("dropped the tiles {}: {}", c.setting,
                                    device_contest::first_line(us.error().message)));
      }
    }
    const auto outcome = contest.decide(notes);
    return {outcome.winner ? tried[*outcome.winner].setting : incumbent.setting, outcome};
  }

 private:
  /// The model cannot tell some tilings apart. After one of them, the others wait until last.
  std::vector<candidate>::iterator most_promising(std::vector<candidate>& left,
                                                  const std::vector<candidate>& tried) const {
    return std::ranges::min_element(left, {}, [&](const candidate& c) {
      const auto is_twin = [&](const candidate& other) {
        return other.design.work.terms == c.design.work.terms;
      };
      return std::pair{std::ranges::any_of(tried, is_twin), costs_.predict_us(c.design.work)};
    });
  }

  void learn(const design& d, double us) {
    costs_.learn(d.work, us);
    const auto tile = [&](const char* name) {
      return d.tiles.contains(name) ? std::to_string(d.tiles.at(name)) : "";
    };
    const extents& a = d.inputs[0].padded;
    const bool gemm = d.kernel == "gemm";
    rows_ += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},bf16,{},{}\n", d.name(), d.kernel,
                         gemm ? "drain" : "", a[0], a[1], gemm ? d.output.padded[1] : 1,
                         tile("tile_m"), tile("tile_k_l2"), tile("tile_k_l1"), tile("tile_n"),
                         tile("m_input"), tile("herd_x"), tile("herd_y"), us, name(device_.origin));
    if (const auto written = pleach::detail::write_text(timings_, rows_); !written)
      require(written.error().at(timings_.string()).message);
  }

  const device& device_;
  const pleach::source_files& workspace_;
  std::filesystem::path timings_;
  const pleach::host& host_;
  learned_costs costs_;
  std::string rows_ =
      "id,kernel,method,m,k,n,tile_m,tile_k_l2,tile_k_l1,tile_n,m_input,herd_x,herd_y,dtype_out,"
      "latency_us,origin\n";
};

}  // namespace xdna2
