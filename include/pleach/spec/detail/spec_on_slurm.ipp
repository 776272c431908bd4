#pragma once

#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/exec/secrets/masked_json.hpp>
#include <pleach/memory/storage/document.hpp>
#include <pleach/spec/detail/spec_on_slurm.hpp>
#include <string>
#include <system_error>
#include <utility>

namespace pleach {
namespace detail {

/// The spec as it was when the driver started, since the file may change while jobs wait.
struct frozen_spec {
  std::string folder{};
  std::string text{};
};

void describe(const auto& visit, frozen_spec& x) {
  visit("folder", x.folder);
  visit("text", x.text);
}

inline constexpr document_format frozen_spec_format{"pleach-slurm-spec"};

inline std::string secret_variable(std::size_t i) {
  return "PLEACH_" + std::to_string(i) + "_SECRET";
}

inline result<std::string> with_secrets(std::string text) {
  for (std::size_t i = 0; text.find("[" + secret_variable(i) + "]") != std::string::npos; ++i) {
    const char* value = std::getenv(secret_variable(i).c_str());
    if (value == nullptr)
      return error{"the spec's secrets did not reach the job; let sbatch export them"};
    const std::string quoted = dump(value);
    replace_all(text, "[" + secret_variable(i) + "]", quoted.substr(1, quoted.size() - 2));
  }
  return text;
}

PLEACH_DETAIL_INLINE result<slurm> open_slurm(const spec& source,
                                              const std::filesystem::path& run_dir) {
  // Budgets may change between runs without making the jobs that are out useless.
  json lasting = json::parse(source.text);
  for (const char* key : {"max_trials", "max_time_s", "target", "plateau", "credit", "warm",
                          "slurm", "model", "agents", "start", "critic"})
    lasting.erase(key);
  // Secrets reach the nodes in the jobs' environment, and not through the disk.
  environment passed;
  lasting = masked(lasting, [&](const std::string& /*name*/, std::string_view value) {
    const std::string variable = secret_variable(passed.size());
    passed[variable] = value;
    return "[" + variable + "]";
  });
  const frozen_spec frozen{.folder = source.folder.string(), .text = dump(lasting)};
  const std::filesystem::path folder = full_path(run_dir) / "slurm";
  const std::filesystem::path file =
      folder / (hex_text(hash_text(frozen.folder + frozen.text)) + ".json");
  const slurm_spec& s = *source.slurm;
  auto cluster = slurm::open(folder, {.worker = {s.program == "pleach" ? source.program : s.program,
                                                 "work", file.string()},
                                      .sbatch = s.sbatch,
                                      .jobs = s.jobs,
                                      .poll_s = s.poll_s,
                                      .env = passed,
                                      .host = source.options.host});
  if (!cluster) return cluster.error().at("slurm");
  std::error_code ignored;
  if (cluster->idle())
    std::filesystem::remove_all(folder / "nodes", ignored);  // as a local resume builds afresh
  PLEACH_DETAIL_TRY(write_document(file, frozen_spec_format, frozen));
  return cluster;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<> detail::work_on_spec(const std::filesystem::path& spec_file,
                                                   const std::filesystem::path& job_file,
                                                   const host& around) {
  const auto frozen =
      detail::read_document<detail::frozen_spec>(spec_file, detail::frozen_spec_format);
  PLEACH_DETAIL_TRY(frozen);
  const auto text = detail::with_secrets(frozen->text);
  PLEACH_DETAIL_TRY(text);
  auto source = detail::parse_spec(*text, frozen->folder);
  PLEACH_DETAIL_TRY(source);
  source->options.host = around;
  const std::filesystem::path folder = detail::full_path(spec_file).parent_path();
  const auto target = detail::command_target::open(
      std::move(*source), folder.parent_path(),
      folder / "nodes" / (detail::slurm_node() + "-" + spec_file.stem().string()));
  PLEACH_DETAIL_TRY(target);
  return work_on(*target, job_file, around);
}

}  // namespace pleach
