// What a run stores of its spec, to know it again.
#pragma once

#include <pleach/exec/secrets/masked_json.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/spec/detail/spec_change.hpp>
#include <pleach/spec/runs/export.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <string>

namespace pleach::detail {

/// The spec, with the defaults that matter spelt out, and hashes of the protected paths and of the
/// programs that it names.
class spec_context {
 public:
  static result<spec_context> of(const spec& source, const std::filesystem::path& run_dir) try {
    spec_context made;
    unordered_json& context = made.context_ = unordered_json::parse(source.stored_text);
    context["baseline"] = unordered_json::parse(
        dump(to_json(source.shapes.empty() ? source.baseline : source.groups[0].options.baseline)));
    context["seed"] = source.options.seed;
    if (source.editable)
      context["sources"] = unordered_json::parse(dump(source.editable->original()));
    context["fingerprints"] = unordered_json::object();
    for (const std::string& path : source.commands.protected_paths)
      context["fingerprints"][path] =
          hex_text(hash_contents(source.sources / path, full_path(run_dir)));
    made.programs_ = named_programs(source);
    if (!context.contains("depends_on")) context["depends_on"] = unordered_json::object();
    for (const auto& [name, hash] : made.programs_) context["depends_on"][name] = hash;

    file_hashes installed;
    for (const command_template& command : commands_of(source))
      add_installed_programs(command, installed);
    const knowledge_key& key = source.knowledge;
    made.surroundings_ =
        dump({installed, processor_name(), key.hardware, key.instruction_set, key.versions});
    return made;
  } catch (const std::filesystem::filesystem_error& problem) {
    return error{problem.what()};
  }

  [[nodiscard]] const unordered_json& now() const noexcept { return context_; }

  /// Whether the results that were stored with the context `text` keep their meaning.
  result<> admits(const std::string& text, const std::filesystem::path& run_dir) const {
    const auto stored = unordered_json::parse(text, nullptr, false);
    if (!stored.is_object())
      return error{"this run was not begun from a spec; use a new folder"}.at(run_dir.string());
    const std::vector<std::string> changes =
        unsound_changes(without_usual_goals(masked(stored)), without_usual_goals(context_));
    if (changes.empty()) return {};
    return error{"this run was begun with another spec: " + join(changes, "; ") +
                 ". Undo that, or use a new folder"}
        .at(run_dir.string());
  }

  result<> store_in(journal& log) {
    // A program that has appeared since the run began is one that the run wrote.
    const auto stored =
        member_or_null(unordered_json::parse(log.context(), nullptr, false), "depends_on");
    for (const auto& [name, unused] : programs_) {
      if (stored.is_object() && !stored.contains(name)) context_["depends_on"].erase(name);
    }
    log.set_surroundings(surroundings_);
    if (context_.contains("measure") || context_.contains("worker"))
      log.runs()->deaths_to_blame = 4;
    return log.set_context(context_.dump(-1, ' ', false, json::error_handler_t::replace));
  }

  /// Call it when the work has ended: a program that has changed meanwhile is the run's own too.
  void forget_outputs(const spec& source, journal& log) {
    for (const auto& [name, hash] : named_programs(source)) {
      if (programs_.contains(name) && programs_.at(name) != hash)
        context_["depends_on"].erase(name);
    }
    static_cast<void>(store_in(log));  // at worst, a resume is refused and names the file
  }

 private:
  unordered_json context_;
  file_hashes programs_;
  std::string surroundings_;
};

struct spec_journal {
  journal log;
  spec_context context;
};

/// Replays a run into `search`. Its lock is what keeps a second process out of the builds. None if
/// the run was another spec's but had no trial: that is gone then, and the caller begins again.
inline result<std::optional<spec_journal>> open_spec_journal(const spec& source,
                                                             const std::filesystem::path& run_dir,
                                                             campaign_base& search,
                                                             journal_options storing) {
  const std::filesystem::path path = run_dir / "journal.jsonl";
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    PLEACH_DETAIL_TRY(output_folder(run_dir).check_free(best_files));
  auto log = journal::open(path, search, storing);
  PLEACH_DETAIL_TRY(log);
  auto context = spec_context::of(source, run_dir);
  PLEACH_DETAIL_TRY(context);
  if (!log->context().empty()) {
    const result<> same = context->admits(log->context(), run_dir);
    if (!same && search.tree().trials() == 0 && ::unlink(path.c_str()) == 0) return std::nullopt;
    PLEACH_DETAIL_TRY(same);
  }
  PLEACH_DETAIL_TRY(context->store_in(*log));
  return spec_journal{std::move(*log), std::move(*context)};
}

}  // namespace pleach::detail
