#pragma once

#include <filesystem>
#include <functional>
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
  std::function<result<model>(const host&)> connect{};
};

}  // namespace pleach::detail
