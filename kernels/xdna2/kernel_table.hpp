// A table of kernels, one a row, as the launches that the cost model knows.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/io/tables/table.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/xdna2/cost_model.hpp"
#include "kernels/xdna2/legality.hpp"

namespace xdna2 {

struct kernel_row {
  std::string id, shape, broken_rule{};
  std::optional<launch> work{};  ///< None for a kernel that is not modelled.
  double recorded_us = 0;
};

/// It reads no result. Throws `bad_input`.
inline kernel_row describe_row(const pleach::detail::table& t,
                               const pleach::detail::table_row& row) {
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
    out.broken_rule = check_gemm(s, tiles);
    out.work = gemm_launch(s, tiles);
  } else if (kernel == "gemv") {
    out.broken_rule =
        check_gemv(size("m"), size("k"), {size("tile_m"), size("m_input", 1), size("herd_x")});
    out.work = gemv_launch(size("m"), size("k"));
  } else if (kernel == "flash_attention") {
    constexpr std::string_view heads = "q_heads=";
    const std::string note = text("note");
    const auto at = note.find(heads);
    const auto count = at == std::string::npos
                           ? std::nullopt
                           : pleach::detail::parse_number<std::size_t>(
                                 pleach::detail::split(note.substr(at + heads.size()), ' ')[0]);
    if (count) {
      out.shape += " " + std::to_string(*count);
      out.work = attention_launch(*count, size("k"), size("m"), size("n"));
    }
  } else if (fitted_weights().contains(kernel)) {
    const std::size_t cores = size("herd_x", columns) * size("herd_y", 1);
    out.broken_rule = check_stream(kernel == "rmsnorm" ? 1 : 2, cores);
    out.work = stream_launch(kernel, size("m") * size("n"), cores);
  }
  return out;
}

/// With `timed`, each row needs its `latency_us`.
inline pleach::result<std::vector<kernel_row>> read_rows(const std::string& path, bool timed) {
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

}  // namespace xdna2
