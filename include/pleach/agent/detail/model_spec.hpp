#pragma once

#include <functional>
#include <pleach/agent/model.hpp>
#include <pleach/search/host.hpp>
#include <string>

namespace pleach::detail {

struct model_spec {
  std::string identity{};  ///< All that its replies depend on.
  std::function<result<model>(const host&)> connect{};
};

}  // namespace pleach::detail
