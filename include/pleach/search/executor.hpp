#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/search/job.hpp>
#include <utility>

namespace pleach {

/// What an executor hands back.
struct finished_job {
  job_id id = 0;
  job_result result{};
};

/// Runs several jobs at once, on a target of its own.
///
///     size_t capacity();                       // how many jobs may be out
///     void submit(job);
///     optional<finished_job> collect();        // waits for one, but only for a moment
///     void abandon();                          // ends all jobs, and forgets their results
template <class E>
concept executor = requires(E& e, job work) {
  { e.capacity() } -> std::convertible_to<std::size_t>;
  e.submit(work);
  { e.collect() } -> std::same_as<std::optional<finished_job>>;
  e.abandon();
};

namespace detail {

/// An executor of any type, as the engine sees it. It refers to the original.
struct any_executor {
  template <executor Executor>
  static any_executor of(Executor& workers) {
    return {.capacity = [&] { return workers.capacity(); },
            .submit = [&](job&& work) { workers.submit(std::move(work)); },
            .collect = [&] { return workers.collect(); },
            .abandon = [&] { workers.abandon(); }};
  }

  /// One job at a time, on the thread that collects it.
  static any_executor calling(std::function<job_result(const job&)> carry_out) {
    const auto held = std::make_shared<std::optional<job>>();
    return {.capacity = [] { return std::size_t{1}; },
            .submit = [held](job&& work) { *held = std::move(work); },
            .collect =
                [held, doing = std::move(carry_out)] {
                  const job work = std::exchange(*held, std::nullopt).value();
                  return finished_job{.id = work.id, .result = doing(work)};
                },
            .abandon = [] {}};
  }

  std::function<std::size_t()> capacity;
  std::function<void(job)> submit;
  std::function<std::optional<finished_job>()> collect;
  std::function<void()> abandon;
};

}  // namespace detail
}  // namespace pleach
