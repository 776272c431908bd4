#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace pleach::detail {

/// Shares a machine out. Builds and checks may overlap each other, and measurements may overlap
/// each other, but the two kinds never meet. A measurement that waits holds new builds back.
class machine_turns {
 public:
  enum class use : std::uint8_t { build, check, measure };

  explicit machine_turns(std::size_t slots) : taken_(slots), aside_(slots) {}

  /// Waits for a turn, and calls `work(slot)` in it. A build holds no slot, and is told the
  /// first that is in service.
  template <class Work>
  auto take(use what, Work work) {
    const turn held(*this, what);
    return work(held.slot);
  }

  [[nodiscard]] std::size_t in_service() {
    const std::scoped_lock lock(mutex_);
    return static_cast<std::size_t>(std::count(aside_.begin(), aside_.end(), false));
  }

  /// Gives no more turns in `slot`. False, and nothing changes, if it is the last in service.
  bool set_aside(std::size_t slot) {
    const std::scoped_lock lock(mutex_);
    if (std::count(aside_.begin(), aside_.end(), false) == 1) return false;
    aside_[slot] = true;
    return true;
  }

  void restore(std::size_t slot) {
    const std::scoped_lock lock(mutex_);
    aside_[slot] = false;
    changed_.notify_all();
  }

 private:
  /// Ends even if the work throws, so that the others do not wait for ever.
  struct turn {
    turn(machine_turns& turns, use wanted)
        : owner(turns), what(wanted), slot(turns.enter(wanted)) {}
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;
    ~turn() { owner.leave(what, slot); }

    machine_turns& owner;
    use what;
    std::size_t slot;
  };

  std::size_t enter(use what) {
    std::unique_lock lock(mutex_);
    const bool measures = what == use::measure;
    const auto free_slot = [&] {
      std::size_t slot = 0;
      while (slot < taken_.size() && (aside_[slot] || (taken_[slot] && what != use::build))) ++slot;
      return slot;
    };
    if (measures) ++measuring_;
    changed_.wait(lock, [&] {
      return (measures ? preparing_ : measuring_) == 0 && free_slot() < taken_.size();
    });
    if (!measures) ++preparing_;
    const std::size_t slot = free_slot();
    if (what != use::build) taken_[slot] = true;
    return slot;
  }

  void leave(use what, std::size_t slot) {
    {
      const std::scoped_lock lock(mutex_);
      --(what == use::measure ? measuring_ : preparing_);
      if (what != use::build) taken_[slot] = false;
    }
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<bool> taken_;
  std::vector<bool> aside_;
  std::size_t preparing_ = 0;
  std::size_t measuring_ = 0;  ///< Or waiting to.
};

}  // namespace pleach::detail
