#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <pleach/agent/models/model_advisor.hpp>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/detail/linkage.hpp>
#include <string>
#include <string_view>

namespace pleach {

PLEACH_DETAIL_INLINE std::optional<explanation> detail::model_advisor::diagnose(
    const failure& f, const node& failed, const tree& /*unused*/) const {
  constexpr std::array<std::string_view, 6> classes{
      "implementation", "dependency", "resources", "unsupported", "wrong_target", "communication"};
  const diagnosis by_rule = root_cause{}.classify(f);
  if (!model || by_rule.cause != cause::unknown) return std::nullopt;
  const auto said =
      model({.system = detail::fill(prompts.advisor, "classes", detail::join(classes, ", ")),
             .user = detail::section("Change", failed.action().text()) +
                     detail::section("Log", f.message + "\n" + f.log),
             .seed = 0,
             .files = {},
             .role = prompt_role::advisor});
  if (!said || said->status != reply_status::complete) return std::nullopt;
  const std::string_view line = detail::split(detail::trim(said->text), '\n')[0];
  const std::string word = detail::lower(line.substr(0, line.find(':')));
  if (std::find(classes.begin(), classes.end(), word) == classes.end()) return std::nullopt;
  return explanation{.diagnosis = {.cause = detail::from_name<cause>(word).value_or(cause::unknown),
                                   .finding = "a model suggests " + std::string(line),
                                   .signature = by_rule.signature}};
}

}  // namespace pleach
