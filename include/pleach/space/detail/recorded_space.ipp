#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/space/recorded_space.hpp>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// Some tuners write every value as text. The hash is the same for "17" and 17, or "True" and true.
inline std::uint64_t hash_of_meaning(const value& v) {
  if (!v.is_text()) return v.hash();
  const std::string text = lower(trim(v.text()));
  if (text == "true" || text == "false") return value(text == "true").hash();
  if (const auto whole = parse_number<std::int64_t>(text)) return value(*whole).hash();
  const auto real = is_long_integer(text) ? std::nullopt : parse_number<double>(text);
  return real ? value(*real).hash() : v.hash();
}

/// Whether a parameter can take a value of the same meaning as `v`.
class value_test {
 public:
  explicit value_test(const parameter& p) : parameter_(&p) {
    for (const value& v : p.values()) listed_.insert(hash_of_meaning(v));
  }

  bool operator()(const value& v) const {
    if (!listed_.empty()) return listed_.contains(hash_of_meaning(v));
    const auto number = v.is_text() ? parse_number<double>(v.text()) : std::nullopt;
    return parameter_->coordinate_of(number ? value(*number) : v).has_value();
  }

 private:
  const parameter* parameter_;
  std::unordered_set<std::uint64_t> listed_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE recorded_space::recorded_space(std::vector<entry> rows,
                                                    std::vector<std::string> warnings)
    : rows_(std::move(rows)), warnings_(std::move(warnings)) {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (!index_.emplace(rows_[i].configuration.hash(), i).second) continue;
    if (const auto time = rows_[i].time_ms) best_ms_ = std::min(*time, best_ms_.value_or(*time));
  }
}

PLEACH_DETAIL_INLINE std::optional<std::size_t> recorded_space::row_of(
    const configuration& c) const {
  const auto found = index_.find(c.hash());
  return found == index_.end() ? std::nullopt : std::optional(found->second);
}

PLEACH_DETAIL_INLINE pleach::space recorded_space::space() const {
  std::vector<parameter> parameters;
  for (const setting& first : rows_.empty() ? configuration{} : rows_[0].configuration) {
    std::vector<value> values;
    std::unordered_set<std::uint64_t> seen;
    for (const entry& row : rows_) {
      const value& v = row.configuration[first.name];
      if (seen.insert(v.hash()).second) values.push_back(v);
    }
    parameters.emplace_back(first.name, std::move(values));
  }
  std::vector<configuration> only;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (row_of(rows_[i].configuration) == i) only.push_back(rows_[i].configuration);
  }
  return pleach::space(std::move(parameters)).restrict_to(std::move(only));
}

PLEACH_DETAIL_INLINE result<detail::hint_function> recorded_space::hint_for(
    const pleach::space& other) const {
  std::vector<std::pair<std::string, std::string>> shared;  // the name here, and there
  std::vector<detail::value_test> takes;
  for (const setting& mine : rows_.empty() ? configuration{} : rows_[0].configuration) {
    for (const parameter& theirs : other.parameters()) {
      if (detail::lower(mine.name) != detail::lower(theirs.name())) continue;
      shared.emplace_back(mine.name, theirs.name());
      takes.emplace_back(theirs);
    }
  }
  if (shared.empty()) return error{"it has no parameter in common with the space to be searched"};
  const auto misfit = [&](const entry& row) {
    std::size_t i = 0;
    while (i < shared.size() && takes[i](row.configuration[shared[i].first])) ++i;
    return i;
  };
  if (std::none_of(rows_.begin(), rows_.end(),
                   [&](const entry& row) { return misfit(row) == shared.size(); })) {
    const std::string& name = shared[misfit(rows_[0])].first;
    return error{"none of its rows is in the space to be searched; the first has " + name + "=" +
                 detail::clip(rows_[0].configuration[name].text(), 80)};
  }

  const auto key = [shared](const configuration& c, bool here) {
    std::uint64_t hash = 0;
    for (const auto& [mine, theirs] : shared)
      hash = detail::combine(hash, detail::hash_of_meaning(c[here ? mine : theirs]));
    return hash;
  };
  auto fractions = std::make_shared<std::unordered_map<std::uint64_t, double>>();
  for (const entry& row : rows_) {
    double& fraction = (*fractions)[key(row.configuration, true)];
    if (row.time_ms) fraction = std::max(fraction, best_ms_.value_or(0) / *row.time_ms);
  }
  return detail::hint_function([key, fractions](const configuration& c) -> std::optional<double> {
    const auto found = fractions->find(key(c, false));
    return found == fractions->end() ? std::nullopt : std::optional(found->second);
  });
}

PLEACH_DETAIL_INLINE detail::replay_run detail::replay(const recorded_space& table,
                                                       space_search search, std::size_t budget,
                                                       std::uint64_t seed) {
  detail::replay_run run;
  while (run.rows.size() < budget) {
    const auto next = search.ask(seed);
    const auto row = next ? table.row_of(*next) : std::nullopt;
    if (!next || !row) break;
    const std::optional<double> time = table.rows()[*row].time_ms;
    table.rows()[*row].tell(search);
    run.rows.push_back(*row);
    if (time && (!run.best || time < table.rows()[*run.best].time_ms)) run.best = row;
  }
  return run;
}

}  // namespace pleach
