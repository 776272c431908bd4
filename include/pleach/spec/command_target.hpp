#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <pleach/exec/detail/build_area.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/read_profile.hpp>
#include <pleach/memory/detail/document.hpp>
#include <pleach/search/target.hpp>
#include <pleach/spec/detail/behaviour.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {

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
                                     const std::optional<std::filesystem::path>& lasting_dir = {}) {
    std::error_code code;
    std::filesystem::create_directories(run_dir, code);
    const auto absolute = std::filesystem::canonical(run_dir, code);
    if (code) return error{code.message()}.at(run_dir.string());
    command_target t;
    t.shared_ = std::make_shared<shared>(std::move(source), absolute, lasting_dir);
    PLEACH_DETAIL_TRY(t.check_copy());
    detail::end_marked_processes(t.shared_->mark + "/");
    PLEACH_DETAIL_TRY(lasting_dir ? t.shared_->builds.adopt() : t.shared_->builds.clear());
    return t;
  }

  [[nodiscard]] const std::filesystem::path& run_dir() const noexcept { return shared_->run_dir; }

  /// A copy for each of the spec's slots.
  [[nodiscard]] std::vector<command_target> slots() const {
    std::vector<command_target> all(commands().slots.size(), *this);
    for (std::size_t i = 0; i < all.size(); ++i) all[i].slot_ = i;
    return all;
  }

  /// A running command is ended once this flag, or the spec's `host.cancel`, is set.
  void interrupt_on(const std::atomic<bool>* flag) noexcept { interrupt_ = flag; }

  /// The start of the mark that the processes of a run carry.
  static std::string owner(const std::filesystem::path& run_dir) {
    return detail::hex_text(detail::hash_text(detail::full_path(run_dir).string()));
  }

  std::optional<failure> build(const state& s) const {
    // A subset of the best state's changes can break a constraint that spans groups.
    if (source().groups.size() > 1) {
      if (const auto valid = source().space.complete(s.settings()); !valid)
        return failure{valid.error().message};
    }
    if (commands().build.empty() && !commands().names_dir && !commands().edits) return std::nullopt;
    // A build sees a changed file, but not a changed parameter, so only patches share a folder.
    const auto family = commands().edits ? std::optional(s.settings().hash()) : std::nullopt;
    return shared_->builds.ensure(
        s.hash(), family, [&](const std::filesystem::path& folder) -> std::optional<failure> {
          if (!is_empty(folder) && protected_hash(folder) != protected_hash(source().sources)) {
            remove_all(folder);
            create_directory(folder);
          }
          const bool fresh = is_empty(folder);
          if (fresh && commands().copies())
            detail::copy_sources(source().sources, shared_->run_dir, folder);
          if (const auto edited = write_sources(s, folder, fresh); !edited)
            return failure{edited.error().at("build").message};
          if (commands().build.empty()) return std::nullopt;
          const detail::step_runner steps = runner(s);
          process_options how = steps.options();
          how.timeout_s = commands().build_timeout_s.value_or(how.timeout_s);
          how.spare_daemons = true;  // such as a compiler cache's server
          const std::uint64_t before = detail::hash_times(folder);
          const process_result ran = steps.run("build", commands().build, how);
          if (ran.failure || s.settings().empty() || !fresh || !says_up_to_date(ran.out) ||
              detail::hash_times(folder) != before)
            return ran.failure;
          // Every state would run the same old program, and the search would find nothing.
          return failure{.message =
                             "build: it found an earlier build and did nothing; clean the spec's "
                             "folder, or use make -B"};
        });
  }

  /// What a command prints in a state's folder, whether or not the state builds.
  [[nodiscard]] std::string inspect(const state& s, const detail::command_template& command) const {
    static_cast<void>(build(s));
    const detail::step_runner steps = runner(s);
    const process_result ran = steps.run("tool", command, steps.options());
    const std::string said = detail::secrets::all().redact(detail::decode_text(ran.out + ran.err));
    return said.empty() && ran.failure ? ran.failure->message : said;
  }

  /// The deadline is for the command `check`, and for a server's benchmark.
  check_result check(const state& s, deadline by = {}) const {
    check_result found;
    if (commands().check.empty() && !commands().compares()) return found;
    // First, so that two servers are never up at once.
    if (auto failed = s.hash() != 0 ? fetch_reference(s.original()) : std::nullopt) return *failed;
    const detail::step_runner steps = runner(s);
    found.failure = steps.serving([&]() -> std::optional<failure> {
      if (auto failed = run_checks(steps, by, found)) return failed;
      if (!commands().serve || found.cut_off || !found.gate->pass) return std::nullopt;
      return found.sample.emplace(benchmark(steps, by)).failure;
    });
    return found;
  }

  sample measure(const state& s, std::uint64_t seed, deadline by = {}) const {
    const detail::step_runner steps = runner(s, seed);
    sample taken;
    taken.failure = steps.serving([&] { return (taken = benchmark(steps, by)).failure; });
    return taken;
  }

  result<pleach::profile> profile(const state& s) const {
    if (commands().profile.command.empty()) return pleach::profile{};
    const detail::step_runner steps = runner(s);
    detail::step_report said;
    const auto run = [&] {
      return (said = steps.report("profile", commands().profile)).ran.failure;
    };
    if (const auto failed = commands().profile_needs_server ? steps.serving(run) : run())
      return error{failed->message + last_line(failed->log)};
    std::istringstream printed(said.ran.out);
    if (auto named = named_times(said)) return std::move(*named);
    const auto times =
        said.file.empty() ? read_profile(printed) : read_file(said.file, read_profile);
    if (!times) return times.error().at("profile");
    return times->profile();
  }

  /// Of the protected paths, both in the spec's folder and in the state's copy of it.
  [[nodiscard]] std::string fingerprint(const state& s) const {
    if (commands().protected_paths.empty()) return {};
    return detail::hex_text(detail::combine(
        protected_hash(source().sources),
        commands().copies() ? protected_hash(shared_->builds.folder(s.hash())) : 0));
  }

 private:
  static constexpr detail::document_format reference_format{"pleach-reference", 1, 1024};

  struct shared {
    shared(spec s, std::filesystem::path dir, const std::optional<std::filesystem::path>& lasting)
        : source(std::move(s)),
          run_dir(std::move(dir)),
          mark(owner(lasting.value_or(run_dir))),
          builds(lasting.value_or(run_dir), source.editable ? 4 : 4 * source.workers + 4) {
      if (!lasting) return;
      reference_file = builds.root() / "reference.json";
      if (auto stored = detail::read_document<detail::behaviour>(reference_file, reference_format))
        reference = std::move(*stored);
    }

    spec source;
    std::filesystem::path run_dir;
    std::string mark;
    detail::build_area builds;
    std::mutex reference_mutex;
    std::optional<detail::behaviour> reference;
    std::filesystem::path reference_file;
    std::mutex written_mutex;
    std::map<std::filesystem::path, source_files> written;
  };

  command_target() = default;

  [[nodiscard]] const spec& source() const noexcept { return shared_->source; }
  [[nodiscard]] const detail::command_set& commands() const noexcept { return source().commands; }

  result<> check_copy() const {
    return commands().copies() ? detail::check_copyable(source().sources, shared_->run_dir)
                               : result<>();
  }

  [[nodiscard]] detail::step_runner runner(const state& s, std::uint64_t seed = 0) const {
    const auto cancelled = [this] {
      return source().options.host.cancelled() || (interrupt_ != nullptr && *interrupt_);
    };
    return {source(), s,    shared_->builds.folder(s.hash()),
            slot_,    seed, {.cancelled = cancelled, .owner = shared_->mark}};
  }

  [[nodiscard]] std::uint64_t protected_hash(const std::filesystem::path& root) const {
    std::uint64_t hash = 0;
    for (const std::string& path : commands().protected_paths)
      hash = detail::combine(hash, detail::hash_contents(root / path, shared_->run_dir));
    return hash;
  }

  result<> write_sources(const state& s, const std::filesystem::path& folder, bool fresh) const {
    if (!source().editable) return {};
    const auto files = source().editable->files_of(s);
    PLEACH_DETAIL_TRY(files);
    const std::scoped_lock lock(shared_->written_mutex);
    source_files& written = shared_->written[folder];
    if (fresh) written = source().editable->original();
    return detail::write_changes(folder, std::exchange(written, *files), *files);
  }

  /// An unchanged folder alone proves nothing: a build may have no work for some values, or write
  /// elsewhere. Only the tool's own word tells those from one that found an earlier build.
  static bool says_up_to_date(std::string_view out) {
    constexpr std::array phrases{"is up to date", "Nothing to be done", "no work to do"};
    return std::any_of(phrases.begin(), phrases.end(),
                       [&](const char* p) { return out.find(p) != std::string_view::npos; });
  }

  static std::string last_line(std::string_view log) {
    const std::string_view line = detail::split(detail::trim(log), '\n').back();
    return line.empty() ? "" : ": " + detail::clip(line, 200);
  }

  /// A profile that is only a JSON object of names and times.
  static std::optional<pleach::profile> named_times(const detail::step_report& said) {
    const auto text = said.file.empty() ? said.ran.out : detail::read_text(said.file, 1);
    if (!text || text->size() > 1U << 20U) return std::nullopt;
    const std::vector<detail::json> objects = detail::documents_in(*text);
    if (objects.empty() || objects.back().empty()) return std::nullopt;
    std::vector<bottleneck> times;
    for (const auto& item : objects.back().items()) {
      if (!item.value().is_number()) return std::nullopt;
      times.push_back({item.key(), item.value().get<double>()});
    }
    return pleach::profile(times);
  }

  /// Whether `ran` was ended at `by`. One that reaches the spec's own timeout first has hung.
  [[nodiscard]] bool was_cut_off(const process_result& ran, deadline by) const {
    return ran.failure && ran.failure->timed_out && by.seconds &&
           *by.seconds < commands().timeout_s;
  }

  sample benchmark_once(const detail::step_runner& steps, deadline by) const {
    const detail::step_report said = steps.report("measure", commands().measure, by.seconds);
    if (was_cut_off(said.ran, by)) return {.wall_s = said.ran.wall_s, .cut_off = true};
    if (said.ran.failure) return {.failure = said.ran.failure};
    if (commands().metric.name.empty())
      return {.figure = said.ran.wall_s, .wall_s = said.ran.wall_s};
    const auto text = said.text();
    auto read = text ? read_sample(*text, commands().metric) : result<sample>(text.error());
    if (!read) return {.failure = said.complaint("measure", read.error())};
    read->wall_s = said.ran.wall_s;
    return *read;
  }

  /// Runs on one start of a server share its luck, so they count as one sample: the median.
  sample benchmark(const detail::step_runner& steps, deadline by) const {
    if (!commands().serve) return benchmark_once(steps, by);
    std::vector<sample> runs;
    for (std::size_t i = 0; runs.size() < commands().serve->runs; ++i) {
      // The deadline goes by a warm server's runs, and a cold one may take far longer.
      sample s = benchmark_once(
          steps, i < commands().serve->warmup && by.seconds ? deadline{4 * *by.seconds} : by);
      if (s.failure || !detail::is_positive(s.figure)) return s;
      if (i >= commands().serve->warmup) runs.push_back(std::move(s));
    }
    std::sort(runs.begin(), runs.end(),
              [](const sample& a, const sample& b) { return a.figure < b.figure; });
    return runs[runs.size() / 2];
  }

  std::optional<failure> run_checks(const detail::step_runner& steps, deadline by,
                                    check_result& found) const {
    std::optional<gate_report>& gate = found.gate;
    gate = {.pass = true};
    if (!commands().check.empty()) {
      const process_result ran = steps.run("check", commands().check, steps.options(by.seconds));
      found.cut_off = was_cut_off(ran, by);
      if (found.cut_off) return std::nullopt;
      const std::optional<failure>& failed = ran.failure;
      constexpr int last_answer = 125;  // a higher exit status is a shell's report of a crash
      if (failed && (failed->exit_status == 0 || failed->exit_status > last_answer)) return failed;
      if (failed) gate = {.reason = failed->message + last_line(failed->log)};
    }
    if (!gate->pass || !commands().compares()) return std::nullopt;
    detail::behaviour seen;
    if (auto failed = detail::observe(steps, seen)) return failed;
    const std::scoped_lock lock(shared_->reference_mutex);
    gate = agrees(commands(), seen, shared_->reference ? *shared_->reference : seen);
    if (gate->pass && !shared_->reference) keep_reference(std::move(seen));
    return std::nullopt;
  }

  /// The baseline's check leaves a reference, so this has work only in a later process.
  std::optional<failure> fetch_reference(const state& baseline) const {
    const std::scoped_lock lock(shared_->reference_mutex);
    if (shared_->reference || !commands().compares()) return std::nullopt;
    detail::behaviour seen;
    const detail::step_runner steps = runner(baseline);
    std::optional<failure> failed = build(baseline);
    if (!failed) failed = steps.serving([&] { return detail::observe(steps, seen); });
    if (failed)
      return failure{.message = "the baseline's " + failed->message, .machine_fault = true};
    keep_reference(std::move(seen));
    return std::nullopt;
  }

  void keep_reference(detail::behaviour seen) const {
    // If this write fails, the next process runs the baseline again.
    if (!shared_->reference_file.empty())
      static_cast<void>(detail::write_document(shared_->reference_file, reference_format, seen));
    shared_->reference = std::move(seen);
  }

  std::shared_ptr<shared> shared_;
  std::size_t slot_ = 0;
  const std::atomic<bool>* interrupt_ = nullptr;
};

}  // namespace pleach
