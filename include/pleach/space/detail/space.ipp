#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/space/detail/expression.hpp>
#include <pleach/space/space.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE space::space(std::initializer_list<parameter> parameters)
    : parameters_(parameters) {}
PLEACH_DETAIL_INLINE space::space(std::vector<parameter> parameters)
    : parameters_(std::move(parameters)) {}

// Out of line, since a program that uses pleach::compiled would spend much of its time on them.
PLEACH_DETAIL_INLINE space::space(const space& other) = default;
PLEACH_DETAIL_INLINE space::space(space&& other) noexcept = default;
PLEACH_DETAIL_INLINE space& space::operator=(const space& other) = default;
PLEACH_DETAIL_INLINE space& space::operator=(space&& other) noexcept = default;
PLEACH_DETAIL_INLINE space::~space() = default;

PLEACH_DETAIL_INLINE space& space::add(parameter more) {
  parameters_.push_back(std::move(more));
  return *this;
}

PLEACH_DETAIL_INLINE space& space::require(predicate holds) {
  constraints_.push_back({.holds = std::move(holds),
                          .reads = {},
                          .text = "number " + std::to_string(constraints_.size() + 1)});
  return *this;
}

PLEACH_DETAIL_INLINE space& space::require(std::string_view expression) {
  if (auto r = compile("constraint ", expression)) constraints_.push_back(std::move(*r));
  return *this;
}

PLEACH_DETAIL_INLINE space& space::activate(std::string_view name, std::string_view expression) {
  auto r = compile("condition ", expression);
  return r ? condition(name, std::move(*r)) : *this;
}

PLEACH_DETAIL_INLINE space& space::restrict_to(std::vector<configuration> only) {
  only_ = std::make_shared<const std::vector<configuration>>(std::move(only));
  return *this;
}

PLEACH_DETAIL_INLINE result<space> space::part(const std::vector<std::string>& names) const {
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
      return error{"the condition of " + detail::quote(name) + " reads a parameter from elsewhere"};
    if (there) some.conditions_.emplace_back(*there, std::move(*inside));
  }
  PLEACH_DETAIL_TRY(some.validate());
  return some;
}

PLEACH_DETAIL_INLINE result<> space::validate() const {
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

PLEACH_DETAIL_INLINE result<configuration> space::complete(const configuration& given) const {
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

PLEACH_DETAIL_INLINE result<configuration> space::complete(const configuration& given,
                                                           const configuration& otherwise) const {
  configuration whole;
  for (const setting& s : otherwise) {
    if (!s.value.is_none()) whole.set(s.name, s.value);
  }
  for (const setting& s : given) whole.set(s.name, s.value);
  return complete(whole);
}

PLEACH_DETAIL_INLINE configuration space::decode(const detail::point& p) const {
  configuration c;
  for (std::size_t i = 0; i < p.size(); ++i) {
    c.set(parameters_[i].name(), p[i] == detail::inactive ? value{} : parameters_[i].at(p[i]));
  }
  return c;
}

PLEACH_DETAIL_INLINE std::optional<detail::point> space::encode(const configuration& c) const {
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

PLEACH_DETAIL_INLINE bool space::admit(detail::point& p) const {
  if (conditions_.empty() && constraints_.empty()) return true;
  const configuration settled = settle(p);
  return broken(p, settled) == nullptr;
}

PLEACH_DETAIL_INLINE std::size_t space::breaches(detail::point p) const {
  const configuration c = settle(p);
  const auto breaks = [&](const rule& r) { return r.applies(p) && !r.holds(c); };
  return static_cast<std::size_t>(std::count_if(constraints_.begin(), constraints_.end(), breaks));
}

PLEACH_DETAIL_INLINE bool space::is_conditional(std::size_t index) const {
  return std::any_of(conditions_.begin(), conditions_.end(),
                     [&](const auto& c) { return c.first == index; });
}

PLEACH_DETAIL_INLINE std::optional<std::size_t> space::index_of(std::string_view name) const {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].name() == name) return i;
  }
  return std::nullopt;
}

PLEACH_DETAIL_INLINE configuration space::settle(detail::point& p) const {
  configuration c = decode(p);
  for (const auto& [index, when] : conditions_) {
    if (when.applies(p) && when.holds(c)) continue;
    p[index] = detail::inactive;
    c.set(parameters_[index].name(), {});
  }
  return c;
}

PLEACH_DETAIL_INLINE const space::rule* space::broken(const detail::point& p,
                                                      const configuration& c) const {
  for (const rule& r : constraints_) {
    if (r.applies(p) && !r.holds(c)) return &r;
  }
  return nullptr;
}

PLEACH_DETAIL_INLINE std::nullopt_t space::refuse(error problem) {
  if (!problem_) problem_ = std::move(problem);
  return std::nullopt;
}

PLEACH_DETAIL_INLINE space& space::condition(std::string_view name, rule when) {
  if (const auto index = index_of(name)) {
    conditions_.emplace_back(*index, std::move(when));
  } else {
    refuse({"no parameter is named " + detail::quote(name)});
  }
  return *this;
}

PLEACH_DETAIL_INLINE std::optional<space::rule> space::compile(const std::string& role,
                                                               std::string_view text) {
  if (!validate()) return std::nullopt;
  const std::string place = role + detail::quote(text);
  const auto parsed = detail::expression::parse(text);
  if (!parsed) return refuse(parsed.error().at(place));
  rule r{.holds =
             [e = *parsed](const configuration& c) {
               const auto v = e(c);
               return v && detail::truthy(*v);
             },
         .reads = {},
         .text = detail::quote(text)};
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

}  // namespace pleach
