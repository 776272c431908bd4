// One program on a device: built in a folder of its own, and gated on every run.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/io/arrays/npy.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/measure/compare.hpp>
#include <pleach/search/host.hpp>
#include <pleach/skill/detail/device.hpp>
#include <pleach/skill/digest.hpp>
#include <pleach/skill/stage.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// What a stage throws becomes its symptom, so this adds nothing to the error's words.
template <class T>
T or_throw(result<T>&& r) {
  if (!r) throw std::runtime_error(r.error().message);
  return std::move(r).value();
}

struct device_job {
  std::string name;
  source_files files;   ///< The program and its inputs.
  npy_array reference;  ///< It stays in this process, where the program cannot read it.
  numerical_gate gate = numerical_gate::bf16();
  bindings values{};       ///< For placeholders.
  command_template run{};  ///< In place of the device's own.
};

/// Takes reference.npy as the reference, and the other files but those in hidden folders or
/// `except`.
inline result<device_job> job_from_folder(std::string name, const std::filesystem::path& folder,
                                          std::string_view except = {}) {
  constexpr std::size_t limit_mb = 2048;
  auto reference = read_file(folder / "reference.npy", read_npy);
  PLEACH_DETAIL_TRY(reference);
  device_job job{.name = std::move(name), .files = {}, .reference = std::move(*reference)};
  for (std::filesystem::recursive_directory_iterator at(folder), end; at != end; ++at) {
    const std::filesystem::directory_entry& entry = *at;
    const std::string file = entry.path().lexically_relative(folder);
    if (file == except || entry.path().filename().string().starts_with('.'))
      at.disable_recursion_pending();
    if (!entry.is_regular_file() || file == "reference.npy") continue;
    auto bytes = read_bytes(entry.path(), limit_mb);
    if (!bytes) return bytes.error().at(entry.path().string());
    job.files[file] = std::move(*bytes);
  }
  return job;
}

/// Returns what the command printed. An error starts with `what`, and ends with the log.
inline result<std::string> run_for_device(const std::string& what, const command_template& command,
                                          const device& d, bindings values,
                                          const std::filesystem::path& dir, double timeout_s,
                                          const host& around) {
  values["spec_dir"] = {d.folder.string()};
  process_result ran =
      run_process(expand(command, values), {.dir = dir,
                                            .env = expand(d.env, values),
                                            .timeout_s = timeout_s,
                                            .cancelled = [&] { return around.cancelled(); },
                                            .dies_with_parent = true,
                                            .confine = d.confine});
  if (ran.failure) return error{ran.failure->message + "\n" + ran.failure->log}.at(what);
  return std::move(ran.out);
}

class device_trial {
 public:
  /// `d` and `around` must outlive it.
  static result<device_trial> build(const device& d, device_job job, const host& around) {
    auto folder = scratch_folder::make();
    PLEACH_DETAIL_TRY(folder);
    PLEACH_DETAIL_TRY(write_changes(folder->path(), {}, job.files));
    // A workspace keeps no permissions.
    for (const auto& [path, text] : std::exchange(job.files, {})) {
      if (text.starts_with("#!"))
        std::filesystem::permissions(folder->path() / path, std::filesystem::perms::owner_all);
    }
    if (!d.build.empty())
      PLEACH_DETAIL_TRY(run_for_device(job.name + ": build", d.build, d, job.values, folder->path(),
                                       d.build_timeout_s, around));
    return device_trial(d, std::move(job), std::move(*folder), around);
  }

  /// Returns the median time in microseconds, if the output passes the gate.
  [[nodiscard]] result<double> run() const {
    const std::filesystem::path output = folder_.path() / "output.npy";
    std::filesystem::remove(output);
    const auto printed =
        run_for_device(job_.name + ": run", job_.run.empty() ? device_->run : job_.run, *device_,
                       job_.values, folder_.path(), device_->timeout_s, *host_);
    PLEACH_DETAIL_TRY(printed);
    const result<> right = check(output);
    if (!right) return right.error().at(job_.name);
    const result<double> us = median_time(*printed);
    return us ? us : us.error().at(job_.name);
  }

 private:
  device_trial(const device& d, device_job job, scratch_folder folder, const host& around)
      : device_(&d), job_(std::move(job)), folder_(std::move(folder)), host_(&around) {}

  [[nodiscard]] result<> check(const std::filesystem::path& output) const {
    if (!std::filesystem::exists(output)) return error{"the run wrote no output.npy"};
    const auto found = read_file(output, read_npy);
    PLEACH_DETAIL_TRY(found);
    if (job_.reference.precision == precision::exact && found->precision != precision::exact)
      return error{"the output has real numbers, and the reference integers"};
    const gate_report report = gate_arrays(job_.gate, *found, job_.reference);
    return report.pass ? result<>() : error{report.reason};
  }

  /// From the last line that has the times, since runtimes print lines of their own.
  static result<double> median_time(std::string_view printed) {
    std::string_view last;
    for (const std::string_view line : split(printed, '\n')) {
      if (line.find("\"times_us\"") != std::string_view::npos) last = line;
    }
    if (last.empty()) return error{R"(the run printed no line such as {"times_us": [81.5, 80.2]})"};
    const auto document = parse_json(last);
    if (!document) return document.error().at("the line with times_us");
    return guarded([&] {
      const field listed = field(*document)["times_us"];
      const auto times = listed.as<std::vector<double>>();
      listed.expect(!times.empty() && std::ranges::min(times) > 0, "times above 0");
      return median(times);
    });
  }

  const device* device_;
  device_job job_;
  scratch_folder folder_;
  const host* host_;
};

inline result<double> time_on(const device& d, device_job job, const host& around) {
  const auto trial = device_trial::build(d, std::move(job), around);
  return trial ? trial->run() : trial.error();
}

/// No one knows it before the artefacts are final.
inline std::uint64_t audit_seed(const stage_input& in) {
  return hash_text(digest_of(in.files), in.settings.hash());
}

/// Why a time that was claimed does not stand beside the audit's own; empty if it does.
inline std::string disputed_time(const device& d, const stage_input& in, const std::string& figure,
                                 double own) {
  const auto claim = in.claims.find(figure);
  if (claim == in.claims.end()) return figure + " was never claimed";
  if (own <= claim->second * (1 + d.time_tolerance)) return {};
  return fmt::format("{} was claimed as {:.6g}, and is {:.6g} on {}", figure, claim->second, own,
                     d.name);
}

}  // namespace pleach::detail
