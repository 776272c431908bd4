#pragma once

#include <cstddef>
#include <optional>
#include <pleach/core/failure.hpp>
#include <pleach/critic/detail/dead_ends.hpp>
#include <pleach/critic/detail/failure_rules.hpp>
#include <pleach/critic/review.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

/// Tells a flawed attempt (`invites_retry`) from a dead direction, which gets a constraint, and
/// from a fault of the machine (`blames_machine`). Put your own rules at the front of `rules`.
struct root_cause {
  std::vector<detail::failure_rule> rules = detail::default_failure_rules();
  pleach::detail::dead_ends dead_ends{};

  /// Needs no campaign.
  [[nodiscard]] diagnosis classify(const failure& f) const;

  [[nodiscard]] std::optional<explanation> diagnose(const failure& f, const node& failed,
                                                    const tree& t) const;

 private:
  /// Where in the text the rule matches; 0 for a signal or a timeout, which the message describes.
  static std::optional<std::size_t> match(const detail::failure_rule& rule, const failure& f,
                                          std::string_view lowered);

  static std::string_view line_at(std::string_view text, std::size_t at);

  /// The signature leaves out words with digits or slashes: sizes, addresses and paths.
  static diagnosis explain(cause why, const std::string& advice, std::string_view line);
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/critic/detail/root_cause.ipp>
#endif
