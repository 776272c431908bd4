// What a bench remembers across processes. It follows from its records alone, which a journal
// keeps.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <pleach/search/job.hpp>
#include <pleach/search/target.hpp>

namespace pleach::detail {

enum class mark : std::uint8_t {
  begun,    ///< A worker took up the job,
  ran,      ///< did one run or check of it,
  ended,    ///< and left it alive.
  struck,   ///< The subject has so many `strikes`.
  settled,  ///< The job will not go on. Its `result` is there if it is to be remembered.
};

constexpr auto names_of(mark /*tag*/) {
  return std::array{"begun", "ran", "ended", "struck", "settled"};
}

struct store_record {
  detail::mark mark = mark::begun;
  job_id job = 0;
  std::optional<std::uint64_t> of{};  ///< Names the run or the check; for strikes, the state.
  std::optional<check_result> found{};
  std::optional<double> cost_s{};
  std::optional<std::size_t> strikes{};
  std::string purpose{};  ///< The planner's own word for the job.
  std::optional<state> subject{};
  std::optional<job_result> result{};
};

/// For a campaign's job. Its id would not do: a resume may ask for the same work under another.
inline std::uint64_t store_key(job_kind kind, node_id node) {
  return combine(node, static_cast<std::uint64_t>(kind));
}

/// Thread-safe.
class run_store {
 public:
  struct unfinished {
    std::map<std::uint64_t, store_record> steps{};
    std::size_t deaths = 0;  ///< Processes in a row that ended at the step after those.
  };

  std::function<result<>(const store_record&)> write{};
  std::string surroundings = "unknown";  ///< Runs count only where this is the same.
  /// One may be a kill. Where candidates run in processes of their own, several likely are.
  std::size_t deaths_to_blame = 2;

  result<> add(const store_record& r) {
    if (write) PLEACH_DETAIL_TRY(write(r));
    take(r);
    return {};
  }

  /// For a record that is stored already.
  void take(const store_record& r) {
    const std::scoped_lock lock(mutex_);
    if (r.mark == mark::struck) {
      strikes_[r.of.value_or(0)] = r.strikes.value_or(0);
    } else if (r.mark == mark::settled) {
      open_.erase(r.job);
      if (r.result && r.subject && !settled_.contains(r.job)) order_.push_back(r.job);
      if (r.result && r.subject) settled_[r.job] = r;
    } else {
      unfinished& work = open_[r.job];
      work.deaths = r.mark == mark::begun ? work.deaths + 1 : r.mark == mark::ran ? 1 : 0;
      if (r.of && r.found) work.steps[*r.of] = r;
      if (work.deaths == 0 && work.steps.empty()) open_.erase(r.job);
    }
  }

  [[nodiscard]] unfinished so_far(job_id id) const { return copy_of(open_, id); }

  /// How often in a row this state has ended the process, or left it unable to run the baseline.
  [[nodiscard]] std::size_t strikes(const state& s) const { return copy_of(strikes_, s.hash()); }

  [[nodiscard]] std::optional<job_result> result_of(job_id id) const {
    return copy_of(settled_, id).result;
  }

  /// The results with this purpose, oldest first.
  [[nodiscard]] std::vector<store_record> settled(std::string_view purpose) const {
    const std::scoped_lock lock(mutex_);
    std::vector<store_record> found;
    for (const job_id id : order_) {
      if (settled_.at(id).purpose == purpose) found.push_back(settled_.at(id));
    }
    return found;
  }

 private:
  template <class T>
  T copy_of(const std::map<std::uint64_t, T>& all, std::uint64_t key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = all.find(key);
    return found == all.end() ? T{} : found->second;
  }

  mutable std::mutex mutex_;
  std::map<job_id, unfinished> open_;
  std::map<std::uint64_t, std::size_t> strikes_;
  std::map<job_id, store_record> settled_;
  std::vector<job_id> order_;
};

}  // namespace pleach::detail
