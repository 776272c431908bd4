#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <pleach/space/detail/expression.hpp>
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

  space(std::initializer_list<parameter> parameters) : parameters_(parameters) {}
  explicit space(std::vector<parameter> parameters) : parameters_(std::move(parameters)) {}

  space& add(parameter more) {
    parameters_.push_back(std::move(more));
    return *this;
  }

  /// Admits only configurations for which `holds` is true. It sees inactive parameters too.
  space& require(predicate holds) {
    constraints_.push_back(
        {std::move(holds), {}, "number " + std::to_string(constraints_.size() + 1)});
    return *this;
  }

  /// The same from a Python expression. It does not apply where a parameter that it names is
  /// inactive, and it is false where it divides by zero.
  space& require(std::string_view expression) {
    if (auto r = compile("constraint ", expression)) constraints_.push_back(std::move(*r));
    return *this;
  }

  /// Makes a parameter active only when `holds`. Conditions are applied in the order given, so
  /// give a parameter's own condition before any that reads it.
  space& activate(std::string_view name, predicate holds) {
    return condition(name, {std::move(holds), {}, {}});
  }

  /// The same from a Python expression, which is false where a parameter that it names is inactive.
  space& activate(std::string_view name, std::string_view expression) {
    auto r = compile("condition ", expression);
    return r ? condition(name, std::move(*r)) : *this;
  }

  /// Admits only these configurations, as when a table lists the valid ones.
  space& restrict_to(std::vector<configuration> only) {
    only_ = std::make_shared<const std::vector<configuration>>(std::move(only));
    return *this;
  }

  /// The space of some of the parameters, with the expressions that read only those. A condition
  /// on one of them that reads any other is an error.
  result<space> part(const std::vector<std::string>& names) const {
    space some(std::vector<parameter>{});
    for (const std::string& name : names) {
      const auto index = index_of(name);
      if (!index) return error{"no parameter is named " + detail::quote(name)};
      some.parameters_.push_back(parameters_[*index]);
    }
    const auto moved = [&](rule r) -> std::optional<rule> {
      for (std::size_t& read : r.reads) {
        const auto there = some.index_of(parameters_[read].name());
        if (!there) return std::nullopt;
        read = *there;
      }
      return r.reads.empty() ? std::nullopt : std::optional(std::move(r));
    };
    for (const rule& r : constraints_) {
      if (auto inside = moved(r)) some.constraints_.push_back(std::move(*inside));
    }
    for (const auto& [index, when] : conditions_) {
      const std::string& name = parameters_[index].name();
      const auto there = some.index_of(name);
      auto inside = moved(when);
      if (there && !inside)
        return error{"the condition of " + detail::quote(name) +
                     " reads a parameter from elsewhere"};
      if (there) some.conditions_.emplace_back(*there, std::move(*inside));
    }
    PLEACH_DETAIL_TRY(some.validate());
    return some;
  }

  [[nodiscard]] const std::vector<parameter>& parameters() const noexcept { return parameters_; }
  /// Null unless `restrict_to` was called.
  [[nodiscard]] const std::vector<configuration>* restriction() const noexcept {
    return only_.get();
  }

  result<> validate() const {
    if (parameters_.empty()) return error{"the space has no parameters"};
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      PLEACH_DETAIL_TRY(parameters_[i].validate());
      if (index_of(parameters_[i].name()) != i) {
        return error{"two parameters are named " + detail::quote(parameters_[i].name())};
      }
    }
    if (problem_) return *problem_;
    return {};
  }

  /// `given` as the space holds it: unnamed parameters at their first value, inactive ones at none.
  /// The error says why it is not in the space.
  result<configuration> complete(const configuration& given) const {
    PLEACH_DETAIL_TRY(validate());
    detail::point p;
    for (const parameter& each : parameters_) p.push_back(each.first());
    for (const setting& s : given) {
      const auto i = index_of(s.name);
      if (!i) return error{"no parameter is named " + detail::quote(s.name)};
      p[*i] = parameters_[*i].coordinate_of(s.value).value_or(p[*i]);
    }
    const configuration settled = settle(p);
    for (const setting& s : given) {
      const std::size_t i = index_of(s.name).value_or(0);
      if (!parameters_[i].coordinate_of(s.value) &&
          !(s.value.is_none() && p[i] == detail::inactive)) {
        return error{detail::quote(s.value.text()) + " is not a value of " + detail::quote(s.name)};
      }
    }
    if (const rule* r = broken(p, settled))
      return error{"{" + settled.text() + "} breaks the constraint " + r->text};
    return settled;
  }

  /// The same, with unnamed parameters as in `otherwise`.
  result<configuration> complete(const configuration& given, const configuration& otherwise) const {
    configuration whole;
    for (const setting& s : otherwise) {
      if (!s.value.is_none()) whole.set(s.name, s.value);
    }
    for (const setting& s : given) whole.set(s.name, s.value);
    return complete(whole);
  }

  // The rest is for searches, which work on coordinates.

  [[nodiscard]] configuration decode(const detail::point& p) const {
    configuration c;
    for (std::size_t i = 0; i < p.size(); ++i) {
      c.set(parameters_[i].name(), p[i] == detail::inactive ? value{} : parameters_[i].at(p[i]));
    }
    return c;
  }

  /// None if `c` lacks a parameter or has a value that the parameter does not.
  [[nodiscard]] std::optional<detail::point> encode(const configuration& c) const {
    detail::point p;
    for (const parameter& each : parameters_) {
      const value* v = c.find(each.name());
      const auto coordinate = v != nullptr ? each.coordinate_of(*v) : std::nullopt;
      if (!coordinate && (v == nullptr || !v->is_none() || !is_conditional(p.size())))
        return std::nullopt;
      p.push_back(coordinate.value_or(each.first()));
    }
    if (!conditions_.empty()) settle(p);
    return p;
  }

  /// Marks the inactive coordinates of `p`, which has none yet, and checks the constraints.
  bool admit(detail::point& p) const {
    if (conditions_.empty() && constraints_.empty()) return true;
    const configuration settled = settle(p);
    return broken(p, settled) == nullptr;
  }

  /// How many constraints `p`, which has no inactive coordinates yet, breaks.
  [[nodiscard]] std::size_t breaches(detail::point p) const {
    const configuration c = settle(p);
    const auto breaks = [&](const rule& r) { return r.applies(p) && !r.holds(c); };
    return static_cast<std::size_t>(
        std::count_if(constraints_.begin(), constraints_.end(), breaks));
  }

  [[nodiscard]] bool is_conditional(std::size_t index) const {
    return std::any_of(conditions_.begin(), conditions_.end(),
                       [&](const auto& c) { return c.first == index; });
  }

 private:
  struct rule {
    predicate holds;
    std::vector<std::size_t> reads;  ///< Known for an expression only.
    std::string text;

    [[nodiscard]] bool applies(const detail::point& p) const {
      return std::none_of(reads.begin(), reads.end(),
                          [&](std::size_t i) { return p[i] == detail::inactive; });
    }
  };

  [[nodiscard]] std::optional<std::size_t> index_of(std::string_view name) const {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].name() == name) return i;
    }
    return std::nullopt;
  }

  configuration settle(detail::point& p) const {
    configuration c = decode(p);
    for (const auto& [index, when] : conditions_) {
      if (when.applies(p) && when.holds(c)) continue;
      p[index] = detail::inactive;
      c.set(parameters_[index].name(), {});
    }
    return c;
  }

  [[nodiscard]] const rule* broken(const detail::point& p, const configuration& c) const {
    for (const rule& r : constraints_) {
      if (r.applies(p) && !r.holds(c)) return &r;
    }
    return nullptr;
  }

  std::nullopt_t refuse(error problem) {
    if (!problem_) problem_ = std::move(problem);
    return std::nullopt;
  }

  space& condition(std::string_view name, rule when) {
    if (const auto index = index_of(name)) {
      conditions_.emplace_back(*index, std::move(when));
    } else {
      refuse({"no parameter is named " + detail::quote(name)});
    }
    return *this;
  }

  std::optional<rule> compile(const std::string& role, std::string_view text) {
    if (!validate()) return std::nullopt;
    const std::string place = role + detail::quote(text);
    const auto parsed = detail::expression::parse(text);
    if (!parsed) return refuse(parsed.error().at(place));
    rule r{[e = *parsed](const configuration& c) {
             const auto v = e(c);
             return v && detail::truthy(*v);
           },
           {},
           detail::quote(text)};
    for (const std::string& name : parsed->names()) {
      const auto index = index_of(name);
      if (!index) return refuse({place + ": no parameter is named " + detail::quote(name)});
      r.reads.push_back(*index);
    }
    // Trying it out finds mistakes of type, such as a name in a product, before anything runs.
    random_source random(0);
    for (int attempt = 0; attempt < 256; ++attempt) {
      configuration c;
      for (const std::size_t i : r.reads)
        c.set(parameters_[i].name(), parameters_[i].at(parameters_[i].draw(random)));
      if (const auto v = (*parsed)(c); !v && v.error().message != detail::no_number)
        return refuse(v.error().at(place));
    }
    return r;
  }

  std::vector<parameter> parameters_;
  std::vector<std::pair<std::size_t, rule>> conditions_;
  std::vector<rule> constraints_;
  std::shared_ptr<const std::vector<configuration>> only_;
  std::optional<error> problem_;
};

}  // namespace pleach
