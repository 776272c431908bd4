// Finding the valid points of a space: all of them where that is affordable, else by chance.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <pleach/space/space.hpp>
#include <vector>

namespace pleach::detail {

inline constexpr double max_scanned_points = 1e6;         ///< About a second with constraints.
inline constexpr std::size_t max_listed_points = 50'000;  ///< The surrogate keeps 1.3 kB for each.

inline std::uint64_t hash_of(const point& p) {
  std::uint64_t hash = 0;
  for (const double x : p) hash = combine(hash, x == 0 ? 0 : std::bit_cast<std::uint64_t>(x));
  return hash;
}

/// Visits valid points in order, the last parameter changing fastest and real ones held at their
/// minimum, while `visit` returns true. Returns whether it came to the end.
template <class Visit>
bool scan(const space& s, Visit visit) {
  const std::vector<parameter>& all = s.parameters();
  point raw;
  for (const parameter& each : all) raw.push_back(each.first());
  for (std::size_t scanned = 0; static_cast<double>(scanned) < max_scanned_points; ++scanned) {
    point p = raw;
    bool fresh = s.admit(p);
    // Of the points that differ only in inactive parameters, take the first.
    for (std::size_t i = 0; i < p.size(); ++i)
      fresh = fresh && (p[i] != inactive || raw[i] == all[i].first());
    if (fresh && !visit(p)) return false;
    std::size_t i = raw.size();
    for (; i > 0 &&
           (all[i - 1].is_real() || raw[i - 1] - all[i - 1].first() + 1 >= all[i - 1].count());
         --i) {
      raw[i - 1] = all[i - 1].first();
    }
    if (i == 0) return true;
    raw[i - 1] += 1;
  }
  return false;
}

/// None if `c`, which `restrict_to` lists, breaks a constraint.
inline std::optional<point> listed_point(const space& s, const configuration& c) {
  auto p = s.encode(c);
  if (!p) return std::nullopt;
  for (std::size_t i = 0; i < p->size(); ++i) {
    if ((*p)[i] == inactive) (*p)[i] = s.parameters()[i].first();
  }
  return s.admit(*p) ? p : std::nullopt;
}

/// Every valid point, or none if there are too many to list.
inline std::optional<std::vector<point>> list_points(const space& s) {
  std::vector<point> points;
  if (const auto* only = s.restriction()) {
    for (const configuration& c : *only) {
      if (auto p = listed_point(s, c)) points.push_back(std::move(*p));
    }
    return points;
  }
  double product = 1;
  for (const parameter& each : s.parameters()) {
    product *= each.count();
    if (each.is_real() || product > max_scanned_points) return std::nullopt;
  }
  const bool whole = scan(s, [&](const point& p) {
    points.push_back(p);
    return points.size() <= max_listed_points;
  });
  return whole ? std::optional(std::move(points)) : std::nullopt;
}

/// One uniform draw; none if it breaks a constraint.
inline std::optional<point> draw_point(const space& s, random_source& random) {
  point p;
  for (const parameter& each : s.parameters()) p.push_back(each.draw(random));
  return s.admit(p) ? std::optional(std::move(p)) : std::nullopt;
}

/// Gives each inactive coordinate a value, as `space::admit` needs.
inline void activate_all(const space& s, point& p, random_source& random) {
  for (std::size_t i = 0; i < p.size(); ++i) {
    if (p[i] == inactive) p[i] = s.parameters()[i].draw(random);
  }
}

/// `p` with a few parameters moved; none if that breaks a constraint.
inline std::optional<point> draw_near(const space& s, point p, random_source& random) {
  const std::vector<parameter>& all = s.parameters();
  activate_all(s, p, random);
  do {
    const std::size_t i = random.below(p.size());
    p[i] = all[i].draw_near(p[i], random);
  } while (random.chance(0.5));
  return s.admit(p) ? std::optional(std::move(p)) : std::nullopt;
}

/// A draw whose values rise or fall with the parameters' order, or all stand alike: the shapes
/// that constraints between neighbours ask for, and that chance almost never gives.
inline std::optional<point> draw_ordered(const space& s, random_source& random) {
  std::vector<double> parts(s.parameters().size(), random.uniform());
  if (random.chance(0.9)) {
    // One draw from each of as many bands, so that no two values are equal if there is room.
    const auto bands = static_cast<double>(parts.size());
    const double slack = random.uniform();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const double even = static_cast<double>(i) / std::max(bands - 1, 1.0);
      parts[i] = even + slack * ((static_cast<double>(i) + random.uniform()) / bands - even);
    }
    if (random.chance(0.5)) std::reverse(parts.begin(), parts.end());
  }
  point p;
  for (const parameter& each : s.parameters()) p.push_back(each.part_way(parts[p.size()]));
  return s.admit(p) ? std::optional(std::move(p)) : std::nullopt;
}

/// Moves one value at a time, never breaking more constraints than before, until none is broken.
inline std::optional<point> repair(const space& s, random_source& random, int moves) {
  const std::vector<parameter>& all = s.parameters();
  point p;
  for (const parameter& each : all) p.push_back(each.draw(random));
  std::size_t broken = s.breaches(p);
  for (; broken > 0 && moves > 0; --moves) {
    point moved = p;
    const std::size_t i = random.below(p.size());
    moved[i] = random.chance(0.5) ? all[i].draw(random) : all[i].draw_near(p[i], random);
    if (const std::size_t now = s.breaches(moved); now <= broken) {
      p = std::move(moved);
      broken = now;
    }
  }
  return broken == 0 && s.admit(p) ? std::optional(std::move(p)) : std::nullopt;
}

/// Some valid point of a space in which those are rare.
inline std::optional<point> find_point(const space& s) {
  point first;
  for (const parameter& each : s.parameters()) first.push_back(each.first());
  if (s.admit(first)) return first;
  random_source random(0);
  std::optional<point> found;
  for (int attempt = 0; !found && attempt < 1000; ++attempt) found = draw_ordered(s, random);
  for (int attempt = 0; !found && attempt < 4; ++attempt) found = repair(s, random, 50'000);
  return found;
}

/// The first valid configuration in order or, where that is too far off, any.
inline result<configuration> first_valid(const space& s) {
  PLEACH_DETAIL_TRY(s.validate());
  if (const auto* only = s.restriction()) {
    for (const configuration& c : *only) {
      if (const auto p = listed_point(s, c)) return s.decode(*p);
    }
    return error{"no configuration was found that meets the constraints"};
  }
  std::optional<point> found;
  const bool came_to_end = scan(s, [&](const point& p) {
    found = p;
    return false;
  });
  const auto is_real = [](const parameter& p) { return p.is_real(); };
  if (!came_to_end || std::any_of(s.parameters().begin(), s.parameters().end(), is_real)) {
    random_source random(0);
    for (int attempt = 0; !found && attempt < 100'000; ++attempt) found = draw_point(s, random);
    if (!found) found = find_point(s);
  }
  if (!found) return error{"no configuration was found that meets the constraints"};
  return s.decode(*found);
}

}  // namespace pleach::detail
