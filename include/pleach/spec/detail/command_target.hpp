#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <pleach/exec/processes/process_options.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/profiles/read_profile.hpp>
#include <pleach/search/target.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

class step_runner;
struct behaviour;

/// The target that runs a spec's commands. Copies share their builds, and may be used from
/// several threads.
class command_target {
 public:
  /// Prepares RUN/builds, and ends any process that an earlier, killed run left behind.
  /// Only one process may use `run_dir` at a time.
  ///
  /// With `lasting_dir`, builds and the baseline's outputs are kept there instead, and those of an
  /// earlier process are used again. The limit of one process then holds for that folder.
  static result<command_target> open(spec source, const std::filesystem::path& run_dir,
                                     const std::optional<std::filesystem::path>& lasting_dir = {});

  [[nodiscard]] const std::filesystem::path& run_dir() const noexcept;

  /// A copy for each of the spec's slots.
  [[nodiscard]] std::vector<command_target> slots() const;

  /// A running command is ended once this flag, or the spec's `host.cancel`, is set.
  void interrupt_on(const std::atomic<bool>* flag) noexcept { interrupt_ = flag; }

  /// The start of the mark that the processes of a run carry.
  static std::string owner(const std::filesystem::path& run_dir);

  std::optional<failure> build(const state& s) const { return build_with(s, false); }

  /// A patch is first built in a folder that held another, which a faulty Makefile may get wrong.
  std::optional<failure> build_clean(const state& s) const { return build_with(s, true); }

  /// What a command prints in a state's folder, whether or not the state builds.
  [[nodiscard]] std::string inspect(const state& s, const detail::command_template& command) const;

  /// An error if the command cannot start, or fails for want of a file or a program, as an
  /// interpreter does that lacks its script. `s` must be sound, so that it is not at fault.
  result<> check_starts(const state& s, const detail::command_template& command) const;

  /// The deadline is for the command `check`, and for a server's benchmark.
  check_result check(const state& s, deadline by = {}) const;

  /// By the command `accuracy.held_out`, if there is one.
  [[nodiscard]] check_result check_held_out(const state& s) const;

  sample measure(const state& s, std::uint64_t seed, deadline by = {}) const;

  /// With `source`, holds what the run of `s` at `seed` printed to what the baseline's does.
  [[nodiscard]] check_result check_run(const state& s, const state& beside,
                                       std::uint64_t seed) const;

  /// The fields that are held so. It runs the baseline.
  result<std::vector<std::string>> held_fields(const state& baseline) const;

  /// Whether one of those has differed between the baseline's runs at two seeds.
  [[nodiscard]] bool output_follows_seed() const;

  /// Ends this slot's worker, if it has one.
  void start_afresh() const;

  result<pleach::profile> profile(const state& s) const;

  /// Of the protected paths, both in the spec's folder and in the state's copy of it; and of that
  /// copy's scripts that are not editable.
  [[nodiscard]] std::string fingerprint(const state& s) const;

 private:
  struct shared;

  command_target() = default;

  [[nodiscard]] const spec& source() const noexcept;
  [[nodiscard]] const detail::command_set& commands() const noexcept { return source().commands; }

  result<> check_copy() const;
  std::optional<failure> build_with(const state& s, bool clean) const;
  std::optional<failure> run_build(const state& s, const std::filesystem::path& folder,
                                   bool fresh) const;

  [[nodiscard]] detail::step_runner runner(const state& s, std::uint64_t seed = 0) const;

  [[nodiscard]] std::uint64_t protected_hash(const std::filesystem::path& root) const;

  result<> write_sources(const state& s, const std::filesystem::path& folder, bool fresh) const;

  std::optional<failure> run_checks(const state& s, const detail::step_runner& steps, deadline by,
                                    check_result& found) const;

  [[nodiscard]] check_result check_by_timed_run(const state& s) const;
  [[nodiscard]] std::function<std::optional<failure>(std::uint64_t)> run_of(state baseline) const;

  /// The baseline's check leaves a reference, so this has work only in a later process.
  std::optional<failure> fetch_reference(const state& baseline) const;

  void keep_reference(const state& s, detail::behaviour seen) const;

  std::shared_ptr<shared> shared_;
  std::size_t slot_ = 0;
  const std::atomic<bool>* interrupt_ = nullptr;
};

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/spec/detail/command_target.ipp>
#endif
