// What a spec gives the bench: its critic and its workers.
#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <pleach/detail/tuned.hpp>
#include <pleach/exec/local_pool.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/spec/detail/spec_on_slurm.hpp>

namespace pleach::detail {

/// The seconds that the metric's unit may have, by its name. None if it is no time, or if it is
/// that of one iteration among as many as fit.
inline std::vector<double> time_units_of(const spec& source) {
  std::string name = lower(source.commands.metric.name);
  std::replace_if(name.begin(), name.end(), [](char c) { return !is_word(c); }, '_');
  const std::vector<std::string_view> words = split(name, '_');
  const auto has = [&](std::initializer_list<std::string_view> any) {
    return std::find_first_of(words.begin(), words.end(), any.begin(), any.end()) != words.end();
  };
  if (source.options.goal == goal::max || has({"per", "cpu", "real", "typical", "avg"})) return {};
  if (has({"ns", "nanoseconds"})) return {1e-9};
  if (has({"us", "microseconds"})) return {1e-6};
  if (has({"ms", "milliseconds"})) return {1e-3};
  if (has({"s", "sec", "secs", "seconds"})) return {1};
  if (has({"t", "time", "elapsed", "duration", "latency"})) return {1e-9, 1e-6, 1e-3, 1};
  return {};
}

inline default_critic critic_for(const spec& source, const std::filesystem::path& run_dir) {
  default_critic watchful = source.critic.policies;
  watchful.get<machine_watch>().probe = system_probe(run_dir, command_target::owner(run_dir));
  watchful.get<plausibility_guard>().max_speedup = source.max_speedup;
  if (source.commands.edits) watchful.get<plausibility_guard>().time_units = time_units_of(source);
  // Every command has a deadline, so a job can only stall once all of them could have passed.
  const measurement_options& m = source.options.measurement;
  const detail::command_set& c = source.commands;
  const std::size_t samples =
      2 * (m.warmup + m.retries + std::max(2 * m.max_pairs, m.final_pairs)) +
      static_cast<std::size_t>(detail::tuned::clean_runs);
  const double sample_s =
      c.serve
          ? c.serve->timeout_s + static_cast<double>(c.serve->warmup + c.serve->runs) * c.timeout_s
          : c.timeout_s;
  double& stall_s = watchful.get<health>().stall_s;
  stall_s += static_cast<double>(samples) * sample_s + 3 * c.build_timeout_s.value_or(0);
  if (source.slurm) stall_s = std::numeric_limits<double>::max();  // a queue may take any time
  return watchful;
}

/// The spec's cluster, or else a pool on this machine.
struct spec_workers {
  std::optional<slurm> cluster{};
  std::unique_ptr<local_pool<command_target>> pool{};

  result<any_executor> start(const spec& source, const command_target& target) {
    if (!source.commands.measures())
      return error{"this spec has no commands, so it needs a target"};
    if (!source.slurm) {
      pool = std::make_unique<local_pool<command_target>>(target.slots(), source.workers,
                                                          source.options.host);
      return any_executor::of(*pool);
    }
    auto opened =
        cluster ? result<slurm>(std::move(*cluster)) : open_slurm(source, target.run_dir());
    PLEACH_DETAIL_TRY(opened);
    return any_executor::of(cluster.emplace(std::move(*opened)));
  }
};

}  // namespace pleach::detail
