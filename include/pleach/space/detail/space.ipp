#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/space/expressions/expression.hpp>
#include <pleach/space/expressions/expression_check.hpp>
#include <pleach/space/space.hpp>
#include <string>
#include <string_view>
#include <unordered_set>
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
  index_restriction();
  return *this;
}

PLEACH_DETAIL_INLINE space& space::require(predicate holds) {
  constraints_.push_back({.truth = std::move(holds),
                          .reads = {},
                          .text = "number " + std::to_string(constraints_.size() + 1)});
  return *this;
}

PLEACH_DETAIL_INLINE space& space::require(std::string_view expression) {
  if (auto r = compile(expression, false)) constraints_.push_back(std::move(*r));
  return *this;
}

PLEACH_DETAIL_INLINE space& space::activate(std::string_view name, predicate holds) {
  return condition(name, {.truth = std::move(holds), .reads = {}, .text = {}});
}

PLEACH_DETAIL_INLINE space& space::activate(std::string_view name, std::string_view expression) {
  auto r = compile(expression, true);
  return r ? condition(name, std::move(*r)) : *this;
}

PLEACH_DETAIL_INLINE space& space::restrict_to(std::vector<configuration> only) {
  only_ = std::make_shared<const std::vector<configuration>>(std::move(only));
  index_restriction();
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
  if (only_) {
    std::vector<configuration> only;
    std::unordered_set<std::uint64_t> seen;
    for (const configuration& whole : *only_) {
      configuration own;
      for (const std::string& name : names) {
        if (const value* v = whole.find(name)) own.set(name, *v);
      }
      if (seen.insert(own.hash()).second) only.push_back(std::move(own));
    }
    some.restrict_to(std::move(only));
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
  if (!is_listed(settled))
    return error{"{" + settled.text() + "} is not among the configurations that the space lists"};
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
    c.add(parameters_[i].name(), p[i] == detail::inactive ? value{} : parameters_[i].at(p[i]));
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
  if ((!conditions_.empty() || listed_) && !is_listed(settle(p))) return std::nullopt;
  return p;
}

PLEACH_DETAIL_INLINE bool space::admit(detail::point& p) const {
  if (conditions_.empty() && constraints_.empty() && !listed_) return true;
  const configuration settled = settle(p);
  return broken(p, settled) == nullptr && is_listed(settled);
}

PLEACH_DETAIL_INLINE std::size_t space::breaches(detail::point p) const {
  const configuration c = settle(p);
  const auto breaks = [&](const rule& r) { return r.at(p, c) == false; };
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
    if (when.at(p, c) == true) continue;
    p[index] = detail::inactive;
    c.set(parameters_[index].name(), {});
  }
  return c;
}

PLEACH_DETAIL_INLINE const space::rule* space::broken(const detail::point& p,
                                                      const configuration& c) const {
  for (const rule& r : constraints_) {
    if (r.at(p, c) == false) return &r;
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
    order_conditions();
    index_restriction();
  } else {
    refuse({"no parameter is named " + detail::quote(name)});
  }
  return *this;
}

/// Each condition goes after those of the parameters that it reads, and else keeps its place.
PLEACH_DETAIL_INLINE void space::order_conditions() {
  for (auto next = conditions_.begin(); next != conditions_.end(); ++next) {
    const auto is_ready = [&](const auto& candidate) {
      const std::vector<std::size_t>& reads = candidate.second.reads;
      return std::none_of(next, conditions_.end(), [&](const auto& waiting) {
        return waiting.first != candidate.first &&
               std::count(reads.begin(), reads.end(), waiting.first) > 0;
      });
    };
    const auto ready = std::find_if(next, conditions_.end(), is_ready);
    if (ready == conditions_.end()) {
      refuse({"the conditions depend on each other in a circle"});
      return;
    }
    std::rotate(next, ready, ready + 1);
  }
}

PLEACH_DETAIL_INLINE std::optional<space::rule> space::compile(std::string_view text,
                                                               bool is_condition) {
  if (!validate()) return std::nullopt;
  const std::string place = (is_condition ? "condition " : "constraint ") + detail::quote(text);
  const auto parsed = detail::expression::parse(text);
  if (!parsed) return refuse(parsed.error().at(place));
  rule r{.truth = [e = *parsed](const configuration& c) { return e.truth(c); },
         .reads = {},
         .text = detail::quote(text)};
  for (const std::string& name : parsed->names()) {
    const auto index = index_of(name);
    if (!index) return refuse({place + ": no parameter is named " + detail::quote(name)});
    r.reads.push_back(*index);
  }
  const detail::expression_check checked(*parsed, parameters_, is_condition);
  if (!checked.mistake().empty()) return refuse({place + ": " + checked.mistake()});
  return r;
}

PLEACH_DETAIL_INLINE std::optional<bool> space::rule::at(const detail::point& p,
                                                         const configuration& c) const {
  const auto is_active = [&](std::size_t i) { return p[i] != detail::inactive; };
  if (std::all_of(reads.begin(), reads.end(), is_active)) return truth(c);
  configuration active;
  for (const std::size_t i : reads) {
    const setting& s = c.begin()[static_cast<std::ptrdiff_t>(i)];
    if (is_active(i)) active.set(s.name, s.value);
  }
  return truth(active);
}

PLEACH_DETAIL_INLINE void space::index_restriction() {
  listed_.reset();
  if (!only_ || !validate()) return;
  std::vector<std::uint64_t> hashes;
  for (const configuration& c : *only_) {
    if (conditions_.empty() && c.size() == parameters_.size()) {
      hashes.push_back(c.hash());
    } else if (const auto p = encode(c)) {
      hashes.push_back(decode(*p).hash());
    }
  }
  std::sort(hashes.begin(), hashes.end());
  listed_ = std::make_shared<const std::vector<std::uint64_t>>(std::move(hashes));
}

PLEACH_DETAIL_INLINE bool space::is_listed(const configuration& settled) const {
  return !listed_ || std::binary_search(listed_->begin(), listed_->end(), settled.hash());
}

}  // namespace pleach
