// The spec of `pleach tune`: a space, and the commands that build, check and measure a point of it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <pleach/agent/model_specialists.hpp>
#include <pleach/credit/credit_options.hpp>
#include <pleach/critic/guardrails.hpp>
#include <pleach/dispatch/weighted_shape.hpp>
#include <pleach/gate/token_gate.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/search/knowledge.hpp>
#include <pleach/search/options.hpp>
#include <pleach/space/tuner.hpp>
#include <pleach/spec/detail/spec_parts.hpp>
#include <pleach/tradeoff/tradeoff_result.hpp>
#include <string>
#include <vector>

namespace pleach {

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
  std::string text{};         ///< The spec as one line of JSON.
  std::string stored_text{};  ///< The same, with its secrets masked.
  detail::command_set commands{};
  std::vector<detail::parameter_group> groups{};
  std::optional<detail::slurm_spec> slurm{};
  std::filesystem::path sources = folder;  ///< What each state gets a copy of.
  std::optional<source_tree> editable{};   ///< If the spec lists them.
  std::string task{};
  std::optional<detail::agents_spec> agents{};

  std::vector<configuration> start{};  ///< To try first. Each has all parameters.

  /// Gets a line for each step of the language-model specialists, and each warning of a profile's
  /// reader.
  std::function<void(const std::string&)> say{};
  /// What Slurm's nodes start as `pleach`, unless the spec names a program.
  std::string program = "pleach";
  detail::critic_spec critic{};
  std::optional<detail::tradeoff_options> tradeoff{};

  /// With any, the spec is for `tune_shapes`. Their sizes are then among the parameters of `space`,
  /// and `baseline` has the first one's.
  std::vector<weighted_shape> shapes{};
  std::optional<std::size_t> max_kernels{};

  std::filesystem::path file{};  ///< That it was read from, if any.
  std::vector<detail::overlay> overlays{};

  /// The state with no change.
  [[nodiscard]] state original() const;

  /// `c` as a JSON object, with each value as the spec writes it.
  [[nodiscard]] std::string json_text(const configuration& c) const;

  /// A tuner for each group.
  [[nodiscard]] team tuners() const;

  /// With several groups, the specialist that proposes each of `start` as one trial.
  [[nodiscard]] specialist starts() const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/spec/detail/spec.ipp>
#endif
