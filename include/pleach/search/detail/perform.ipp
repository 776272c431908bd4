#pragma once

#include <algorithm>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/detail/job_worker.hpp>
#include <pleach/search/perform.hpp>
#include <utility>

namespace pleach::detail {

PLEACH_DETAIL_INLINE job_result perform_job(const any_target& target, const job& work,
                                            const host& around, const any_rule& rule) {
  job_result out;
  job_worker worker{.target = target, .work = work, .around = around, .rule = rule, .out = out};
  const double start = around.now();
  if (auto thrown = failure_of([&] { worker.run(); })) out.failure = std::move(thrown);
  out.place = around.place;
  out.cost_s = std::max(0.0, around.now() - start);
  return out;
}

}  // namespace pleach::detail
