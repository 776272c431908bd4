// What one campaign leaves to the next, and how near two campaigns are.
#pragma once

#include <cstddef>
#include <map>
#include <pleach/search/campaign.hpp>
#include <pleach/search/priors.hpp>
#include <pleach/search/specialist.hpp>
#include <string>
#include <vector>

namespace pleach {

/// What a result was obtained on. Leave empty what you do not know.
struct knowledge_key {
  std::string workload{};         ///< Such as "llama-3.2-1b bf16 decode".
  std::string family{};           ///< Of the workload, such as "llama".
  std::string hardware{};         ///< Such as "MI300X".
  std::string instruction_set{};  ///< Such as "gfx942".
  std::map<std::string, std::string> versions{};
};

namespace detail {

/// How far what held for `a` can be trusted for `b`, up to 1. The factors for a related workload,
/// related hardware and other versions are those of Arbor's implementation.
double nearness(const knowledge_key& a, const knowledge_key& b);

/// One change that an earlier campaign kept, and what it gained there.
struct recipe_step {
  pleach::proposal proposal{};  ///< With all settings of its key, as another baseline may differ.
  double speedup = 1;
  std::optional<pleach::origin> origin{};  ///< As in `prior`. `recall` sets it.
};

/// One way in which an earlier campaign's trials failed, and how often.
struct known_failure {
  pleach::action action{};  ///< The first that failed so.
  pleach::diagnosis diagnosis{};
  std::size_t count = 0;
};

/// The outcome of one campaign.
struct knowledge_entry {
  knowledge_key key{};
  pleach::origin origin = origin::measured;
  double speedup = 1;
  std::vector<recipe_step> recipe{};  ///< The best state, in the order of its keeps.
  std::vector<prior> priors{};
  std::vector<known_failure> failures{};
  std::vector<std::string> lessons{};
};

}  // namespace detail

/// What is known for one key. It is also the specialist that proposes the known recipes; they go
/// through the same gate and measurement as anything else.
struct knowledge {
  /// The kind of a recipe's actions. How far recipes can be trusted is learned like any gain.
  static constexpr const char* recipe_kind = "recipe";

  std::vector<detail::prior> priors{};                      ///< For `campaign_options::priors`.
  std::vector<std::vector<detail::recipe_step>> recipes{};  ///< Nearest first.
  std::vector<detail::known_failure> failures{};
  std::vector<std::string> lessons{};
  std::vector<std::string> warnings{};  ///< About entries that could not be read.

  /// One step at a time, since a step may need those before it. A recipe is dropped once its
  /// misses outnumber its hits by three.
  [[nodiscard]] proposals propose(const brief& b) const;

  /// A line for each step that was tried and gave under 80% of its recorded gain.
  [[nodiscard]] std::vector<std::string> shortfalls(const tree& t) const;

 private:
  /// 1 for a miss and -1 for a hit. A trial that is ahead, and waits for its test, is neither.
  static int doubt_from(const node& trial);
};

namespace detail {

/// Weighs `entries` by their nearness to `key`. Origins never mix: a campaign takes only the priors
/// and recipes of its own. Failures and lessons are those of `only`, or else of the most direct
/// origin that there is.
knowledge recall(std::vector<knowledge_entry> entries, const knowledge_key& key,
                 std::optional<origin> only = {});

/// What a campaign has found so far.
knowledge_entry distil(const campaign_base& search, knowledge_key key);

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/knowledge.ipp>
#endif
