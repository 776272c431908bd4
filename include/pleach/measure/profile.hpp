#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

namespace pleach {

/// An entry of a profile, such as one kernel.
struct bottleneck {
  std::string name;
  double share = 0;  ///< Of the program's time.
};

/// Where a program's time goes, largest share first. Empty when nothing is known.
class profile {
 public:
  profile() = default;
  profile(std::initializer_list<bottleneck> times) : profile(std::vector(times)) {}

  /// Takes times in any unit. Those of one name are added, and those not positive are dropped.
  explicit profile(const std::vector<bottleneck>& times);

  [[nodiscard]] auto begin() const noexcept { return entries_.begin(); }
  [[nodiscard]] auto end() const noexcept { return entries_.end(); }
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }

  /// The share of these entries together; 1 if none is named or the profile is empty. In a name,
  /// `*` stands for any text, and then letter case does not count.
  [[nodiscard]] double share_of(std::span<const std::string> names) const;

 private:
  std::vector<bottleneck> entries_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/measure/detail/profile.ipp>
#endif
