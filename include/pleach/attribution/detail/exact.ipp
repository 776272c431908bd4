#pragma once

#include <cstddef>
#include <pleach/attribution/detail/signed_sums.hpp>
#include <pleach/attribution/exact.hpp>
#include <pleach/detail/linkage.hpp>
#include <span>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE result<indices> banzhaf(std::span<const double> table) {
  const auto n = detail::players_of(table);
  PLEACH_DETAIL_TRY(n);
  indices out = detail::signed_sums(table, *n);
  const auto count = static_cast<double>(table.size());
  for (std::size_t i = 0; i < *n; ++i) {
    for (std::size_t j = i; j < *n; ++j) out.pair(i, j) *= (i == j ? 2 : 4) / count;
  }
  return out;
}

PLEACH_DETAIL_INLINE result<indices> sigma(std::span<const double> table) {
  const auto n = detail::players_of(table);
  PLEACH_DETAIL_TRY(n);
  indices out(*n);
  for (std::size_t i = 0; i < *n; ++i) {
    out.value(i) = table[detail::only(i)] - table[0];
    for (std::size_t j = 0; j < i; ++j)
      out.pair(i, j) =
          (table[detail::only(i) | detail::only(j)] - table[detail::only(j)]) - out.value(i);
  }
  return out;
}

PLEACH_DETAIL_INLINE result<std::vector<double>> mobius(std::span<const double> table) {
  PLEACH_DETAIL_TRY(detail::players_of(table));
  std::vector<double> m(table.begin(), table.end());
  for (std::size_t bit = 1; bit < m.size(); bit *= 2) {
    for (std::size_t base = 0; base < m.size(); base += 2 * bit) {
      for (std::size_t k = base; k < base + bit; ++k) m[k + bit] -= m[k];
    }
  }
  return m;
}

namespace detail {

PLEACH_DETAIL_INLINE std::vector<double> shapley_weights(std::size_t others) {
  std::vector<double> w(others + 5);
  w[2] = 1 / static_cast<double>(others + 1);
  for (std::size_t s = 1; s <= others; ++s)
    w[s + 2] = w[s + 1] * static_cast<double>(s) / static_cast<double>(others + 1 - s);
  return w;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<indices> shapley(std::span<const double> table) {
  const auto players = detail::players_of(table);
  PLEACH_DETAIL_TRY(players);
  const std::size_t n = *players;
  indices out(n);
  if (n == 0) return out;

  std::vector<double> by_size(n + 1);
  for (coalition s = 0; s < table.size(); ++s) by_size[detail::size_of(s)] += table[s] - table[0];
  const auto plain = [&](auto weight) {
    double sum = 0;
    for (std::size_t t = 0; t <= n; ++t) sum += weight(t) * by_size[t];
    return sum;
  };
  std::vector<double> scaled(table.size());
  const auto with_signs = [&](auto weight) {
    for (coalition s = 0; s < table.size(); ++s)
      scaled[s] = weight(detail::size_of(s)) * (table[s] - table[0]);
    return detail::signed_sums(scaled, n);
  };

  const std::vector<double> u = detail::shapley_weights(n - 1);
  const double base = plain([&](std::size_t t) { return (u[t + 1] - u[t + 2]) / 2; });
  const indices own = with_signs([&](std::size_t t) { return (u[t + 1] + u[t + 2]) / 2; });
  for (std::size_t i = 0; i < n; ++i) out.value(i) = base + own.value(i);
  if (n == 1) return out;

  const std::vector<double> w = detail::shapley_weights(n - 2);
  const double neither = plain([&](std::size_t t) { return (w[t] - 2 * w[t + 1] + w[t + 2]) / 4; });
  const indices each = with_signs([&](std::size_t t) { return (w[t] - w[t + 2]) / 4; });
  const indices both =
      with_signs([&](std::size_t t) { return (w[t] + 2 * w[t + 1] + w[t + 2]) / 4; });
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      out.pair(i, j) = neither + each.value(i) + each.value(j) + both.pair(i, j);
  }
  return out;
}

}  // namespace pleach
