#pragma once

#include <pleach/agent/source_tree.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/search/host.hpp>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

/// The command that stands for a model, and how long it may take.
struct command_model_options {
  std::vector<std::string> command{};
  std::string key_variable{};  ///< An environment variable that only this command inherits.
  double timeout_s = 1800;
  double patience_s = 60;  ///< For a command that exits with an error.
  pleach::host host{};
};

}  // namespace detail

/// Any program as a model, such as a coding agent. It reads the prompt on standard input, in a
/// scratch folder with the prompt's files, and either edits them or prints its answer. The seed is
/// in PLEACH_SEED.
result<model> command_model(detail::command_model_options options);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/command_model.ipp>
#endif
