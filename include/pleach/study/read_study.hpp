// The file of `pleach study`. The reference for each key is docs/studies.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <pleach/spec/read_spec.hpp>
#include <pleach/study/generate.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

struct trajectory_spec {
  std::string name;
  spec workload;
  std::filesystem::path from{};  ///< Empty for one that is to be generated.
  generator_options generator{};
  std::string file{};  ///< The editable file that an imported program's code stands for.
  std::size_t bucket = 0;
  std::size_t programs = 8;
  std::vector<std::size_t> generations{};
};

/// The name of the one coder that a study may have beside its models.
inline constexpr const char* fixed_coder = "coder";

/// Of a million tokens.
struct token_prices {
  double input = 0;
  double output = 0;
};

}  // namespace detail

/// `read_study` makes one.
struct study_spec {
  study_options options{};
  std::optional<std::uint64_t> max_tokens{};
  /// Tools of your own, beside those of the file. Their reports are stored by name, so rename a
  /// tool when you change what it says.
  std::vector<feedback_tool> added_tools{};

  // The file's own parts, which are private.
  std::vector<detail::trajectory_spec> trajectories{};
  std::vector<detail::tool_spec> tools{};
  std::vector<std::pair<std::string, detail::model_spec>> models{};
  std::optional<detail::model_spec> coder{};
  std::map<std::string, detail::token_prices> prices{};  ///< By model.
  std::filesystem::path file{};
};

/// Checks all of a study's file, of at most 4 MiB, before anything runs.
result<study_spec> read_study(const std::filesystem::path& path);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/read_study.ipp>
#endif
