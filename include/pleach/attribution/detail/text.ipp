#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/attribution/display/text.hpp>
#include <pleach/detail/csv.hpp>
#include <pleach/detail/linkage.hpp>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE double largest_term(const attribution& a) {
  double largest = 0;
  for (const std::optional<estimate>& t : a.banzhaf)
    largest = std::max(largest, t ? std::abs(t->value) : 0);
  for (const attribution::pair_terms& p : a.pairs)
    largest = std::max(largest, p.banzhaf_interaction ? std::abs(p.banzhaf_interaction->value) : 0);
  return largest > 0 ? largest : 1;
}

PLEACH_DETAIL_INLINE std::string scaled_text(double x, double scale, int digits) {
  const int decimals = digits - 1 - static_cast<int>(std::floor(std::log10(scale)));
  if (decimals > 8 || decimals < -6) return fmt::format("{: .{}e}", x, digits - 1);
  const bool vanishes =
      std::abs(x) * std::pow(10.0, std::max(decimals, 0)) < 0.5;  // and would show as -0.00
  return fmt::format("{: .{}f}", vanishes ? 0.0 : x, std::max(decimals, 0));
}

PLEACH_DETAIL_INLINE std::string term_text(const std::optional<estimate>& t, double scale) {
  if (!t) return " -";
  if (!t->low || !t->high) return scaled_text(t->value, scale, 4);
  const std::string above = scaled_text(*t->high - t->value, scale, 4);
  const std::string mark = t->above(0) || t->below(0) ? " *" : "";
  if (above == scaled_text(t->value - *t->low, scale, 4))
    return scaled_text(t->value, scale, 4) + " ±" + above + mark;
  // A value that was shrunk, or whose interval ends at the edge of its range, is off centre.
  return fmt::format("{} ({} to {}){}", scaled_text(t->value, scale, 4),
                     trim(scaled_text(*t->low, scale, 4)), trim(scaled_text(*t->high, scale, 4)),
                     mark);
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string detail::attribution_text(const attribution& a,
                                                          std::size_t max_pairs) {
  const auto cell = [scale = detail::largest_term(a)](const std::optional<estimate>& t) {
    return detail::term_text(t, scale);
  };
  std::vector<std::vector<std::string>> rows{{"player", " banzhaf", " shapley"}};
  for (std::size_t i = 0; i < a.players.size(); ++i)
    rows.push_back({a.players[i], cell(a.banzhaf[i]), cell(a.shapley[i])});

  std::vector<attribution::pair_terms> pairs = a.pairs;
  if (pairs.size() > max_pairs) {
    const auto size = [](const attribution::pair_terms& p) {
      return p.banzhaf_interaction ? std::abs(p.banzhaf_interaction->value) : -1;
    };
    std::sort(pairs.begin(), pairs.end(),
              [&](const attribution::pair_terms& x, const attribution::pair_terms& y) {
                return std::tuple(size(y), x.i, x.j) < std::tuple(size(x), y.i, y.j);
              });
    pairs.resize(max_pairs);
  }
  if (!pairs.empty())
    rows.insert(rows.end(),
                {{}, {"pair", " sigma", " banzhaf interaction", " shapley interaction"}});
  for (const attribution::pair_terms& p : pairs) {
    rows.push_back({a.players[p.i] + "+" + a.players[p.j], cell(p.sigma),
                    cell(p.banzhaf_interaction), cell(p.shapley_interaction)});
  }
  if (pairs.size() < a.pairs.size())
    rows.push_back({fmt::format("and {} smaller", a.pairs.size() - pairs.size())});
  if (!a.mobius.empty()) rows.insert(rows.end(), {{}, {"coalition", " Möbius coefficient"}});
  for (const attribution::mobius_term& m : a.mobius)
    rows.push_back({detail::coalition_text(m.members, a.players), cell(m.coefficient)});
  return fmt::format(
      "{}, from {} coalitions with {:.3g} independent observation{} each{}\n{}", name(a.method),
      a.coalitions, a.units, a.units == 1 ? "" : "s",
      a.assumes == attribution::assumption::uniform_sample ? ", taken as a uniform sample"
      : a.assumes == attribution::assumption::no_triples   ? ", if no three players interact"
                                                           : "",
      detail::text_table(rows));
}

PLEACH_DETAIL_INLINE std::string detail::attribution_csv(std::span<const attribution> games,
                                                         std::span<const std::string> groups) {
  std::string out = "group,index,players,value,low,high\n";
  for (std::size_t g = 0; g < games.size(); ++g) {
    const attribution& a = games[g];
    const auto row = [&](const char* index, coalition members, const std::optional<estimate>& t) {
      const auto number = detail::csv_number;
      out +=
          fmt::format("{},{},{},{}\n", detail::csv_text(g < groups.size() ? groups[g] : ""), index,
                      detail::csv_text(detail::coalition_text(members, a.players)),
                      t ? number(t->value) + "," + number(t->low) + "," + number(t->high) : ",,");
    };
    for (std::size_t i = 0; i < a.players.size(); ++i)
      row("banzhaf", detail::only(i), a.banzhaf[i]);
    for (std::size_t i = 0; i < a.players.size(); ++i)
      row("shapley", detail::only(i), a.shapley[i]);
    for (const attribution::pair_terms& p : a.pairs)
      row("sigma", detail::only(p.i) | detail::only(p.j), p.sigma);
    for (const attribution::pair_terms& p : a.pairs)
      row("banzhaf_interaction", detail::only(p.i) | detail::only(p.j), p.banzhaf_interaction);
    for (const attribution::pair_terms& p : a.pairs)
      row("shapley_interaction", detail::only(p.i) | detail::only(p.j), p.shapley_interaction);
    for (const attribution::mobius_term& m : a.mobius) row("mobius", m.members, m.coefficient);
  }
  return out;
}

}  // namespace pleach
