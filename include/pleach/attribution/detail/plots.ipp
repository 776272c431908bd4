#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <pleach/attribution/display/plots.hpp>
#include <pleach/attribution/display/svg.hpp>
#include <pleach/detail/linkage.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

inline std::string label_of(std::string_view name) { return clip(name, 36); }

inline double label_room(std::span<const std::string> names) {
  std::size_t longest = 1;
  for (const std::string& n : names) longest = std::max(longest, text_width(label_of(n)));
  return svg::letter_width * static_cast<double>(longest);
}

inline void include_term(axis& values, const std::optional<estimate>& t) {
  if (!t) return;
  values.include(t->low.value_or(t->value));
  values.include(t->high.value_or(t->value));
}

inline bool has_intervals(const attribution& a) {
  return std::any_of(a.banzhaf.begin(), a.banzhaf.end(),
                     [](const std::optional<estimate>& t) { return t && t->low; });
}

inline std::string titled(std::string_view what, std::string_view group) {
  return std::string(what) + (group.empty() ? "" : ", group " + label_of(group));
}

/// White at 0, blue towards +1 and orange towards -1.
inline std::string diverging(double x) {
  const auto channel = [&](int blue, int orange) {
    return static_cast<int>(255 + std::abs(x) * ((x > 0 ? blue : orange) - 255));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0x00, 0xb8), channel(0x66, 0x48),
                     channel(0xa6, 0x00));
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string detail::banzhaf_svg(const attribution& a, std::string_view group) {
  constexpr double top = 62, row = 28, span = 440;
  const double left = 28 + detail::label_room(a.players);
  const double bottom = top + row * static_cast<double>(a.players.size());
  detail::axis x;
  for (const std::optional<estimate>& t : a.banzhaf) detail::include_term(x, t);
  x.place(left, left + span);

  detail::svg plot(left + span + 100, bottom + 34, detail::titled("Banzhaf values", group),
                   fmt::format("{}, {}", name(a.method),
                               detail::has_intervals(a) ? "with 95% intervals"
                                                        : "with no repeats to give intervals"));
  for (const double tick : x.ticks()) {
    plot.line(x(tick), top, x(tick), bottom, detail::svg::faint);
    plot.centred(x(tick), bottom + 14, detail::short_text(tick));
  }
  const double scale = detail::largest_term(a);
  for (std::size_t i = 0; i < a.players.size(); ++i) {
    const double y = top + row * (static_cast<double>(i) + 0.5);
    const std::optional<estimate>& t = a.banzhaf[i];
    plot.ending(left - 12, y, detail::label_of(a.players[i]));
    plot.ending(left + span + 84, y, t ? detail::scaled_text(t->value, scale, 3) : "undefined");
    if (!t) continue;
    plot.box(std::min(x(0), x(t->value)), y - 9, std::abs(x(t->value) - x(0)), 18,
             detail::diverging(t->value > 0 ? 0.65 : -0.65));
    if (!t->low || !t->high) continue;
    plot.line(x(*t->low), y, x(*t->high), y, detail::svg::ink, 1.5);
    for (const double end : {*t->low, *t->high})
      plot.line(x(end), y - 4, x(end), y + 4, detail::svg::ink, 1.5);
  }
  plot.line(x(0), top, x(0), bottom, detail::svg::ink);
  return plot.finish();
}

PLEACH_DETAIL_INLINE std::string detail::pairs_svg(const attribution& a, std::string_view group) {
  double scale = 0;
  for (const attribution::pair_terms& p : a.pairs) {
    for (const std::optional<estimate>& t : {p.sigma, p.banzhaf_interaction})
      scale = std::max(scale, t ? std::abs(t->value) : 0);
  }
  if (scale < 1e-12 * detail::largest_term(a))
    scale = detail::largest_term(a);  // do not paint rounding errors
  constexpr double top = 62, high = 32;
  const double wide =
      std::max(56.0, detail::svg::letter_width *
                         static_cast<double>(detail::scaled_text(scale, scale, 3).size() + 3));
  const auto n = static_cast<double>(a.players.size());
  const double room = detail::label_room(a.players);
  const double left = 28 + room;
  detail::svg plot(left + wide * n + 16, top + high * n + (room < wide ? 34 : room + 24),
                   detail::titled("Pair terms", group),
                   std::string("Banzhaf interaction below the diagonal, sigma above") +
                       (detail::has_intervals(a) ? "; * the interval excludes 0" : ""));
  for (std::size_t i = 0; i < a.players.size(); ++i) {
    const double y = top + high * static_cast<double>(i);
    const double middle = left + wide * (static_cast<double>(i) + 0.5);
    plot.ending(left - 12, y + high / 2, detail::label_of(a.players[i]));
    if (room < wide) plot.centred(middle, top + high * n + 14, a.players[i]);
    if (room >= wide) plot.upright(middle, top + high * n + 8, detail::label_of(a.players[i]));
    for (std::size_t j = 0; j < a.players.size(); ++j) {
      const double x = left + wide * static_cast<double>(j);
      plot.box(x + 1, y + 1, wide - 2, high - 2, detail::svg::faint);
      if (i == j) continue;
      const std::optional<estimate>& t =
          i > j ? a.pair(i, j).banzhaf_interaction : a.pair(i, j).sigma;
      if (t) plot.box(x + 1, y + 1, wide - 2, high - 2, detail::diverging(t->value / scale));
      plot.centred(
          x + wide / 2, y + high / 2,
          t ? detail::scaled_text(t->value, scale, 3) + (t->above(0) || t->below(0) ? "*" : "")
            : "-",
          t && std::abs(t->value) > 0.7 * scale ? "white" : detail::svg::ink);
    }
  }
  return plot.finish();
}

PLEACH_DETAIL_INLINE std::string detail::groups_svg(std::span<const attribution> games,
                                                    std::span<const std::string> groups) {
  if (games.empty() || games.size() != groups.size()) detail::raise("each game needs a group");
  constexpr double top = 66, bottom = 366, left = 76;
  const std::vector<std::string>& players = games[0].players;
  const auto count = static_cast<double>(games.size());
  const double step = std::clamp(90.0, 480 / count, 1100 / count);
  const double right = left + step * count;
  const double room = detail::label_room(groups);
  detail::axis y;
  for (const attribution& a : games) {
    for (const std::optional<estimate>& t : a.banzhaf) detail::include_term(y, t);
  }
  y.place(bottom, top);

  const auto n = static_cast<double>(players.size());
  detail::svg plot(
      right + 56 + detail::label_room(players),
      std::max(bottom + (room < step ? 34 : room + 24), top + 20 * n + 8),
      "Banzhaf values across groups",
      detail::has_intervals(games[0]) ? "with 95% intervals" : "with no repeats to give intervals");
  for (const double tick : y.ticks()) {
    plot.line(left, y(tick), right, y(tick), tick == 0 ? detail::svg::ink : detail::svg::faint);
    plot.ending(left - 8, y(tick), detail::short_text(tick));
  }
  const auto centre = [&](std::size_t g) { return left + step * (static_cast<double>(g) + 0.5); };
  for (std::size_t g = 0; g < games.size(); g += static_cast<std::size_t>(std::ceil(16 / step))) {
    if (room < step) plot.centred(centre(g), bottom + 16, groups[g]);
    if (room >= step) plot.upright(centre(g), bottom + 8, detail::label_of(groups[g]));
  }
  for (std::size_t i = 0; i < players.size(); ++i) {
    const std::string_view colour = detail::series_colours[i % detail::series_colours.size()];
    const double aside = (static_cast<double>(i) - (n - 1) / 2) *
                         std::min(8.0, step / 2 / n);  // so that intervals do not hide each other
    for (std::size_t g = 0; g < games.size(); ++g) {
      const std::optional<estimate>& t = games[g].banzhaf[i];
      if (!t) continue;
      const double x = centre(g) + aside;
      if (const std::optional<estimate> before =
              g > 0 ? games[g - 1].banzhaf[i] : std::optional<estimate>{})
        plot.line(x - step, y(before->value), x, y(t->value), colour, 1.5);
      if (t->low && t->high) plot.line(x, y(*t->low), x, y(*t->high), colour);
      plot.marker(x, y(t->value), i, colour);
    }
    plot.marker(right + 24, top + 20 * static_cast<double>(i), i, colour);
    plot.text(right + 36, top + 20 * static_cast<double>(i), detail::label_of(players[i]));
  }
  return plot.finish();
}

}  // namespace pleach
