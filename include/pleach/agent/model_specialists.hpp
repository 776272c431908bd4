// Specialists that a model plays, made at run time for the bottlenecks of the current state.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <pleach/agent/prompting/prompts.hpp>
#include <pleach/agent/source_tree.hpp>
#include <pleach/search/job.hpp>
#include <pleach/search/specialist.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// The field of one language-model specialist. `mandate` describes it in the prompt.
struct domain {
  std::string name{};  ///< The kind of its actions.
  std::string mandate{};
  /// Patterns of the profile's entries that it takes on. With none, it takes on any.
  std::vector<std::string> bottlenecks{};
};

/// The fields that specialists have unless you name your own.
std::vector<domain> built_in_domains();

/// What language-model specialists are told, and how much they may do.
struct agent_options {
  std::vector<domain> domains = built_in_domains();
  std::string task{};  ///< What the program is for, and anything else that a newcomer would need.
  std::string hardware{};
  std::vector<std::string> lessons{};
  std::size_t at_once = 2;  ///< Specialists in each round. Their calls to the model overlap.
  std::size_t rounds = 3;   ///< At each state.
  std::size_t repairs = 2;  ///< Further tries after a patch that does not apply, build or pass.
  /// Builds and checks a state, as `perform` does for a screen. It is called by one thread at a
  /// time.
  std::function<job_result(const state&)> screen{};
  /// More for the prompts at a state, such as `guidance` gives.
  std::function<result<std::string>(const state&, const source_files&)> guide{};
  std::function<void(const std::string&)> say{};  ///< Told of each try that came to nothing.
  prompt_texts prompts{};
  std::string rules{};     ///< Sections of Markdown for the prompts, such as the commands.
  source_files context{};  ///< Files that the prompts show, and that no patch may change.
  std::function<result<>(const std::filesystem::path&)> furnish{};  ///< As in `prompt`.
};

}  // namespace detail

/// Its actions are patches: `source_tree::files_of` gives a target the files of any state.
class model_specialists {
 public:
  model_specialists(source_tree sources, model coder, detail::agent_options options = {})
      : sources_(std::move(sources)), coder_(std::move(coder)), options_(std::move(options)) {}

  result<proposals> propose(const brief& b);

 private:
  struct assignment {
    const detail::domain* field;
    std::vector<std::string> bottlenecks{};
  };

  struct work {
    std::optional<proposal> offer{};
    std::vector<std::string> notes{};
    bool declined = false;
  };

  /// The largest bottlenecks first, each with the domains that name it or else the general ones.
  [[nodiscard]] std::vector<assignment> assignments(const profile& p) const;

  [[nodiscard]] std::string context_of(const brief& b) const;

  [[nodiscard]] static const node* twin_of(const action& a, const tree& t);

  /// Patches from earlier states are paid for, so those that still apply are offered again.
  [[nodiscard]] proposals untried(const brief& b, const source_files& files) const;

  void take(work w);

  /// Takes in the memos of a campaign that was resumed.
  result<> recall(const brief& b);

  void leave_memo(const brief& b);

  static std::string_view summary_of(std::string_view text);

  static bool declines(std::string_view text);

  /// What is wrong with a state, for its author; empty if nothing is, as far as can be told.
  [[nodiscard]] std::string fault_of(const state& s) const;

  /// A patch that still fails at the end is offered all the same, so that the tree learns of it.
  result<> attempt(const brief& b, const source_files& files, const std::string& context,
                   const assignment& a, std::uint64_t seed, work& out) const;

  source_tree sources_;
  model coder_;
  detail::agent_options options_;
  std::map<std::uint64_t, std::size_t> rounds_;
  proposals made_;
  std::vector<std::string> notes_;  ///< The latest few.
  std::size_t memos_known_ = 0;
  std::size_t made_in_memos_ = 0;
  std::shared_ptr<std::mutex> screening_ = std::make_shared<std::mutex>();
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/model_specialists.ipp>
#endif
