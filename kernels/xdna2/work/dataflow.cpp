// How tiles move between the host's memory, a memory tile and a core. It runs on the functional
// model; the designs in iron/ do the same on hardware.
#include <backend.hpp>
#include <map>
#include <vector>

#include "matrix_kernels.cpp"
#include "row_kernels.cpp"
#include "zero_kernels.cpp"

namespace xdna2 {
namespace {

constexpr std::size_t stack_bytes = 1024;

unsigned narrow(std::size_t n) { return static_cast<unsigned>(n); }

/// A tile in L2, with zeros where the matrix ends first.
class staged {
 public:
  staged(std::size_t height, std::size_t width)
      : values_(height * width), height_(height), width_(width) {}

  void fetch(source matrix, std::size_t stride, std::size_t row, std::size_t column) {
    const std::size_t high = std::min(height_, matrix.size / stride - row),
                      wide = std::min(width_, stride - column);
    all().clear();
    dma(shim_dma, matrix.from(row * stride + column), {{high, stride}, {wide, 1}}, all(),
        {{high, width_}, {wide, 1}});
  }

  void store(target matrix, std::size_t stride, std::size_t row, std::size_t column) {
    const std::size_t high = std::min(height_, matrix.size / stride - row),
                      wide = std::min(width_, stride - column);
    dma(shim_dma, all(), {{high, width_}, {wide, 1}}, matrix.from(row * stride + column),
        {{high, stride}, {wide, 1}});
  }

  /// A part of it, as the 8 by 8 blocks that `aie::mmul` takes.
  void to_blocks(std::size_t offset, std::size_t high, std::size_t wide, target l1) {
    dma(memory_dma, all().from(offset),
        {{high / 8, 8 * width_}, {wide / 8, 8}, {8, width_}, {8, 1}}, l1,
        {{high / 8, 8 * wide}, {wide, 8}, {8, 1}});
  }

  void from_blocks(source l1) {
    dma(memory_dma, l1, {{height_ / 8, 8 * width_}, {width_, 8}, {8, 1}}, all(),
        {{height_ / 8, 8 * width_}, {width_ / 8, 8}, {8, width_}, {8, 1}});
  }

 private:
  target all() { return {values_.data(), values_.size()}; }

  std::vector<bfloat16> values_;
  std::size_t height_, width_;
};

/// The herd's columns share out M, and its rows N.
struct gemm_core {
  gemm_core(machine& device, const gemm_tiling& t)
      : tile(device, stack_bytes),
        sums(tile.allocate<float>(t.m * t.n)),
        a(tile.allocate<bfloat16>(t.m * t.k_l1)),
        b(tile.allocate<bfloat16>(t.k_l1 * t.n)),
        // A cast launch has a core to itself, so there the result may take the place of the sums.
        c(t.method == gemm_method::drain
              ? tile.allocate<bfloat16>(sums.size)
              : target{reinterpret_cast<bfloat16*>(sums.data), sums.size}) {}

  core tile;
  buffer<float> sums;
  target a, b, c;
};

/// It keeps the vector, padded to `k`, while rows of the matrix pass.
struct gemv_core {
  gemv_core(machine& device, const gemv_tiling& t, source vector, std::size_t k)
      : tile(device, stack_bytes),
        x(tile.allocate<bfloat16>(k)),
        w(tile.allocate<bfloat16>(t.m_input * k)),
        y(tile.allocate<bfloat16>(32)),
        sums(tile.allocate<float>(32)) {
    tile.run(zero_values, x.data, narrow(x.size));
    tile.run(zero_values, w.data, narrow(w.size));
    tile.run(zero_sums, sums.data, narrow(sums.size));
    dma(vector, x, vector.size);
  }

  core tile;
  target x, w, y;
  buffer<float> sums;
};

class dataflow final : public backend {
 public:
  source upload(const std::string& name, std::size_t layer, source values) override {
    const std::string key = name + "@" + std::to_string(layer);
    const auto& held =
        weights_.try_emplace(key, values.data, values.data + values.size).first->second;
    return {held.data(), held.size()};
  }

  void gemm(source a, source b, target c, std::size_t k, const gemm_tiling& t) override {
    const std::size_t m = a.size / k, n = b.size / k;
    herd<gemm_core> cores(t.herd_m, t.herd_n);
    staged a2(t.m, t.k_l2), b2(t.k_l2, t.n), c2(t.m, t.n);
    for (std::size_t i = 0; i < m; i += t.m) {
      for (std::size_t j = 0; j < n; j += t.n) {
        gemm_core& mine = cores.at(i / t.m % t.herd_m, j / t.n % t.herd_n, device, t);
        mine.tile.run(zero_sums, mine.sums.data, narrow(mine.sums.size));
        for (std::size_t p = 0; p < k; p += t.k_l1) {
          if (p % t.k_l2 == 0) {
            a2.fetch(a, k, i, p);
            b2.fetch(b, n, p, j);
          }
          a2.to_blocks(p % t.k_l2, t.m, t.k_l1, mine.a);
          b2.to_blocks(p % t.k_l2 * t.n, t.k_l1, t.n, mine.b);
          mine.tile.run(gemm_tile, mine.a.data, mine.b.data, mine.sums.data, narrow(t.m),
                        narrow(t.n));
        }
        mine.tile.run(drain, mine.sums.data, 1.0F, mine.c.data, narrow(mine.sums.size));
        c2.from_blocks(mine.c);
        c2.store(c, n, i, j);
      }
    }
  }

  void gemv(source w, source x, target y, const gemv_tiling& t) override {
    const std::size_t k = (x.size + 63) / 64 * 64;
    herd<gemv_core> cores(t.herd, 1);
    for (std::size_t i = 0; i < y.size; i += t.m) {
      gemv_core& mine = cores.at(i / t.m % t.herd, 0, device, t, x, k);
      const std::size_t count = std::min(t.m, y.size - i);
      for (std::size_t r = 0; r < count; ++r) {
        dma(w.from((i + r) * x.size), mine.w.from(r % t.m_input * k), x.size);
        if ((r + 1) % t.m_input == 0 || r + 1 == count)
          mine.tile.run(gemv_rows, mine.w.data, mine.x.data, mine.sums.from(r - r % t.m_input).data,
                        narrow(r % t.m_input + 1), narrow(k));
      }
      mine.tile.run(drain, mine.sums.data, 1.0F, mine.y.data, 32U);
      std::copy_n(mine.y.data, count, y.data + i);  // the host takes off the padding
    }
  }

  void rms_norm(source x, source gain, float epsilon, target y) override {
    core tile(device, stack_bytes);
    const target row = tile.allocate<bfloat16>(gain.size),
                 gain1 = tile.allocate<bfloat16>(gain.size);
    dma(gain, gain1, gain.size);
    for (std::size_t at = 0; at < x.size; at += row.size) {
      dma(x.from(at), row, row.size);
      rms_norm_row(row.data, gain1.data, epsilon, row.data, narrow(row.size));
      dma(row, y.from(at), row.size);
    }
  }

  void head_norm(source x, source gain, float epsilon, target y) override {
    rms_norm(x, gain, epsilon, y);
  }

  void rope(target x, std::size_t width, std::size_t position, source table,
            std::size_t head_size) override {
    core tile(device, stack_bytes);
    const target head = tile.allocate<bfloat16>(head_size),
                 turn = tile.allocate<bfloat16>(head_size);
    for (std::size_t at = 0; at < x.size; at += head_size) {
      const std::size_t place = position + at / width;
      dma(table.from(place * head_size), turn, head_size);
      dma(x.from(at), head, head_size);
      rope_head(head.data, turn.data, narrow(head_size / 2));
      dma(head, x.from(at), head_size);
    }
  }

  void attention(source q, source k, source v, target y, const heads& h) override {
    const std::size_t width = h.query * h.size, kv_width = h.key_value * h.size;
    const std::size_t earlier = k.size / kv_width - q.size / width;
    core tile(device, stack_bytes);
    const target q1 = tile.allocate<bfloat16>(h.size), k1 = tile.allocate<bfloat16>(32 * h.size),
                 v1 = tile.allocate<bfloat16>(32 * h.size);
    const auto mixed = tile.allocate<float>(h.size), running = tile.allocate<float>(2);
    for (std::size_t at = 0; at < q.size; at += h.size) {
      const std::size_t seen = earlier + at / width + 1,
                        group = at % width / h.size / (h.query / h.key_value) * h.size;
      dma(q.from(at), q1, h.size);
      begin_attention(running.data, mixed.data, narrow(h.size));
      for (std::size_t p = 0; p < seen; p += 32) {
        const std::size_t count = std::min<std::size_t>(32, seen - p);
        dma(shim_dma, k.from(p * kv_width + group), {{count, kv_width}, {h.size, 1}}, k1,
            {{count, h.size}, {h.size, 1}});
        dma(shim_dma, v.from(p * kv_width + group), {{count, kv_width}, {h.size, 1}}, v1,
            {{count, h.size}, {h.size, 1}});
        attend(q1.data, k1.data, v1.data, narrow(count), narrow(h.size), running.data, mixed.data);
      }
      finish_attention(running.data, mixed.data, q1.data, narrow(h.size));
      dma(q1, y.from(at), h.size);
    }
  }

  void silu_mul(source gate, source up, target y) override { stream(silu_mul_row, gate, up, y); }
  void add(source a, source b, target y) override { stream(add_row, a, b, y); }

 private:
  template <class Kernel>
  void stream(Kernel kernel, source a, source b, target y) {
    constexpr std::size_t length = 2048;
    core tile(device, stack_bytes);
    const target a1 = tile.allocate<bfloat16>(length), b1 = tile.allocate<bfloat16>(length);
    for (std::size_t at = 0; at < y.size; at += length) {
      const std::size_t count = std::min(length, y.size - at);
      dma(a.from(at), a1, count);
      dma(b.from(at), b1, count);
      kernel(a1.data, b1.data, a1.data, narrow(count));
      dma(a1, y.from(at), count);
    }
  }

  std::map<std::string, std::vector<bfloat16>> weights_;
};

}  // namespace
}  // namespace xdna2

xdna2::backend* make_backend() { return new xdna2::dataflow; }
