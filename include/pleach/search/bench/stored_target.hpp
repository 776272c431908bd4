// A target whose runs and checks are stored as they end, so that a job goes on where it was killed.
#pragma once

#include <pleach/detail/hash.hpp>
#include <pleach/measure/sampling/take_sample.hpp>
#include <pleach/search/bench/run_store.hpp>
#include <pleach/search/detail/any_target.hpp>
#include <pleach/search/host.hpp>

namespace pleach::detail {

/// What `step` returns; or, if it throws, a `Found` with that as its failure.
template <class Found, class Step>
Found caught_as(const Step& step) {
#if defined(__cpp_exceptions)
  try {
    return step();
  } catch (const std::exception& thrown) {
    Found failed;
    failed.failure = failure{.message = std::string("the target threw: ") + thrown.what()};
    return failed;
  }
#else
  return step();
#endif
}

class stored_target {
 public:
  /// `store` may be null.
  stored_target(const any_target& target, const host& around, run_store* store, job_id id)
      : target_(target), around_(around), store_(store), id_(id) {
    if (store != nullptr) earlier_ = store->so_far(id).steps;
  }

  /// The clock, on which a step that is recalled takes as long as it did.
  [[nodiscard]] double now() const { return around_.now() + recalled_s_; }

  [[nodiscard]] std::optional<failure> build(const state& s) const {
    return target_.build(s, false);
  }

  sample measure(const state& s, std::uint64_t seed, deadline by = {}) {
    const check_result found = step(combine(s.hash(), seed), [&] {
      check_result ran;
      auto once = [&](std::uint64_t inputs) { return target_.measure(s, inputs, by); };
      ran.failure = ran.sample.emplace(take_sample(once, seed, around_.now)).failure;
      std::erase_if(ran.sample->metrics, [](const auto& m) { return !is_finite(m.second); });
      return ran;
    });
    return found.sample.value_or(sample{.failure = found.failure});
  }

  check_result check(const state& s, bool held_out, deadline by = {}) {
    return step(hash_text(held_out ? "held out" : "check", s.hash()),
                [&] { return held_out ? target_.check_held_out(s) : target_.check(s, by); });
  }

  [[nodiscard]] check_result check_run(const state& s, const state& beside,
                                       std::uint64_t seed) const {
    return target_.check_run(s, beside, seed);
  }

 private:
  /// A failure is not stored, since it may be the machine's.
  check_result step(std::uint64_t what, const std::function<check_result()>& take) {
    if (around_.cancelled()) return failure{.message = "cancelled", .machine_fault = true};
    if (store_ == nullptr) return caught_as<check_result>(take);
    const std::uint64_t name =
        hash_text(store_->surroundings + around_.place, combine(what, repeats_[what]++));
    if (const auto known = earlier_.find(name); known != earlier_.end()) {
      recalled_s_ += known->second.cost_s.value_or(0);
      return *known->second.found;
    }
    const double start = around_.now();
    auto found = caught_as<check_result>(take);
    // If the disk is full, storing the job's result will say so.
    if (!found.failure && (found.gate || found.sample))
      static_cast<void>(store_->add({mark::ran, id_, name, found, around_.now() - start}));
    return found;
  }

  const any_target& target_;
  const host& around_;
  run_store* store_;
  job_id id_;
  std::map<std::uint64_t, store_record> earlier_;
  std::map<std::uint64_t, std::uint64_t> repeats_;
  double recalled_s_ = 0;
};

}  // namespace pleach::detail
