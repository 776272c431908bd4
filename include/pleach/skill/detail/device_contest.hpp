// Looks for a faster program on a device. Each challenger runs once. The fastest of several runs
// flatters itself, so that one must then beat the incumbent in fresh pairs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/measure/compare.hpp>
#include <pleach/skill/detail/device_trial.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

struct contest_outcome {
  std::optional<std::size_t> winner{};  ///< In the order of entry. None if the incumbent stays.
  double before_us = 0, after_us = 0;
  estimate speedup{.value = 1, .low = 1, .high = 1};
};

class device_contest {
 public:
  /// Throws if the incumbent fails. `d` and `around` must outlive it.
  device_contest(const device& d, device_job incumbent, const host& around)
      : device_(d),
        host_(around),
        incumbent_(or_throw(device_trial::build(d, std::move(incumbent), around))),
        incumbent_us_(or_throw(incumbent_.run())),
        leader_us_(incumbent_us_) {}

  [[nodiscard]] double incumbent_us() const noexcept { return incumbent_us_; }

  /// A challenger that fails to build, hangs or is wrong only drops out.
  result<double> enter(device_job job) {
    const std::size_t index = entered_++;
    auto trial = device_trial::build(device_, std::move(job), host_);
    result<double> us = trial ? trial->run() : trial.error();
    if (us && *us < leader_us_) {
      leader_ = std::move(*trial);
      leader_index_ = index;
      leader_us_ = *us;
    }
    return us;
  }

  /// Adds to `notes` why a leader was not kept. Throws if the incumbent fails.
  contest_outcome decide(std::vector<std::string>& notes) const {
    const contest_outcome unchanged{.before_us = incumbent_us_, .after_us = incumbent_us_};
    if (!leader_) return unchanged;
    const comparison_plan plan{.warmup = 0};  // each has had a run
    const paired_samples found = compare(sampler(incumbent_), sampler(*leader_), plan);
    if (found.failure && found.reference_failed) throw std::runtime_error(found.failure->message);
    if (found.failure || sequential_rule{}(found.pairs, plan) != verdict::better) {
      notes.push_back("the fastest did not hold: " + (found.failure
                                                          ? first_line(found.failure->message)
                                                          : "it was no faster in pairs"));
      return unchanged;
    }
    std::vector<double> before;
    before.reserve(found.pairs.size());
    for (const sample_pair& pair : found.pairs) before.push_back(pair.reference);
    const double before_us = median(before);
    const estimate speedup = speedup_of(found.pairs, goal::min);
    return {.winner = leader_index_,
            .before_us = before_us,
            .after_us = before_us / speedup.value,
            .speedup = speedup};
  }

  static std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

 private:
  static any_run sampler(const device_trial& trial) {
    return [&trial](std::uint64_t /*seed*/) {
      const result<double> us = trial.run();
      return us ? sample{.figure = *us} : sample{.failure = failure{.message = us.error().message}};
    };
  }

  const device& device_;
  const host& host_;
  device_trial incumbent_;
  double incumbent_us_;
  double leader_us_;
  std::optional<device_trial> leader_{};
  std::size_t leader_index_ = 0, entered_ = 0;
};

}  // namespace pleach::detail
