// The spec of `pleach tune`: a space, and the commands that build, check and measure a point of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/agent/model_specialists.hpp>
#include <pleach/agent/detail/read_model.hpp>
#include <pleach/credit/credit_options.hpp>
#include <pleach/critic/guardrails.hpp>
#include <pleach/gate/token_gate.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/detail/spaces/space_json.hpp>
#include <pleach/search/knowledge.hpp>
#include <pleach/search/options.hpp>
#include <pleach/space/tuner.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// Names with templates of their values.
using environment_template = std::vector<std::pair<std::string, std::string>>;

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
  reporting_command source{};
  std::string name{};
  double tolerance = 0;
  pleach::goal goal = goal::max;
};

/// How a spec's commands are run.
struct command_set {
  command_template launcher{}, build{}, check{}, outputs{};
  reporting_command measure{}, profile{};
  bool profile_needs_server = false;
  std::optional<serve_spec> serve{};
  std::optional<tokens_spec> tokens{};
  std::optional<accuracy_spec> accuracy{};
  environment_template env{};
  spellings spelt{};
  sample_fields metric{};  ///< With no name, the figure is the command's wall time.
  numerical_gate tolerance = numerical_gate::fp32();
  std::vector<std::string> protected_paths{};
  std::vector<slot_spec> slots{1};
  double timeout_s = 600;
  std::optional<double> build_timeout_s{};
  std::optional<double> memory_mb{};
  bool names_dir = false;
  bool edits = false;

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

/// Proposes states that span several keys, in order, each from wherever the search stands.
struct whole_starts {
  std::vector<std::vector<action>> wanted;

  [[nodiscard]] proposals propose(const brief& b) const {
    for (const std::vector<action>& parts : wanted) {
      proposal offer{.expected_gain = 1};
      for (const action& a : parts) {
        if (b.state.hash_with(a) != b.state.hash()) offer.along.push_back(a);
      }
      if (offer.along.empty()) continue;
      offer.action = offer.along.back();
      offer.along.pop_back();
      if (!b.tree.has_tried(b.state.hash_with_all(offer))) return {offer};
    }
    return {};
  }
};

/// A configuration as the spec would write it.
inline json to_json(const configuration& c, const spellings& spelt) {
  json j = to_json(c);
  for (const auto& [name, values] : spelt) {
    const auto found = values.find(c[name].text());
    if (found != values.end() && !found->second.named) j[name] = found->second.words;
  }
  return j;
}

}  // namespace detail

/// `read_spec` makes one.
struct spec {
  /// The key of the actions on parameters that are in no group.
  static constexpr const char* key = "parameters";

  std::filesystem::path folder;  ///< Absolute. Relative paths in the spec start here.
  pleach::space space;
  configuration baseline{};
  campaign_options options{};
  std::size_t workers = 1;
  double max_speedup = plausibility_guard{}.max_speedup;
  knowledge_key knowledge{};
  std::optional<credit_options> credit = credit_options{};  ///< None if it is turned off.
  std::vector<std::string> warnings{};
  std::string text{};  ///< The spec as one line of JSON.
  detail::command_set commands{};
  std::vector<detail::parameter_group> groups{};
  std::optional<detail::slurm_spec> slurm{};
  std::filesystem::path sources = folder;  ///< What each state gets a copy of.
  std::optional<source_tree> editable{};
  std::string task{};
  std::optional<detail::agents_spec> agents{};

  std::vector<configuration> start{};  ///< To try first. Each has all parameters.

  /// A tuner for each group.
  [[nodiscard]] team tuners() const {
    team all;
    for (detail::parameter_group g : groups) {
      if (groups.size() == 1) g.options.start = start;
      if (groups.size() > 1)
        g.options.allows = [whole = space](const state& s) {
          return static_cast<bool>(whole.complete(s.settings()));
        };
      all.members.emplace_back(tuner(g.name, g.space, g.options));
    }
    return all;
  }

  /// With several groups, the specialist that proposes each of `start` as one trial.
  [[nodiscard]] specialist starts() const {
    std::vector<std::vector<action>> wanted;
    for (const configuration& whole : groups.size() > 1 ? start : std::vector<configuration>{}) {
      std::vector<action>& parts = wanted.emplace_back();
      for (const detail::parameter_group& g : groups) {
        action& part = parts.emplace_back(action{"start", g.name});
        for (const parameter& p : g.space.parameters()) part.payload.set(p.name(), whole[p.name()]);
      }
    }
    return detail::whole_starts{std::move(wanted)};
  }
};

}  // namespace pleach
