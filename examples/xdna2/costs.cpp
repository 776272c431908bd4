// The cost model from the command line: on rows of kernels, and on whole models' shapes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/core/text.hpp>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "frontends/cli/output.hpp"
#include "kernels/xdna2/kernel_table.hpp"
#include "kernels/xdna2/plan.hpp"

namespace xdna2 {
namespace {

using console::json;

/// Least squares on relative errors, without the rows of one shape.
std::vector<double> fit(const std::vector<kernel_row>& all, const std::string& left_out) {
  const auto width = std::ssize(all[0].work->terms);
  Eigen::MatrixXd x = Eigen::MatrixXd::Zero(std::ssize(all), width);
  Eigen::Index i = 0;
  for (const kernel_row& r : all) {
    if (r.shape != left_out)
      x.row(i++) =
          Eigen::Map<const Eigen::RowVectorXd>(r.work->terms.data(), width) / r.recorded_us;
  }
  const Eigen::VectorXd weights = x.colPivHouseholderQr().solve(Eigen::VectorXd::Ones(x.rows()));
  return {weights.begin(), weights.end()};
}

double median_of(std::vector<double> x) {
  std::sort(x.begin(), x.end());
  return (x[(x.size() - 1) / 2] + x[x.size() / 2]) / 2;
}

struct known_model {
  const char* name;
  decoder::shape shape;
  const char* published_prefill = "";
  const char* published_decode = "";
};

decoder::shape shape_of(std::size_t layers, std::size_t width, std::size_t heads,
                        std::size_t kv_heads, std::size_t head_size, std::size_t hidden,
                        std::size_t vocabulary, int qwen = 0) {
  return {.layers = layers,
          .heads = heads,
          .kv_heads = kv_heads,
          .head_size = head_size,
          .hidden = hidden,
          .vocabulary = vocabulary,
          .model_width = width,
          .qkv_bias = qwen == 2,
          .qk_norm = qwen == 3};
}

}  // namespace

pleach::result<int> predict(const arguments& a) {
  const auto all = read_rows(a.rows, false);
  if (!all) return all.error();
  json out = json::array();
  std::vector<std::vector<std::string>> lines{{"id", "modelled us", "broken rule"}};
  for (const kernel_row& r : *all) {
    out.push_back({{"id", r.id},
                   {"legal", r.broken_rule.empty()},
                   {"modelled_us", r.work ? json(modelled_us(*r.work)) : json()},
                   {"rule", r.broken_rule.empty() ? json() : json(r.broken_rule)}});
    lines.push_back(
        {r.id, r.work ? fmt::format("{:.1f}", modelled_us(*r.work)) : "-", r.broken_rule});
  }
  fmt::print("{}", a.json ? console::json_line({{"rows", out}, {"origin", "modelled"}})
                          : pleach::detail::text_table(lines));
  return 0;
}

pleach::result<int> calibrate(const arguments& a) {
  const auto all = read_rows(a.rows, true);
  if (!all) return all.error();
  std::map<std::string, std::vector<kernel_row>> by_kernel;
  for (const kernel_row& r : *all) {
    if (r.work) by_kernel[r.work->kernel].push_back(r);
  }
  if (by_kernel.empty()) return pleach::error{"it has no kernel that is modelled"}.at(a.rows);
  constexpr double far_off = 0.25;
  json out{{"far_off", json::array()}};
  std::string misses;
  std::vector<double> every;
  std::vector<std::vector<std::string>> lines{{"kernel", "rows", "median", "worst", "weights"}};
  for (const auto& [kernel, own] : by_kernel) {
    std::vector<double> errors;
    for (const kernel_row& r : own) {
      const double error = modelled_us(*r.work, fit(own, r.shape)) / r.recorded_us - 1;
      errors.push_back(std::abs(error));
      if (std::abs(error) < far_off) continue;
      out["far_off"].push_back(
          {{"id", r.id}, {"kernel", kernel}, {"shape", r.shape}, {"error", error}});
      misses += fmt::format("  {} {} (id {}): {:+.0f}%\n", kernel, r.shape,
                            pleach::detail::printable(r.id), 100 * error);
    }
    every.insert(every.end(), errors.begin(), errors.end());
    const double median = median_of(errors),
                 worst = *std::max_element(errors.begin(), errors.end());
    out["kernels"][kernel] = {{"rows", own.size()},
                              {"median_error", median},
                              {"worst_error", worst},
                              {"weights", fit(own, "")}};
    lines.push_back({kernel, std::to_string(own.size()), fmt::format("{:.1f}%", 100 * median),
                     fmt::format("{:.1f}%", 100 * worst),
                     fmt::format("{:.4g}", fmt::join(fit(own, ""), ", "))});
  }
  out["median_error"] = median_of(every);
  lines.push_back(
      {"all", std::to_string(every.size()), fmt::format("{:.1f}%", 100 * median_of(every))});
  if (!misses.empty()) misses = "Off by a quarter or more, with M, K, N and any heads:\n" + misses;
  fmt::print("{}", a.json ? console::json_line(out)
                          : "Errors on shapes that were left out of the fit\n" +
                                pleach::detail::text_table(lines) + misses);
  return 0;
}

pleach::result<int> table(const arguments& a) {
  const std::vector<known_model> models{
      {"Llama-3.2-1B", shape_of(16, 2048, 32, 8, 64, 8192, 128256), "1250 to 1300", "92"},
      {"Llama-3.2-3B", shape_of(28, 3072, 24, 8, 128, 8192, 128256), "", "215"},
      {"SmolLM2-1.7B", shape_of(24, 2048, 32, 32, 64, 8192, 49152), "", "136"},
      {"Qwen2.5-0.5B", shape_of(24, 896, 14, 2, 64, 4864, 151936, 2)},
      {"Qwen2.5-1.5B", shape_of(28, 1536, 12, 2, 128, 8960, 151936, 2)},
      {"Qwen2.5-3B", shape_of(36, 2048, 16, 2, 128, 11008, 151936, 2)},
      {"Qwen3-0.6B", shape_of(28, 1024, 16, 8, 128, 3072, 151936, 3)},
      {"Qwen3-1.7B", shape_of(28, 2048, 16, 8, 128, 6144, 151936, 3)},
      {"Qwen3-4B", shape_of(36, 2560, 32, 8, 128, 9728, 151936, 3)}};
  json out = json::array();
  std::vector<std::vector<std::string>> lines{{"model", "kernels", "dispatches", "prefill ms",
                                               "published", "decode ms", "published", "η prefill",
                                               "η decode"}};
  std::optional<std::pair<double, double>> reference;
  for (const known_model& m : models) {
    const plan plain(m.shape, 2048);
    pleach::configuration settings = plain.best_tiles();
    for (const char* flag :
         {"merge_prefill", "merge_decode", "static_weights", "aligned_layouts", "head_on_npu"})
      settings.set(flag, true);
    const plan best(m.shape, 2048, settings);
    const double prefill = best.total_ms(true), decode = best.total_ms(false);
    if (!reference) reference = {best.prefill_flops() / prefill, best.weight_mb() / decode};
    const double eta_prefill = best.prefill_flops() / prefill / reference->first,
                 eta_decode = best.weight_mb() / decode / reference->second;
    out.push_back({{"model", m.name},
                   {"kernels", plain.block(true).size()},
                   {"dispatches", best.block(true).size()},
                   {"prefill_ms", prefill},
                   {"decode_ms", decode},
                   {"eta_prefill", eta_prefill},
                   {"eta_decode", eta_decode}});
    lines.push_back({m.name, out.back()["kernels"].dump(), out.back()["dispatches"].dump(),
                     fmt::format("{:.0f}", prefill), m.published_prefill,
                     fmt::format("{:.0f}", decode), m.published_decode,
                     fmt::format("{:.2f}", eta_prefill), fmt::format("{:.2f}", eta_decode)});
  }
  fmt::print(
      "{}",
      a.json
          ? json{{"models", out}, {"origin", "modelled"}}.dump() + "\n"
          : "Modelled from shapes, for 2048 tokens. η is work per time over the first model's.\n" +
                pleach::detail::text_table(lines));
  return 0;
}

}  // namespace xdna2
