// A campaign's policies, given by name. A misspelt name or a wrong signature does not compile.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/critic/default_critic.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <pleach/score.hpp>
#include <pleach/search/priors.hpp>
#include <pleach/tree/traversal.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {

/// What a campaign may ask beside its options. The first four join the critic, and come before its
/// own policies. None may keep state between calls, since a resumed campaign would lack it.
struct policies {
  /// Why a proposal should not be tried.
  std::function<std::optional<std::string>(const proposal&, const tree&)> refuse{};
  /// Called after each of a trial's jobs.
  std::function<ruling(const trial_evidence&)> review{};
  /// What caused a failure.
  std::function<std::optional<explanation>(const failure&, const node&, const tree&)> diagnose{};
  /// What the campaign should do now, such as pause.
  std::function<std::vector<request>(const situation&)> inspect{};

  default_critic critic{};
  std::function<double(const action_estimate&, const search_context&)> heuristic = ucb_heuristic{};
  /// Empty for `sequential_rule`.
  std::function<verdict(std::span<const sample_pair>, const comparison_plan&)> stopping_rule{};
  std::function<std::optional<node_id>(const tree&, std::span<const node_id>)> traversal =
      depth_first{};
  std::function<action_estimate(const proposal&, const action_estimate&, const tree&)> priors =
      learned_priors{};
};

namespace detail {

/// The first four of `policies`, as one policy of a critic.
struct named_policy {
  policies given;

  [[nodiscard]] std::optional<std::string> refuse(const proposal& offer, const tree& t) const {
    return given.refuse ? given.refuse(offer, t) : std::nullopt;
  }
  [[nodiscard]] ruling review(const trial_evidence& e) const {
    return given.review ? given.review(e) : ruling::approve();
  }
  [[nodiscard]] std::optional<explanation> diagnose(const failure& f, const node& failed,
                                                    const tree& t) const {
    return given.diagnose ? given.diagnose(f, failed, t) : std::nullopt;
  }
  [[nodiscard]] std::vector<request> inspect(const situation& s) const {
    return given.inspect ? given.inspect(s) : std::vector<request>{};
  }
};

template <class P>
inline constexpr bool is_critic = false;
template <class... Policies>
inline constexpr bool is_critic<critic<Policies...>> = true;

/// Adds the names of the hooks that a user's policies have.
template <class P>
void add_hooks([[maybe_unused]] const P& p, [[maybe_unused]] std::vector<std::string>& found) {
  [[maybe_unused]] const auto add = [&](std::array<bool, 4> are_there) {
    constexpr std::array names{"refuse", "review", "diagnose", "inspect"};
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (are_there[i]) found.emplace_back(names[i]);
    }
  };
  if constexpr (std::same_as<P, named_policy>) {
    add({!!p.given.refuse, !!p.given.review, !!p.given.diagnose, !!p.given.inspect});
  } else if constexpr (!is_critic<P>) {
    add({admits<P>, reviews<P>, diagnoses<P>, inspects<P>});
  } else if constexpr (!std::same_as<P, default_critic>) {
    p.each([&](const auto& policy) { add_hooks(policy, found); });
  }
}

}  // namespace detail
}  // namespace pleach
