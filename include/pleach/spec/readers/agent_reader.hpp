// The parts of a spec or a study that name models, prompts and feedback tools.
#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/agent/models/model_json.hpp>
#include <pleach/io/keys/spec_keys.hpp>
#include <pleach/spec/readers/command_reader.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace pleach::detail {

inline void read_prompts(const field& owner, prompt_texts& p) {
  const auto f = owner.find("prompts");
  if (!f) return;
  f->allow(keys_of("prompts"));
  for (const auto& [key, text] : {std::pair{"specialist", &p.specialist},
                                  {"planner", &p.planner},
                                  {"coder", &p.coder},
                                  {"summariser", &p.summariser},
                                  {"dummy_plan", &p.dummy_plan},
                                  {"patch_form", &p.patch_form},
                                  {"advisor", &p.advisor}})
    f->read(key, *text);
}

inline tool_spec read_tool(const std::string& name, const field& f) {
  f.allow(keys_of("tool"));
  const bool built_in = name == "debugger" || name == "analyzer" || name == "profiler";
  if (!built_in && !f.find("command"))
    f.fail("only debugger, analyzer and profiler do without a 'command'");
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_name_part))
    f.fail("a name has letters, digits, '_', '-' and '.'");
  const auto word = [](const field& each) {
    std::string text = word_of(each);
    scan_word(
        text, [](std::string_view /*literal*/) {},
        [&](std::string_view found) {
          if (found != "dir" && found != "spec_dir" && found != "seed")
            each.fail("a tool knows only {dir}, {spec_dir} and {seed}");
        });
    return text;
  };
  tool_spec tool{.name = name, .command = read_command(f.find("command"), word)};
  f.read("keep", tool.keep);
  if (f.find("compiler")) tool.compiler = read_command(f.find("compiler"), word);
  return tool;
}

inline domain read_domain(const field& f) {
  if (f->is_string()) {
    for (const domain& d : built_in_domains()) {
      if (d.name == f.as<std::string>()) return d;
    }
    f.expect(false, "kernel, framework, compiler, communication, dispatch or an object");
  }
  f.allow(keys_of("domain"));
  return {.name = f["name"].as<std::string>(),
          .mandate = f["mandate"].as<std::string>(),
          .bottlenecks = read_bottlenecks(f)};
}

inline agents_spec read_agents(const field& top, const std::filesystem::path& folder) {
  agents_spec a{.coder = read_model(top["model"], folder)};
  const auto f = top.find("agents");
  if (!f) return a;
  f->allow(keys_of("agents"));
  if (const auto listed = f->find("domains")) {
    a.options.domains.clear();
    for (const field& each : listed->items()) a.options.domains.push_back(read_domain(each));
    listed->expect(!a.options.domains.empty(), "at least one");
  }
  read_positive(*f, "at_once", a.options.at_once);
  if (a.options.at_once > 64) (*f)["at_once"].expect(false, "1 to 64");
  read_positive(*f, "rounds", a.options.rounds);
  f->read("repairs", a.options.repairs);
  f->read("max_tokens", a.max_tokens);
  f->read("advise", a.advise);
  read_prompts(*f, a.options.prompts);
  if (const auto planner = f->find("planner")) a.planner = read_model(*planner, folder);
  if (const auto policy = f->find("policy")) a.policy = folder / policy->as<std::string>();
  if (const auto tools = f->find("tools")) {
    for (const auto& [name, each] : tools->members()) a.tools.push_back(read_tool(name, each));
  }
  return a;
}

}  // namespace pleach::detail
