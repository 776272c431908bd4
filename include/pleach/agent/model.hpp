// A language model, or anything that stands in for one.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <pleach/core/names.hpp>
#include <pleach/core/result.hpp>
#include <string>

namespace pleach {

/// Texts by their relative paths.
using source_files = std::map<std::string, std::string>;

/// What a model is asked to be.
enum class prompt_role : std::uint8_t {
  coder,       ///< It answers with a patch.
  planner,     ///< It answers with a plan for a coder.
  summariser,  ///< It shortens one tool's report.
  advisor,     ///< It names the cause of a failure.
};

/// What a model is asked.
struct prompt {
  std::string system{};  ///< The same for many calls, so that a provider can cache it.
  std::string user{};
  std::uint64_t seed = 0;
  /// If a patch is wanted, the files that it applies to. `user` shows them too.
  source_files files{};
  prompt_role role = prompt_role::coder;  ///< For stand-ins; a real model reads it from `system`.
  /// Fills an empty folder with the rest of the program, for a model that can build it there.
  std::function<result<>(const std::filesystem::path&)> furnish{};
};

/// Whether a reply is whole, and if not, why.
enum class reply_status : std::uint8_t {
  complete,
  cut_off,      ///< It reached a limit on its length.
  refused,      ///< The model or a filter would not answer.
  rejected,     ///< This prompt cannot be served, as when it is too long.
  over_budget,  ///< It was never sent.
  pending,      ///< It waits in a batch.
};
constexpr auto names_of(reply_status /*tag*/) {
  return std::array{"complete", "cut_off", "refused", "rejected", "over_budget", "pending"};
}

/// What a model answered, and the tokens that the call cost.
struct reply {
  std::string text{};
  reply_status status = reply_status::complete;
  std::uint64_t input_tokens = 0;
  std::uint64_t output_tokens = 0;
};

/// It is called from several threads at once. An error is an outage or a wrong setting: it says
/// nothing about the prompt, and stops the work in a way that can be resumed.
using model = std::function<result<reply>(const prompt&)>;

}  // namespace pleach
