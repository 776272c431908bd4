#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/skill/detail/port_file.hpp>
#include <pleach/skill/devices/device_contest.hpp>
#include <pleach/skill/port.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class port_stages {
 public:
  port_stages(const port_file& port, host around, std::shared_ptr<run_store> store)
      : port_(port), host_(std::move(around)), store_(std::move(store)) {}

  /// They refer to this object.
  [[nodiscard]] std::vector<stage> list() const {
    std::vector<stage> all;
    all.reserve(port_.steps.size() + 1);
    for (const port_step& step : port_.steps) {
      all.push_back(
          {.name = step.name,
           .run =
               [&](const stage_input& in) {
                 return step.tries.empty() ? check(step, in) : optimise(step, in);
               },
           .depends_on = port_.device.digest + step.digest + dump(to_json(port_.settings))});
    }
    all.push_back({.name = port_audit_name,
                   .run = [&](const stage_input& in) { return audit(in); },
                   .always = true});
    return all;
  }

 private:
  static std::string figure_of(const port_step& step) { return step.name + "_us"; }

  static configuration overlaid(configuration settings, const configuration& changes) {
    for (const setting& s : changes) settings.set(s.name, s.value);
    return settings;
  }

  /// The reference is the user's own. It runs apart from the workspace and the device's
  /// environment.
  [[nodiscard]] device_job job_for(const port_step& step, const stage_input& in,
                                   std::uint64_t seed) const {
    const auto folder = or_throw(scratch_folder::make());
    or_throw(run_for_device(step.name + ": reference", step.reference,
                            {.folder = port_.device.folder, .confine = unconfined},
                            {{"seed", {std::to_string(seed)}}}, folder.path(),
                            port_.device.build_timeout_s, host_));
    if (!std::filesystem::exists(folder.path() / "reference.npy"))
      throw std::runtime_error(step.name + ": the reference wrote no reference.npy");
    device_job job = or_throw(job_from_folder(step.name, folder.path()));
    for (const auto& [path, text] : in.files) {
      if (!job.files.emplace(path, text).second)
        throw std::runtime_error(fmt::format(
            "{}: the reference writes {}, which the workspace has too", step.name, path));
    }
    job.gate = step.gate;
    job.run = step.run;
    return with_settings(std::move(job), overlaid(port_.settings, in.settings));
  }

  static device_job with_settings(device_job job, const configuration& settings) {
    for (const setting& s : settings) job.values[s.name] = {s.value.text()};
    return job;
  }

  [[nodiscard]] stage_evidence check(const port_step& step, const stage_input& in) const {
    const double us = or_throw(time_on(port_.device, job_for(step, in, 0), host_));
    return {.pass = true,
            .figures = {{figure_of(step), us}},
            .notes = {fmt::format("it passes on {}, in {:.1f} us, {}", port_.device.name, us,
                                  name(port_.device.origin))},
            .origin = port_.device.origin};
  }

  [[nodiscard]] stage_evidence optimise(const port_step& step, const stage_input& in) const {
    const device_job job = job_for(step, in, 0);
    device_contest contest(port_.device, job, host_, store_);
    stage_evidence out{.pass = true, .origin = port_.device.origin};
    for (const configuration& changes : step.tries) {
      const result<double> us = contest.enter(with_settings(job, changes));
      out.notes.push_back(
          dump(to_json(changes)) + ": " +
          (us ? fmt::format("{:.1f} us", *us) : device_contest::first_line(us.error().message)));
    }
    const contest_outcome found = contest.decide(out.notes);
    out.figures = {{step.name + "_before_us", found.before_us}, {figure_of(step), found.after_us}};
    if (found.winner) {
      out.settings = step.tries[*found.winner];
      out.speedup = found.speedup;
      out.notes.push_back(fmt::format("kept {}: {:.1f} us -> {:.1f} us, {}",
                                      dump(to_json(out.settings)), found.before_us, found.after_us,
                                      name(out.origin)));
    } else {
      out.warnings.emplace_back("nothing that was tried is faster");
    }
    return out;
  }

  /// Every stage again, with the final settings, a clean build and unseen inputs.
  [[nodiscard]] stage_evidence audit(const stage_input& in) const {
    const std::uint64_t seed = 1 + audit_seed(in) % 0x7fff'fffe;  // fits any language's generator
    stage_evidence out{.pass = true,
                       .notes = {"clean builds pass on unseen inputs"},
                       .origin = port_.device.origin};
    for (const port_step& step : port_.steps) {
      const double us = or_throw(time_on(port_.device, job_for(step, in, seed), host_));
      out.figures[figure_of(step)] = us;
      if (step.tries.empty()) continue;
      if (std::string why = disputed_time(port_.device, in, figure_of(step), us); !why.empty())
        return {.symptom = std::move(why)};
    }
    return out;
  }

  const port_file& port_;
  host host_;
  std::shared_ptr<run_store> store_;
};

/// The run has a copy of its own, so an edit to the original would otherwise pass unnoticed.
inline void say_if_copy_differs(const std::filesystem::path& work,
                                const pipeline_options& options) {
  const auto copy = source_tree::read(work, {"*"});
  if (copy && copy->original() != options.workspace)
    options.say(fmt::format("warning: the stages run {}, which differs from the port's workspace",
                            work.string()));
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<pipeline_record> run_port(const std::filesystem::path& file,
                                                      const std::filesystem::path& dir,
                                                      pipeline_options options) {
  const auto port = detail::read_description(file, detail::port_from);
  PLEACH_DETAIL_TRY(port);
  options.workspace = port->workspace;
  if (port->sandbox.on) options.sandbox = port->sandbox;
  options.sandbox.read.push_back(port->device.folder);
  options.skills.insert(options.skills.end(), port->skills.begin(), port->skills.end());
  if (options.key.hardware.empty()) options.key.hardware = port->device.name;
  detail::say_if_copy_differs(dir / "work", options);
  const auto runs = journal::open_runs(dir / "runs.jsonl");
  PLEACH_DETAIL_TRY(runs);
  const detail::port_stages stages(*port, options.host, runs->runs());
  return run_pipeline(stages.list(), dir, std::move(options));
}

}  // namespace pleach
