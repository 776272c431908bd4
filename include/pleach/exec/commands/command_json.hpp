// Commands, their environment and the limits on their results, as a JSON file gives them.
#pragma once

#include <initializer_list>
#include <optional>
#include <pleach/exec/commands/command_template.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/io/keys/spec_keys.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A list of arguments. `word` reads each, and checks its placeholders.
template <class Word>
command_template read_command(const std::optional<field>& f, const Word& word) {
  if (!f) return {};
  f->expect((*f)->is_array() && !(*f)->empty(),
            R"(a list of arguments, such as ["make", "all"] (no shell reads a command))");
  command_template groups;
  for (const field& item : f->items()) {
    groups.emplace_back();
    for (const field& part : item->is_array() ? item.items() : std::vector{item})
      groups.back().push_back(word(part));
  }
  return groups;
}

/// The member "env" of `owner`.
template <class Word>
environment_template read_environment(const field& owner, const Word& word) {
  environment_template variables;
  if (const auto env = owner.find("env")) {
    for (const auto& [name, f] : env->members()) {
      if (name.empty() || name.find_first_of(std::string_view("=\0", 2)) != std::string::npos)
        f.fail("this is not a variable's name");
      variables.emplace_back(name, word(f));
    }
  }
  return variables;
}

/// The member "sandbox" of `owner`. Its paths start from `folder`.
inline sandbox_options read_sandbox(const field& owner, const std::filesystem::path& folder) {
  const auto f = owner.find("sandbox");
  if (!f) return {};
  if ((*f)->is_boolean()) return {.on = f->as<bool>()};
  f->expect((*f)->is_object(), "true, false or an object");
  f->allow(keys_of("sandbox"));
  sandbox_options s{.on = true};
  f->read("network", s.network);
  f->read("env", s.env);
  const auto listed = f->find("read");
  for (const field& path : listed ? listed->items() : std::vector<field>{}) {
    std::error_code code;
    if (!std::filesystem::exists(s.read.emplace_back(folder / path.as<std::string>()), code))
      path.fail(quote(path.as<std::string>()) + " does not exist");
  }
  return s;
}

inline void read_bounds(const field& owner,
                        std::initializer_list<std::pair<const char*, double*>> bounds) {
  for (const auto& [key, bound] : bounds) {
    owner.read(key, *bound);
    if (*bound < 0) owner[key].expect(false, "a number from 0 up");
  }
}

inline void read_limits(const field& f, numerical_gate& gate) {
  f.allow(keys_of("tolerance"));
  if (const auto named = f.find("precision")) {
    gate.precision = precision_named(named->as<std::string>());
    named->expect(gate.precision.has_value(), "fp64, fp32, fp16 or bf16");
  }
  for (const auto& [key, limit] : {std::pair{"absolute", &gate.absolute},
                                   {"of_scale", &gate.of_scale},
                                   {"relative", &gate.relative},
                                   {"mean_rel_l1", &gate.mean_rel_l1},
                                   {"bias", &gate.bias},
                                   {"pearson", &gate.pearson},
                                   {"cosine", &gate.cosine}}) {
    if (f.find(key)) read_bounds(f, {{key, &limit->emplace()}});
  }
}

}  // namespace pleach::detail
