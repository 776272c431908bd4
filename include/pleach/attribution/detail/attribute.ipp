#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/attribution/attribute.hpp>
#include <pleach/attribution/detail/sampled_term.hpp>
#include <pleach/attribution/intervals/cells.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

class attribution_builder {
 public:
  static constexpr double max_mobius_terms = 100'000;

  attribution_builder(const observed_game& game, const cells& data,
                      const attribution_options& options)
      : data_(data),
        options_(options),
        n_(game.players.size()),
        out_{.players = game.players,
             .coalitions = data.all().size(),
             .units = data.mean_units(),
             .banzhaf = std::vector<std::optional<estimate>>(n_),
             .shapley = std::vector<std::optional<estimate>>(n_)} {
    for (std::size_t i = 0; i < n_; ++i) {
      for (std::size_t j = i + 1; j < n_; ++j)
        out_.pairs.push_back({.i = i, .j = j, .sigma = mobius_of(only(i) | only(j), tests(2))});
    }
  }

  [[nodiscard]] bool complete() const { return data_.all().size() - 1 == everyone(n_); }

  void add_exact() {
    std::vector<double> table;
    table.reserve(data_.all().size());
    for (const cell& c : data_.all()) table.push_back(c.mean);
    const indices b = *banzhaf(table);
    const indices s = *shapley(table);
    const std::vector<double> of_value = shapley_weights(n_ - 1);
    const std::vector<double> of_pair = shapley_weights(std::max<std::size_t>(n_, 2) - 2);
    const auto exact = [&](double value, coalition players, const std::vector<double>* by_size) {
      const double even =
          std::ldexp(1.0, static_cast<int>(size_of(players)) - static_cast<int>(n_));
      const auto weight = [&](coalition c) {
        return parity(players, c) * (by_size ? (*by_size)[size_of(c & ~players) + 2] : even);
      };
      return within_range(with_interval(value, data_.noise(weight), tests(size_of(players))),
                          players);
    };
    for (std::size_t i = 0; i < n_; ++i) {
      out_.banzhaf[i] = exact(b.value(i), only(i), nullptr);
      out_.shapley[i] = exact(s.value(i), only(i), &of_value);
    }
    for (attribution::pair_terms& p : out_.pairs) {
      p.banzhaf_interaction = exact(b.pair(p.i, p.j), only(p.i) | only(p.j), nullptr);
      p.shapley_interaction = exact(s.pair(p.i, p.j), only(p.i) | only(p.j), &of_pair);
    }
  }

  void add_estimated(const any_estimator& estimator) {
    out_.method = attribution::method_type::estimated;
    estimator(data_, n_, [&](const sampled_term& t) {
      std::optional<spread> error = t.sampling;
      if (const auto noise = data_.noise([&](std::size_t k) { return t.weights[k]; });
          noise && error) {
        spread_sum sum;
        sum.add(*error);
        sum.add(*noise);
        error = sum.total();
      }
      const auto i = static_cast<std::size_t>(std::countr_zero(t.players));
      const auto j = static_cast<std::size_t>(std::bit_width(t.players)) - 1;
      const auto place =
          i == j ? 0 : static_cast<std::size_t>(&out_.pair(i, j) - out_.pairs.data());
      estimate e = with_interval(t.value(data_), error, tests(size_of(t.players)));
      e.value = std::clamp(e.value * t.shrink, e.low.value_or(e.value), e.high.value_or(e.value));
      (i == j ? out_.banzhaf[i] : out_.pairs[place].banzhaf_interaction) =
          within_range(e, t.players);
      out_.assumes = t.assumes;
    });
    say_what_is_unknown();
  }

  result<attribution> finish() && {
    std::vector<coalition> wanted;
    double work = 0;
    for (const cell& c : data_.all()) {
      if (c.members == 0 || size_of(c.members) > options_.mobius_order) continue;
      wanted.push_back(c.members);
      work += std::exp2(static_cast<double>(size_of(c.members))) +
              (data_.repeats() ? static_cast<double>(data_.all().size()) * out_.units : 0);
    }
    if (static_cast<double>(wanted.size()) > max_mobius_terms || work > 2e9) {
      return error{std::to_string(wanted.size()) +
                   " Möbius terms are too many for this table; ask for a lower order"};
    }
    std::sort(wanted.begin(), wanted.end(), [](coalition a, coalition b) {
      return std::pair(size_of(a), a) < std::pair(size_of(b), b);
    });
    const double count =
        options_.simultaneous ? static_cast<double>(wanted.size() * options_.games) : 1;
    for (const coalition members : wanted) {
      if (const std::optional<estimate> m = mobius_of(members, count))
        out_.mobius.push_back({.members = members, .coefficient = *m});
    }
    return std::move(out_);
  }

 private:
  /// A term of k players is a mean of k-th differences, so among shares it is at most 2^(k-1).
  [[nodiscard]] estimate within_range(estimate e, coalition players) const {
    if (!data_.are_shares()) return e;
    const double most = std::ldexp(0.5, static_cast<int>(size_of(players)));
    e.value = std::clamp(e.value, -most, most);
    if (e.low) e.low = std::clamp(*e.low, -most, most);
    if (e.high) e.high = std::clamp(*e.high, -most, most);
    return e;
  }

  void say_what_is_unknown() {
    std::vector<std::string> unknown;
    std::vector<std::string> last_in;
    const auto whole = data_.find(everyone(n_));
    for (std::size_t i = 0; i < n_; ++i) {
      if (out_.banzhaf[i]) continue;
      unknown.push_back(quote(out_.players[i]));
      if (const auto without = data_.find(everyone(n_) & ~only(i)); whole && without)
        last_in.push_back(unknown.back() + " " +
                          short_text(data_.all()[*whole].mean - data_.all()[*without].mean, 4));
    }
    if (!unknown.empty())
      out_.warnings.push_back("these coalitions give no Banzhaf value for " + join(unknown, ", ") +
                              ", since they cannot tell it from interactions; observe their "
                              "complements too, or coalitions drawn at random");
    if (!last_in.empty())
      out_.warnings.push_back(
          "leaving a player out shows only what it adds to all the others, which is "
          "its value if no players interact: " +
          join(last_in, ", "));
    if (out_.assumes == attribution::assumption::no_triples)
      out_.warnings.emplace_back(
          "coalitions are missing, so the terms assume that no three players interact");
  }

  /// How many intervals must hold together with one of a term of this order.
  [[nodiscard]] double tests(std::size_t order) const {
    return options_.simultaneous
               ? static_cast<double>((order == 1 ? n_ : n_ * (n_ - 1) / 2) * options_.games)
               : 1;
  }

  /// It needs only the coalition's own parts, so an incomplete table may still give it.
  [[nodiscard]] std::optional<estimate> mobius_of(coalition members, double count) const {
    double value = 0;
    for (coalition part = members;; part = (part - 1) & members) {
      const auto k = data_.find(part);
      if (!k) return std::nullopt;
      value += parity(members, part) * data_.all()[*k].mean;
      if (part == 0) break;
    }
    const auto weight = [&](std::size_t k) {
      const coalition c = data_.all()[k].members;
      return (c & ~members) == 0 ? parity(members, c) : 0;
    };
    return within_range(with_interval(value, data_.noise(weight), count), members);
  }

  const cells& data_;
  const attribution_options& options_;
  std::size_t n_;
  attribution out_;
};

PLEACH_DETAIL_INLINE result<attribution> attribute_with(const observed_game& game,
                                                        const attribution_options& options,
                                                        const any_estimator& estimator) {
  if (options.games == 0) return error{"games is 0, but must be at least 1"};
  const auto data = cells::of(game);
  PLEACH_DETAIL_TRY(data);
  attribution_builder builder(game, *data, options);
  if (builder.complete()) {
    builder.add_exact();
  } else {
    builder.add_estimated(estimator);
  }
  return std::move(builder).finish();
}

}  // namespace pleach::detail
