// The subcommands of `pleach`. Each returns its exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <pleach/space/recorded_space.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <vector>

#include "output.hpp"

namespace cli {

using console::json;
using console::json_line;

constexpr int done = 0;
constexpr int gate_failed = 1;

struct tune_arguments {
  std::string spec;
  std::string dir;
  std::optional<std::string> knowledge;
  bool dry_run = false;
  bool json = false;
};
pleach::result<int> tune(const tune_arguments& arguments);

/// With Ctrl-C and the progress lines wired in.
pleach::result<pleach::spec> read_watched_spec(const std::string& path);

struct referee_arguments {
  std::string spec;
  std::string base;
  std::string candidate;
  std::string dir;
  std::string require;
  std::string message;
  std::string bottleneck;
  bool commits = false;
  bool markdown = false;
  bool dry_run = false;
  bool json = false;
};
pleach::result<int> compare(const referee_arguments& arguments);
pleach::result<int> next(const referee_arguments& arguments);
pleach::result<int> try_change(const referee_arguments& arguments);
pleach::result<int> credit(const referee_arguments& arguments);

struct skill_arguments {
  std::string folder = ".agents/skills";
  bool json = false;
};
pleach::result<int> skill(const skill_arguments& arguments);

struct onnx_arguments {
  std::vector<std::string> words;
  bool json = false;
};
pleach::result<int> onnx(const onnx_arguments& arguments);

struct work_arguments {
  std::string spec;
  std::string job;
  bool json = false;
};
pleach::result<int> work(const work_arguments& arguments);

struct study_arguments {
  std::string study;
  std::string dir;
  bool dry_run = false;
  bool json = false;
};
pleach::result<int> study(const study_arguments& arguments);

struct trajectory_arguments {
  std::string path;
  std::size_t bucket = 0;
  bool json = false;
};
pleach::result<int> trajectory(const trajectory_arguments& arguments);

struct report_arguments {
  std::string run;
  std::string out;
  std::string csv;
  std::string dot;
  bool json = false;
};
pleach::result<int> report(const report_arguments& arguments);

struct port_arguments {
  std::string file;
  std::string dir = "port-run";
  std::string specialist;
  std::optional<std::string> knowledge;
  std::optional<std::size_t> until;
  bool json = false;
};
pleach::result<int> port(const port_arguments& a);

struct gate_arguments {
  std::string actual;
  std::string reference;
  pleach::numerical_gate limits;
  bool json = false;
};
pleach::result<int> gate(const gate_arguments& arguments);

struct metric_arguments {
  std::string file;
  std::optional<std::string> name;
  bool json = false;
};
pleach::result<int> metric(const metric_arguments& arguments);

struct replay_arguments {
  std::string space;
  std::size_t budget = 0;
  std::uint64_t seed = 0;
  std::size_t runs = 1;
  std::vector<std::string> warm;
  std::vector<std::string> ignore;
  std::vector<std::string> shapes;
  std::optional<std::size_t> max_kernels;
  bool json = false;
};
pleach::result<int> replay(const replay_arguments& arguments);
pleach::result<int> replay_shapes(const pleach::recorded_space& table,
                                  const replay_arguments& arguments);

struct attribute_arguments {
  std::string game;
  std::optional<std::string> out;
  std::vector<std::string> players;
  pleach::detail::game_columns columns;
  std::string estimator = "regression";
  std::size_t mobius = 0;
  std::optional<double> width;
  bool simultaneous = false;
  bool json = false;
};
pleach::result<int> attribute(const attribute_arguments& arguments);

struct profile_arguments {
  std::string file;
  std::size_t top = 20;
  bool json = false;
};
pleach::result<int> profile(const profile_arguments& arguments);

}  // namespace cli
