// A user's JSON settings, as they may be stored.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <pleach/exec/secrets/secrets.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// Each secret in a text, a command or a member gives way to what `instead` returns. The parts that
/// describe a search's space stay, since its states are stored anyway.
template <class Json>
Json masked(Json settings, const secrets::stand_in& instead = {}, const std::string& name = "") {
  constexpr std::array of_the_space{"parameters", "baseline",   "constraints", "groups", "start",
                                    "shapes",     "sources",    "settings",    "try",    "metric",
                                    "limits",     "depends_on", "fingerprints"};
  if (settings.is_string())
    return secrets::all().mask(name, settings.template get<std::string>(), instead);
  if (settings.is_object()) {
    for (auto& item : settings.items()) {
      if (std::ranges::find(of_the_space, item.key()) == of_the_space.end())
        item.value() = masked(std::move(item.value()), instead, item.key());
    }
  } else if (settings.is_array()) {
    std::vector<std::string> words;
    for (const Json& item : settings)
      words.push_back(item.is_string() ? item.template get<std::string>() : "");
    words = secrets::all().mask(words, instead);
    for (std::size_t i = 0; i < words.size(); ++i)
      settings[i] =
          settings[i].is_string() ? Json(words[i]) : masked(std::move(settings[i]), instead);
  }
  return settings;
}

}  // namespace pleach::detail
