// One sample of a spec's benchmark: from a command, from a worker, or against a server.
#pragma once

#include <algorithm>
#include <cstddef>
#include <pleach/io/profile_file.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/results/failure_signs.hpp>
#include <pleach/search/target.hpp>
#include <pleach/spec/detail/step_runner.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Whether `ran` was ended at `by`. One that reaches the spec's own timeout first has hung.
inline bool was_cut_off(const process_result& ran, deadline by, const command_set& c) {
  return ran.failure && ran.failure->timed_out && by.seconds && *by.seconds < c.timeout_s;
}

inline sample sample_in(step_report said, deadline by, const step_runner& steps) {
  const command_set& c = steps.commands();
  if (was_cut_off(said.ran, by, c)) return {.wall_s = said.ran.wall_s, .cut_off = true};
  if (said.ran.failure) return {.failure = said.ran.failure};
  const auto text = said.take_text();
  if (text && c.edits) steps.timed_output() = *text;
  if (c.metric.name.empty()) return {.figure = said.ran.wall_s, .wall_s = said.ran.wall_s};
  auto read = text ? read_sample(*text, c.metric) : result<sample>(text.error());
  if (!read) return {.failure = said.complaint(c.worker ? "worker" : "measure", read.error())};
  read->wall_s = said.ran.wall_s;
  return *read;
}

/// After any failure the worker is ended, since what it holds may be spoiled.
inline sample ask_worker(const step_runner& steps, deadline by) {
  const command_set& c = steps.commands();
  // What only looks like JSON counts too, so that it is refused at once and not waited out.
  step_report said = steps.ask_worker(by.seconds, [&](std::string_view line) {
    const std::string_view bare = trim(line);
    return bare == "{" || (bare.starts_with('{') && bare.ends_with('}')) ||
           (!c.metric.name.empty() && bare.ends_with('}') && read_sample(bare, c.metric));
  });
  if (!said.ran.failure && c.metric.name.empty()) {
    const auto answer = parse_json(said.ran.out);
    if (const auto sound = answer ? check_success(*answer) : result<>(answer.error()); !sound)
      said.ran.failure = said.complaint("worker", sound.error());
  }
  sample taken = sample_in(std::move(said), by, steps);
  if (taken.failure) steps.stop_worker();
  return taken;
}

/// A start has no deadline, since those go by a warm worker's runs.
inline sample sample_of_worker(const step_runner& steps, deadline by) {
  if (steps.has_worker()) return ask_worker(steps, by);
  const double start = steady_seconds();
  for (std::size_t i = 0; i < steps.commands().worker->warmup; ++i) {
    if (sample cold = ask_worker(steps, {}); cold.failure) return cold;
  }
  const double start_s = steady_seconds() - start;
  sample taken = ask_worker(steps, steps.has_worker() ? by : deadline{});
  taken.start_s = start_s;
  return taken;
}

/// `run`, with the parts from the profiler's file that it writes, if the spec names one.
template <class Run>
sample with_parts(const step_runner& steps, Run run) {
  constexpr std::size_t most_parts = 200;  // each run's go into the journal
  if (steps.commands().parts_file.empty()) return run();
  const std::filesystem::path path = steps.path_of(steps.commands().parts_file);
  const auto file = steps.escapes(path) ? std::nullopt : std::optional(result_file(path));
  sample taken = run();
  if (taken.failure || taken.cut_off) return taken;
  const auto times = file && !steps.escapes(path) && file->was_written()
                         ? read_profile_file(path)
                         : error{"it wrote no result to " + quote(path.filename().string())};
  if (!times) return {.failure = failure{.message = times.error().at("measure: parts").message}};
  // A profiler that gives only shares leaves the scale to the figure.
  double whole = 0;
  for (const kernel_times::kernel& k : times->kernels)
    whole += static_cast<double>(k.total_ns.value_or(0));
  for (const bottleneck& b : times->profile(most_parts))
    taken.parts[b.name] = b.share * (whole > 0         ? whole
                                     : steps.is_rate() ? 1 / taken.figure
                                                       : taken.figure);
  return taken;
}

/// The server, if there is one, must be up. Runs on one start of it share its luck, so they count
/// as one sample: the median.
inline sample benchmark(const step_runner& steps, deadline by) {
  const command_set& c = steps.commands();
  const auto run = [&](deadline end) {
    return with_parts(steps, [&] {
      return sample_in(steps.report("measure", c.measure, end.seconds), end, steps);
    });
  };
  if (c.worker) return with_parts(steps, [&] { return sample_of_worker(steps, by); });
  if (!c.serve) return run(by);
  std::vector<sample> runs;
  for (std::size_t i = 0; runs.size() < c.serve->runs; ++i) {
    // The deadline goes by a warm server's runs, and a cold one may take far longer.
    sample s = run(i < c.serve->warmup && by.seconds ? deadline{4 * *by.seconds} : by);
    if (s.failure || !is_positive(s.figure)) return s;
    if (i >= c.serve->warmup) runs.push_back(std::move(s));
  }
  std::sort(runs.begin(), runs.end(),
            [](const sample& a, const sample& b) { return a.figure < b.figure; });
  // The score and the workload of every run count, so the sample takes the worst.
  sample middle = runs[runs.size() / 2];
  std::optional<double> usual;  // with no goal, the worst is the furthest from the middle run's
  for (const sample& s : runs) {
    if (s.workload != runs[0].workload) middle.workload = runs[0].workload + ", then " + s.workload;
    if (!c.accuracy || !s.metrics.contains(c.accuracy->gate.name)) continue;
    const double own = s.metrics.at(c.accuracy->gate.name);
    double& score = middle.metrics.try_emplace(c.accuracy->gate.name, own).first->second;
    if (!usual) usual = score;
    const std::optional<goal> aim = c.accuracy->gate.goal;
    if (aim ? (own < score) == (aim == goal::max)
            : std::abs(own - *usual) > std::abs(score - *usual))
      score = own;
  }
  return middle;
}

}  // namespace pleach::detail
