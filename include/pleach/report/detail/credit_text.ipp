#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/report/credit_text.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// A term in logarithms, as the factor that it stands for.
inline std::string factor_of(const std::optional<estimate>& t) {
  if (!t) return "-";
  const auto raised = [](std::optional<double> x) {
    return x ? std::optional(std::exp(std::min(*x, 20.0))) : x;
  };
  return speedup_text(
      {.value = std::exp(t->value), .low = raised(t->low), .high = raised(t->high)});
}

inline std::string pairs_text(const credit& c) {
  constexpr std::size_t max_shown = 8;
  if (c.game.pairs.empty()) return "";
  std::vector<std::pair<double, std::vector<std::string>>> found;
  bool known = false;
  for (const attribution::pair_terms& p : c.game.pairs) {
    const std::optional<estimate>& t = p.banzhaf_interaction;
    known = known || (t && t->low);
    if (!t || !(t->above(0) || t->below(0)) || std::abs(t->value) <= c.options.tolerance) continue;
    found.push_back({-std::abs(t->value),
                     {c.game.players[p.i] + " + " + c.game.players[p.j], factor_of(t),
                      t->value > 0 ? "help each other" : "duplicate each other"}});
  }
  if (found.empty())
    return known ? "No two changes clearly help or duplicate each other.\n"
                 : "The budget is too small to say anything of pairs.\n";
  std::sort(found.begin(), found.end());
  std::vector<std::vector<std::string>> rows;
  for (std::size_t k = 0; k < std::min(found.size(), max_shown); ++k)
    rows.push_back(found[k].second);
  if (found.size() > max_shown)
    rows.push_back({fmt::format("and {} more", found.size() - max_shown)});
  return "Pairs, beyond the product of their own worths\n" + text_table(rows);
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string credit_text(const credit& c) {
  if (c.changes.empty()) return "";
  std::vector<std::vector<std::string>> rows{
      {"change", "worth, over all subsets", "in the best state"}};
  std::vector<std::string> dropped;
  for (std::size_t i = 0; i < c.changes.size(); ++i) {
    const credit::change& k = c.changes[i];
    rows.push_back({c.game.players[i], detail::factor_of(c.game.banzhaf[i]),
                    k.still_gives ? speedup_text(*k.still_gives) : "it cannot be left out",
                    k.pays ? "" : "no longer pays"});
    if (!k.in_smallest) dropped.push_back(c.game.players[i]);
  }
  std::string out =
      fmt::format("Credit ({}; {}, from {} subsets)\n{}{}", name(c.origin), name(c.game.method),
                  c.subsets, detail::text_table(rows), detail::pairs_text(c));
  if (c.failed_subsets > 0) {
    out += fmt::format(
        "Subsets that failed, or broke a constraint or a limit: {}. They {}.\n", c.failed_subsets,
        c.options.failed_subsets == credit_options::failed_subset::no_gain ? "count as no gain"
                                                                           : "are left out");
  }
  if (!c.smallest_speedup) return out + "No smaller subset was found that is as fast.\n";
  return out + fmt::format("As fast, at {}, without: {}\n", speedup_text(*c.smallest_speedup),
                           detail::printable(detail::join(dropped, ", ")));
}

}  // namespace pleach
