#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/exec/folders/build_area.hpp>
#include <pleach/exec/processes/process_table.hpp>
#include <pleach/io/profile_file.hpp>
#include <pleach/io/results/documents.hpp>
#include <pleach/memory/storage/document.hpp>
#include <pleach/spec/detail/behaviour.hpp>
#include <pleach/spec/detail/command_target.hpp>
#include <pleach/spec/detail/timed_outputs.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

inline constexpr document_format reference_format{"pleach-reference", 2, 1024};

/// Asks make, which answers by its exit status. An unchanged folder alone proves nothing: a build
/// may have no work for some values, or write elsewhere.
inline bool make_has_no_work(const step_runner& steps, command_template build,
                             const process_options& how) {
  const std::filesystem::path program = std::filesystem::path(build.front().front()).filename();
  if (program != "make" && program != "gmake") return false;
  build.push_back({"--question"});
  return !steps.run("build", build, how).failure;
}

inline std::string last_line(std::string_view log) {
  const std::string_view line = detail::split(detail::trim(log), '\n').back();
  return line.empty() ? "" : ": " + detail::clip(line, 200);
}

inline bool never_started(const failure& failed, const std::string& said) {
  constexpr std::array signs{"no such file", "not found",       "can't open",
                             "cannot open",  "no module named", "permission denied"};
  const std::string text = lower(said);
  const auto is_said = [&](const char* sign) { return text.find(sign) != std::string::npos; };
  return failed.message.find("cannot start") != std::string::npos || failed.exit_status == 126 ||
         failed.exit_status == 127 || std::any_of(signs.begin(), signs.end(), is_said);
}

/// A profile that is only a JSON object of names and times.
inline std::optional<pleach::profile> named_times(const detail::step_report& said) {
  if (!said.file && said.ran.out.size() > 1U << 20U) return std::nullopt;
  const auto text = said.file ? read_text(said.file->path(), 1) : said.ran.out;
  if (!text) return std::nullopt;
  const std::deque<json> objects = document_finder::search(*text).documents;
  if (objects.empty() || objects.back().empty()) return std::nullopt;
  std::vector<bottleneck> times;
  for (const auto& item : objects.back().items()) {
    if (!item.value().is_number()) return std::nullopt;
    times.push_back({item.key(), item.value().get<double>()});
  }
  return pleach::profile(times);
}

}  // namespace detail

struct detail::command_target::shared {
  shared(spec s, std::filesystem::path dir, const std::optional<std::filesystem::path>& lasting)
      : source(std::move(s)),
        run_dir(std::move(dir)),
        mark(owner(lasting.value_or(run_dir))),
        builds(lasting.value_or(run_dir), builds_kept(source)),
        steps{.source = source,
              .routine = detail::routine_lines(lasting.value_or(run_dir) / "routine.json")} {
    if (const auto& asked = source.commands.sandbox) {
      detail::sandbox_options options = *asked;
      options.read.insert(options.read.end(), {source.folder, source.sources});
      steps.sandbox.emplace(std::move(options), std::vector{source.folder, source.sources},
                            run_dir);
    }
    if (source.commands.measures())
      private_sources = detail::private_files(source.sources, run_dir);
    if (source.commands.edits) fixed_scripts = detail::named_scripts(source);
    const detail::path_filter is_editable = detail::editable_filter(
        source.sources, source.commands.editable, source.commands.protected_paths);
    std::erase_if(fixed_scripts, is_editable);
    if (!lasting) return;
    reference_file = builds.root() / "reference.json";
    if (auto stored =
            detail::read_document<detail::behaviour>(reference_file, detail::reference_format))
      references[0] = std::move(*stored);
  }

  /// Shapes come back to each other's configurations again and again.
  static std::size_t builds_kept(const spec& s) {
    return !s.shapes.empty() ? 64 : s.editable ? 4 : 4 * s.workers + 4;
  }

  /// 0 in a spec with no shapes.
  [[nodiscard]] std::uint64_t shape_of(const state& s) const {
    return source.shapes.empty() ? 0 : s.settings(detail::shape_key).hash();
  }

  [[nodiscard]] std::uint64_t build_of(const state& s) const {
    return s.hash() + (source.commands.builds_by_shape ? shape_of(s) : 0);
  }

  /// Warnings that differ only in their numbers count as one.
  void warn_once(const std::string& warning) {
    const std::scoped_lock lock(warned_mutex);
    constexpr std::size_t max_warnings = 20;
    if (warned.size() < max_warnings && warned.insert(detail::signature_of(warning, 0)).second &&
        source.say)
      source.say("warning: " + warning);
  }

  spec source;
  std::filesystem::path run_dir;
  std::string mark;
  detail::build_area builds;
  detail::step_context steps;
  std::set<std::filesystem::path> private_sources;
  std::vector<std::string> fixed_scripts;
  detail::timed_outputs timed{source.commands.tolerance, source.commands.seeded};
  std::atomic<bool> baseline_builds_nothing = false;
  std::mutex warned_mutex;
  std::set<std::uint64_t> warned;
  std::mutex reference_mutex;
  std::map<std::uint64_t, detail::behaviour> references;  ///< By shape, as is the next.
  std::map<std::uint64_t, double> held_out_references;
  std::filesystem::path reference_file;
  std::mutex written_mutex;
  std::map<std::filesystem::path, source_files> written;
};

PLEACH_DETAIL_INLINE result<detail::command_target> detail::command_target::open(
    spec source, const std::filesystem::path& run_dir,
    const std::optional<std::filesystem::path>& lasting_dir) {
  std::error_code code;
  std::filesystem::create_directories(run_dir, code);
  const auto absolute = std::filesystem::canonical(run_dir, code);
  if (code) return error{code.message()}.at(run_dir.string());
  detail::command_target t;
  t.shared_ = std::make_shared<shared>(std::move(source), absolute, lasting_dir);
  PLEACH_DETAIL_TRY(t.check_copy());
  detail::end_marked_processes(t.shared_->mark + "/");
  PLEACH_DETAIL_TRY(lasting_dir ? t.shared_->builds.adopt() : t.shared_->builds.clear());
  // On Slurm, it is the nodes that must be able to.
  if (const auto& confined = t.shared_->steps.sandbox; confined && !t.source().slurm)
    PLEACH_DETAIL_TRY(confined->check(t.shared_->builds.root(), t.commands().serve.has_value()));
  return t;
}

PLEACH_DETAIL_INLINE const std::filesystem::path& detail::command_target::run_dir() const noexcept {
  return shared_->run_dir;
}

PLEACH_DETAIL_INLINE std::vector<detail::command_target> detail::command_target::slots() const {
  std::vector<detail::command_target> all(commands().slots.size(), *this);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].slot_ = i;
  return all;
}

PLEACH_DETAIL_INLINE std::string detail::command_target::owner(
    const std::filesystem::path& run_dir) {
  return detail::hex_text(detail::hash_text(detail::full_path(run_dir).string()));
}

PLEACH_DETAIL_INLINE std::optional<failure> detail::command_target::build_with(const state& s,
                                                                               bool clean) const {
  // A subset of the best state's changes can break a constraint that spans groups.
  if (source().groups.size() > 1) {
    if (const auto valid = source().space.complete(s.settings()); !valid)
      return failure{.message = valid.error().message};
  }
  if (commands().build.empty() && !commands().names_dir && !commands().edits && !commands().sandbox)
    return std::nullopt;
  // A build sees a changed file, but not a changed parameter, so only patches share a folder.
  const bool is_patched = commands().edits && source().overlays.empty();
  const auto family = is_patched ? std::optional(s.settings().hash()) : std::nullopt;
  return shared_->builds.ensure(
      shared_->build_of(s), family, clean,
      [&](const std::filesystem::path& folder) -> std::optional<failure> {
        if (!is_empty(folder) && protected_hash(folder) != protected_hash(source().sources)) {
          remove_all(folder);
          create_directory(folder);
        }
        const bool fresh = is_empty(folder);
        if (fresh && commands().copies())
          detail::copy_sources(source().sources, shared_->run_dir, folder,
                               shared_->private_sources);
        if (const auto edited = write_sources(s, folder, fresh); !edited)
          return failure{.message = edited.error().at("build").message};
        return commands().build.empty() ? std::nullopt : run_build(s, folder, fresh);
      });
}

/// A build that leaves every state with the same program is refused, since the search would time
/// that against itself.
PLEACH_DETAIL_INLINE std::optional<failure> detail::command_target::run_build(
    const state& s, const std::filesystem::path& folder, bool fresh) const {
  const detail::step_runner steps = runner(s);
  detail::process_options how = steps.options();
  how.timeout_s = commands().build_timeout_s.value_or(how.timeout_s);
  how.spare_daemons = true;  // such as a compiler cache's server
  const std::uint64_t before = detail::hash_times(folder);
  const auto linked_before = detail::hash_linked_times(folder);
  if (auto failed = steps.run("build", commands().build, how).failure) return failed;
  for (const auto& [link, times] : detail::hash_linked_times(folder)) {
    if (linked_before.contains(link) && linked_before.at(link) != times)
      return failure{
          .message = "build: it writes through the link " + detail::quote(link) +
                     ", to a place that all states share; make that a folder, or build into {dir}"};
  }
  if (s.settings().empty() || !fresh || detail::hash_times(folder) != before) return std::nullopt;
  if (detail::make_has_no_work(steps, commands().build, how))
    return failure{.message =
                       "build: it found an earlier build and did nothing; clean the spec's folder, "
                       "or use make -B"};

  // Some values may need no build. But then two states must differ in something else.
  if (s.hash() == 0) shared_->baseline_builds_nothing = true;
  if (s.hash() == 0 || build(s.original()) || !shared_->baseline_builds_nothing)
    return std::nullopt;
  for (const std::string& name : commands().built_in) {
    if (s[name] != s.original()[name])
      return failure{
          .message = "build: it wrote nothing in its own folder, so {" + name +
                     "} cannot reach the program; clean the spec's folder, or build into {dir}"};
  }
  return std::nullopt;
}

PLEACH_DETAIL_INLINE std::string detail::command_target::inspect(
    const state& s, const detail::command_template& command) const {
  static_cast<void>(build(s));
  const detail::step_runner steps = runner(s);
  const detail::process_result ran = steps.run("tool", command, steps.options());
  const std::string said = detail::decode_text(ran.out + ran.err);
  return said.empty() && ran.failure ? ran.failure->message : said;
}

PLEACH_DETAIL_INLINE result<> detail::command_target::check_starts(
    const state& s, const detail::command_template& command) const {
  static_cast<void>(build(s));
  const detail::step_runner steps = runner(s);
  const detail::process_result ran = steps.run("its command", command, steps.options());
  const std::string said = detail::decode_text(ran.out + ran.err);
  if (!ran.failure || !detail::never_started(*ran.failure, said)) return {};
  return error{ran.failure->message + detail::last_line(said)};
}

PLEACH_DETAIL_INLINE check_result detail::command_target::check(const state& s, deadline by) const {
  check_result found;
  if (commands().check.empty() && !commands().compares())
    return commands().edits ? check_by_timed_run(s) : found;
  // First, so that two servers are never up at once.
  if (auto failed = s.hash() != 0 ? fetch_reference(s.original()) : std::nullopt) return *failed;
  const detail::step_runner steps = runner(s);
  found.failure = steps.serving([&]() -> std::optional<failure> {
    if (auto failed = run_checks(s, steps, by, found)) return failed;
    if (!commands().serve || found.cut_off || !found.gate->pass || found.sample)
      return std::nullopt;
    return found.sample.emplace(benchmark(steps, by)).failure;
  });
  return found;
}

/// For changed code that nothing else checks.
PLEACH_DETAIL_INLINE check_result detail::command_target::check_by_timed_run(const state& s) const {
  if (const sample taken = measure(s, 0); taken.failure) return *taken.failure;
  if (s.hash() != 0) {
    const check_result found = check_run(s, s.original(), 0);
    return found.gate || found.failure ? found : true;
  }
  const auto held = held_fields(s);
  if (!held) return failure{.message = held.error().message};
  if (!held->empty()) return true;
  return gate_report{.reason =
                         "changed code needs a check: print a checksum in the timed run, or give "
                         "'check', 'outputs', 'tokens' or 'accuracy'"};
}

PLEACH_DETAIL_INLINE check_result detail::command_target::check_run(const state& s,
                                                                    const state& beside,
                                                                    std::uint64_t seed) const {
  if (!commands().edits) return {};
  return shared_->timed.check(s.hash(), beside.hash(), seed, run_of(s.original()));
}

PLEACH_DETAIL_INLINE result<std::vector<std::string>> detail::command_target::held_fields(
    const state& baseline) const {
  return shared_->timed.held(run_of(baseline));
}

PLEACH_DETAIL_INLINE bool detail::command_target::output_follows_seed() const {
  return shared_->timed.follows_seed();
}

PLEACH_DETAIL_INLINE std::function<std::optional<failure>(std::uint64_t)>
detail::command_target::run_of(state baseline) const {
  return [this, baseline = std::move(baseline)](std::uint64_t seed) -> std::optional<failure> {
    std::optional<failure> failed = build(baseline);
    if (!failed) failed = measure(baseline, seed).failure;
    if (!failed) return std::nullopt;
    return failure{.message = "the baseline's " + failed->message, .machine_fault = true};
  };
}

PLEACH_DETAIL_INLINE check_result detail::command_target::check_held_out(const state& s) const {
  const std::optional<detail::accuracy_spec>& asked = commands().accuracy;
  if (!asked || asked->held_out.command.empty()) return {};
  const auto read = [&](const state& of, double& score) {
    if (auto failed = build(of)) return failed;
    const detail::step_runner steps = runner(of);
    return steps.serving([&] { return read_score(steps, "held_out", asked->held_out, score); });
  };
  double score = 0;
  const std::scoped_lock lock(shared_->reference_mutex);
  if (!shared_->held_out_references.contains(shared_->shape_of(s))) {
    if (const auto failed = read(s.original(), score))
      return failure{.message = "the baseline's " + failed->message, .machine_fault = true};
    shared_->held_out_references[shared_->shape_of(s)] = score;
  }
  if (auto failed = read(s, score)) return *failed;
  accuracy_gate gate = asked->gate;
  gate.name.insert(0, "on held-out data, ");
  return gate(score, shared_->held_out_references[shared_->shape_of(s)]);
}

PLEACH_DETAIL_INLINE void detail::command_target::start_afresh() const {
  shared_->steps.workers[slot_].stop();
}

PLEACH_DETAIL_INLINE sample detail::command_target::measure(const state& s, std::uint64_t seed,
                                                            deadline by) const {
  const std::optional<detail::accuracy_spec>& scored = commands().accuracy;
  const bool scores = scored && scored->source.command.empty();
  if (auto failed = scores ? fetch_reference(s.original()) : std::nullopt)
    return {.failure = failed};
  const detail::step_runner steps = runner(s, seed);
  sample taken;
  taken.failure = steps.serving([&] { return (taken = benchmark(steps, by)).failure; });
  if (taken.failure || taken.cut_off) return taken;
  if (commands().edits)
    shared_->timed.keep(s.hash(), seed,
                        detail::output_reader(commands().metric, commands().free_fields)
                            .read(steps.timed_output()));
  if (!scores) return taken;
  const auto score = taken.metrics.find(scored->gate.name);
  const std::scoped_lock lock(shared_->reference_mutex);
  taken.gate = scored->gate(score != taken.metrics.end() ? score->second : std::nan(""),
                            shared_->references.at(shared_->shape_of(s)).accuracy);
  return taken;
}

PLEACH_DETAIL_INLINE result<pleach::profile> detail::command_target::profile(const state& s) const {
  if (commands().profile.command.empty()) return pleach::profile{};
  const detail::step_runner steps = runner(s);
  detail::step_report said;
  const auto run = [&] { return (said = steps.report("profile", commands().profile)).ran.failure; };
  if (const auto failed = commands().profile_needs_server ? steps.serving(run) : run())
    return error{failed->message + detail::last_line(failed->log)};
  if (auto named = detail::named_times(said)) return std::move(*named);
  std::istringstream printed(std::move(said.ran.out));
  const auto times =
      said.file ? read_profile_file(said.file->path()) : detail::read_profile(printed);
  if (!times) return times.error().at("profile");
  for (const std::string& warning : times->warnings) shared_->warn_once("profile: " + warning);
  return times->profile();
}

PLEACH_DETAIL_INLINE std::string detail::command_target::fingerprint(const state& s) const {
  const std::filesystem::path copy = shared_->builds.folder(shared_->build_of(s));
  for (const std::string& script : shared_->fixed_scripts) {
    if (detail::hash_contents(copy / script, {}) !=
        detail::hash_contents(source().sources / script, {}))
      return script + " has changed";
  }
  if (commands().protected_paths.empty()) return {};
  return detail::hex_text(detail::combine(protected_hash(source().sources),
                                          commands().copies() ? protected_hash(copy) : 0));
}

PLEACH_DETAIL_INLINE const spec& detail::command_target::source() const noexcept {
  return shared_->source;
}

PLEACH_DETAIL_INLINE result<> detail::command_target::check_copy() const {
  return commands().copies() ? detail::check_copyable(source().sources, shared_->run_dir)
                             : result<>();
}

PLEACH_DETAIL_INLINE detail::step_runner detail::command_target::runner(const state& s,
                                                                        std::uint64_t seed) const {
  const auto cancelled = [this] {
    return source().options.host.cancelled() || (interrupt_ != nullptr && *interrupt_);
  };
  return {shared_->steps, s,    shared_->builds.folder(shared_->build_of(s)),
          slot_,          seed, {.cancelled = cancelled, .owner = shared_->mark}};
}

PLEACH_DETAIL_INLINE std::uint64_t detail::command_target::protected_hash(
    const std::filesystem::path& root) const {
  std::uint64_t hash = 0;
  for (const std::string& path : commands().protected_paths)
    hash = detail::combine(hash, detail::hash_contents(root / path, shared_->run_dir));
  return hash;
}

PLEACH_DETAIL_INLINE result<> detail::command_target::write_sources(
    const state& s, const std::filesystem::path& folder, bool fresh) const {
  if (const action* version = s.find(detail::overlay::key); version && !source().overlays.empty()) {
    const detail::overlay& files =
        source().overlays.at(version->payload["place"].as<std::size_t>());
    detail::copy_files(files.folder, folder, files.paths);
    return {};
  }
  if (!source().editable) return {};
  const auto files = source().editable->files_of(s);
  PLEACH_DETAIL_TRY(files);
  const std::scoped_lock lock(shared_->written_mutex);
  source_files& written = shared_->written[folder];
  if (fresh) written = source().editable->original();
  return detail::write_changes(folder, std::exchange(written, *files), *files);
}

PLEACH_DETAIL_INLINE std::optional<failure> detail::command_target::run_checks(
    const state& s, const detail::step_runner& steps, deadline by, check_result& found) const {
  std::optional<gate_report>& gate = found.gate;
  gate = {.pass = true};
  if (!commands().check.empty()) {
    const detail::process_result ran =
        steps.run("check", commands().check, steps.options(by.seconds));
    found.cut_off = was_cut_off(ran, by, commands());
    if (found.cut_off) return std::nullopt;
    const std::optional<failure>& failed = ran.failure;
    constexpr int last_answer = 125;  // a higher exit status is a shell's report of a crash
    if (failed && (failed->exit_status == 0 || failed->exit_status > last_answer)) return failed;
    if (failed) gate = {.reason = failed->message + detail::last_line(failed->log)};
  }
  if (!gate->pass || !commands().compares()) return std::nullopt;
  detail::behaviour seen;
  if (auto failed = detail::observe(steps, seen, by)) return failed;
  found.sample = std::exchange(seen.run, std::nullopt);
  found.cut_off = found.sample && found.sample->cut_off;
  if (found.cut_off) return std::nullopt;
  const std::scoped_lock lock(shared_->reference_mutex);
  const auto known = shared_->references.find(shared_->shape_of(s));
  const bool has_reference = known != shared_->references.end();
  gate = agrees(commands(), seen, has_reference ? known->second : seen);
  if (gate->pass && !has_reference) keep_reference(s, std::move(seen));
  return std::nullopt;
}

PLEACH_DETAIL_INLINE std::optional<failure> detail::command_target::fetch_reference(
    const state& baseline) const {
  const std::scoped_lock lock(shared_->reference_mutex);
  if (shared_->references.contains(shared_->shape_of(baseline)) || !commands().compares())
    return std::nullopt;
  detail::behaviour seen;
  std::optional<failure> failed = build(baseline);
  const detail::step_runner steps = runner(baseline);  // only the build settles its folder
  if (!failed) failed = steps.serving([&] { return detail::observe(steps, seen); });
  if (failed) return failure{.message = "the baseline's " + failed->message, .machine_fault = true};
  keep_reference(baseline, std::move(seen));
  return std::nullopt;
}

PLEACH_DETAIL_INLINE void detail::command_target::keep_reference(const state& s,
                                                                 detail::behaviour seen) const {
  // If this write fails, the next process runs the baseline again.
  if (!shared_->reference_file.empty() && shared_->shape_of(s) == 0)
    static_cast<void>(
        detail::write_document(shared_->reference_file, detail::reference_format, seen));
  shared_->references[shared_->shape_of(s)] = std::move(seen);
}

}  // namespace pleach
