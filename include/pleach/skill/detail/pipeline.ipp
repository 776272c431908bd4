#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/sandbox/confine_all.hpp>
#include <pleach/exec/sandbox/sandbox.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <pleach/skill/pipeline.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class pipeline_runner {
 public:
  pipeline_runner(const std::vector<stage>& stages, std::filesystem::path dir,
                  pipeline_options options)
      : stages_(stages),
        dir_(std::move(dir)),
        options_(std::move(options)),
        skills_dir_(options_.knowledge.value_or(dir_) / "skills") {}

  result<pipeline_record> run() && {
    std::error_code ignored;  // the lock reports it
    std::filesystem::create_directories(dir_, ignored);
    const auto lock = append_file::open(dir_ / "lock");
    if (!lock) return lock.error().at(dir_.string());
    PLEACH_DETAIL_TRY(load());
    PLEACH_DETAIL_TRY(set_up_sandbox());
    for (std::size_t repairs = 0;;) {
      const std::size_t i = reopen();
      PLEACH_DETAIL_TRY(write_pipeline_files(dir_, record_, options_.say));
      if (i == stages_.size() || i > options_.last_stage.value_or(i) || options_.host.cancelled())
        break;
      options_.say(fmt::format("stage {}: {}", i, stages_[i].name));
      pipeline_record::stage_record& r = record_.stages[i];
      stage_evidence found;
      r.seconds = seconds_of([&] { found = run_stage(i, files_); });
      if (options_.host.cancelled()) break;
      r.evidence = std::move(found);
      if (r.evidence->pass) PLEACH_DETAIL_TRY(learn_from_person(r.name));
      if (r.evidence->pass) continue;
      const auto repaired = repair(i, ++repairs <= 4 * stages_.size());
      PLEACH_DETAIL_TRY(write_pipeline_files(dir_, record_, options_.say));
      PLEACH_DETAIL_TRY(repaired);
      if (!*repaired) break;
    }
    if (options_.knowledge && !record_.lessons().empty()) {
      const std::string name = "lessons-" + hex_text(hash_text(full_path(dir_).string()));
      PLEACH_DETAIL_TRY(knowledge_base(*options_.knowledge)
                            .store(name, {.key = options_.key, .lessons = record_.lessons()}));
    }
    return std::move(record_);
  }

 private:
  static constexpr const char* by_specialist = "a specialist's patch";
  static constexpr const char* skill_of_specialist = "learned-from-model-";

  result<> load() {
    const bool begun = std::filesystem::exists(dir_ / "pipeline.json");
    auto stored = begun ? read_pipeline(dir_) : pipeline_record{};
    PLEACH_DETAIL_TRY(stored);
    record_ = std::move(*stored);
    record_.stages.resize(stages_.size());
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      if (stages_[i].always && i <= options_.last_stage.value_or(i))
        record_.stages[i].evidence.reset();
    }
    if (!std::filesystem::exists(dir_ / "work")) PLEACH_DETAIL_TRY(copy_workspace());
    const auto work =
        options_.workspace.empty() ? source_tree() : source_tree::read(dir_ / "work", {"*"});
    if (!work) return work.error().at((dir_ / "work").string());
    files_ = work->original();
    const auto learned = read_skills(skills_dir_);
    PLEACH_DETAIL_TRY(learned);
    options_.skills.insert(options_.skills.begin(), learned->begin(), learned->end());
    return {};
  }

  /// The folder gets its name only when it is whole, so a copy that failed is made again.
  result<> copy_workspace() const {
    if (options_.workspace.empty()) return {};
    const std::filesystem::path partial = dir_ / ".work-partial";
    std::error_code code;
    std::filesystem::remove_all(partial, code);
    PLEACH_DETAIL_TRY(write_changes(partial, {}, options_.workspace));
    std::filesystem::rename(partial, dir_ / "work", code);
    if (code) return error{code.message()}.at((dir_ / "work").string());
    return {};
  }

  result<> set_up_sandbox() {
    const auto is_models_fix = [](const pipeline_record::issue& i) {
      return i.fixed_by == by_specialist;
    };
    const auto is_models_skill = [](const debug_skill& s) {
      return s.name.starts_with(skill_of_specialist);
    };
    if (!options_.sandbox.on.value_or(options_.specialist ||
                                      std::ranges::any_of(record_.issues, is_models_fix) ||
                                      std::ranges::any_of(options_.skills, is_models_skill)))
      return {};
    if (options_.loads_code)
      return error{
          "these stages load a model's code into this process, where no sandbox can "
          "confine it; turn the sandbox off to accept that"};
    std::vector<std::filesystem::path> project = options_.sandbox.read;
    // A stage's builds are in the run's folder, and its commands may lean on each other's.
    options_.sandbox.read.push_back(dir_);
    return sandbox_.emplace(options_.sandbox, project, dir_).check(full_path(dir_));
  }

  /// Drops the evidence of the first stage that has failed or whose hash has changed, and of all
  /// after it. Returns that stage.
  std::size_t reopen() {
    std::size_t first = stages_.size();
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      pipeline_record::stage_record& r = record_.stages[i];
      hash = hash_text(stages_[i].name + "\n" + stages_[i].depends_on +
                           (stages_[i].reads_workspace ? listing(files_) : ""),
                       hash);
      if (r.hash != hex_text(hash) || !r.evidence || !r.evidence->pass) first = std::min(first, i);
      if (i >= first) r = {.name = stages_[i].name, .hash = hex_text(hash)};
      if (r.evidence) hash = combine(hash, r.evidence->settings.hash());
    }
    return first;
  }

  stage_evidence run_stage(std::size_t index, const source_files& files) const {
    configuration settings;
    metrics claims;
    for (std::size_t i = 0; i < index; ++i) {
      for (const setting& s : record_.stages[i].evidence->settings) settings.set(s.name, s.value);
      for (const auto& [name, x] : record_.stages[i].evidence->figures) claims[name] = x;
    }
    stage_evidence e;
    try {
      std::optional<confine_all> confined;
      if (sandbox_) confined.emplace(sandbox_->around());
      e = stages_[index].run({.files = files, .settings = settings, .claims = claims});
    } catch (const std::exception& thrown) {
      e.symptom = thrown.what();
    }
    e.symptom = secrets::all().redact(sandbox_ ? sandbox::explain(e.symptom) : e.symptom);
    std::erase_if(e.figures, [](const auto& f) { return !is_finite(f.second); });
    if (e.pass && e.figures.empty()) return {.symptom = "it passed with no figure as evidence"};
    return e;
  }

  pipeline_record::issue* open_issue(const std::string& stage_name) {
    const auto found = std::find_if(record_.issues.begin(), record_.issues.end(),
                                    [&](const pipeline_record::issue& i) {
                                      return i.stage == stage_name && i.fixed_by.empty();
                                    });
    return found == record_.issues.end() ? nullptr : &*found;
  }

  result<> close(pipeline_record::issue& issue, const std::string& by, bool teaches) {
    issue.fix = unified_diff(std::exchange(issue.files, {}), files_);
    issue.fixed_by = issue.fix.empty() ? "a change outside the workspace" : by;
    options_.say("    mended by " + issue.fixed_by);
    if (!teaches || issue.fix.empty()) return {};
    const std::string pattern = symptom_pattern(issue.symptom);
    return write_skill(skills_dir_,
                       {.name = (by == by_specialist ? skill_of_specialist : "learned-") +
                                hex_text(hash_text(pattern + issue.fix)).substr(0, 8),
                        .description = fmt::format("Use when the gate of {} says: {}", issue.stage,
                                                   split(issue.symptom, '\n')[0]),
                        .symptoms = {pattern},
                        .remedies = {issue.fix}});
  }

  result<> learn_from_person(const std::string& stage_name) {
    pipeline_record::issue* issue = open_issue(stage_name);
    return issue != nullptr ? close(*issue, "a person", true) : result<>();
  }

  /// A change is kept if the gate then passes, or shows a symptom that only other skills know.
  result<bool> attempt(std::size_t i, pipeline_record::issue& issue,
                       const result<source_files>& changed, const std::string& by,
                       const debug_skill* skill) {
    const stage_evidence e =
        changed ? run_stage(i, *changed) : stage_evidence{.symptom = changed.error().message};
    const auto knows = [&](const debug_skill& s) { return s.matches(e.symptom); };
    const bool moved_on = changed && skill != nullptr && !knows(*skill) &&
                          std::any_of(options_.skills.begin(), options_.skills.end(), knows);
    if (!e.pass && !moved_on) {
      issue.tried.push_back(by + ": " + clip(e.symptom, 2000));
      return false;
    }
    PLEACH_DETAIL_TRY(write_changes(dir_ / "work", std::exchange(files_, *changed), *changed));
    PLEACH_DETAIL_TRY(close(issue, by, skill == nullptr));
    return true;
  }

  result<bool> repair(std::size_t i, bool may_try) {
    const std::string symptom = record_.stages[i].evidence->symptom;
    options_.say("    " + std::string(split(symptom, '\n')[0]));
    if (open_issue(stages_[i].name) == nullptr)
      record_.issues.push_back({.stage = stages_[i].name,
                                .symptom = symptom,
                                .tried = {},
                                .fixed_by = {},
                                .fix = {},
                                .files = files_});
    pipeline_record::issue& issue = *open_issue(stages_[i].name);
    issue.tried.clear();
    std::string known;
    for (const debug_skill& skill : options_.skills) {
      if (!may_try || !skill.matches(symptom)) continue;
      known += skill_markdown(skill);
      for (std::size_t k = 0;
           k < skill.remedies.size() && issue.tried.size() < options_.max_remedies; ++k) {
        auto kept = attempt(i, issue, apply_remedy(files_, skill.remedies[k]),
                            "the skill " + skill.name, &skill);
        if (!kept || *kept) return kept;
      }
    }
    for (std::size_t k = 0; may_try && options_.specialist && k < options_.model_tries; ++k) {
      const std::string user = section("Stage", stages_[i].name) + section("Symptom", symptom) +
                               section("Skills", known) +
                               section("Tried", join(issue.tried, "\n")) + listing(files_);
      const auto said = options_.specialist(
          {.system = options_.prompts.repairer + "\n\n" + options_.prompts.patch_form,
           .user = user,
           .seed = k,
           .files = files_});
      PLEACH_DETAIL_TRY(said);
      const auto changed = said->status == reply_status::complete
                               ? apply_patch(files_, said->text)
                               : error{"the reply was " + std::string(name(said->status))};
      auto kept = attempt(i, issue, changed, by_specialist, nullptr);
      if (!kept || *kept) return kept;
    }
    return false;
  }

  const std::vector<stage>& stages_;
  std::filesystem::path dir_;
  pipeline_options options_;
  std::filesystem::path skills_dir_;
  pipeline_record record_;
  source_files files_;
  std::optional<sandbox> sandbox_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<pipeline_record> run_pipeline(const std::vector<stage>& stages,
                                                          const std::filesystem::path& dir,
                                                          pipeline_options options) {
  return detail::pipeline_runner(stages, dir, std::move(options)).run();
}

}  // namespace pleach
