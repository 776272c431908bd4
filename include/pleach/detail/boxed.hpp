#pragma once

#include <utility>

namespace pleach::detail {

/// A `T` on the heap that is copied and destroyed as a member would be. `T` need be complete only
/// where one is made, which keeps a class's workings out of its header. Moving leaves it empty.
template <class T>
class boxed {
 public:
  template <class... Arguments>
  explicit boxed(std::in_place_t /*tag*/, Arguments&&... arguments)
      : held_(new T(std::forward<Arguments>(arguments)...)),
        copy_([](const T* other) { return new T(*other); }),
        destroy_([](const T* own) { delete own; }) {}

  boxed(const boxed& other)
      : held_(other.held_ != nullptr ? other.copy_(other.held_) : nullptr),
        copy_(other.copy_),
        destroy_(other.destroy_) {}
  boxed(boxed&& other) noexcept
      : held_(std::exchange(other.held_, nullptr)), copy_(other.copy_), destroy_(other.destroy_) {}
  boxed& operator=(boxed other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~boxed() { destroy_(held_); }

  T* operator->() noexcept { return held_; }
  const T* operator->() const noexcept { return held_; }

 private:
  T* held_;
  T* (*copy_)(const T*);
  void (*destroy_)(const T*);
};

}  // namespace pleach::detail
