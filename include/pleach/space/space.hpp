#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <pleach/space/parameter.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// One coordinate per parameter.
using point = std::vector<double>;
inline constexpr double inactive = -0x1p1000;

}  // namespace detail

/// Parameters, the conditions under which they are active, and constraints among them.
///
/// An inactive parameter has the value none, so it makes no duplicate configurations. Mistakes
/// made while building a space are kept for `validate`, which a campaign calls before it starts.
class space {
 public:
  using predicate = std::function<bool(const configuration&)>;

  space(std::initializer_list<parameter> parameters);
  explicit space(std::vector<parameter> parameters);
  space(const space& other);
  space(space&& other) noexcept;
  space& operator=(const space& other);
  space& operator=(space&& other) noexcept;
  ~space();

  space& add(parameter more);

  /// Admits only configurations for which `holds` is true. It sees inactive parameters too.
  space& require(predicate holds);

  /// The same from a Python expression. It does not apply where its truth depends on an inactive
  /// parameter, and it is false where it divides by zero.
  space& require(std::string_view expression);

  /// Makes a parameter active only when `holds`. Give a parameter's own condition before any
  /// function that reads it.
  space& activate(std::string_view name, predicate holds);

  /// The same from a Python expression, which is false where its truth depends on an inactive
  /// parameter. These may come in any order.
  space& activate(std::string_view name, std::string_view expression);

  /// Admits only these configurations, as when a table lists the valid ones.
  space& restrict_to(std::vector<configuration> only);

  /// The space of some of the parameters, with the expressions that read only those. A condition
  /// on one of them that reads any other is an error.
  result<space> part(const std::vector<std::string>& names) const;

  [[nodiscard]] const std::vector<parameter>& parameters() const noexcept { return parameters_; }
  /// Null unless `restrict_to` was called.
  [[nodiscard]] const std::vector<configuration>* restriction() const noexcept {
    return only_.get();
  }

  result<> validate() const;

  /// `given` as the space holds it: unnamed parameters at their first value, inactive ones at none.
  /// The error says why it is not in the space.
  result<configuration> complete(const configuration& given) const;

  /// The same, with unnamed parameters as in `otherwise`.
  result<configuration> complete(const configuration& given, const configuration& otherwise) const;

  // The rest is for searches, which work on coordinates.

  [[nodiscard]] configuration decode(const detail::point& p) const;

  /// None if `c` lacks a parameter or has a value that the parameter does not, or is not among
  /// those of `restrict_to`.
  [[nodiscard]] std::optional<detail::point> encode(const configuration& c) const;

  /// Marks the inactive coordinates of `p`, which has none yet, and checks the constraints.
  bool admit(detail::point& p) const;

  /// How many constraints `p`, which has no inactive coordinates yet, breaks.
  [[nodiscard]] std::size_t breaches(detail::point p) const;

  [[nodiscard]] bool is_conditional(std::size_t index) const;

 private:
  struct rule {
    /// None if that depends on a parameter that the configuration leaves out.
    std::function<std::optional<bool>(const configuration&)> truth;
    std::vector<std::size_t> reads;  ///< Known for an expression only.
    std::string text;

    [[nodiscard]] std::optional<bool> at(const detail::point& p, const configuration& c) const;
  };

  [[nodiscard]] std::optional<std::size_t> index_of(std::string_view name) const;

  configuration settle(detail::point& p) const;

  [[nodiscard]] const rule* broken(const detail::point& p, const configuration& c) const;

  std::nullopt_t refuse(error problem);

  space& condition(std::string_view name, rule when);

  void order_conditions();
  std::optional<rule> compile(std::string_view text, bool is_condition);
  void index_restriction();
  [[nodiscard]] bool is_listed(const configuration& settled) const;

  std::vector<parameter> parameters_;
  std::vector<std::pair<std::size_t, rule>> conditions_;
  std::vector<rule> constraints_;
  std::shared_ptr<const std::vector<configuration>> only_;
  std::shared_ptr<const std::vector<std::uint64_t>> listed_;  ///< Their hashes, sorted.
  std::optional<error> problem_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/space/detail/space.ipp>
#endif
