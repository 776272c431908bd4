// A T1 file in the words of a spec.
#pragma once

#include <algorithm>
#include <istream>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/space/expressions/value_list.hpp>
#include <string>

namespace pleach::detail {

/// The `parameters` and `constraints` of a spec, and the defaults as its `baseline`.
inline json t1_as_spec(const field& document) {
  const field described = document["ConfigurationSpace"];
  json out{
      {"parameters", json::object()}, {"constraints", json::array()}, {"baseline", json::object()}};
  const field parameters = described["TuningParameters"];
  if (parameters->size() > 256) parameters.fail("there are more than 256");
  for (const field& p : parameters.items()) {
    const auto name = p["Name"].as<std::string>();
    if (out["parameters"].contains(name)) p["Name"].fail(quote(name) + " is listed twice");
    json& listed = out["parameters"][name] =
        p["Values"]->is_string() ? json::array() : *p["Values"];
    if (p["Values"]->is_string()) {
      const auto values = value_list::parse(p["Values"].as<std::string>());
      if (!values) p["Values"].fail(values.error().message);
      for (const value& v : *values) listed.push_back(to_json(v));
    }
    if (const auto given = p.find("Default");
        given && std::count(listed.begin(), listed.end(), **given) > 0)
      out["baseline"][name] = **given;
  }
  if (const auto conditions = described.find("Conditions")) {
    for (const field& c : conditions->items())
      out["constraints"].push_back(c["Expression"].as<std::string>());
  }
  return out;
}

inline result<json> read_t1_as_spec(std::istream& in) {
  const auto text = read_text(in, 4);
  PLEACH_DETAIL_TRY(text);
  const auto document = parse_json(*text);
  PLEACH_DETAIL_TRY(document);
  return guarded([&] { return t1_as_spec(field(*document)); });
}

}  // namespace pleach::detail
