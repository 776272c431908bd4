// The search for the changes that make a program faster.
#pragma once

#include <functional>
#include <memory>
#include <pleach/critic/default_critic.hpp>
#include <pleach/detail/boxed.hpp>
#include <pleach/score.hpp>
#include <pleach/search/bench/terms.hpp>
#include <pleach/search/event.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/options.hpp>
#include <pleach/search/perform.hpp>
#include <pleach/search/policies.hpp>
#include <pleach/search/specialist.hpp>
#include <pleach/tree/traversal.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace pleach {
namespace detail {

class engine;

/// Out of line, so that a program that uses pleach::compiled does not compile them again.
std::shared_ptr<const any_policies> default_policies();

template <class... Policies>
std::shared_ptr<const any_policies> erase_policies(Policies... each) {
  return std::make_shared<const policies_of<Policies...>>(std::move(each)...);
}

template <class Critic>
std::shared_ptr<const any_policies> erase_critic(Critic policy) {
  return erase_policies(std::move(policy), ucb_heuristic{}, sequential_rule{}, depth_first{},
                        learned_priors{});
}

}  // namespace detail

/// All that a `campaign` does, whatever its policies. Take one by reference to serve every campaign
/// without a template.
///
/// `ask` and `tell` are the primitives, and `run` drives them. The same results in the same order
/// give the same decisions. A campaign is not thread-safe, but its jobs may run anywhere.
class campaign_base {
 public:
  /// Searches to the end, one job at a time on the calling thread.
  template <class Target>
    requires(!executor<Target>)
  result<pleach::summary> run(Target&& target) {
    const detail::full_target<std::remove_reference_t<Target>> whole(target);
    return with_hooks(run_here(whole), whole.hooks());
  }

  /// The same, so that the hooks can be written in the call: `run({.measure = ..., .check = ...})`.
  result<pleach::summary> run(const target_hooks& target);

  /// Searches to the end, with as many jobs out as `workers` can take.
  template <executor Executor>
  result<pleach::summary> run(Executor& workers) {
    return with_hooks(run_on(detail::any_executor::of(workers)), {});
  }

  /// The next job, or "wait", or "done". Ask again before telling to have several jobs out.
  result<step> ask();

  /// Takes a job's result. Jobs may be told in any order, and telling one twice is harmless.
  result<> tell(job_id id, job_result told);

  /// Takes in one stored event. Give all of them, in order, before the first `ask`; the jobs that
  /// were out are then handed out again.
  result<> replay(const event& stored);

  /// From now on, each event goes to `sink` before it takes effect.
  void record_to(detail::event_sink sink, std::shared_ptr<detail::run_store> runs = {});

  /// Calls `observer(body, tree)` after each new event whose body it accepts, such as
  /// `events::told`.
  template <class Observer>
  void observe(Observer observer) {
    static_assert(accepts_any<Observer>(static_cast<decltype(event::body)*>(nullptr)),
                  "an observer must be callable with one of pleach::events and a const tree&");
    add_observer([observer](const event& e, const pleach::tree& t) mutable {
      std::visit(
          [&](const auto& body) {
            if constexpr (std::is_invocable_v<Observer&, decltype(body), const pleach::tree&>)
              observer(body, t);
          },
          e.body);
    });
  }

  /// Adds a specialist. One with parameters must be there before the first `ask`.
  void add(specialist member);

  [[nodiscard]] const pleach::tree& tree() const noexcept;
  [[nodiscard]] const pleach::detail::experience& experience() const noexcept;
  [[nodiscard]] const team& specialists() const noexcept;
  [[nodiscard]] const campaign_options& options() const noexcept;
  /// What has been found so far.
  [[nodiscard]] pleach::summary summary() const;

  /// After a replay, takes the stored result as it stands, and does not check it again.
  void skip_recheck();

  [[nodiscard]] detail::bench_terms later_terms() const;

 protected:
  campaign_base(team&& specialists, campaign_options&& options,
                std::shared_ptr<const detail::any_policies> policies);

 private:
  template <class Observer, class... Bodies>
  static consteval bool accepts_any(std::variant<Bodies...>* /*tag*/) {
    return (std::is_invocable_v<Observer&, const Bodies&, const pleach::tree&> || ...);
  }

  result<pleach::summary> run_here(const detail::any_target& target);
  result<pleach::summary> run_on(const detail::any_executor& workers);
  void add_observer(std::function<void(const event&, const pleach::tree&)> observer);
  result<pleach::summary> with_hooks(result<pleach::summary> found,
                                     std::vector<std::string> of_target) const;

  std::vector<std::string> policy_hooks_;
  detail::boxed<detail::engine> engine_;
};

/// A search for the actions that make a target faster. Its members are those of `campaign_base`.
///
/// Give `policies` by name; or as types, in order: a `critic_policy`, a `heuristic`, a
/// `stopping_rule`, a `traversal` and a `prior_model`.
template <class Critic = default_critic, heuristic Heuristic = ucb_heuristic,
          stopping_rule Rule = sequential_rule, class Traversal = depth_first,
          class Priors = learned_priors>
class campaign : public campaign_base {
 public:
  explicit campaign(team specialists, campaign_options options = {})
      : campaign_base(std::move(specialists), std::move(options), plain_policies()) {}

  explicit campaign(team specialists, campaign_options options, const policies& given)
      : campaign_base(std::move(specialists), std::move(options), named_policies(given)) {}

  explicit campaign(team specialists, campaign_options options, Critic policy,
                    Heuristic heuristic = {}, Rule rule = {}, Traversal pick = {},
                    Priors priors = {})
      : campaign_base(std::move(specialists), std::move(options),
                      detail::erase_policies(std::move(policy), std::move(heuristic),
                                             std::move(rule), std::move(pick), std::move(priors))) {
  }

 private:
  static std::shared_ptr<const detail::any_policies> named_policies(const policies& given) {
    const auto with_rule = [&](auto rule) {
      return detail::erase_policies(critic{detail::named_policy{given}, given.critic},
                                    given.heuristic, std::move(rule), given.traversal,
                                    given.priors);
    };
    return given.stopping_rule ? with_rule(given.stopping_rule) : with_rule(Rule{});
  }

  static std::shared_ptr<const detail::any_policies> plain_policies() {
    if constexpr (std::is_same_v<campaign, campaign<>>) {
      return detail::default_policies();
    } else {
      return detail::erase_policies(Critic{}, Heuristic{}, Rule{}, Traversal{}, Priors{});
    }
  }
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/campaign.ipp>
#endif
