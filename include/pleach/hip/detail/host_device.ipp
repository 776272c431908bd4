#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/hip/detail/host_runtime.hpp>
#include <pleach/hip/detail/host_source.hpp>
#include <pleach/hip/host_device.hpp>
#include <pleach/io/text/file.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::hip {

PLEACH_DETAIL_INLINE result<host_device> host_device::open(detail::host_device_options options) {
  auto folder = pleach::detail::scratch_folder::make();
  PLEACH_DETAIL_TRY(folder);
  host_device d(std::move(options), std::move(*folder));
  PLEACH_DETAIL_TRY(
      pleach::detail::write_text(d.folder_.path() / "runtime.cpp", pleach::detail::host_runtime));
  if (const auto failed = d.call({"-O2", "-c", "runtime.cpp"}))
    return error{"running kernels on the host needs a C++ compiler: " + failed->message};
  return d;
}

PLEACH_DETAIL_INLINE std::optional<failure> host_device::prepare(const kernel_source& source,
                                                                 const geometry& g) {
  if (g.threads() == 0 || g.threads() > 1024)
    return failure{.message = "out of resources: a block has 1 to 1024 threads"};
  const auto [at, added] = programs_.try_emplace(source.hash());
  program& p = at->second;
  if (added) {
    const detail::compiled_kernel real =
        options_.compile ? options_.compile(source) : detail::compiled_kernel{};
    p = {.failure = real.failure,
         .needs = real.resources.value_or(
             resources{.wave_size = options_.wave_size, .architecture = options_.architecture})};
  }
  if (auto refused = p.failure ? p.failure : options_.limits.check(p.needs, g)) return refused;
  if (!std::exchange(p.built, true)) p.failure = build(source, p.needs.wave_size);
  return p.failure;
}

PLEACH_DETAIL_INLINE detail::launch_result host_device::run(const kernel_source& source,
                                                            const geometry& g,
                                                            std::vector<argument>& arguments) {
  if (auto refused = prepare(source, g)) return {.failure = std::move(refused)};
  resources needs = programs_.at(source.hash()).needs;
  needs.lds_bytes += g.lds_bytes;
  std::string input;
  const auto put = [&](auto x) { input.append(reinterpret_cast<const char*>(&x), sizeof x); };
  put(static_cast<unsigned>(needs.wave_size));
  put(g.grid);
  put(g.block);
  put(g.lds_bytes);
  put(static_cast<unsigned>(detail::lds_limit(options_.architecture)));
  put(static_cast<unsigned>(arguments.size()));
  for (const argument& a : arguments) {
    put(static_cast<unsigned>(a.role));
    put(std::uint64_t{a.bytes.size()});
    input += a.bytes;
  }

  // In a search over a whole program, most launches are the same as for the last candidate.
  constexpr std::size_t max_answer_bytes = 64U << 20U;
  if (answer_bytes_ > max_answer_bytes) {
    answers_.clear();
    answer_bytes_ = 0;
  }
  std::string& answer = answers_[pleach::detail::hash_text(input, source.hash())];
  if (answer.empty()) {
    const auto out = folder_.path() / "out";
    const auto ran = run_process({path_of(source), out},
                                 {.timeout_s = options_.timeout_s, .input = std::move(input)});
    const auto read = pleach::detail::read_bytes(out, 1U << 14U);
    if (ran.failure || !read)
      return {.failure = ran.failure.value_or(
                  failure{.message = "the host gave no result", .machine_fault = true})};
    answer_bytes_ += (answer = *read).size();
  }
  counts c{};
  std::memcpy(&c, answer.data(), sizeof c);
  std::size_t at = sizeof c;
  for (argument& a : arguments) {
    if (a.role != argument::use::scalar) {
      a.bytes = answer.substr(at, a.bytes.size());
      at += a.bytes.size();
    }
  }
  return {.seconds = modelled_seconds(c, g, needs), .origin = origin::modelled};
}

PLEACH_DETAIL_INLINE double host_device::modelled_seconds(const counts& c, const geometry& g,
                                                          const resources& needs) {
  constexpr double units = 104, hertz = 1.7e9, bytes_per_cycle = 1.6e12 / units / hertz,
                   launch_s = 2e-6;
  const double blocks = std::max(1.0, 1.0 * g.grid[0] * g.grid[1] * g.grid[2]),
               threads = static_cast<double>(g.threads());
  const double room = std::max(
      1.0, std::floor(4 * static_cast<double>(needs.occupancy(g.threads()) * needs.wave_size) /
                      threads));
  const double each = std::ceil(blocks / units), resident = std::min(room, each);
  const double bytes =
      64 * c.lines / blocks + 2 * static_cast<double>(needs.scratch_bytes) * threads;
  const double throughput =
      std::max({bytes / bytes_per_cycle, c.operations / blocks / 64, c.lds_bytes / blocks / 128});
  const double latency = (100 * c.accesses + 4 * c.operations + c.lds_bytes) / blocks / threads +
                         200 * c.barriers / blocks;
  return launch_s + each / resident * std::max(resident * throughput, latency) / hertz;
}

PLEACH_DETAIL_INLINE std::string host_device::path_of(const kernel_source& source) const {
  return folder_.path() / pleach::detail::hex_text(source.hash());
}

PLEACH_DETAIL_INLINE std::optional<failure> host_device::call(std::vector<std::string> argv) const {
  argv.insert(argv.begin(), {options_.host_compiler, "-std=c++17", "-w"});
  auto failed = run_process(argv, {.dir = folder_.path()}).failure;
  if (failed) failed->message.insert(0, "build: ");
  return failed;
}

PLEACH_DETAIL_INLINE std::optional<failure> host_device::build(const kernel_source& source,
                                                               std::size_t wave_size) const {
  const source_files files = pleach::detail::host_files(source);
  if (const auto written = pleach::detail::write_changes(folder_.path() / "source", {}, files);
      !written)
    return failure{.message = written.error().message, .machine_fault = true};
  const bool asan = options_.address_sanitizer;
  std::vector<std::string> flags = source.options();
  flags.insert(flags.end(), {"-O1", "-fno-strict-aliasing", "-Isource",
                             "-DPLEACH_WAVE=" + std::to_string(wave_size),
                             asan ? "-fsanitize=address" : "-fsanitize=thread",
                             asan ? "-DPLEACH_ASAN" : "-UPLEACH_ASAN", "-c", "source/kernel.cpp"});
  if (auto failed = call(std::move(flags))) return failed;
  return call(
      {asan ? "-fsanitize=address" : "-O2", "kernel.o", "runtime.o", "-o", path_of(source)});
}

}  // namespace pleach::hip
