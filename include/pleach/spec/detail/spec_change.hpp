// Whether a campaign may go on under a changed spec.
#pragma once

#include <algorithm>
#include <array>
#include <pleach/io/text/json.hpp>
#include <set>
#include <string>
#include <vector>

namespace pleach::detail {

/// Objects of this type are equal in any order of their keys.
using unordered_json = nlohmann::json;

inline unordered_json member_or_null(const unordered_json& object, const std::string& key) {
  return object.is_object() ? object.value(key, unordered_json()) : unordered_json();
}

inline bool has_all(const unordered_json& whole, const unordered_json& part) {
  if (part.is_null()) return true;
  if (part.empty() || whole.type() != part.type()) return part.empty();
  const auto items = part.items();
  return std::all_of(items.begin(), items.end(), [&](const auto& item) {
    return part.is_object() ? whole.contains(item.key()) && whole[item.key()] == item.value()
                            : std::find(whole.begin(), whole.end(), item.value()) != whole.end();
  });
}

/// A run may go on once these are spelt out, as some names demand.
inline unordered_json without_usual_goals(unordered_json spec) {
  for (const auto& [key, usual] : {std::pair{"metric", "min"}, {"accuracy", "max"}}) {
    if (member_or_null(member_or_null(spec, key), "goal") == usual) spec[key].erase("goal");
  }
  return spec;
}

/// For a range of integers.
inline bool range_holds(const unordered_json& range, const unordered_json& x) {
  const auto low = member_or_null(range, "min"), high = member_or_null(range, "max");
  const auto step = range.contains("step") ? range["step"] : unordered_json(1);
  const auto is_whole = [](const unordered_json& j) { return j.is_number_integer(); };
  return is_whole(x) && is_whole(low) && is_whole(high) && is_whole(step) && step > 0 && x >= low &&
         x <= high &&
         (x.get<std::uint64_t>() - low.get<std::uint64_t>()) % step.get<std::uint64_t>() == 0;
}

/// Whether a parameter still has every value that it had, each with the same meaning.
inline bool widens(const unordered_json& before, const unordered_json& after) {
  const auto same = [&](const char* key) {
    return member_or_null(before, key) == member_or_null(after, key);
  };
  const auto values = [](const unordered_json& p) {
    return p.is_array() ? p : member_or_null(p, "values");
  };
  if (before.is_null() || after.is_null() || !same("when")) return false;
  if (values(before).is_array() && values(after).is_null()) {
    const unordered_json old = values(before);
    return std::all_of(old.begin(), old.end(),
                       [&](const auto& x) { return range_holds(after, x); });
  }
  if (!values(before).is_null()) return has_all(values(after), values(before));
  if (!values(after).is_null() || !same("step") || !same("type")) return false;
  const auto is_real = [](const unordered_json& p) {
    return p["min"].is_number_float() || p["max"].is_number_float();
  };
  return is_real(before) == is_real(after) && after["max"] >= before["max"] &&
         (same("min") || range_holds(after, before["min"]) ||
          (after["min"] < before["min"] && !before.contains("step")));
}

/// The differences that would make stored results mean something else; none if the campaign can go
/// on. Budgets and ways of measuring may change, values may be added, and constraints dropped.
inline std::vector<std::string> unsound_changes(const unordered_json& before,
                                                const unordered_json& after) {
  constexpr std::array harmless{
      "max_trials",      "max_time_s", "target",  "plateau",  "measurement", "timeout_s",
      "build_timeout_s", "memory_mb",  "workers", "slots",    "credit",      "slurm",
      "model",           "agents",     "warm",    "profile",  "description", "$schema",
      "start",           "sandbox",    "critic",  "tradeoff", "shapes",      "max_kernels"};
  std::vector<std::string> changes;
  const auto each_difference = [&](const unordered_json& a, const unordered_json& b,
                                   const auto& visit) {
    std::set<std::string> keys;
    for (const auto* side : {&a, &b}) {
      for (const auto& item : side->items()) keys.insert(item.key());
    }
    for (const std::string& key : keys) {
      if (member_or_null(a, key) != member_or_null(b, key))
        visit(key, member_or_null(a, key), member_or_null(b, key));
    }
  };
  const auto report = [&](const std::string& key, const unordered_json& was,
                          const unordered_json& is) {
    const auto show = [](const unordered_json& j) {
      return j.is_null() ? "absent" : clip(j.dump(), 200);
    };
    changes.push_back(key + " was " + show(was) + " and is " + show(is));
  };
  each_difference(
      before, after,
      [&](const std::string& key, const unordered_json& was, const unordered_json& is) {
        if (key == "parameters") {
          each_difference(
              was, is,
              [&](const std::string& name, const unordered_json& old, const unordered_json& now) {
                if (!widens(old, now)) report("parameters." + name, old, now);
              });
        } else if (key == "sources") {
          changes.emplace_back("the editable files have changed");
        } else if (key == "depends_on") {
          each_difference(was, is, [&](const std::string& what, const auto& old, const auto& now) {
            if (!old.is_null() && !now.is_null()) changes.push_back(quote(what) + " has changed");
          });
        } else if (key == "knowledge") {
          const auto [old, now] =
              std::pair(member_or_null(was, "hardware"), member_or_null(is, "hardware"));
          if (!old.is_null() && !now.is_null() && old != now)
            report("knowledge.hardware", old, now);
        } else if (key == "fingerprints") {
          each_difference(was, is,
                          [&](const std::string& path, const auto& /*old*/, const auto& /*now*/) {
                            changes.push_back("the protected path " + quote(path) + " has changed");
                          });
        } else if (key == "constraints" ? !has_all(was, is)
                                        : std::count(harmless.begin(), harmless.end(), key) == 0) {
          report(key, was, is);
        }
      });
  return changes;
}

}  // namespace pleach::detail
