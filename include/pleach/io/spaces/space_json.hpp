// The `parameters`, `constraints` and `baseline` of a spec.
#pragma once

#include <map>
#include <pleach/core/text.hpp>
#include <pleach/io/keys/spec_keys.hpp>
#include <pleach/io/spaces/spelling.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/space/expressions/expression.hpp>
#include <pleach/space/space.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

inline std::string word_of(const field& f) {
  f.expect(f->is_primitive() && !f->is_null(), "a string or a number");
  std::string word = f.as<value>().text();
  if (word.find('\0') != std::string::npos) f.fail("it holds a NUL character");
  return word;
}

inline std::vector<std::string> words_of(const field& f) {
  std::vector<std::string> words;
  if (f->is_array()) {
    for (const field& item : f.items()) words.push_back(word_of(item));
  } else if (!f->is_null()) {
    words.push_back(word_of(f));
  }
  return words;
}

inline value value_of(const field& f) {
  return f->is_array() ? value(dump(words_of(f))) : f.as<value>();
}

inline parameter read_range(const std::string& name, const field& f) {
  f.allow(keys_of("range"));
  bool log = false;
  f.read("log", log);
  std::string type =
      f["min"]->is_number_float() || f["max"]->is_number_float() ? "real" : "integer";
  f.read("type", type);
  if (type == "real") {
    if (const auto step = f.find("step"))
      step->fail("a real range has no step; list the values instead");
    return {name,
            real_range{.min = f["min"].as<double>(), .max = f["max"].as<double>(), .log = log}};
  }
  if (type != "integer") f["type"].expect(false, R"("integer" or "real")");
  integer_range range{.min = f["min"].as<std::int64_t>(),
                      .max = f["max"].as<std::int64_t>(),
                      .step = 1,
                      .log = log};
  f.read("step", range.step);
  return {name, range};
}

inline parameter read_parameter(const std::string& name, const field& f, spellings& spelt) {
  f.expect(f->is_structured(),
           R"(a list of values, or an object with "values" or with "min" and "max")");
  if (f->is_object() && !f.find("values")) return read_range(name, f);
  if (f->is_object()) f.allow(keys_of("values"));
  const field listed = f->is_object() ? f["values"] : f;
  std::vector<value> values;
  if (listed->is_object()) {
    for (const auto& [label, words] : listed.members()) {
      values.emplace_back(label);
      spelt[name][label] = {.words = words_of(words), .named = true};
    }
  } else {
    for (const field& item : listed.items()) {
      const std::vector<std::string> words = words_of(item);
      values.push_back(value_of(item));
      if (item->is_array()) spelt[name][values.back().text()] = {.words = words};
    }
  }
  return {name, std::move(values)};
}

/// Applies each `when` after those of the parameters that it reads.
inline void read_conditions(const field& parameters, space& s) {
  std::map<std::string, field> waiting;
  for (const auto& [name, f] : parameters.members()) {
    if (const auto when = f->is_object() ? f.find("when") : std::nullopt)
      waiting.emplace(name, *when);
  }
  while (!waiting.empty()) {
    const auto ready = std::find_if(waiting.begin(), waiting.end(), [&](const auto& entry) {
      const auto parsed = expression::parse(entry.second.template as<std::string>());
      return !parsed ||
             std::none_of(parsed->names().begin(), parsed->names().end(),
                          [&](const std::string& name) { return waiting.contains(name); });
    });
    if (ready == waiting.end())
      waiting.begin()->second.fail("the conditions depend on each other in a circle");
    if (const auto valid = s.activate(ready->first, ready->second.as<std::string>()).validate();
        !valid) {
      ready->second.fail(valid.error().message);
    }
    waiting.erase(ready);
  }
}

inline space read_space(const field& spec, spellings& spelt) {
  const field listed = spec["parameters"];
  if (listed->size() > 256) listed.fail("there are more than 256");
  std::vector<parameter> parameters;
  for (const auto& [name, f] : listed.members()) {
    if (name.empty() || printable(name) != name || name.find_first_of("{}") != std::string::npos) {
      f.fail("a name is text with no braces and no control characters");
    }
    parameters.push_back(read_parameter(name, f, spelt));
  }
  space s(std::move(parameters));
  if (const auto valid = s.validate(); !valid) listed.fail(valid.error().message);
  read_conditions(listed, s);
  if (const auto constraints = spec.find("constraints")) {
    for (const field& f : constraints->items()) {
      if (const auto valid = s.require(f.as<std::string>()).validate(); !valid)
        f.fail(valid.error().message);
    }
  }
  return s;
}

}  // namespace pleach::detail
