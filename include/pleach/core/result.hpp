// How misuse and bad input are reported. A candidate that fails is not an error: see `failure`.
#pragma once

#include <concepts>
#include <optional>
#include <pleach/detail/raise.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace pleach {

/// Why a call could not do its work.
struct error {
  std::string message;  ///< Names the place and the cause.

  /// The same error, with a wider place in front: "spec.json: " + message.
  [[nodiscard]] error at(const std::string& place) const { return {place + ": " + message}; }
};

/// A `T` or an `error`. Reading the value of a failed result throws `std::logic_error` with the
/// error's message, or aborts in a build without exceptions.
template <class T = void>
class [[nodiscard]] result {
 public:
  result(T value) : value_(std::move(value)) {}
  result(pleach::error problem) : error_(std::move(problem)) {}

  template <class U>
    requires(std::convertible_to<U, T> && !std::same_as<std::remove_cvref_t<U>, T> &&
             !std::same_as<std::remove_cvref_t<U>, result> &&
             !std::same_as<std::remove_cvref_t<U>, pleach::error>)
  result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}

  explicit operator bool() const noexcept { return value_.has_value(); }
  [[nodiscard]] const pleach::error& error() const noexcept { return error_; }

  [[nodiscard]] const T& value() const& { return checked(*this); }
  [[nodiscard]] T& value() & { return checked(*this); }
  T value() && { return std::move(checked(*this)); }

  const T& operator*() const& { return value(); }
  T& operator*() & { return value(); }
  T operator*() && { return std::move(value()); }
  const T* operator->() const { return &value(); }
  T* operator->() { return &value(); }

 private:
  template <class Self>
  static auto& checked(Self& self) {
    if (!self.value_) detail::raise(self.error_.message);
    return *self.value_;
  }

  std::optional<T> value_;
  pleach::error error_;
};

template <>
class [[nodiscard]] result<void> {
 public:
  result() = default;
  result(pleach::error problem) : failed_(true), error_(std::move(problem)) {}

  explicit operator bool() const noexcept { return !failed_; }
  [[nodiscard]] const pleach::error& error() const noexcept { return error_; }

  void value() const {
    if (failed_) detail::raise(error_.message);
  }

 private:
  bool failed_ = false;
  pleach::error error_;
};

}  // namespace pleach

/// Private: returns the error of a failed result from the enclosing function.
#define PLEACH_DETAIL_TRY(...)                                     \
  do {                                                             \
    if (const auto& pleach_tried = (__VA_ARGS__); !pleach_tried) { \
      return pleach_tried.error();                                 \
    }                                                              \
  } while (false)
