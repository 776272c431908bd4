// The subcommands of `pleach-xdna2`. Each returns its exit status.
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/core/result.hpp>
#include <string>
#include <vector>

namespace xdna2 {

struct arguments {
  std::string model;  ///< A folder, or a seeded model: "llama", "qwen2" or "qwen3" after "seeded:".
  std::string dir = "xdna2-run";
  std::string rows;
  std::string reference;
  std::string specialist;
  bool no_sandbox = false;
  std::string device;
  std::string kernel;
  std::vector<std::size_t> shape;
  std::string run;
  std::optional<std::string> knowledge;
  std::optional<std::size_t> until;
  std::size_t context = 2048;
  std::size_t tries = 6;
  bool json = false;
};

pleach::result<int> deploy(const arguments& a);
pleach::result<int> status(const arguments& a);
pleach::result<int> audit(const arguments& a);
pleach::result<int> skills(const arguments& a);
pleach::result<int> export_design(const arguments& a);
pleach::result<int> check_design(const arguments& a);
pleach::result<int> predict(const arguments& a);
pleach::result<int> calibrate(const arguments& a);
pleach::result<int> table(const arguments& a);

}  // namespace xdna2
