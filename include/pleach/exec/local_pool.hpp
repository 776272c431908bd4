#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <pleach/exec/processes/machine_turns.hpp>
#include <pleach/search/bench/baseline_probe.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/perform.hpp>
#include <thread>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// A target with nothing but another's `build`.
template <class Target>
struct build_only {
  Target& inner;

  std::optional<failure> build(const state& s) const {
    return full_target<Target>{inner}.build(s, false);
  }
  static double measure(const state& /*any*/) { return 1; }
};

}  // namespace detail

/// An executor on this machine's threads. Candidates build in parallel, and nothing builds or is
/// checked while anything is measured.
///
/// Each target is a slot, such as one GPU. A slot does one check or one whole comparison at a
/// time. The first target's `build` is called from several threads at once, and what it builds
/// must serve every slot.
///
/// With several slots, a job that goes wrong is followed by the baseline in the same slot. If that
/// fails too, the slot is set aside, and the job is done again in another.
template <target Target>
class local_pool {
 public:
  local_pool(std::vector<Target> slots, std::size_t workers, host around = {})
      : slots_(std::move(slots)),
        host_(std::move(around)),
        turns_(slots_.size()),
        has_worked_(slots_.size()) {
    if (slots_.empty() || workers == 0)
      detail::raise("a pool needs at least one slot and one worker");
    host_.cancel = &abandoning_;  // the campaign watches the user's flag, and abandons the pool
    if constexpr (requires { slots_[0].interrupt_on(&abandoning_); }) {
      for (Target& slot : slots_) slot.interrupt_on(&abandoning_);
    }
    for (std::size_t i = 0; i < workers; ++i) threads_.emplace_back([this] { serve(); });
  }

  local_pool(const local_pool&) = delete;
  local_pool& operator=(const local_pool&) = delete;

  ~local_pool() {
    abandon();
    change([&] { closing_ = true; });
    for (std::thread& t : threads_) t.join();
  }

  [[nodiscard]] std::size_t capacity() const noexcept { return threads_.size(); }

  void submit(job work) {
    change([&] { waiting_.push_back(std::move(work)); });
  }

  std::optional<finished_job> collect() {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, std::chrono::milliseconds(200),
                           [&] { return !finished_.empty(); }))
      return std::nullopt;
    finished_job done = std::move(finished_.front());
    finished_.pop_front();
    return done;
  }

  /// Waits a moment for every job to end by itself, and says whether they have.
  bool wait_until_idle() {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::milliseconds(200),
                             [&] { return busy_ == 0 && waiting_.empty(); });
  }

  /// Returns once every job has ended. A job ends between samples or, if the target has
  /// `interrupt_on(const std::atomic<bool>*)`, as soon as the target heeds that flag.
  void abandon() {
    std::unique_lock lock(mutex_);
    abandoning_ = true;
    waiting_.clear();
    changed_.wait(lock, [&] { return busy_ == 0; });
    finished_.clear();
    abandoning_ = false;
  }

 private:
  using use = detail::machine_turns::use;

  template <class Change>
  void change(Change apply) {
    {
      const std::scoped_lock lock(mutex_);
      apply();
    }
    changed_.notify_all();
  }

  void serve() {
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
      if (closing_) return;
      const job work = std::move(waiting_.front());
      waiting_.pop_front();
      ++busy_;
      lock.unlock();
      job_result done = carry_out(work);
      change([&] {
        finished_.push_back({.id = work.id, .result = std::move(done)});
        --busy_;
      });
    }
  }

  static std::string place_of(std::size_t slot) { return "slot " + std::to_string(slot); }

  job_result in_slot(std::size_t slot, const job& work) {
    host here = host_;
    here.place = place_of(slot);
    return perform(slots_[slot], work, here);
  }

  job_result in_a_sound_slot(use what, const job& work) {
    std::map<std::size_t, std::string> unfit;
    for (;;) {
      std::optional<std::string> trouble;
      bool moves_on = false;
      job_result done = turns_.take(what, [&](std::size_t slot) {
        job_result r = in_slot(slot, work);
        // Slow candidates are common, so they put only an untried slot in doubt.
        const bool doubtful = detail::went_wrong(r) || (r.cut_off_s && !has_worked_[slot]);
        if (doubtful && !abandoning_ && (turns_.in_service() > 1 || !unfit.empty()))
          trouble =
              detail::baseline_trouble(work, r, [&](const job& j) { return in_slot(slot, j); });
        if (!trouble) has_worked_[slot] = true;
        moves_on = trouble && !abandoning_ && turns_.set_aside(slot);
        if (moves_on) unfit[slot] = *trouble;
        return r;
      });
      if (moves_on) continue;
      for (const auto& [slot, why] : unfit) {
        // A baseline that fails everywhere is at fault itself.
        if (trouble)
          turns_.restore(slot);
        else
          done.set_aside[place_of(slot)] = why;
      }
      return done;
    }
  }

  /// Only a screen meets a state that was never built. Any other build is a rare one after a resume
  /// or an eviction, and happens inside the measurement's own turn.
  job_result carry_out(const job& work) {
    if (work.kind != job_kind::screen) return in_a_sound_slot(use::measure, work);
    job_result built = turns_.take(use::build, [&](std::size_t slot) {
      return perform(detail::build_only<Target>{slots_[slot]},
                     {.kind = job_kind::screen,
                      .subject = work.subject,
                      .store = work.store,
                      .key = ~work.key},
                     host_);
    });
    if (built.failure) return built;
    const bool samples = work.runs.subject > 0;
    job_result checked = in_a_sound_slot(samples ? use::measure : use::check, work);
    checked.cost_s += built.cost_s;
    return checked;
  }

  std::vector<Target> slots_;
  host host_;
  detail::machine_turns turns_;
  std::vector<std::atomic<bool>> has_worked_;  ///< By slot.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<job> waiting_;
  std::deque<finished_job> finished_;
  std::size_t busy_ = 0;
  bool closing_ = false;
  std::atomic<bool> abandoning_{false};
  std::vector<std::thread> threads_;
};

}  // namespace pleach
