// What a run stores of its spec, to know it again.
#pragma once

#include <filesystem>
#include <pleach/exec/detail/folders.hpp>
#include <pleach/spec/detail/spec_change.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// The spec, with the defaults that matter spelt out and the protected paths hashed.
inline result<unordered_json> context_of(const spec& source, const std::filesystem::path& run_dir) {
  auto context = unordered_json::parse(source.text);
  context["baseline"] = unordered_json::parse(
      dump(to_json(source.shapes.empty() ? source.baseline : source.groups[0].options.baseline)));
  context["seed"] = source.options.seed;
  if (source.editable)
    context["sources"] = unordered_json::parse(dump(source.editable->original()));
  context["fingerprints"] = unordered_json::object();
  try {
    for (const std::string& path : source.commands.protected_paths) {
      context["fingerprints"][path] =
          hex_text(hash_contents(source.sources / path, full_path(run_dir)));
    }
  } catch (const std::filesystem::filesystem_error& problem) {
    return error{problem.what()};
  }
  return context;
}

inline std::string context_text(const unordered_json& context) {
  return context.dump(-1, ' ', false, json::error_handler_t::replace);
}

inline result<> check_same_run(const unordered_json& stored, const unordered_json& context,
                               const std::filesystem::path& run_dir) {
  const std::vector<std::string> changes = unsound_changes(stored, context);
  if (changes.empty()) return {};
  return error{"this run was begun with another spec: " + join(changes, "; ") +
               ". Undo that, or use a new folder"}
      .at(run_dir.string());
}

}  // namespace pleach::detail
