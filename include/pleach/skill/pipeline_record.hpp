// What a pipeline's run has done, as it is stored and shown.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <pleach/core/text.hpp>
#include <pleach/skill/stage.hpp>
#include <string>
#include <vector>

namespace pleach {

/// All that a pipeline's runs have found.
struct pipeline_record {
  /// Where one stage stands.
  struct stage_record {
    std::string name{};
    std::string hash{};                        ///< Of all that the evidence rests on.
    std::optional<stage_evidence> evidence{};  ///< None while the stage is open.
    double seconds = 0;
  };

  /// A gate that failed, and what was done about it.
  struct issue {
    std::string stage{};
    std::string symptom{};
    std::vector<std::string> tried{};  ///< What did not help, and why.
    std::string fixed_by{};            ///< Empty while it is open.
    std::string fix{};                 ///< A diff.
    source_files files{};              ///< While it is open, the workspace as it failed.
  };

  std::vector<stage_record> stages{};
  std::vector<issue> issues{};

  /// The first stage that has not passed; null if all have.
  [[nodiscard]] const stage_record* next() const;
  /// The verdict: whether every stage has passed.
  [[nodiscard]] bool passed() const { return next() == nullptr; }

  [[nodiscard]] std::vector<std::string> lessons() const;
};

namespace detail {

// The stored form, for memory/detail/codec.hpp.
void describe(const auto& visit, stage_evidence& x) {
  visit("pass", x.pass);
  visit("symptom", x.symptom);
  visit("figures", x.figures);
  visit("notes", x.notes);
  visit("warnings", x.warnings);
  visit("settings", x.settings);
  visit("speedup", x.speedup);
  visit("origin", x.origin);
}

void describe(const auto& visit, pipeline_record::stage_record& x) {
  visit("name", x.name);
  visit("hash", x.hash);
  visit("evidence", x.evidence);
  visit("seconds", x.seconds);
}

void describe(const auto& visit, pipeline_record::issue& x) {
  visit("stage", x.stage);
  visit("symptom", x.symptom);
  visit("tried", x.tried);
  visit("fixed_by", x.fixed_by);
  visit("fix", x.fix);
  visit("files", x.files);
}

void describe(const auto& visit, pipeline_record& x) {
  visit("stages", x.stages);
  visit("issues", x.issues);
}

const char* status_of(const pipeline_record::stage_record& s);

result<> write_pipeline_files(const std::filesystem::path& dir, const pipeline_record& r,
                              const std::function<void(const std::string&)>& say = {});

/// It may be called while the run goes on.
result<pipeline_record> read_pipeline(const std::filesystem::path& dir);

}  // namespace detail

/// A line for each stage, with its status, and then the issues.
std::string pipeline_text(const pipeline_record& r);

/// Its stages and issues as one line of JSON, as in pipeline.json.
std::string json_text(const pipeline_record& r);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/skill/detail/pipeline_record.ipp>
#endif
