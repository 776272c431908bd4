// The cost model from the command line: on rows of kernels, and on whole models' shapes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/io/detail/json.hpp>
#include <pleach/io/detail/tables/table.hpp>
#include <pleach/core/text.hpp>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "kernels/xdna2/plan.hpp"

namespace xdna2 {
namespace {

using pleach::detail::json;

struct kernel_row {
  std::string id, shape, broken_rule{};
  std::optional<launch> work{};  ///< None for a kernel that is not modelled.
  double recorded_us = 0;
};

/// It reads no result. Throws `bad_input`.
kernel_row describe_row(const pleach::detail::table& t, const pleach::detail::table_row& row) {
  using pleach::detail::bad_input;
  const auto text = [&](const char* name) {
    return t.column(name) ? row.cells[*t.column(name)] : std::string();
  };
  const auto size = [&](const char* name, std::size_t fallback = 0) {
    if (text(name).empty() && fallback > 0) return fallback;
    if (!t.column(name)) throw bad_input(fmt::format("the header has no column '{}'", name));
    const auto x = t.number(row, *t.column(name));
    if (!x || *x < 1 || *x > 0x1p31 || *x != std::floor(*x))
      throw bad_input(t.problem(row, *t.column(name), "expected a positive whole number").message);
    return static_cast<std::size_t>(*x);
  };
  const std::string kernel = pleach::detail::plain_name(text("kernel")),
                    method = pleach::detail::plain_name(text("method"));
  kernel_row out{text("id"), text("m") + " " + text("k") + " " + text("n")};
  if (kernel == "gemm") {
    const std::map<std::string, gemm_method> methods{{"drain", gemm_method::drain},
                                                     {"fused_cast", gemm_method::fused_cast},
                                                     {"external", gemm_method::external},
                                                     {"direct", gemm_method::direct}};
    if (!methods.contains(method)) return out;
    const gemm_shape s{size("m"), size("k"), size("n")};
    const gemm_tiling tiles{size("tile_m"),     size("tile_k_l2"),
                            size("tile_k_l1"),  size("tile_n"),
                            size("herd_x"),     size("herd_y"),
                            methods.at(method), pleach::detail::lower(text("dtype_out")) == "f32"};
    out.broken_rule = check_gemm(s, tiles), out.work = gemm_launch(s, tiles);
  } else if (kernel == "gemv") {
    out.broken_rule =
        check_gemv(size("m"), size("k"), {size("tile_m"), size("m_input", 1), size("herd_x")}),
    out.work = gemv_launch(size("m"), size("k"));
  } else if (kernel == "flash_attention") {
    const std::string note = text("note");
    const auto at = note.find("q_heads=");
    const auto count = at == std::string::npos
                           ? std::nullopt
                           : pleach::detail::parse_number<std::size_t>(
                                 pleach::detail::split(note.substr(at + 8), ' ')[0]);
    if (count)
      out.shape += " " + std::to_string(*count),
          out.work = attention_launch(*count, size("k"), size("m"), size("n"));
  } else if (fitted_weights().contains(kernel)) {
    const std::size_t cores = size("herd_x", columns) * size("herd_y", 1);
    out.broken_rule = check_stream(kernel == "rmsnorm" ? 1 : 2, cores),
    out.work = stream_launch(kernel, size("m") * size("n"), cores);
  }
  return out;
}

pleach::result<std::vector<kernel_row>> read_rows(const std::string& path, bool timed) {
  return pleach::detail::read_table(
      path, {"id", "kernel", "m", "n", timed ? "latency_us" : "k"},
      [&](const pleach::detail::table& t) {
        return pleach::detail::guarded([&] {
          std::vector<kernel_row> all;
          for (const pleach::detail::table_row& row : t.rows()) {
            all.push_back(describe_row(t, row));
            const auto us = timed ? t.number(row, *t.column("latency_us")) : 1.0;
            if (!us || *us <= 0)
              throw pleach::detail::bad_input(
                  fmt::format("line {}: latency_us must be a positive number", row.line));
            all.back().recorded_us = *us;
          }
          return all;
        });
      });
}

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
  PLEACH_DETAIL_TRY(all);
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
  fmt::print("{}", a.json ? pleach::detail::dump({{"rows", out}, {"origin", "modelled"}}) + "\n"
                          : pleach::text_table(lines));
  return 0;
}

pleach::result<int> calibrate(const arguments& a) {
  const auto all = read_rows(a.rows, true);
  PLEACH_DETAIL_TRY(all);
  std::map<std::string, std::vector<kernel_row>> by_kernel;
  for (const kernel_row& r : *all) {
    if (r.work) by_kernel[r.work->kernel].push_back(r);
  }
  if (by_kernel.empty()) return pleach::error{"it has no kernel that is modelled"}.at(a.rows);
  json out;
  std::vector<double> every;
  std::vector<std::vector<std::string>> lines{{"kernel", "rows", "median", "worst", "weights"}};
  for (const auto& [kernel, own] : by_kernel) {
    std::vector<double> errors;
    for (const kernel_row& r : own)
      errors.push_back(std::abs(modelled_us(*r.work, fit(own, r.shape)) / r.recorded_us - 1));
    every.insert(every.end(), errors.begin(), errors.end());
    const double median = pleach::detail::median(errors),
                 worst = *std::max_element(errors.begin(), errors.end());
    out["kernels"][kernel] = {{"rows", own.size()},
                              {"median_error", median},
                              {"worst_error", worst},
                              {"weights", fit(own, "")}};
    lines.push_back({kernel, std::to_string(own.size()), fmt::format("{:.1f}%", 100 * median),
                     fmt::format("{:.1f}%", 100 * worst),
                     fmt::format("{:.4g}", fmt::join(fit(own, ""), ", "))});
  }
  out["median_error"] = pleach::detail::median(every);
  lines.push_back({"all", std::to_string(every.size()),
                   fmt::format("{:.1f}%", 100 * pleach::detail::median(every))});
  fmt::print("{}", a.json ? out.dump() + "\n"
                          : "Errors on shapes that were left out of the fit\n" +
                                pleach::text_table(lines));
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
                pleach::text_table(lines));
  return 0;
}

}  // namespace xdna2
