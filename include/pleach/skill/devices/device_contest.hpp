// Looks for a faster program on a device. Each challenger runs once. The fastest of several runs
// flatters itself, so the bench then has the last word on each in turn.
#pragma once

#include <map>
#include <pleach/search/bench/bench.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/skill/detail/device_trial.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

struct contest_outcome {
  std::optional<std::size_t> winner{};  ///< In the order of entry. None if the incumbent stays.
  double before_us = 0, after_us = 0;
  estimate speedup{.value = 1, .low = 1, .high = 1};
};

/// Programs on a device as a target. Each is built in a folder of its own, and gated on every run.
struct device_target {
  const device& on;
  const host& around;
  std::map<std::uint64_t, device_job> unbuilt{};  ///< By state, as is the next.
  std::map<std::uint64_t, device_trial> built{};

  std::optional<failure> build(const state& s) {
    if (built.contains(s.hash())) return std::nullopt;
    auto made = device_trial::build(on, unbuilt.at(s.hash()), around);
    if (!made) return failure{.message = made.error().message};
    built.emplace(s.hash(), std::move(*made));
    unbuilt.erase(s.hash());
    return std::nullopt;
  }

  sample measure(const state& s) const {
    const result<double> us = built.at(s.hash()).run();
    return us ? sample{.figure = *us, .origin = on.origin}
              : sample{.failure = failure{.message = us.error().message}};
  }
};

class device_contest {
 public:
  /// Throws if the incumbent fails. `d` and `around` must outlive it.
  device_contest(const device& d, device_job incumbent, const host& around,
                 std::shared_ptr<run_store> store = {})
      : target_{d, around},
        baseline_({{.key = "incumbent", .payload = {{"digest", d.digest + digest_of(incumbent)}}}}),
        bench_(workers_of(target_, around),
               {{.measurement = {.warmup = 0, .final_pairs = 4}, .host = around},
                default_policies(),
                std::move(store)}) {
    target_.unbuilt.emplace(0, std::move(incumbent));
    incumbent_us_ = or_throw(bench_.run(bench_.runs_of(baseline_, 1), true)).runs.at(0).figure;
  }

  [[nodiscard]] double incumbent_us() const noexcept { return incumbent_us_; }

  /// A challenger that fails to build, hangs or is wrong only drops out. Throws if the device
  /// fails.
  result<double> enter(device_job program) {
    const state s = baseline_.with({.key = "program", .payload = {{"digest", digest_of(program)}}});
    target_.unbuilt.emplace(s.hash(), std::move(program));
    const std::size_t index = entered_++;
    const job trial = bench_.runs_of(s, 1);
    const job_result ran = or_throw(bench_.run(trial));
    const auto refused = bench_.objection(trial, ran);
    if (!refused && ran.runs.at(0).figure < incumbent_us_) {
      leaders_.emplace(ran.runs[0].figure, std::pair(index, s));
    } else {
      target_.built.erase(s.hash());
      target_.unbuilt.erase(s.hash());
    }
    if (refused) return error{refused->finding};
    return ran.runs[0].figure;
  }

  /// Adds to `notes` why a leader was not kept. Throws if the incumbent fails.
  contest_outcome decide(std::vector<std::string>& notes) {
    for (const auto& [unused, leader] : leaders_) {
      contest found = bench_.challenge(leader.second, 1, true);
      while (found.pending && bench_.work()) found = bench_.challenge(leader.second, 1, true);
      if (found.pending) throw std::runtime_error(bench_.halt_note());
      if (found.measured == nullptr) {
        notes.push_back("the fastest did not hold: " + first_line(found.lost.finding));
        if (found.lost.cause == cause::unconfirmed) break;
        continue;
      }
      if (!found.confirmed) notes.emplace_back("the final measurement does not confirm a gain");
      const double before_us = median_of(found.measured->pairs, &sample_pair::reference);
      const estimate speedup = speedup_of(found.measured->pairs, goal::min);
      return {leader.first, before_us, before_us / speedup.value, speedup};
    }
    return {.before_us = incumbent_us_, .after_us = incumbent_us_};
  }

  static std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

 private:
  static std::string digest_of(const device_job& job) {
    const std::string_view due(reinterpret_cast<const char*>(job.reference.values.data()),
                               job.reference.values.size() * sizeof job.reference.values[0]);
    const numerical_gate& g = job.gate;
    json terms{job.name, job.values, job.run, hash_text(due),
               g.precision.value_or(precision::exact)};
    for (const auto& limit :
         {g.absolute, g.of_scale, g.relative, g.mean_rel_l1, g.bias, g.pearson, g.cosine})
      terms.push_back(limit ? json(*limit) : json());
    return pleach::detail::digest_of(job.files) + hex_text(hash_text(dump(terms)));
  }

  device_target target_;
  state baseline_;
  bench bench_;
  double incumbent_us_ = 0;
  std::multimap<double, std::pair<std::size_t, state>> leaders_;  ///< The fastest first.
  std::size_t entered_ = 0;
};

}  // namespace pleach::detail
