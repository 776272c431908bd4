// The parts of a spec that only pleach reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/agent/model_specialists.hpp>
#include <pleach/agent/models/model_spec.hpp>
#include <pleach/critic/default_critic.hpp>
#include <pleach/exec/commands/command_template.hpp>
#include <pleach/gate/accuracy_gate.hpp>
#include <pleach/gate/token_gate.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/spaces/spelling.hpp>
#include <pleach/space/tuner.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A command that says something.
struct reporting_command {
  command_template command{};
  std::string file{};  ///< Where it says it; empty for standard output.
};

/// A place for one measurement at a time, such as one GPU of a node.
struct slot_spec {
  environment_template env{};
  std::optional<std::uint16_t> port{};
};

struct serve_spec {
  command_template command{};
  /// With neither, the server is ready once it accepts a connection.
  std::string ready_path{};
  command_template ready_command{};
  double timeout_s = 600;
  double grace_s = 10;
  std::size_t warmup = 1;
  std::size_t runs = 1;
};

struct tokens_spec {
  std::vector<std::string> prompts{};
  std::string model{};
  std::string path = "/v1/completions";
  std::size_t max_tokens = 32;
  std::size_t top = 5;
  token_gate gate{};
};

struct accuracy_spec {
  reporting_command source{};  ///< With no command, the score is in the benchmark's own result.
  reporting_command held_out{};
  accuracy_gate gate{};  ///< Its name is the score's field.
};

struct worker_spec {
  std::vector<std::string> restart{};  ///< Parameters, beside those that its command names.
  std::size_t warmup = 1;
};

/// The settings of the critic's policies.
struct critic_spec {
  default_critic policies{};
};

/// Files that take the place of the sources' own. A path that `folder` lacks is removed.
struct overlay {
  /// Of the action that names one, by its place among the spec's.
  static constexpr const char* key = "version";

  std::filesystem::path folder{};
  std::vector<std::string> paths{};
};

/// How a spec's commands are run.
struct command_set {
  command_template launcher{}, build{}, check{}, outputs{};
  reporting_command measure{}, profile{};
  std::string parts_file{};  ///< A profiler's file that each run writes.
  bool profile_needs_server = false;
  std::optional<serve_spec> serve{};
  std::optional<worker_spec> worker{};  ///< `measure` is then its command.
  std::optional<tokens_spec> tokens{};
  std::optional<accuracy_spec> accuracy{};
  environment_template env{};
  spellings spelt{};
  sample_fields metric{};                  ///< With no name, the figure is the command's wall time.
  std::vector<std::string> free_fields{};  ///< Of the result. They are not held to the baseline's.
  bool seeded = false;                     ///< The benchmark is given {seed}.
  numerical_gate tolerance = numerical_gate::fp32();
  std::vector<std::string> protected_paths{};
  std::vector<slot_spec> slots{1};
  double timeout_s = 600;
  std::optional<double> build_timeout_s{};
  std::optional<double> memory_mb{};
  std::optional<sandbox_options> sandbox{};
  std::vector<std::string> built_in{};  ///< The parameters that only `build` names.
  bool names_dir = false;
  bool edits = false;
  std::vector<std::string> editable{};  ///< Patterns. With `edits` there may be none.
  bool builds_by_shape = false;         ///< A build can see a size, so shapes cannot share one.

  /// False for a spec whose target is the caller's.
  [[nodiscard]] bool measures() const noexcept { return !measure.command.empty(); }
  /// Whether each state gets a copy of the sources to run in.
  [[nodiscard]] bool copies() const noexcept { return edits || (!build.empty() && !names_dir); }
  [[nodiscard]] bool compares() const noexcept { return !outputs.empty() || tokens || accuracy; }
};

struct parameter_group {
  std::string name;
  pleach::space space;
  tuner_options options{};
};

struct slurm_spec {
  std::size_t jobs = 2;
  std::vector<std::string> sbatch{};
  std::string program = "pleach";  ///< As the nodes can start it.
  double poll_s = 5;
};

struct tool_spec {
  std::string name{};
  command_template command{};  ///< Empty for the built-in tool of this name.
  std::vector<std::string> keep{};
  command_template compiler{{"c++", "-O3"}};  ///< For the built-in analyzer.
};

struct agents_spec {
  model_spec coder{};
  std::optional<model_spec> planner{};
  agent_options options{};
  std::optional<std::uint64_t> max_tokens{};
  bool advise = false;
  std::vector<tool_spec> tools{};
  std::filesystem::path policy{};
};

}  // namespace pleach::detail
