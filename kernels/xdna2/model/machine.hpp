// A functional model of the cores with their memories. It computes what the array would, one tile
// after another, and knows nothing of time. A broken rule throws `std::runtime_error`.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "hardware.hpp"
#include "numbers.hpp"

namespace xdna2 {

inline void require(const std::string& broken_rule) {
  if (!broken_rule.empty()) throw std::runtime_error(broken_rule);
}

template <class T>
struct buffer {
  T* data = nullptr;
  std::size_t size = 0;

  operator buffer<const T>() const { return {data, size}; }

  [[nodiscard]] buffer from(std::size_t offset) const {
    if (offset > size) require("out of bounds: an offset lies past its buffer");
    return {data + offset, size - offset};
  }
  /// For the host's memory. In L1 only a kernel could do it, so there it is counted.
  void clear() const;
};

/// What outlives a kernel.
struct machine {
  aie::rounding_mode rounding = aie::rounding_mode::floor;
  /// Multiplications by the cores. Work done elsewhere shows as a lack.
  std::uint64_t products = 0;
  std::size_t busy_cores = 0;  ///< Of all launches: those that multiplied.
  std::size_t cleared_l1 = 0;  ///< Buffers in L1 that were zeroed by no kernel.
};

/// One core during one launch. Kernels run on the core that was made, or told to `run`, last.
class core {
 public:
  core(machine& m, std::size_t stack_bytes) : state(m), rounding(m.rounding), used_(stack_bytes) {
    active = this;
  }
  core(const core&) = delete;
  core& operator=(const core&) = delete;
  ~core() {
    state.rounding = rounding;
    state.products += products;
    state.busy_cores += products > 0 ? 1 : 0;
    active = nullptr;
  }

  template <class Kernel, class... Arguments>
  void run(Kernel kernel, Arguments... arguments) {
    active = this;
    kernel(arguments...);
  }

  /// It holds NaN, until something is written.
  template <class T>
  buffer<T> allocate(std::size_t count) {
    require(check_l1(used_, {count * sizeof(T)}));
    if (count_ == core_dma.descriptors) require("illegal layout: a core has 16 buffer descriptors");
    starts_[count_++] = used_;
    starts_[count_] = used_ += count * sizeof(T);
    unsigned char* const start = l1_.data() + starts_[count_ - 1];
    std::fill_n(start, count * sizeof(T), 0xff);
    return {reinterpret_cast<T*>(start), count};
  }

  [[nodiscard]] bool holds(const void* p) const { return offset_of(p) < l1_bytes; }

  /// The hardware would round a misaligned address down, and go on.
  void check_access(const void* p, std::size_t bytes) const {
    const std::size_t at = offset_of(p);
    if (at % std::min(bytes, vector_alignment) != 0) require("a vector access is not aligned");
    for (std::size_t i = 0; i < count_; ++i) {
      if (at >= starts_[i] && at < starts_[i + 1] && at + bytes <= starts_[i + 1]) return;
    }
    require("out of bounds: a vector access leaves its buffer in L1");
  }

  machine& state;
  aie::rounding_mode rounding;
  std::uint64_t products = 0;
  static inline core* active = nullptr;

 private:
  [[nodiscard]] std::size_t offset_of(const void* p) const {
    return reinterpret_cast<std::uintptr_t>(p) - reinterpret_cast<std::uintptr_t>(l1_.data());
  }

  alignas(vector_alignment) std::array<unsigned char, l1_bytes> l1_;
  std::array<std::size_t, core_dma.descriptors + 1> starts_{};
  std::size_t count_ = 0;
  std::size_t used_;
};

template <class T>
void buffer<T>::clear() const {
  if (core::active != nullptr && core::active->holds(data)) ++core::active->state.cleared_l1;
  std::fill_n(data, size, T{});
}

/// The cores of one launch, each with the buffers that `Member(arguments...)` allocates. One that
/// is never asked for has only padding to work on, and is not modelled.
template <class Member>
class herd {
 public:
  herd(std::size_t wide, std::size_t high) : members_(wide * high), high_(high) {
    if (wide > columns || high > rows)
      require("illegal layout: the array has 8 columns of 4 cores");
  }

  template <class... Arguments>
  Member& at(std::size_t column, std::size_t row, Arguments&... arguments) {
    std::unique_ptr<Member>& member = members_.at(column * high_ + row);
    if (!member) member = std::make_unique<Member>(arguments...);
    return *member;
  }

 private:
  std::vector<std::unique_ptr<Member>> members_;
  std::size_t high_;
};

/// Streams the elements of `from` by one pattern into `to` by another. The innermost dimension of
/// both is a run of the same length.
template <class T>
void dma(const dma_engine& engine, std::type_identity_t<buffer<const T>> from,
         std::initializer_list<dimension> reads, buffer<T> to,
         std::initializer_list<dimension> writes) {
  struct cursor {
    std::array<dimension, 4> outer{};
    std::array<std::size_t, 4> index{};
    std::size_t depth = 0, runs = 1, run = 0, at = 0;

    cursor(std::initializer_list<dimension> pattern, std::size_t size)
        : depth(pattern.size() - 1), run(pattern.begin()[depth].size) {
      std::size_t end = run;
      for (std::size_t d = 0; d < depth; ++d) {
        outer[d] = pattern.begin()[d];
        runs *= outer[d].size;
        end += (outer[d].size - 1) * outer[d].stride;
      }
      if (end > size)
        require("out of bounds: a DMA reaches " + std::to_string(end) +
                " elements into a buffer of " + std::to_string(size));
    }
    void advance() {
      for (std::size_t d = depth; d-- > 0; at -= outer[d].size * outer[d].stride, index[d] = 0) {
        at += outer[d].stride;
        if (++index[d] < outer[d].size) return;
      }
    }
  };
  require(check_dma(engine, reads, sizeof(T)));
  require(check_dma(engine, writes, sizeof(T)));
  cursor in(reads, from.size), out(writes, to.size);
  if (in.runs != out.runs || in.run != out.run)
    require("a DMA's two sides differ in length, so it would hang");
  for (std::size_t i = 0; i < in.runs; ++i, in.advance(), out.advance())
    std::copy_n(from.data + in.at, in.run, to.data + out.at);
}

template <class T>
void dma(std::type_identity_t<buffer<const T>> from, buffer<T> to, std::size_t count) {
  dma(shim_dma, from, {{count, 1}}, to, {{count, 1}});
}

}  // namespace xdna2
