// Needs each of the libraries that pleach::pleach brings along.
#include <fmt/format.h>

#include <Eigen/Core>
#include <nlohmann/json.hpp>

int main() {
  return nlohmann::json::parse(fmt::format("{}", Eigen::Vector2d(3, 4).norm())) == 5 ? 0 : 1;
}
