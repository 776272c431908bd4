// A design as the files of a folder: its program and kernels, and arrays to test it with.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <pleach/agent/model.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/xdna2/design.hpp"
#include "kernels/xdna2/kernel_gate.hpp"
#include "kernels/xdna2/npy_file.hpp"

namespace xdna2 {

/// Gives the line `NAME = ...` of a Python program or a Makefile another value.
inline void assign(std::string& text, const std::string& name, const std::string& value) {
  const std::string start = "\n" + name + " = ";
  const std::size_t at = text.find(start);
  require(at != std::string::npos ? "" : "a template in work/iron has no line '" + name + " = '");
  text.replace(at, text.find_first_of("\r\n", at + 1) - at, start + value);
}

/// What test.py needs to know, and what the design was made from.
inline nlohmann::ordered_json plan_of(const design& d) {
  nlohmann::ordered_json plan{{"kernel", d.kernel},
                              {"shape", d.shape},
                              {"tiles", d.tiles},
                              {"modelled_us", modelled_us(d.work)}};
  for (const operand& each : d.inputs)
    plan["inputs"].push_back({{"file", each.name + ".npy"}, {"padded", each.padded}});
  plan["output"] = {
      {"shape", d.output.shape}, {"padded", d.output.padded}, {"bf16", d.bf16_output}};
  return plan;
}

/// All but the arrays. The kernels and the templates are the workspace's, with what was mended.
inline pleach::source_files program_of(const design& d, const pleach::source_files& workspace) {
  const auto text_of = [&](const std::string& path) {
    require(workspace.contains(path) ? "" : "the workspace has no " + path);
    return workspace.at(path);
  };
  pleach::source_files files{{"design.py", text_of("iron/" + d.kernel + ".py")},
                             {"Makefile", text_of("iron/Makefile")},
                             {"test.py", text_of("iron/test.py")},
                             {"plan.json", plan_of(d).dump(2) + "\n"}};
  for (const auto& [name, value] : d.constants) assign(files["design.py"], name, value);
  // A kernel may have been given a header of its own.
  for (const auto& [path, text] : workspace) {
    if (path.ends_with(".hpp")) files[path] = text;
  }
  if (d.kernel == "gemm" || d.kernel == "gemv") {
    files["products.cpp"] = text_of("iron/products.cpp");
    for (const char* name : {"matrix_kernels.cpp", "zero_kernels.cpp"}) files[name] = text_of(name);
  } else {
    files["row_kernels.cpp"] = text_of("row_kernels.cpp");
    assign(files["Makefile"], "KERNEL", "row_kernels.cpp");
  }
  return files;
}

/// Every other row's mean square comes near epsilon, where a wrong one shows. They stay exact in
/// bf16.
inline void shrink_some_rows(std::vector<float>& x, std::size_t width) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= i / width % 2 == 0 ? 0x1p-8F : 1;
}

/// Seeded inputs as .npy files, and what the FP32 oracle makes of them.
struct design_sample {
  pleach::source_files inputs;
  std::vector<float> reference;
};

inline design_sample sample_for(const design& d, std::uint64_t seed) {
  pleach::random_source random(seed);
  const bool product = d.kernel == "gemm" || d.kernel == "gemv", gain = d.kernel == "rmsnorm";
  const double deviation = product ? 1 / std::sqrt(static_cast<double>(d.shape[1])) : 1;
  auto first = draw_operand(random, d.inputs[0].size(), deviation);
  const auto second =
      draw_operand(random, d.inputs[1].size(), gain ? 0.1 : deviation, gain ? 1 : 0);
  if (gain) shrink_some_rows(first, d.shape[1]);

  std::vector<float> y(d.output.size());
  cpu::kernels oracle({.norm_epsilon = exported_epsilon}, {.vectorise_linear = true});
  if (d.kernel == "gemm") {
    decoder::matrix by_outputs{.outputs = d.shape[2], .inputs = d.shape[1], .values = second};
    for (std::size_t i = 0; i < second.size(); ++i)
      by_outputs.values[i % d.shape[2] * d.shape[1] + i / d.shape[2]] = second[i];
    oracle.linear(first, {&by_outputs}, y);
  } else if (d.kernel == "gemv") {
    const decoder::matrix w{.outputs = d.shape[0], .inputs = d.shape[1], .values = first};
    oracle.linear(second, {&w}, y);
  } else if (gain) {
    oracle.rms_norm(first, second, y);
  } else {
    y = first;
    cpu::plain_ops::gate(y.data(), second.data(), y.size());
  }
  return {{{d.inputs[0].name + ".npy", npy_file(d.inputs[0].shape, first)},
           {d.inputs[1].name + ".npy", npy_file(d.inputs[1].shape, second)}},
          std::move(y)};
}

}  // namespace xdna2
