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

struct batch_spec {
  std::filesystem::path replies{};
  std::string name{};
  std::string settings{};  ///< A JSON merge patch on each request.
};

struct model_spec {
  std::string identity{};            ///< Its description, less what does not change its replies.
  std::string anywhere{};            ///< The same, less its server's host and port.
  std::vector<std::string> words{};  ///< That may name files on which its replies depend,
  std::filesystem::path folder{};    ///< from here.
  std::string in_words{};            ///< For a paper's method.
  std::optional<std::size_t> max_tokens{};  ///< Of a reply.
  std::function<result<model>(const host&)> connect{};
  std::optional<batch_spec> batch{};  ///< Only a study can connect to such a model.
};

}  // namespace pleach::detail
