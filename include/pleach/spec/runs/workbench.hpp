// Building, checking, timing and inspecting any version of a spec's source.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <pleach/agent/edits/changed_paths.hpp>
#include <pleach/agent/feedback.hpp>
#include <pleach/exec/processes/machine_turns.hpp>
#include <pleach/search/bench/bench.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/spec/runs/spec_bench.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Up to the spec's `workers` programs are built at once, and one that is timed has the machine to
/// itself. Thread-safe.
class workbench {
 public:
  /// `source` must have editable files.
  static result<std::shared_ptr<workbench>> open(const spec& source,
                                                 const std::filesystem::path& dir) {
    auto made = std::make_shared<workbench>(source);
    spec checked = source;
    for (const char* name : {"CFLAGS", "CXXFLAGS", "LDFLAGS"})
      checked.commands.env.emplace_back(
          name, "-g -fsanitize=address,undefined -fno-sanitize-recover=all");
    for (std::size_t i = 0; i < source.workers; ++i) {
      auto plain = command_target::open(source, dir / std::to_string(i));
      PLEACH_DETAIL_TRY(plain);
      auto sanitized = command_target::open(checked, dir / (std::to_string(i) + "-sanitized"));
      PLEACH_DETAIL_TRY(sanitized);
      made->places_.push_back({.plain = std::move(*plain), .sanitized = std::move(*sanitized)});
    }
    return made;
  }

  explicit workbench(spec source) : source_(std::move(source)), leases_(source_.workers) {}

  [[nodiscard]] const spec& source() const noexcept { return source_; }

  /// Qualifies `files` as for a keep, in a comparison with `reference`. What speaks against it is
  /// the result's failure. Its runs go to `store`, within `scope`.
  result<job_result> evaluate(const source_files& files, const source_files& reference,
                              double min_gain, std::shared_ptr<run_store> store,
                              std::uint64_t scope) {
    return lease([&](const place& p) -> result<job_result> {
      const auto in_turn = [&](const job& work) {
        const bool runs = takes_pairs(work.kind) || work.runs.subject > 0;
        return machine_.take(runs ? use::measure : use::build, [&](std::size_t /*slot*/) {
          return perform(p.plain, work, source_.options.host);
        });
      };
      bench on(
          any_executor::calling(in_turn),
          {source_.options, erase_critic(critic_for(source_, p.plain.run_dir())), store, scope});
      const state subject = state_of(files);
      job pairs = on.pairs_of(job_kind::compare, subject, state_of(reference));
      pairs.plan.min_gain = min_gain;
      pairs.qualify->checks = 10;  // a study has hundreds of programs, and ships none
      result<job_result> done = on.run(on.runs_of(subject.original(), 1));
      for (const job& work : {on.runs_of(subject, 0), pairs}) {
        if (done && !done->failure) done = on.run(work);
        if (!done || done->failure) break;
        if (const auto refused = on.objection(work, *done))
          done->failure = {.message = refused->finding};
      }
      return done;
    });
  }

  /// A tool that cannot run would have its error studied as if that were feedback.
  result<> check_tool(const tool_spec& t) {
    command_template command = t.command;
    if (command.empty() && t.name != "analyzer") return {};
    if (command.empty()) (command = t.compiler).push_back({"--version"});
    const result<> starts = lease([&](const place& p) {
      return p.plain.check_starts(state_of(source_.editable->original()), command);
    });
    if (!starts) return starts.error().at("the tool " + quote(t.name) + " cannot run");
    return {};
  }

  [[nodiscard]] static feedback_tool tool(const std::shared_ptr<workbench>& on,
                                          const tool_spec& t) {
    std::vector<std::string> keep = t.keep;
    if (keep.empty() && t.command.empty() && t.name == "debugger")
      keep = {"error", "ERROR", "SUMMARY", "wrong", "passes"};
    if (keep.empty() && t.command.empty() && t.name == "analyzer")
      keep = {"vectoriz", "remark", "stack"};
    const auto report = [on, t](const source_files& files) {
      return on->lease([&](const place& p) -> result<std::string> {
        const state s = on->state_of(files);
        std::string text = on->machine_.take(use::measure, [&](std::size_t /*slot*/) {
          if (!t.command.empty()) return p.plain.inspect(s, t.command);
          if (t.name == "debugger") return on->debug(p, s);
          if (t.name == "analyzer") return analyse(p.plain, s, files, t.compiler);
          return time(p.plain, s);
        });
        if (on->source_.options.host.cancelled()) return error{"cancelled"};
        for (const command_target* target : {&p.plain, &p.sanitized})
          drop_build_folders(text, *target);
        return text;
      });
    };
    return {.name = t.name, .report = report, .keep = std::move(keep)};
  }

 private:
  using use = machine_turns::use;

  struct place {
    command_target plain;
    command_target sanitized;
  };

  /// Waits for a place that no other thread uses, and calls `work` with it.
  template <class Work>
  std::invoke_result_t<Work, const place&> lease(Work work) {
    return leases_.take(use::check, [&](std::size_t slot) { return work(places_[slot]); });
  }

  [[nodiscard]] state state_of(const source_files& files) const {
    const source_files& original = source_.editable->original();
    const state baseline = source_.original();
    return changed_paths(original, files).empty()
               ? baseline
               : baseline.with(source_tree::change("", "program", original, files));
  }

  /// A model knows the files by their own paths, and need not learn where the user's run lies.
  static void drop_build_folders(std::string& text, const command_target& target) {
    const std::string area = (target.run_dir() / "builds" / "").string();
    for (std::size_t at = text.find(area); at != std::string::npos; at = text.find(area, at)) {
      const std::size_t end = std::min(text.find_first_of("/ \n", at + area.size()), text.size());
      text.erase(at, end - at + (text[end] == '/' ? 1 : 0));
    }
  }

  /// The compiler's errors; else what the sanitizers see; else where the output first differs.
  [[nodiscard]] std::string debug(const place& p, const state& s) const {
    if (const auto failed = p.plain.build(s)) return failed->message + "\n" + failed->log;
    for (const command_target* target : {&p.sanitized, &p.plain}) {
      if (target == &p.sanitized && target->build(s)) continue;  // this build takes no such flags
      const job_result r =
          perform(*target, {.kind = job_kind::screen, .subject = s}, source_.options.host);
      if (r.failure && !r.failure->machine_fault) return r.failure->message + "\n" + r.failure->log;
      if (r.gate && !r.gate->pass) return "The output is wrong: " + r.gate->reason;
    }
    return "It builds, and passes its check.";
  }

  /// Only remarks are passed on. Errors are the debugger's subject.
  static std::string analyse(const command_target& target, const state& s,
                             const source_files& files, const command_template& compiler) {
    command_template command = compiler;
    command.push_back({"--version"});
    const bool clang = target.inspect(s, command).find("clang") != std::string::npos;
    command.back() = clang ? word_group{"-Rpass=loop-vectorize", "-Rpass-missed=loop-vectorize",
                                        "-Wframe-larger-than=0"}
                           : word_group{"-fopt-info-vec-optimized-missed", "-Wstack-usage=0"};
    command.push_back({"-S", "-o", "/dev/null"});
    std::string out;
    for (const auto& [path, unused] : files) {
      const std::string extension = std::filesystem::path(path).extension().string() + " ";
      if (extension == " " ||
          std::string_view(".c .cc .cpp .cxx .h .hpp ").find(extension) == std::string_view::npos ||
          path.find('{') != std::string::npos)
        continue;
      command.push_back({"-x", extension == ".c " ? "c" : "c++", "./" + path});
      const std::string said = target.inspect(s, command);
      command.pop_back();
      for (const std::string_view line : split(said, '\n')) {
        const auto has = [&](const char* mark) {
          return line.find(mark) != std::string_view::npos;
        };
        if (line.starts_with("./" + path) &&
            (has("optimized:") || has("missed:") || has("remark:") || has("warning: stack")))
          out += std::string(line.substr(2)) + "\n";
      }
    }
    return out.empty() ? "The compiler gave no remarks." : out;
  }

  static std::string time(const command_target& target, const state& s) {
    const sample taken = target.build(s) ? sample{.failure = failure{}} : target.measure(s, 0);
    if (taken.failure) return "No time was measured.";
    std::string out = fmt::format("The benchmark's figure is {:.4g}.\n", taken.figure);
    const auto shares = target.profile(s);
    for (const bottleneck& b : shares ? *shares : profile{})
      out += fmt::format("{:.0f}% {}\n", 100 * b.share, b.name);
    return out;
  }

  spec source_;
  std::vector<place> places_;
  machine_turns leases_;      ///< A slot for each place.
  machine_turns machine_{1};  ///< One slot, so that measurements do not overlap each other.
};

}  // namespace pleach::detail
