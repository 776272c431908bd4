// The decoder's kernels on any device, with their spaces and launch geometry.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/hip/kernel_target.hpp>
#include <pleach/space/space.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernels/cpu/kernels.hpp"

namespace hip_kernels {

using decoder::input;
using decoder::output;
using pleach::configuration;
using pleach::hip::argument;
using pleach::hip::geometry;

/// By kernel. Each first value is that of a plain, untuned port.
inline std::map<std::string, pleach::space> spaces() {
  const pleach::parameter threads{"THREADS", {256, 64, 128, 512, 1024}};
  pleach::space gemm{{"BM", {16, 8, 32, 64, 128}},
                     {"BN", {16, 8, 32, 64, 128}},
                     {"BK", {4, 8, 16, 32, 64}},
                     {"TM", {1, 2, 4, 8}},
                     {"TN", {1, 2, 4, 8}}};
  gemm.require("64 <= BM // TM * (BN // TN) <= 1024");
  gemm.require("4 * BK * (BM + BN + 2) <= 65536");  // bytes of LDS
  return {{"gemm", gemm},           {"gemv", {threads, {"LANES", {1, 4, 8, 16, 32}}}},
          {"rms_norm", {threads}},  {"rope", {threads}},
          {"attention", {threads}}, {"pointwise", {threads}}};
}

inline geometry gemm_geometry(const configuration& c, double m, double n) {
  return {.grid = {geometry::cover(n, c["BN"]), geometry::cover(m, c["BM"]), 1},
          .block = {static_cast<unsigned>(c["BM"] / c["TM"] * c["BN"] / c["TN"]), 1, 1}};
}

/// The portable GEMM by itself, for shapes of m, n and k.
inline pleach::hip::kernel_spec gemm_spec(const pleach::source_files& sources) {
  const auto size = [](const configuration& c, const char* name) {
    return c[name].as<std::size_t>();
  };
  return {.source = {"gemm", sources.at("gemm.hip"), {{"common.hip", sources.at("common.hip")}}},
          .space = spaces().at("gemm"),
          .launch = [](const configuration& c) { return gemm_geometry(c, c["m"], c["n"]); },
          .arguments =
              [size](const configuration& s, pleach::random_source& random) {
                return std::vector<argument>{argument::random(size(s, "m") * size(s, "k"), random),
                                             argument::random(size(s, "n") * size(s, "k"), random),
                                             argument::output(size(s, "m") * size(s, "n")),
                                             s["m"].as<int>(),
                                             s["n"].as<int>(),
                                             s["k"].as<int>(),
                                             0};
              },
          .reference =
              [size](const configuration& s, const std::vector<argument>& given) {
                std::vector<float> y(size(s, "m") * size(s, "n"));
                cpu::linear_by_rows<cpu::vector_ops>(
                    given[0].values(), {size(s, "n"), size(s, "k"), given[1].values()}, y);
                return y;
              }};
}

/// Thrown by a kernel set, whose concept has no place for a failure.
struct launch_failed {
  pleach::failure failure;
};

/// Buffers cross to the device and back at each launch, and only the launches are timed.
template <pleach::hip::device Device>
class kernel_set {
 public:
  using weight = const decoder::matrix*;

  std::map<std::string, configuration> settings;  ///< By kernel.
  /// By kernel. Where there is one, it chooses in place of `settings`.
  std::map<std::string, pleach::dispatch_table> tables;
  bool fuse = false;
  std::map<std::string, double> seconds;  ///< So far, by kernel.
  std::map<std::string, std::vector<pleach::weighted_shape>>
      shapes;  ///< So far, weighed by their launches.
  pleach::origin origin = pleach::origin::measured;

  kernel_set(const decoder::shape& s, Device& on, pleach::source_files sources)
      : shape_(s), device_(&on), sources_(std::move(sources)), host_(s, {.reuse_buffers = true}) {
    for (const auto& [name, space] : spaces()) settings[name] = space.complete({}).value();
  }

  static weight prepare(const decoder::matrix& m) { return &m; }
  output scratch(std::size_t slot, std::size_t size) { return host_.scratch(slot, size); }

  void rms_norm(input x, input gain, output y) {
    const std::size_t rows = x.size() / gain.size();
    launch("rms_norm", {{"rows", rows}, {"n", gain.size()}}, {cover(rows, 1), 1, 1},
           {in(x), in(gain), argument::output(y.size()), narrow(gain.size()), shape_.norm_epsilon},
           y);
  }

  void add(input x, output y) {
    std::vector<float> repeated(y.size());
    cpu::add(x, repeated);
    pointwise(repeated, y, 1);
  }
  void linear(input x, weight w, output y) { product(x, *w, y, 0); }
  void linear_add(input x, weight w, output y) { product(x, *w, y, 1); }
  void gated_linear(input x, weight gate, weight up, output y) {
    product(x, *gate, y, 0);
    product(x, *up, y, 2);
  }

  void rope(output x, std::size_t width, std::size_t position) {
    const std::size_t half = shape_.head_size / 2;
    std::vector<float> turns;
    for (std::size_t i = 0; i < x.size() / width * half; ++i) {
      const cpu::rotation r = cpu::rotation_at(shape_, position + i / half, i % half);
      turns.insert(turns.end(), {r.cosine, r.sine});
    }
    launch("rope", {{"n", x.size()}}, {cover(x.size() / 2, settings["rope"]["THREADS"]), 1, 1},
           {in(turns), in_out(x), narrow(x.size() / 2), narrow(width), narrow(half)}, x);
  }

  void attention(input q, input k, input v, output y) {
    const std::size_t rows = q.size() / shape_.width(), keys = k.size() / shape_.kv_width();
    launch("attention", {{"queries", rows}, {"head_size", shape_.head_size}},
           {cover(shape_.heads, 1), cover(rows, 1), 1},
           {in(q), in(k), in(v), argument::output(y.size()), narrow(keys - rows),
            narrow(shape_.kv_heads), narrow(shape_.head_size)},
           y);
  }

 private:
  static argument in(input x) { return {argument::use::input, x}; }
  static argument in_out(input x) { return {argument::use::in_out, x}; }
  static int narrow(std::size_t n) { return static_cast<int>(n); }
  static unsigned cover(std::size_t size, double each) {
    return geometry::cover(static_cast<double>(size), each);
  }

  void pointwise(input x, output y, int epilogue) {
    launch("pointwise", {{"n", y.size()}},
           {cover(y.size(), 4 * settings["pointwise"]["THREADS"]), 1, 1},
           {in(x), in_out(y), narrow(y.size()), epilogue}, y);
  }

  void product(input x, const decoder::matrix& w, output y, int epilogue) {
    if (epilogue != 0 && !fuse) {
      const output plain = scratch(7, y.size());
      product(x, w, plain, 0);
      return pointwise(plain, y, epilogue);
    }
    const std::size_t m = x.size() / w.inputs, n = w.outputs;
    const argument out = epilogue == 0 ? argument::output(y.size()) : in_out(y);
    if (m == 1) {
      const configuration sizes{{"n", n}, {"k", w.inputs}};
      const configuration& c = choice("gemv", sizes);
      return launch("gemv", sizes, {cover(n, c["THREADS"] / c["LANES"]), 1, 1},
                    {in(x), in(w.values), out, narrow(n), narrow(w.inputs), epilogue}, y);
    }
    const configuration sizes{{"m", m}, {"n", n}, {"k", w.inputs}};
    launch("gemm", sizes, gemm_geometry(choice("gemm", sizes), sizes["m"], sizes["n"]).grid,
           {in(x), in(w.values), out, narrow(m), narrow(n), narrow(w.inputs), epilogue}, y);
  }

  const configuration& choice(const std::string& kernel, const configuration& sizes) {
    return tables.contains(kernel) ? tables.at(kernel).at(sizes) : settings[kernel];
  }

  void launch(const std::string& kernel, const configuration& sizes, std::array<unsigned, 3> grid,
              std::vector<argument> arguments, output y) {
    const configuration& c = choice(kernel, sizes);
    const unsigned threads =
        kernel == "gemm" ? gemm_geometry(c, 1, 1).block[0] : c["THREADS"].as<unsigned>();
    const auto ran = device_->run(
        {kernel, sources_.at(kernel + ".hip"), {{"common.hip", sources_.at("common.hip")}}, c},
        {grid, {threads, 1, 1}}, arguments);
    if (ran.failure) throw launch_failed{*ran.failure};
    const std::vector<float> written =
        std::find_if(arguments.begin(), arguments.end(), [](const argument& a) {
          return a.is_written();
        })->values();
    std::copy(written.begin(), written.end(), y.begin());
    seconds[kernel] += ran.seconds;
    origin = ran.origin;
    std::vector<pleach::weighted_shape>& seen = shapes[kernel];
    const auto same =
        std::find_if(seen.begin(), seen.end(), [&](const auto& s) { return s.sizes == sizes; });
    (same != seen.end() ? *same : seen.emplace_back(pleach::weighted_shape{sizes, 0})).weight += 1;
  }

  decoder::shape shape_;
  Device* device_;
  pleach::source_files sources_;
  cpu::kernels host_;
};

}  // namespace hip_kernels
