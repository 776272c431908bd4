#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <pleach/agent/model.hpp>
#include <pleach/search/host.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

struct model_spec {
  std::string identity{};            ///< Its description, less what does not change its replies.
  std::string anywhere{};            ///< The same, less its server's host and port.
  std::vector<std::string> words{};  ///< That may name files on which its replies depend,
  std::filesystem::path folder{};    ///< from here.
  std::string in_words{};            ///< For a paper's method.
  std::optional<std::size_t> max_tokens{};  ///< Of a reply.
  std::function<result<model>(const host&)> connect{};
};

}  // namespace pleach::detail
