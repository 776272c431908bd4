// Holds the output of a timed run to the baseline's at the same seed, so that what is checked is
// what is timed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <pleach/core/clock.hpp>
#include <pleach/io/results/output_fields.hpp>
#include <pleach/search/target.hpp>
#include <pleach/spec/detail/printed_outputs.hpp>
#include <set>
#include <string>
#include <vector>

namespace pleach::detail {

/// Only what the baseline repeats is held, since a result may also tell of times and memory. Which
/// fields those are is found out when one differs, so an honest pair costs no further run.
/// Thread-safe.
class timed_outputs {
 public:
  /// Runs the baseline at a seed, and has its output kept.
  using baseline_run = std::function<std::optional<failure>(std::uint64_t)>;

  /// A benchmark that is not `seeded` does the same at every seed.
  timed_outputs(const numerical_gate& tolerance, bool seeded)
      : tolerance_(tolerance), seeded_(seeded) {}

  /// `state` is its hash, and 0 for the baseline.
  void keep(std::uint64_t state, std::uint64_t seed, output_fields printed) {
    const std::scoped_lock lock(mutex_);
    if (state == 0) learn(printed, seed);
    std::erase_if(latest_, [&](const run& r) { return r.state == state && r.seed == seed; });
    latest_.push_back({state, seed, std::move(printed)});
    if (latest_.size() > kept_runs) latest_.pop_front();
  }

  /// Of the run of `state` at `seed`. If it agrees with that of `beside`, which has been held to
  /// the baseline before, the baseline need not run.
  check_result check(std::uint64_t state, std::uint64_t beside, std::uint64_t seed,
                     const baseline_run& run_baseline) {
    const std::scoped_lock lock(mutex_);
    // A run that is missing was recalled from the journal, and the process that made it held it.
    const auto own = find(state, seed);
    if (!own || (first_ && steady().empty())) return {};
    if (const auto other = find(beside, seed); other && !difference(*own, *other)) return {};
    if (auto failed = find(0, seed) ? std::nullopt : run_baseline(seed)) return *failed;
    const output_fields due = find(0, seed).value();

    const double start = steady_seconds();
    for (std::size_t repeats = 0;; ++repeats) {
      const auto wrong = difference(*own, due);
      if (!wrong) return {};
      if (repeats >= (steady_seconds() - start < repeating_s ? most_repeats : least_repeats))
        return gate_report{.reason = *wrong};
      // The earliest run shows a field that changes slowly, such as the time of day.
      if (auto failed = run_baseline(repeats == 1 ? first_->seed : seed)) return *failed;
    }
  }

  /// The fields that the baseline has repeated, after one more run of it.
  result<std::vector<std::string>> held(const baseline_run& run_baseline) {
    const std::scoped_lock lock(mutex_);
    auto failed = first_ ? std::nullopt : run_baseline(0);
    if (!failed && !steady().empty()) failed = run_baseline(first_->seed);
    if (failed) return error{failed->message};
    return steady();
  }

  /// Whether any held field has differed between two seeds.
  [[nodiscard]] bool follows_seed() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(steady(), [&](const auto& name) { return varied_.contains(name); });
  }

 private:
  static constexpr std::size_t kept_runs = 32;
  /// Before a refusal the baseline repeats a field this often: a coarse timer can do so by chance.
  static constexpr std::size_t least_repeats = 3, most_repeats = 12;
  static constexpr double repeating_s = 3;

  struct run {
    std::uint64_t state = 0, seed = 0;
    output_fields printed{};
  };

  [[nodiscard]] std::optional<output_fields> find(std::uint64_t state, std::uint64_t seed) const {
    if (state == 0 && first_ && (!seeded_ || first_->seed == seed)) return first_->printed;
    for (const run& r : latest_) {
      if (r.state == state && r.seed == seed) return r.printed;
    }
    return std::nullopt;
  }

  void learn(const output_fields& printed, std::uint64_t seed) {
    const std::optional<output_fields> before = find(0, seed);
    if (!first_) first_ = {0, seed, printed};
    for (const auto& [name, due] : before.value_or(first_->printed)) {
      if (fault_in(printed, name, due)) (before ? unsteady_ : varied_).insert(name);
    }
    for (const auto& [name, field] : printed) {
      if (!field.value.is_number()) continue;
      sizes_[name].add(std::abs(field.value.get<double>()));
      if (field.value.is_number_float()) reals_.insert(name);
    }
  }

  [[nodiscard]] std::vector<std::string> steady() const {
    std::vector<std::string> names;
    for (const auto& [name, unused] : first_->printed) {
      if (!unsteady_.contains(name)) names.push_back(name);
    }
    return names;
  }

  [[nodiscard]] std::optional<std::string> difference(const output_fields& own,
                                                      const output_fields& due) const {
    for (const auto& [name, field] : due) {
      if (const auto fault = unsteady_.contains(name) ? std::nullopt : fault_in(own, name, field))
        return "in a timed run, " + quote(name) + *fault +
               "; if it may differ, list it in metric.free";
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> fault_in(const output_fields& own,
                                                    const std::string& name,
                                                    const output_field& due) const {
    if (!own.contains(name)) return " is missing";
    const json& found = own.at(name).value;
    if (found == due.value) return std::nullopt;
    if (due.is_words && found.is_string()) {
      const gate_report words = printed_comparison(tolerance_, found.get_ref<const std::string&>(),
                                                   due.value.get_ref<const std::string&>())
                                    .report();
      return words.pass ? std::nullopt : std::optional(" differs: " + clip(words.reason, 120));
    }
    if (found.is_number() && due.value.is_number() && is_close(name, found, due.value))
      return std::nullopt;
    return " is " + clip(dump(found), 50) + " where the baseline has " + clip(dump(due.value), 50);
  }

  /// A sum that cancels at one seed has the error of its usual size, so that sets the scale.
  [[nodiscard]] bool is_close(const std::string& name, const json& found, const json& due) const {
    if (!found.is_number_float() && !due.is_number_float() && !reals_.contains(name)) return false;
    const double reference = due.get<double>();
    const double usual =
        std::max(sizes_.contains(name) ? sizes_.at(name).mean : 0, std::abs(reference));
    numerical_gate by_element = tolerance_;
    by_element.mean_rel_l1 = by_element.bias = std::numeric_limits<double>::max();
    by_element.cosine = by_element.pearson = -1;
    return by_element(usual + (found.get<double>() - reference), usual).pass;
  }

  numerical_gate tolerance_;
  bool seeded_;
  mutable std::recursive_mutex mutex_;  ///< A check runs the baseline, whose output is then kept.
  std::optional<run> first_;            ///< Of the baseline.
  std::deque<run> latest_;
  std::set<std::string> unsteady_, varied_;
  std::set<std::string> reals_;  ///< A real number may happen to be printed as an integer.
  std::map<std::string, moments> sizes_;
};

}  // namespace pleach::detail
