// Needs each of the libraries that pleach::pleach brings along.
#include <pleach/io/detail/json.hpp>
#include <pleach/space/detail/matern.hpp>

int main() {
  return pleach::detail::parse_json("[1]") && Eigen::Vector2d(3, 4).norm() == 5 ? 0 : 1;
}
