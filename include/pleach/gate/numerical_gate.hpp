#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <pleach/gate/gate.hpp>
#include <pleach/gate/precision.hpp>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

template <class T>
concept contiguous = requires(const T& x) {
  std::data(x);
  std::size(x);
};

template <class T>
concept tuple_of_outputs = !contiguous<T> && requires { typename std::tuple_size<T>::type; };

template <contiguous Range>
using element_of = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

}  // namespace detail

/// Passes an output that is close to its reference by every measure. All limits but `absolute`
/// scale with the reference, so zeros do not pass for a reference that is merely small. Huge
/// values, such as a mask's, are judged apart, and do not set the scale for the rest.
///
/// A limit that is not given is that of `precision`, or else of the coarser of the two element
/// types. Integers must be equal, unless one of the first three limits is given.
struct numerical_gate {
  // Each element may be off by absolute + of_scale * mean|reference| + relative * |reference|.
  std::optional<double> absolute{};
  std::optional<double> of_scale{};  ///< Sums cancel: a small element has the error of large ones.
  std::optional<double> relative{};
  std::optional<double> mean_rel_l1{};
  std::optional<double> bias{};  ///< For `bias` and `scale_bias`.
  std::optional<double> pearson{};
  std::optional<double> cosine{};
  /// Of the arithmetic, where that is coarser or finer than the types that hold its results.
  std::optional<pleach::precision> precision{};

  static constexpr numerical_gate fp32() noexcept { return {.precision = precision::fp32}; }
  static constexpr numerical_gate bf16() noexcept { return {.precision = precision::bf16}; }

  /// Takes numbers, contiguous ranges of numbers, and tuples or ranges of such outputs, of which
  /// each is gated alone.
  template <class Actual, class Reference>
  gate_report operator()(const Actual& actual, const Reference& reference) const {
    if constexpr (detail::tuple_of_outputs<Reference>) {
      static_assert(std::tuple_size_v<Actual> == std::tuple_size_v<Reference>,
                    "the output and the reference must have as many parts");
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return of_all({(*this)(std::get<I>(actual), std::get<I>(reference))...});
      }(std::make_index_sequence<std::tuple_size_v<Reference>>{});
    } else if constexpr (!detail::contiguous<Reference>) {
      return of_numbers(std::span(&actual, 1), std::span(&reference, 1));
    } else if constexpr (detail::contiguous<detail::element_of<Reference>> ||
                         detail::tuple_of_outputs<detail::element_of<Reference>>) {
      if (std::size(actual) != std::size(reference))
        return {.reason = "there are " + std::to_string(std::size(actual)) +
                          " outputs, and the reference has " +
                          std::to_string(std::size(reference))};
      std::vector<gate_report> each;
      each.reserve(std::size(reference));
      for (std::size_t i = 0; i < std::size(reference); ++i)
        each.push_back((*this)(std::data(actual)[i], std::data(reference)[i]));
      return of_all(std::move(each));
    } else {
      return of_numbers(
          std::span(std::data(actual), static_cast<std::size_t>(std::size(actual))),
          std::span(std::data(reference), static_cast<std::size_t>(std::size(reference))));
    }
  }

  /// For numbers that were widened from a type that is known only at run time.
  [[nodiscard]] gate_report operator()(std::span<const double> actual,
                                       std::span<const double> reference,
                                       pleach::precision held_in) const;

  /// Whether a limit lets integers differ.
  [[nodiscard]] bool bounds_elements() const noexcept { return absolute || of_scale || relative; }

 private:
  template <class A, class R>
  [[nodiscard]] gate_report of_numbers(std::span<A> actual, std::span<R> reference) const {
    const auto widened = [](auto numbers) {
      std::vector<double> wide(numbers.size());
      std::transform(numbers.begin(), numbers.end(), wide.begin(),
                     [](auto x) { return static_cast<double>(x); });
      return wide;
    };
    gate_report report = (*this)(widened(actual), widened(reference),
                                 std::max(detail::precision_of<std::remove_cv_t<A>>(),
                                          detail::precision_of<std::remove_cv_t<R>>()));
    if constexpr (std::is_integral_v<A> && std::is_integral_v<R>) {
      // A double has too few digits for 64 bits.
      for (std::size_t i = 0; report.pass && !bounds_elements() && i < reference.size(); ++i) {
        if (std::cmp_equal(+actual[i], +reference[i])) continue;
        report.pass = false;
        report.reason = "element " + std::to_string(i) + " is " + std::to_string(+actual[i]) +
                        ", and should be " + std::to_string(+reference[i]);
      }
    }
    return report;
  }

  /// The first that failed, or else the first.
  static gate_report of_all(std::vector<gate_report> each);
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/gate/detail/numerical_gate.ipp>
#endif
