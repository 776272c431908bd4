// How a model is laid onto the array, and what that is modelled to cost.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <pleach/core/configuration.hpp>
#include <pleach/core/result.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/decoder/model.hpp"
#include "kernels/xdna2/tilings.hpp"

namespace xdna2 {

struct product {
  const char* name;
  std::size_t inputs, outputs;

  [[nodiscard]] std::string key() const { return fmt::format("tiles {}x{}", inputs, outputs); }
  [[nodiscard]] std::string gemv_key() const { return "gemv " + key(); }
};

inline product head_of(const decoder::shape& s) { return {"head", s.stream_width(), s.vocabulary}; }

inline std::array<product, 7> products_of(const decoder::shape& s) {
  const std::size_t d = s.stream_width();
  return {{{"q", d, s.width()},
           {"k", d, s.kv_width()},
           {"v", d, s.kv_width()},
           {"o", s.width(), d},
           {"gate", d, s.hidden},
           {"up", d, s.hidden},
           {"down", s.hidden, d}}};
}

/// Why these kernels cannot run a model of this shape; empty if they can.
inline std::string check_shape(const decoder::shape& s) {
  const std::size_t longest = std::max({s.hidden, s.width(), s.stream_width()});
  const gemv_tiling t = gemv_tiling_for(longest);
  const std::string broken = first_broken({{divides(64, s.head_size) && s.head_size <= 256,
                                            "the head size must be 64, 128, 192 or 256"},
                                           {divides(32, s.stream_width()) && divides(32, s.hidden),
                                            "the widths must be multiples of 32"}});
  return broken.empty() ? check_gemv(t.m * t.herd, round_up(longest, 64), t) : broken;
}

struct step {
  std::string name;
  double us;
};
using dispatch = std::vector<step>;

/// With no settings it is the plain port: the smallest tiles, a dispatch for each kernel, weights
/// sent with every call, transposes on the host, and the LM head on the CPU.
class plan {
 public:
  plan(const decoder::shape& s, std::size_t context, pleach::configuration settings = {})
      : shape_(s), context_(context), settings_(std::move(settings)) {}

  [[nodiscard]] std::size_t context() const noexcept { return context_; }
  [[nodiscard]] bool has(std::string_view flag) const { return settings_.find(flag) != nullptr; }

  [[nodiscard]] gemm_tiling tiling(const product& p) const {
    return has(p.key()) ? gemm_tiling_from(settings_[p.key()].text()) : gemm_tiling{};
  }

  /// For one row, while decoding.
  [[nodiscard]] gemv_tiling row_tiling(const product& p) const {
    return has(p.gemv_key()) ? gemv_tiling_from(settings_[p.gemv_key()].text())
                             : gemv_tiling_for(p.inputs);
  }

  [[nodiscard]] gemm_shape padded_shape(const product& p) const {
    return padded({context_, p.inputs, p.outputs}, tiling(p));
  }

  [[nodiscard]] pleach::configuration best_tiles() const {
    pleach::configuration tiles;
    for (const product& p : products_of(shape_))
      tiles.set(p.key(), setting_of(best_tiling({context_, p.inputs, p.outputs})));
    return tiles;
  }

  /// One block. Attention has a core grid of its own, so it cannot join the others.
  [[nodiscard]] std::vector<dispatch> block(bool prefill) const {
    const decoder::shape& s = shape_;
    const std::size_t tokens = prefill ? context_ : 1;
    const auto stream = [&](const char* name, const char* kernel, std::size_t width) {
      return step{name, modelled_us(stream_launch(kernel, tokens * width))};
    };
    const auto linear = [&, all = products_of(s)](std::size_t i) {
      return step{all.at(i).name, product_us(all.at(i), prefill)};
    };
    dispatch before{stream("norm", "rmsnorm", s.stream_width()), linear(0), linear(1), linear(2)};
    if (s.qkv_bias)
      before.insert(before.end(),
                    {stream("q bias", "add", s.width()), stream("k bias", "add", s.kv_width()),
                     stream("v bias", "add", s.kv_width())});
    if (s.qk_norm)
      before.insert(before.end(), {stream("q norm", "rmsnorm", s.width()),
                                   stream("k norm", "rmsnorm", s.kv_width())});
    before.insert(before.end(),
                  {stream("q rope", "rope", s.width()), stream("k rope", "rope", s.kv_width())});
    std::vector<dispatch> merged{
        before,
        {{"attention", attention_us(prefill)}},
        {linear(3), stream("add", "add", s.stream_width()),
         stream("norm", "rmsnorm", s.stream_width()), linear(4), linear(5),
         stream("silu", "silu_mul", s.hidden), linear(6), stream("add", "add", s.stream_width())}};
    if (has(prefill ? "merge_prefill" : "merge_decode")) return merged;
    std::vector<dispatch> apart;
    for (const dispatch& d : merged) {
      for (const step& each : d) apart.push_back({each});
    }
    return apart;
  }

  /// Of the whole prefill or of one token, in milliseconds by step.
  [[nodiscard]] std::map<std::string, double> times_ms(bool prefill) const {
    std::map<std::string, double> ms;
    for (const dispatch& d : block(prefill)) {
      for (const step& each : d)
        ms[each.name] += static_cast<double>(shape_.layers) *
                         std::max(each.us - (&each == d.data() ? 0 : dispatch_us), 0.0) / 1e3;
    }
    const product head = head_of(shape_);
    ms["head"] =
        (has("head_on_npu") ? product_us(head, false)
                            : host_gemv_us_per_mb * millions({2, head.inputs, head.outputs})) /
        1e3;
    return ms;
  }

  [[nodiscard]] double total_ms(bool prefill) const {
    double sum = 0;
    for (const auto& [unused, ms] : times_ms(prefill)) sum += ms;
    return sum;
  }

  [[nodiscard]] double block_weights() const {
    double count = 0;
    for (const product& p : products_of(shape_))
      count += 1e6 * millions({shape_.layers, p.inputs, p.outputs});
    return count;
  }
  [[nodiscard]] double weight_mb() const {
    return 2e-6 * block_weights() + millions({2, shape_.vocabulary, shape_.stream_width()});
  }
  [[nodiscard]] double cache_mb() const {
    return millions({4, shape_.layers, context_, shape_.kv_width()});
  }
  [[nodiscard]] double prefill_flops() const {
    return 2 * block_weights() * static_cast<double>(context_) +
           1e6 * millions({2, shape_.layers, context_, context_, shape_.width()});
  }

 private:
  [[nodiscard]] double product_us(const product& p, bool prefill) const {
    const gemv_tiling t = row_tiling(p);
    const launch l = prefill
                         ? gemm_launch(padded_shape(p), tiling(p))
                         : gemv_launch(round_up(p.outputs, t.m * t.herd), round_up(p.inputs, 64));
    return modelled_us(l) +
           (has("static_weights") ? 0 : stream_us_per_mb * millions({2, p.inputs, p.outputs}));
  }

  /// No decoding kernel was measured; it is taken to stream the cache once.
  [[nodiscard]] double attention_us(bool prefill) const {
    if (!prefill)
      return dispatch_us + stream_us_per_mb * cache_mb() / static_cast<double>(shape_.layers);
    const double transposes =
        has("aligned_layouts")
            ? 0
            : stream_us_per_mb * millions({8, context_, shape_.width() + shape_.kv_width()});
    return modelled_us(attention_launch(shape_.heads, shape_.head_size, context_, context_)) +
           transposes;
  }

  decoder::shape shape_;
  std::size_t context_;
  pleach::configuration settings_;
};

}  // namespace xdna2
