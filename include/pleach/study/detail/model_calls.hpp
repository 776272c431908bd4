// Asking a model for a plan or for code.
#pragma once

#include <algorithm>
#include <cstdint>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/study/design.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace pleach::detail {

/// The error of work that has asked all that it can, and lacks replies.
inline constexpr std::string_view replies_pending = "replies are still to come";

/// Running out of tokens stops a study, since counting it as a failure would bias it.
inline result<reply> ask_model(const model& m, const prompt& p) {
  auto said = m(p);
  if (said && said->status == reply_status::over_budget)
    return error{"max_tokens is spent; raise it to go on"};
  return said;
}

/// One sample of the coder. `guidance` is a plan, feedback, or nothing.
inline result<code_sample> write_code(const model& coder, const workload& w,
                                      const source_files& files, const source_files& reference,
                                      const std::string& guidance, const prompt_texts& prompts,
                                      std::uint64_t seed) {
  const auto said = ask_model(coder, {.system = prompts.coder + "\n\n" + prompts.patch_form,
                                      .user = section("Task", w.task) + listing(files) + guidance,
                                      .seed = seed,
                                      .files = files});
  PLEACH_DETAIL_TRY(said);
  if (said->status != reply_status::complete) return code_sample{.status = said->status};
  auto patched = apply_patch(files, said->text);
  if (!patched) return code_sample{.problem = patched.error().message};
  auto judged = w.evaluate(*patched, reference);
  PLEACH_DETAIL_TRY(judged);
  judged->rung = std::min(judged->rung, rung::pass);
  return code_sample{.files = std::move(*patched), .evaluation = *judged};
}

inline result<reply> write_plan(const model& planner, const workload& w, const source_files& files,
                                const std::string& feedback, const prompt_texts& prompts,
                                std::uint64_t seed) {
  return ask_model(planner, {.system = prompts.planner,
                             .user = section("Task", w.task) + listing(files) + feedback,
                             .seed = seed,
                             .files = {},
                             .role = prompt_role::planner});
}

}  // namespace pleach::detail
