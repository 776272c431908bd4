// The specialists and the advisor that a spec with a model asks for.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <pleach/agent/guidance/policy_file.hpp>
#include <pleach/agent/models/model_advisor.hpp>
#include <pleach/agent/reply_log.hpp>
#include <pleach/spec/runs/briefing.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <pleach/spec/runs/workbench.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Two servers may give different models one name, so only the same `role` can have moved.
inline result<model> connect(const model_spec& m, const std::string& role, const reply_log& log,
                             const std::shared_ptr<input_ledger>& inputs, const host& around) {
  auto made = m.connect(around);
  if (!made) return made.error().at("model");
  const auto files = inputs->watch([words = m.words, folder = m.folder] {
    file_hashes named;
    add_named_files(words, folder, folder, named);
    return named;
  });
  PLEACH_DETAIL_TRY(files);
  const auto key = inputs->key("the model " + quote(role), m.anywhere, m.identity, *files);
  PLEACH_DETAIL_TRY(key);
  // Its first call shows which of those files it writes, and the run may be killed at any later
  // one.
  return log.wrap(*key, [ask = std::move(*made), inputs,
                         first = std::make_shared<std::once_flag>()](const prompt& p) {
    result<reply> said = ask(p);
    std::call_once(
        *first, [&] { static_cast<void>(inputs->find_outputs()); });  // at worst, it is asked again
    return said;
  });
}

/// `options` are the spec's, with what only the run knows filled in. Specialists build and run
/// programs only after `await_quiet`, so that they disturb no worker's measurement.
inline result<model_specialists> spec_specialists(const spec& source, const command_target& target,
                                                  const reply_log& log,
                                                  const std::shared_ptr<input_ledger>& inputs,
                                                  const model& coder, agent_options options,
                                                  const std::function<void()>& await_quiet) {
  const agents_spec& a = *source.agents;
  const host& around = source.options.host;
  const briefing facts(source, target.run_dir());
  options.hardware = facts.hardware();
  options.rules = facts.commands_and_rules();
  options.context = facts.context();
  options.furnish = [facts](const std::filesystem::path& folder) { return facts.furnish(folder); };
  options.task = source.task;
  options.screen = [target, around, await_quiet](const state& s) {
    await_quiet();
    return perform(target, {.kind = job_kind::screen, .subject = s}, around);
  };
  if (!a.tools.empty() || a.planner) {
    const auto policy = a.policy.empty() ? feedback_policy{} : read_policy(a.policy);
    const auto planner = a.planner ? connect(*a.planner, "planner", log, inputs, around) : model{};
    const auto bench = workbench::open(source, target.run_dir() / "tools");
    PLEACH_DETAIL_TRY(policy);
    PLEACH_DETAIL_TRY(planner);
    PLEACH_DETAIL_TRY(bench);
    std::vector<feedback_tool> tools;
    tools.reserve(a.tools.size());
    for (const tool_spec& t : a.tools) {
      PLEACH_DETAIL_TRY((*bench)->check_tool(t));
      tools.push_back(workbench::tool(*bench, t));
    }
    options.guide = [tools, policy = *policy, planner = *planner, prompts = options.prompts,
                     await_quiet](const state& /*unused*/, const source_files& files) {
      await_quiet();
      return guidance(files, tools, policy, planner, prompts);
    };
  }
  return model_specialists(*source.editable, coder, std::move(options));
}

}  // namespace pleach::detail
