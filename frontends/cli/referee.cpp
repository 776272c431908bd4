#include <fmt/format.h>

#include <embedded/skill.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/referee/compare_versions.hpp>
#include <pleach/referee/driven/trials.hpp>
#include <pleach/report/credit_text.hpp>
#include <pleach/report/json.hpp>

#include "commands.hpp"
#include "console.hpp"

namespace cli {
namespace {

pleach::result<pleach::spec> spec_to_referee(const referee_arguments& arguments) {
  auto spec = read_watched_spec(arguments.spec);
  if (spec) console::warn(spec->warnings);
  return spec;
}

pleach::result<int> announce(const pleach::result<pleach::change_verdict>& found,
                             const referee_arguments& arguments) {
  if (!found) return found.error();
  fmt::print("{}", arguments.json       ? json_text(*found) + "\n"
                   : arguments.markdown ? pleach::detail::verdict_markdown(*found)
                                        : verdict_text(*found));
  const bool passes = arguments.require.empty()
                          ? found->passes()
                          : found->verdict == pleach::change_verdict::kind::faster;
  return passes ? done : gate_failed;
}

pleach::result<int> dry_run_of(const referee_arguments& arguments) {
  return tune({.spec = arguments.spec,
               .dir = arguments.dir,
               .knowledge = {},
               .dry_run = true,
               .json = arguments.json});
}

}  // namespace

pleach::result<int> compare(const referee_arguments& arguments) {
  if (arguments.dry_run) return dry_run_of(arguments);
  if (arguments.candidate.empty()) return pleach::error{"give a base and a candidate"};
  const auto spec = spec_to_referee(arguments);
  if (!spec) return spec.error();
  return announce(compare_versions(*spec, arguments.base, arguments.candidate,
                                   {.commits = arguments.commits, .dir = arguments.dir}),
                  arguments);
}

pleach::result<int> try_change(const referee_arguments& arguments) {
  if (arguments.dry_run) return dry_run_of(arguments);
  if (arguments.dir.empty()) return pleach::error{"--dir is required"};
  const auto spec = spec_to_referee(arguments);
  if (!spec) return spec.error();
  return announce(
      pleach::detail::try_change(*spec, arguments.dir,
                                 {arguments.candidate, arguments.message, arguments.bottleneck}),
      arguments);
}

pleach::result<int> next(const referee_arguments& arguments) {
  const auto spec = spec_to_referee(arguments);
  const auto brief = spec ? pleach::detail::next_brief(*spec, arguments.dir) : spec.error();
  if (!brief) return brief.error();
  fmt::print("{}", arguments.json ? json_line({{"brief", *brief}}) : *brief);
  return done;
}

pleach::result<int> credit(const referee_arguments& arguments) {
  const auto spec = spec_to_referee(arguments);
  const auto earned = spec ? pleach::detail::credit_changes(*spec, arguments.dir) : spec.error();
  if (!earned) return earned.error();
  fmt::print("{}", arguments.json ? json_text(*earned) + "\n" : credit_text(*earned));
  return done;
}

pleach::result<int> skill(const skill_arguments& arguments) {
  const std::filesystem::path folder = std::filesystem::path(arguments.folder) / "pleach";
  const auto written = pleach::detail::output_folder(folder, console::say)
                           .write("SKILL.md", embedded::skill().at("SKILL.md"));
  if (!written) return written.error();
  const std::string path = (folder / "SKILL.md").string();
  fmt::print("{}", arguments.json ? json_line({{"skill", path}}) : path + "\n");
  return done;
}

}  // namespace cli
