#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/processes/parallel.hpp>
#include <pleach/study/detail/model_calls.hpp>
#include <pleach/study/generate.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE result<trajectory> generate_trajectory(
    const workload& w, const model& agent, const detail::generator_options& options) {
  trajectory out{.format = options.population > 1 ? "a population" : "hill climbing",
                 .programs = {{.id = "0", .generation = 0, .score = 1, .files = w.baseline}}};
  std::vector<program> parents = out.programs;
  for (std::size_t g = 1; g <= options.generations; ++g) {
    std::vector<program> children(options.children);
    std::atomic<bool> pending = false;
    const auto breed = [&](std::size_t i) -> result<> {
      random_source random(options.seed, detail::combine(g, i));
      const std::uint64_t first = random.below(parents.size());
      const program& parent = parents[std::min(first, random.below(parents.size()))];
      const auto feedback = detail::guidance(parent.files, w.tools, {});
      PLEACH_DETAIL_TRY(feedback);
      const auto plan =
          detail::write_plan(agent, w, parent.files, *feedback, options.prompts, random.bits());
      PLEACH_DETAIL_TRY(plan);
      if (plan->status == reply_status::pending) pending = true;
      if (plan->status != reply_status::complete) return {};
      auto made =
          detail::write_code(agent, w, parent.files, w.baseline,
                             detail::section("Plan", plan->text), options.prompts, random.bits());
      PLEACH_DETAIL_TRY(made);
      if (made->status == reply_status::pending) pending = true;
      children[i] = {.id = fmt::format("{}.{}", g, i),
                     .generation = g,
                     .score = {},
                     .files = std::move(made->files),
                     .parent = parent.id};
      if (made->evaluation.rung == rung::pass) children[i].score = made->evaluation.speedup;
      return {};
    };
    PLEACH_DETAIL_TRY(detail::parallel_for(children.size(), options.workers, breed));
    if (pending) return error{std::string(detail::replies_pending)};
    for (program& child : children) {
      if (child.files.empty()) continue;  // no program came of the call
      const auto worse = std::find_if(parents.begin(), parents.end(),
                                      [&](const program& p) { return p.score < child.score; });
      if (child.score) parents.insert(worse, child);
      out.programs.push_back(std::move(child));
    }
    parents.resize(std::min(parents.size(), std::max<std::size_t>(options.population, 1)));
  }
  return out;
}

PLEACH_DETAIL_INLINE std::vector<program> freeze_programs(
    const trajectory& t, std::size_t most, const std::vector<std::size_t>& generations,
    std::uint64_t seed) {
  std::vector<program> frozen;
  for (auto& [g, programs] : t.generations()) {
    if (!generations.empty() &&
        std::find(generations.begin(), generations.end(), g) == generations.end())
      continue;
    std::erase_if(programs, [](const program& p) { return p.files.empty(); });
    random_source(seed, g).shuffle(programs);
    programs.resize(std::min(programs.size(), most));
    frozen.insert(frozen.end(), programs.begin(), programs.end());
  }
  return frozen;
}

}  // namespace pleach
