// The critic's concept, and the composition of policies into one critic.
#pragma once

#include <concepts>
#include <optional>
#include <pleach/core/failure.hpp>
#include <pleach/critic/request.hpp>
#include <pleach/critic/review.hpp>
#include <pleach/detail/has_member.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

template <class P>
concept admits = requires(const P& p, const proposal& offer, const tree& t) {
  { p.refuse(offer, t) } -> std::convertible_to<std::optional<std::string>>;
};
template <class P>
concept reviews = requires(const P& p, const trial_evidence& e) {
  { p.review(e) } -> std::convertible_to<ruling>;
};
template <class P>
concept diagnoses = requires(const P& p, const failure& f, const node& n, const tree& t) {
  { p.diagnose(f, n, t) } -> std::convertible_to<std::optional<explanation>>;
};
template <class P>
concept inspects = requires(const P& p, const situation& s) {
  { p.inspect(s) } -> std::convertible_to<std::vector<request>>;
};

struct policy_names {
  int refuse, review, diagnose, inspect;
};

template <class P>
consteval bool check_policy() {
  static_assert(admits<P> || !PLEACH_DETAIL_HAS_MEMBER(P, policy_names, refuse),
                "a critic policy's refuse must be public: optional<string>(const proposal&, const "
                "tree&) const");
  static_assert(reviews<P> || !PLEACH_DETAIL_HAS_MEMBER(P, policy_names, review),
                "a critic policy's review must be public: ruling(const trial_evidence&) const");
  static_assert(diagnoses<P> || !PLEACH_DETAIL_HAS_MEMBER(P, policy_names, diagnose),
                "a critic policy's diagnose must be public: optional<explanation>(const failure&, "
                "const node&, "
                "const tree&) const");
  static_assert(
      inspects<P> || !PLEACH_DETAIL_HAS_MEMBER(P, policy_names, inspect),
      "a critic policy's inspect must be public: vector<request>(const situation&) const");
  static_assert(admits<P> || reviews<P> || diagnoses<P> || inspects<P>,
                "a critic policy needs a member refuse, review, diagnose or inspect");
  return true;
}

}  // namespace detail

/// A policy has one or more of the four members of `critic`. It keeps no state: all it may rely on
/// is in its arguments, which is what lets a campaign resume.
template <class P>
concept critic_policy =
    detail::admits<P> || detail::reviews<P> || detail::diagnoses<P> || detail::inspects<P>;

/// Policies joined into one. A critic is itself a policy, so critics nest.
template <class... Policies>
class critic {
  static_assert((detail::check_policy<Policies>() && ...));

 public:
  critic() = default;
  explicit critic(Policies... policies)
    requires(sizeof...(Policies) > 0)
      : policies_(std::move(policies)...) {}

  /// One of the policies, to change its settings.
  template <class Policy>
  Policy& get() {
    return std::get<Policy>(policies_);
  }

  /// Calls `visit` with each policy, in order.
  template <class Visit>
  void each(const Visit& visit) const {
    std::apply([&](const auto&... policy) { (visit(policy), ...); }, policies_);
  }

  /// Why a proposal should not even be measured: the first policy's reason.
  [[nodiscard]] std::optional<std::string> refuse(const proposal& offer, const tree& t) const {
    std::optional<std::string> reason;
    each([&]<class P>(const P& p) {
      if constexpr (detail::admits<P>) {
        if (!reason) reason = p.refuse(offer, t);
      }
    });
    return reason;
  }

  /// The strongest ruling of any policy.
  [[nodiscard]] ruling review(const trial_evidence& e) const {
    ruling strongest;
    each([&]<class P>(const P& p) {
      if constexpr (detail::reviews<P>) {
        if (ruling r = p.review(e); r.says > strongest.says) strongest = std::move(r);
      }
    });
    return strongest;
  }

  /// The finding of the first policy that has one. `failed` is the node whose state failed.
  [[nodiscard]] std::optional<explanation> diagnose(const failure& f, const node& failed,
                                                    const tree& t) const {
    std::optional<explanation> found;
    each([&]<class P>(const P& p) {
      if constexpr (detail::diagnoses<P>) {
        if (!found) found = p.diagnose(f, failed, t);
      }
    });
    return found;
  }

  /// Every policy's requests, in order. Called before each step of a campaign, so keep it cheap.
  [[nodiscard]] std::vector<request> inspect(const situation& s) const {
    std::vector<request> all;
    each([&]<class P>(const P& p) {
      if constexpr (detail::inspects<P>) {
        for (request& r : p.inspect(s)) all.push_back(std::move(r));
      }
    });
    return all;
  }

 private:
  std::tuple<Policies...> policies_;
};

}  // namespace pleach
