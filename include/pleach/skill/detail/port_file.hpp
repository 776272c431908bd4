// Reads the JSON file that describes a port.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <pleach/agent/source_tree.hpp>
#include <pleach/skill/detail/device.hpp>
#include <pleach/skill/detail/skill_files.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

inline constexpr const char* port_audit_name = "independent audit";

struct port_step {
  std::string name;
  command_template reference, run;
  numerical_gate gate = numerical_gate::bf16();  ///< A .npy file cannot say that it holds bf16.
  std::vector<configuration> tries{};
  std::string digest{};
};

struct port_file {
  source_files workspace{};
  std::vector<debug_skill> skills{};
  configuration settings{};
  detail::device device{};
  std::vector<port_step> steps{};
  sandbox_options sandbox{};
};

inline configuration port_settings(const field& f) {
  configuration settings;
  for (const auto& [name, each] : f.members()) {
    if (name == "seed" || name == "spec_dir") each.fail("this name is pleach's own");
    each.expect(each->is_primitive() && !each->is_null(), "a number, a text or a truth value");
    settings.set(name, each.as<value>());
  }
  return settings;
}

inline port_step port_step_from(const field& f, const port_file& port, const word_reader& word) {
  constexpr std::size_t max_tries = 1000;
  f.allow({"name", "reference", "run", "tolerance", "try"});
  // A setting must not change what is right, so the reference is given none.
  port_step step{.name = f["name"].as<std::string>(),
                 .reference = read_command(f["reference"], word_reader{{"seed"}}),
                 .run = read_command(f.find("run"), word)};
  const auto same_name = [&](const port_step& other) { return other.name == step.name; };
  if (step.name.empty() || step.name == port_audit_name ||
      std::ranges::any_of(port.steps, same_name))
    f["name"].fail("each stage needs a name of its own");
  if (step.run.empty() && port.device.run.empty())
    f.fail("'run' is missing, here and in the device");
  if (const auto limits = f.find("tolerance")) read_limits(*limits, step.gate);
  if (const auto listed = f.find("try")) {
    const std::vector<field> items = listed->items();
    listed->expect(!items.empty() && items.size() <= max_tries, "1 to 1,000 sets of settings");
    for (const field& item : items) {
      for (const setting& s : step.tries.emplace_back(port_settings(item))) {
        if (port.settings.find(s.name) == nullptr)
          item[s.name].fail("it has no first value in 'settings'");
      }
    }
  }
  step.digest = digest_of_commands(f, {step.reference, step.run}, port.device.folder);
  return step;
}

inline port_file port_from(const field& top, const std::filesystem::path& folder) {
  top.allow({"workspace", "skills", "settings", "device", "stages", "sandbox"});
  const auto in_folder = [&](const field& f, auto read) {
    const std::filesystem::path path = folder / f.as<std::string>();
    if (std::error_code code; !std::filesystem::is_directory(path, code))
      f.fail(quote(f.as<std::string>()) + " is no folder");
    auto found = read(path);
    if (!found) f.fail(found.error().message);
    return std::move(*found);
  };
  port_file port{.sandbox = read_sandbox(top, folder)};
  port.workspace = in_folder(top["workspace"], [](const auto& path) {
                     return source_tree::read(path, {"*"});
                   }).original();
  if (const auto f = top.find("skills"))
    port.skills = in_folder(*f, [](const auto& path) { return read_skills(path); });
  if (const auto f = top.find("settings")) port.settings = port_settings(*f);

  word_reader word;
  for (const setting& s : port.settings) word.names.push_back(s.name);
  port.device = device_from(top["device"], folder, word);
  for (const field& f : top["stages"].items()) port.steps.push_back(port_step_from(f, port, word));
  top["stages"].expect(!port.steps.empty(), "at least one stage");
  return port;
}

}  // namespace pleach::detail
