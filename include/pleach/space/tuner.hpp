#pragma once

#include <functional>
#include <pleach/search/specialist.hpp>
#include <pleach/space/space_search.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {

/// Where a `tuner` starts, and what it knows beforehand.
struct tuner_options {
  /// The values before any change. Parameters that it leaves out take their first value; with no
  /// baseline at all, the first valid configuration is used.
  configuration baseline{};
  std::vector<std::string> bottlenecks{};  ///< What the parameters affect. Empty means everything.
  std::string kind{};                      ///< The category of its actions. By default, the key.
  std::vector<std::string> needs{};        ///< It proposes only in states that have all these keys.
  std::vector<detail::hint_function> hints{};
  /// For constraints that span several tuners: whether a whole state may be tried.
  std::function<bool(const state&)> allows{};
  /// Configurations to try first, in this order. What one leaves out is the baseline's.
  std::vector<configuration> start{};
  pleach::surrogate surrogate{};  ///< The model that chooses what to try.
};

namespace detail {

class space_tuner;

}  // namespace detail

/// The specialist for a parameter space. Each of its actions is a whole configuration under one
/// key, and the target reads the values as `state["name"]`.
///
/// It learns from every trial under its key, whoever proposed it. A tuner serves one campaign;
/// each campaign takes its own copy.
class tuner {
 public:
  /// Its actions have this `key`.
  tuner(std::string key, space parameters, tuner_options options = {});

  /// The values of its parameters before any change.
  result<action> baseline() const;

  /// An action under this tuner's key must be a point of its space.
  result<action> admit(const action& a) const;

  /// See `tuner_options::allows`.
  [[nodiscard]] bool allows(const state& s) const;

  /// The next configuration to try, if any is left.
  result<proposals> propose(const brief& b);

  /// A configuration's neighbours say much about it, above all while it has had few runs.
  void refine(const brief& b, std::span<detail::belief> beliefs);

 private:
  detail::boxed<detail::space_tuner> tuner_;
};

#ifdef PLEACH_COMPILED
extern template specialist::specialist(tuner);
#endif

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/space/detail/tuner.ipp>
#endif
