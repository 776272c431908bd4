#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/critic/health.hpp>
#include <pleach/detail/linkage.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::vector<request> health::inspect(const situation& s) const {
  std::vector<request> requests;
  for (auto r : {on_machine_faults(s), on_flaky_state(s.tree), on_failures(s), on_crash_rate(s),
                 on_stall(s)}) {
    if (r) requests.push_back(std::move(*r));
  }
  return requests;
}

PLEACH_DETAIL_INLINE std::optional<request> health::on_machine_faults(const situation& s) const {
  const std::size_t faults = s.vitals.machine_faults;
  if (faults == 0) return std::nullopt;
  for (const node_id last : s.tree.recent(1)) {
    if (s.tree[last].diagnosis.cause == cause::hardware)
      return request{.remedy = remedy::stop, .reason = s.tree[last].diagnosis.finding};
  }
  const std::string reason = "machine faults in a row: " + std::to_string(faults);
  if (faults >= max_machine_faults)
    return request{.remedy = remedy::stop, .reason = reason + ", which is max_machine_faults"};
  if (s.vitals.pauses > 0) return std::nullopt;
  return request{.remedy = remedy::pause,
                 .reason = reason,
                 .nodes = {},
                 .seconds = first_pause_s * std::exp2(static_cast<double>(faults - 1))};
}

PLEACH_DETAIL_INLINE std::optional<request> health::on_flaky_state(const tree& t) const {
  const auto rate = [](const node& n) {
    return n.faults / std::max(1.0, static_cast<double>(n.runs));
  };
  // Where the baseline is flaky too, going back would gain nothing.
  const double limit = std::max(max_fault_rate, 2 * rate(t[tree::root]));
  for (const node_id id : t.path().last(std::min<std::size_t>(t.path().size() - 1, 8))) {
    if (t[id].faults < min_faults || rate(t[id]) <= limit) continue;
    const std::string reason = "state " + std::to_string(id) + " failed in " +
                               std::to_string(t[id].faults) + " of " + std::to_string(t[id].runs) +
                               " jobs";
    return request{.remedy = remedy::roll_back,
                   .reason = reason,
                   .nodes = {id},
                   .seconds = 0,
                   .constraint = suspects(t, t[id], reason)};
  }
  return std::nullopt;
}

PLEACH_DETAIL_INLINE std::optional<constraint> health::suspects(const tree& t, const node& flaky,
                                                                const std::string& reason) const {
  const state before = t.state_of(flaky.parent);
  const std::string& key = flaky.action().key;
  if (!before.has_parameters(key)) return std::nullopt;
  const auto values_of = [](const configuration& all, const configuration& other, bool shared) {
    configuration some;
    for (const setting& s : all) {
      if (other.holds(s) == shared) some.set(s.name, s.value);
    }
    return some;
  };
  configuration values = values_of(before.expanded(flaky.action()), before.settings(key), false);
  for (const node_id id : t.keeps()) {
    const node& n = t[id];
    // Where the parent was given up too, the flaw was inherited.
    if (n.diagnosis.cause != cause::unstable || n.action().key != key || !t.sound(n.parent))
      continue;
    if (auto shared = values_of(values, before.expanded(n.action()), true); !shared.empty())
      values = std::move(shared);
  }
  return constraint{.key = key,
                    .equal = values,
                    .reason = reason,
                    .scope = flaky.parent,
                    .until_trial = t.trials() + suspect_trials,
                    .provisional = true};
}

PLEACH_DETAIL_INLINE std::optional<request> health::on_failures(const situation& s) const {
  const auto since = s.tree.recent(
      std::min(2 * suspicious_failures, s.tree.finished().size() - s.vitals.checked_at));
  std::size_t failures = 0;
  bool alike = true;
  for (auto at = since.rbegin(); at != since.rend(); ++at) {
    const node& n = s.tree[*at];
    if (n.speedup || detail::blames_machine(n.diagnosis.cause) ||
        n.diagnosis.cause == cause::superseded)
      break;
    if (!n.proposal.along.empty()) continue;  // it has several chances to fail
    const diagnosis& latest = s.tree[since.back()].diagnosis;
    alike = alike && n.diagnosis.cause == latest.cause && n.diagnosis.signature == latest.signature;
    if (++failures >= suspicious_failures * (alike ? 1 : 2)) {
      return request{.remedy = remedy::recheck,
                     .reason = std::to_string(failures) + " trials in a row failed"};
    }
  }
  return std::nullopt;
}

PLEACH_DETAIL_INLINE std::optional<request> health::on_crash_rate(const situation& s) const {
  if (crash_window == 0 || s.tree.finished().size() - s.vitals.restarted_at < crash_window)
    return std::nullopt;
  const auto latest = s.tree.recent(crash_window);
  const auto crashes = std::count_if(latest.begin(), latest.end(), [&](node_id id) {
    return s.tree[id].status == node_status::crashed;
  });
  if (static_cast<double>(crashes) <= max_crash_rate * static_cast<double>(crash_window))
    return std::nullopt;
  return request{.remedy = remedy::stop,
                 .reason = std::to_string(crashes) + " of the last " +
                           std::to_string(crash_window) + " trials crashed, beyond max_crash_rate"};
}

PLEACH_DETAIL_INLINE std::optional<request> health::on_stall(const situation& s) const {
  if (s.silent_s <= std::max(stall_s, 100 * s.vitals.longest_job_s)) return std::nullopt;
  return request{
      .remedy = remedy::stop,
      .reason = "no job has ended for " + detail::short_text(s.silent_s, 6) + " s, beyond stall_s"};
}

PLEACH_DETAIL_INLINE std::vector<request> machine_watch::inspect(const situation& s) const {
  if (!probe) return {};
  const detail::machine_readings now = probe();
  std::string trouble;
  if (now.leftover_processes > max_leftovers)
    trouble =
        std::to_string(now.leftover_processes) + " processes are left over, beyond max_leftovers";
  if (now.free_memory_mb && *now.free_memory_mb < min_memory_mb)
    trouble = "free memory is down to " + detail::short_text(*now.free_memory_mb) +
              " MiB, below min_memory_mb";
  if (now.free_disk_mb && *now.free_disk_mb < min_disk_mb)
    trouble =
        "free disk is down to " + detail::short_text(*now.free_disk_mb) + " MiB, below min_disk_mb";
  if (trouble.empty()) return {};
  return {{.remedy = s.vitals.pauses < max_pauses ? remedy::pause : remedy::stop,
           .reason = trouble,
           .nodes = {},
           .seconds = pause_s}};
}

}  // namespace pleach
