#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <future>
#include <pleach/core/result.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// What `call` returns, or its exception as an error.
template <class Call>
auto caught(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& thrown) {
    return error{std::string("it threw: ") + thrown.what()};
  }
}

/// Calls `work(i)`, which returns a `result<>`, for each i below `count`, on up to `workers`
/// threads. After an error no more are begun, and the error of the lowest i is returned. A
/// `std::exception` counts as an error.
template <class Work>
result<> parallel_for(std::size_t count, std::size_t workers, Work work) {
  std::atomic<std::size_t> next = 0;
  std::vector<result<>> outcomes(count);
  const auto serve = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      outcomes[i] = caught([&] { return work(i); });
      if (!outcomes[i]) next = count;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min(workers, count); ++i)
    others.push_back(std::async(std::launch::async, serve));
  serve();
  for (std::future<void>& other : others) other.get();
  for (const result<>& outcome : outcomes) PLEACH_DETAIL_TRY(outcome);
  return {};
}

}  // namespace pleach::detail
