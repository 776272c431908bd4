// Where proposals come from.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/has_member.hpp>
#include <pleach/measure/profile.hpp>
#include <pleach/tree/tree.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace pleach {

/// What a specialist is told. If its proposals depend on nothing else, a resumed campaign goes on
/// exactly as an unbroken one would. One that learns more, as by asking a model, keeps it in memos.
struct brief {
  const pleach::tree& tree;  ///< Every trial so far, with its diagnosis.
  const pleach::state& state;
  const pleach::profile& profile;
  std::span<const constraint> constraints{};   ///< The campaign refuses proposals that break one.
  std::span<const detail::refusal> refused{};  ///< At this state.
  std::uint64_t seed = 0;
  std::optional<pleach::origin> origin{};  ///< Of the baseline's figures.
  std::span<const std::string> memos{};    ///< All that this specialist has left, oldest first.
  /// Leaves UTF-8 text in the journal with this answer. It is empty outside a campaign's `propose`.
  std::function<void(std::string)> leave_memo{};
};

/// A specialist's answer. A fixed list is also a specialist by itself.
using proposals = std::vector<proposal>;

namespace detail {

/// What a model makes of a trial: the logarithm of its speed-up over the current state.
struct belief {
  node_id node = 0;
  double gain = 0;
  double error = 0;            ///< The standard error of the trial's own side of `gain`.
  std::string_view part_of{};  ///< As in a `reading`.
};

/// As a `belief::gain`, it says that the trial should not be kept.
inline constexpr double ruled_out = -1e9;

struct specialist_names {
  int admit, allows;
};

template <class S>
concept proposes = requires(S& s, const brief& b) {
  { s.propose(b) } -> std::convertible_to<result<proposals>>;
};
template <class S>
concept is_proposer = requires(S& s, const brief& b) {
  { s(b) } -> std::convertible_to<result<proposals>>;
};

}  // namespace detail

/// Holds any of:
///  - a fixed list of proposals;
///  - a function from a `brief` to `proposals` or to `result<proposals>`;
///  - an object with such a member `propose`. If it also has `result<action> baseline()`, that
///    gives the values of its parameters before any change. If it has
///    `result<action> admit(const action&) const`, it is shown the actions that others make up, and
///    refuses them or gives them back with their inactive parameters set to none. If it has
///    `void refine(const brief&, span<belief>)`, it may improve what the campaign believes of the
///    trials under its key, which otherwise rests on each one's own runs. If it has
///    `bool allows(const state&) const`, the campaign puts together no state that it refuses.
///
/// A specialist is asked when none of its proposals is open, until it has nothing new for the
/// current state. An error from it comes back from `ask`, and changes nothing.
class specialist {
 public:
  specialist(proposals list);

  template <class S>
    requires(!std::same_as<S, specialist> && !std::same_as<S, proposals>)
  specialist(S source);

  result<proposals> propose(const brief& b) { return consult_(b, nullptr); }
  void refine(const brief& b, std::span<detail::belief> beliefs) {
    static_cast<void>(consult_(b, &beliefs));
  }
  /// `a` holds all settings of its key.
  result<action> admit(const action& a) const { return admit_ ? admit_(a) : a; }
  [[nodiscard]] bool allows(const state& s) const { return !allows_ || allows_(s); }
  [[nodiscard]] const std::optional<result<action>>& baseline() const noexcept { return baseline_; }

 private:
  std::function<result<proposals>(const brief&, const std::span<detail::belief>*)> consult_;
  std::function<result<action>(const action&)> admit_;
  std::function<bool(const state&)> allows_;
  std::optional<result<action>> baseline_;
};

template <class S>
  requires(!std::same_as<S, specialist> && !std::same_as<S, proposals>)
specialist::specialist(S source) {
  static_assert(detail::proposes<S> || detail::is_proposer<S>,
                "a specialist needs a member propose(const brief&) that returns proposals");
  static_assert(
      requires(const S& s, const action& a) { s.admit(a); } ||
          !PLEACH_DETAIL_HAS_MEMBER(S, detail::specialist_names, admit),
      "a specialist's admit must be public: result<action>(const action&) const");
  static_assert(
      requires(const S& s, const state& whole) { s.allows(whole); } ||
          !PLEACH_DETAIL_HAS_MEMBER(S, detail::specialist_names, allows),
      "a specialist's allows must be public: bool(const state&) const");
  if constexpr (requires { source.baseline(); }) baseline_ = source.baseline();
  if constexpr (requires(const action& a) { source.admit(a); }) {
    admit_ = [source](const action& a) { return source.admit(a); };
  }
  if constexpr (requires(const state& s) { source.allows(s); }) {
    allows_ = [source](const state& s) { return source.allows(s); };
  }
  // One function holds the source for both calls, so that a copy takes both along.
  consult_ = [held = std::move(source)](
                 const brief& b,
                 const std::span<detail::belief>* beliefs) mutable -> result<proposals> {
    if (beliefs != nullptr) {
      if constexpr (requires { held.refine(b, *beliefs); }) held.refine(b, *beliefs);
    } else if constexpr (detail::proposes<S>) {
      return held.propose(b);
    } else if constexpr (detail::is_proposer<S>) {
      return held(b);
    }
    return proposals{};
  };
}

/// A campaign's specialists: one, a braced list, or a vector.
struct team {
  std::vector<specialist> members;

  team(std::vector<specialist> all) : members(std::move(all)) {}

  template <class... Specialists>
    requires(!(std::same_as<Specialists, team> || ...))
  team(Specialists... each) {
    (add(specialist(std::move(each))), ...);
  }

  /// What all members make of `a`, which holds all settings of its key.
  result<action> admit(const action& a) const;
  [[nodiscard]] bool allows(const state& s) const;
  void refine(const brief& b, std::span<detail::belief> beliefs);

 private:
  void add(specialist member);
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/specialist.ipp>
#endif
