// Confines the commands of code that knows nothing of sandboxes, such as a user's stage.
#pragma once

#include <list>
#include <mutex>
#include <pleach/exec/processes/process_options.hpp>
#include <utility>

namespace pleach::detail {

/// While it lives, it holds for every command with no confinement of its own. That goes for all
/// threads, since a stage may start some.
class confine_all {
 public:
  explicit confine_all(confinement how) {
    const std::scoped_lock lock(all().mutex);
    own_ = all().active.insert(all().active.end(), std::move(how));
  }
  confine_all(const confine_all&) = delete;
  confine_all& operator=(const confine_all&) = delete;
  ~confine_all() {
    const std::scoped_lock lock(all().mutex);
    all().active.erase(own_);
  }

  static confinement current() {
    const std::scoped_lock lock(all().mutex);
    return all().active.empty() ? confinement(unconfined) : all().active.back();
  }

 private:
  struct registry {
    std::mutex mutex;
    std::list<confinement> active;
  };

  static registry& all() {
    static registry only;
    return only;
  }

  std::list<confinement>::iterator own_;
};

}  // namespace pleach::detail
