// The decoder's kernels on a back end. Every value that crosses is rounded to bf16.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/xdna2/plan.hpp"

namespace xdna2 {

using decoder::input;
using decoder::output;

class kernel_set {
 public:
  struct weight {
    const decoder::matrix* host = nullptr;
    source by_rows{}, by_columns{};
  };

  xdna2::plan plan;
  std::string on_cpu{};  ///< A kernel that the oracle's stands in for, to find the one at fault.

  kernel_set(const decoder::shape& s, std::shared_ptr<backend> back)
      : plan(s, 1),
        shape_(s),
        back_(std::move(back)),
        cpu_(s, {.vectorise_linear = true, .reuse_buffers = true}) {}

  [[nodiscard]] machine& device() const noexcept { return back_->device; }

  /// DMA cannot transpose bf16, so GEMM gets a copy of its own.
  weight prepare(const decoder::matrix& m) {
    const values by_rows(m.values);
    weight w{&m, back_->upload(m.name, m.layer, by_rows)};
    if (is_head(m)) return w;
    values by_columns(m.values.size());
    for (std::size_t i = 0; i < m.values.size(); ++i)
      by_columns.all[i % m.inputs * m.outputs + i / m.inputs] = by_rows.all[i];
    w.by_columns = back_->upload(m.name + "'", m.layer, by_columns);
    return w;
  }

  output scratch(std::size_t slot, std::size_t size) { return cpu_.scratch(slot, size); }

  void rms_norm(input x, input gain, output y) {
    if (on_cpu == "rms_norm") return cpu_.rms_norm(x, gain, y);
    into(y,
         [&](target out) { back_->rms_norm(values(x), values(gain), shape_.norm_epsilon, out); });
  }

  void head_norm(input x, input gain, output y) {
    if (on_cpu == "head_norm") return cpu_.rms_norm(x, gain, y);
    into(y,
         [&](target out) { back_->head_norm(values(x), values(gain), shape_.norm_epsilon, out); });
  }

  void linear(input x, const weight& w, output y) {
    const decoder::matrix& m = *w.host;
    const bool one_row = x.size() == m.inputs;
    if (on_cpu == (one_row ? "gemv" : "gemm") || (is_head(m) && !plan.has("head_on_npu")))
      return cpu_.linear(x, {&m}, y);
    const product p{"", m.inputs, m.outputs};
    if (one_row)
      return into(y,
                  [&](target out) { back_->gemv(w.by_rows, values(x), out, plan.row_tiling(p)); });
    require(check_gemm(plan.padded_shape(p), plan.tiling(p)));
    into(y,
         [&](target out) { back_->gemm(values(x), w.by_columns, out, m.inputs, plan.tiling(p)); });
  }

  void add(input x, output y) {
    if (on_cpu == "add") return cpu::add(x, y);
    values repeated(y.size());
    for (std::size_t i = 0; i < y.size(); ++i) repeated.all[i] = x[i % x.size()];
    into(y, [&](target out) { back_->add(repeated, values(y), out); });
  }

  /// gate = silu(gate) * up
  void silu_mul(output gate, input up) {
    if (on_cpu == "silu_mul") return cpu::plain_ops::gate(gate.data(), up.data(), gate.size());
    into(gate, [&](target out) { back_->silu_mul(values(gate), values(up), out); });
  }

  void linear_add(input x, const weight& w, output y) {
    const output made = scratch(7, y.size());
    linear(x, w, made);
    add(made, y);
  }

  void gated_linear(input x, const weight& gate, const weight& up, output y) {
    const output made = scratch(7, y.size());
    linear(x, gate, y);
    linear(x, up, made);
    silu_mul(y, made);
  }

  void rope(output x, std::size_t width, std::size_t position) {
    if (on_cpu == "rope") return cpu_.rope(x, width, position);
    const std::size_t size = shape_.head_size;
    for (std::size_t i = table_.all.size(); i < (position + x.size() / width) * size; ++i) {
      const cpu::rotation r = cpu::rotation_at(shape_, i / size, i % (size / 2));
      table_.all.emplace_back(i % size < size / 2 ? r.cosine : r.sine);
    }
    into(x, [&](target out) {
      std::copy(x.begin(), x.end(), out.data);
      back_->rope(out, width, position, table_, size);
    });
  }

  void attention(input q, input k, input v, output y) {
    if (on_cpu == "attention") return cpu_.attention(q, k, v, y);
    into(y, [&](target out) {
      back_->attention(values(q), values(k), values(v), out,
                       {shape_.heads, shape_.kv_heads, shape_.head_size});
    });
  }

 private:
  struct values {
    std::vector<bfloat16> all;

    explicit values(input x) : all(x.begin(), x.end()) {}
    explicit values(std::size_t size)
        : all(size, bfloat16(std::numeric_limits<float>::quiet_NaN())) {}
    operator source() const { return {all.data(), all.size()}; }
  };

  static bool is_head(const decoder::matrix& m) {
    return m.name == "lm_head" || m.name == "embed_tokens";
  }

  template <class Launch>
  static void into(output y, Launch launch) {
    values out(y.size());
    launch(target{out.all.data(), out.all.size()});
    std::copy(out.all.begin(), out.all.end(), y.begin());
  }

  decoder::shape shape_;
  std::shared_ptr<backend> back_;
  cpu::kernels cpu_;
  values table_{0};
};

}  // namespace xdna2
