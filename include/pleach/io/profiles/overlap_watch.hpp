#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// The kernels of one stream run one after another. So one that lasts across many others is a
/// wrapper, such as a graph's launch, or has a wrong time. This finds it in bounded memory, in
/// whatever order the kernels come.
class overlap_watch {
 public:
  void see(std::uint64_t stream, std::string_view name, double start_ns, double length_ns) {
    if (streams_.size() == max_streams && !streams_.contains(stream)) return;
    longest_kernel& longest = streams_[stream];
    const span now{.start = start_ns, .end = start_ns + length_ns};
    if (length_ns > longest.time.end - longest.time.start) {
      longest.name = name;
      longest.time = now;
      longest.inside = static_cast<std::size_t>(std::count_if(
          longest.latest.begin(), longest.latest.end(), [&](span s) { return now.holds(s); }));
    } else if (longest.time.holds(now)) {
      ++longest.inside;
    }
    if (longest.latest.size() < remembered) longest.latest.emplace_back();
    longest.latest[longest.seen++ % remembered] = now;
  }

  void warn(std::vector<std::string>& warnings) const {
    for (const auto& [unused, longest] : streams_) {
      if (longest.inside < suspicious) continue;
      warnings.push_back(fmt::format(
          "one call of {} lasts {:.4g} ms, across at least {} other kernels of its own stream; it "
          "is counted, but its time is most likely wrong",
          quote(longest.name), (longest.time.end - longest.time.start) / 1e6, longest.inside));
    }
  }

 private:
  static constexpr std::size_t max_streams = 256;
  static constexpr std::size_t remembered = 1024;
  static constexpr std::size_t suspicious = 8;  ///< A few neighbours may overlap by design.

  struct span {
    double start = 0;
    double end = 0;

    [[nodiscard]] bool holds(span other) const { return other.start > start && other.end < end; }
  };

  struct longest_kernel {
    std::string name;
    span time;
    std::size_t inside = 0;
    std::vector<span> latest;  ///< A ring.
    std::size_t seen = 0;
  };

  std::map<std::uint64_t, longest_kernel> streams_;
};

}  // namespace pleach::detail
