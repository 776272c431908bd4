#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <pleach/io/kernel_times.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace pleach::detail {

/// Adds up calls and times by kernel.
class kernel_tally {
 public:
  static constexpr std::size_t max_name_mb = 64;  ///< Of all distinct names together.

  /// `amount` is in nanoseconds, or any unit if the result is to have only shares. Kernels that
  /// overlap on different streams each count in full.
  result<> add(std::string_view name, std::uint64_t calls, double amount) {
    // Together they stay below 2^64 ns, which is what `kernel_time::total_ns` holds.
    constexpr double max_amount = 1e18;
    constexpr double max_total = 1e19;
    constexpr std::size_t entry_bytes = 100;  // about what the map takes beside a name
    if (!(amount >= 0 && amount < max_amount))
      return error{"the time of " + quote(name) + " is negative or absurd"};
    for (const std::string_view descriptor : {" [clone .kd]", ".kd"}) {
      if (name.ends_with(descriptor)) name.remove_suffix(descriptor.size());
    }
    if (name.empty()) return error{"a kernel has no name"};
    if (total_ + amount > max_total) return error{"its times add up to centuries"};
    const auto [at, added] = sums_.try_emplace(std::string(name));
    if (added) name_bytes_ += name.size() + entry_bytes;
    if (!has_room())
      return error{"its kernels' names take more than " + std::to_string(max_name_mb) + " MiB"};
    at->second.calls += calls;
    at->second.amount += amount;
    total_ += amount;
    return {};
  }

  /// One damaged event among many does not cost the whole profile.
  void skip(const std::string& why) {
    if (skipped_++ == 0) first_skipped_ = why;
  }

  /// False once a limit is passed, which no skipping mends.
  [[nodiscard]] bool has_room() const noexcept { return name_bytes_ <= max_name_mb << 20U; }

  result<kernel_times> finish(std::string format, bool timed = true) const {
    if (!(total_ > 0) && skipped_ > 0) return error{first_skipped_};
    if (!(total_ > 0)) return error{"it is " + format + ", but has no kernel that took any time"};
    kernel_times out{.format = std::move(format)};
    if (skipped_ > 0) {
      out.warnings.push_back("skipped " + counted(skipped_, "damaged event") +
                             (skipped_ > 1 ? ", first " : ": ") + first_skipped_);
    }
    for (const auto& [name, s] : sums_) {
      out.kernels.push_back({.name = name, .share = s.amount / total_});
      if (timed) {
        out.kernels.back().calls = s.calls;
        out.kernels.back().total_ns = static_cast<std::uint64_t>(std::round(s.amount));
      }
    }
    std::sort(out.kernels.begin(), out.kernels.end(),
              [](const kernel_times::kernel& a, const kernel_times::kernel& b) {
                return a.share != b.share ? a.share > b.share : a.name < b.name;
              });
    return out;
  }

 private:
  struct sum {
    std::uint64_t calls = 0;
    double amount = 0;  ///< Whole nanoseconds stay exact for 104 days.
  };

  std::unordered_map<std::string, sum> sums_;
  std::size_t name_bytes_ = 0;
  double total_ = 0;
  std::size_t skipped_ = 0;
  std::string first_skipped_;
};

}  // namespace pleach::detail
