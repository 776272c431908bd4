// The GEMM model from the command line.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pleach/core/text.hpp>
#include <string>
#include <vector>

#include "commands.hpp"
#include "frontends/cli/console.hpp"
#include "frontends/cli/output.hpp"
#include "kernels/hip/gemm_devices.hpp"
#include "kernels/hip/gemm_table.hpp"

namespace hip_kernels {

pleach::result<int> predict(const arguments& a) {
  const auto device = model_of(a.architecture, a.type);
  if (!device) return device.error();
  const auto rows = read_gemms(a.rows, device->model.device.units, false);
  if (!rows) return rows.error();
  if (!device->calibrated)
    console::warn(
        {fmt::format("the model is not calibrated for {} on {}, and takes the published peaks",
                     a.type, a.architecture)});
  console::json out = console::json::array();
  std::vector<std::vector<std::string>> lines{{"units", "batch", "M", "N", "K", "modelled us"}};
  for (const timed_gemm& row : *rows) {
    const double us = row.modelled(device->model);
    out.push_back({{"modelled_us", us}});
    std::vector<std::string>& line = lines.emplace_back();
    for (const double size :
         {row.units, row.problem.batch, row.problem.m, row.problem.n, row.problem.k})
      line.push_back(fmt::format("{}", size));
    line.push_back(fmt::format("{:.1f}", us));
  }
  fmt::print("{}", a.json ? console::json_line({{"rows", out},
                                                {"origin", "modelled"},
                                                {"calibrated", device->calibrated}})
                          : pleach::detail::text_table(lines));
  return 0;
}

pleach::result<int> calibrate(const arguments& a) {
  const auto start = published_model(a.architecture, a.type);
  if (!start) return start.error();
  const auto rows = read_gemms(a.rows, start->device.units, true);
  if (!rows) return rows.error();
  const std::vector<double> errors = held_out_errors(*start, *rows);
  const double median = (errors[(errors.size() - 1) / 2] + errors[errors.size() / 2]) / 2;
  const double high = errors[errors.size() * 9 / 10];
  gemm_model model = fitted(*start, *rows);
  std::vector<double> rates;
  for (const double* rate : model.rates.all()) rates.push_back(*rate);
  if (a.json) {
    fmt::print("{}", console::json_line({{"rows", rows->size()},
                                         {"median_error", median},
                                         {"p90_error", high},
                                         {"worst_error", errors.back()},
                                         {"rates", rates}}));
  } else {
    fmt::print(
        "{} rows; held-out error: median {:.1f}%, 90th percentile {:.1f}%, worst {:.1f}%\n"
        "rates {{{:.4g}}}\n",
        rows->size(), 100 * median, 100 * high, 100 * errors.back(), fmt::join(rates, ", "));
  }
  return 0;
}

}  // namespace hip_kernels
