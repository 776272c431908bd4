// The workings of `regression`.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <pleach/attribution/detail/coalition_source.hpp>
#include <pleach/attribution/detail/design.hpp>
#include <pleach/attribution/detail/shrinkage.hpp>
#include <pleach/attribution/detail/walsh_fit.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

struct regression_fit {
  std::size_t max_interactions = 0;
  bool shrink = false;

  void operator()(const cells& data, std::size_t players, const term_sink& emit) const {
    const bool paired = is_paired(data, players);
    std::vector<double> importance(players, 1);
    for (const std::size_t order : {1U, 2U}) {
      part p{.data = data, .players = players, .order = order, .paired = paired};
      fit(p, importance, emit);
    }
  }

 private:
  /// The design matrix may have this many entries: 400 MB.
  static constexpr std::size_t max_entries = 50'000'000;

  /// The rows that say something about the terms of one order.
  struct part {
    const cells& data;
    std::size_t players;
    std::size_t order;
    bool paired;

    /// In sorted order, the complement of cell k is the k-th from the end.
    [[nodiscard]] std::size_t rows() const { return data.all().size() / (paired ? 2 : 1); }
    [[nodiscard]] double mirror_sign() const { return order == 1 ? -1 : 1; }
    [[nodiscard]] bool holds_order(std::size_t size) const {
      return !paired || size % 2 == order % 2;
    }

    [[nodiscard]] double worth(std::size_t k) const {
      const auto& all = data.all();
      const auto above_first = [&](std::size_t i) { return all[i].mean - all[0].mean; };
      return paired ? (above_first(k) + mirror_sign() * above_first(all.size() - 1 - k)) / 2
                    : above_first(k);
    }

    /// The outermost coalitions are often unlike all others, and are sampled on purpose. So they
    /// stay out of the fit, where it can spare them. This is the depth from which rows are fitted.
    [[nodiscard]] std::size_t fitted_depth(std::size_t free) const {
      const auto is_edge = [&](const cell& c) { return depth(c.members) == 1; };
      const auto edges =
          static_cast<std::size_t>(std::count_if(data.all().begin(), data.all().end(), is_edge));
      const auto spares = [&](std::size_t count) { return rows() >= free + free / 2 + count + 2; };
      if (edges == 2 * players && affords_edges(data.all().size(), players) && spares(edges + 2))
        return 2;
      return spares(2) ? 1 : 0;
    }

    [[nodiscard]] std::size_t depth(coalition members) const { return depth_of(members, players); }

    [[nodiscard]] std::vector<coalition> free_terms() const {
      std::vector<coalition> terms;
      if (holds_order(0)) terms.push_back(0);
      for (std::size_t i = 0; i < players; ++i) {
        if (holds_order(1)) terms.push_back(only(i));
        for (std::size_t j = 0; order == 2 && j < i; ++j) terms.push_back(only(i) | only(j));
      }
      return terms;
    }
  };

  void fit(const part& p, std::vector<double>& importance, const term_sink& emit) const {
    const std::vector<coalition> free = p.free_terms();
    // With fewer rows than pairs, hardly any pair is fixed by the data.
    if (p.order == 2 &&
        (p.players < 2 || p.rows() < free.size() || p.rows() * free.size() > max_entries))
      return;
    const std::size_t depth = p.fitted_depth(free.size());
    std::vector<std::size_t> inner;
    std::vector<std::size_t> outer;
    for (std::size_t k = 0; k < p.rows(); ++k)
      (p.depth(p.data.all()[k].members) >= depth ? inner : outer).push_back(k);
    std::vector<coalition> rows;
    Eigen::VectorXd y(std::ssize(inner));
    for (const std::size_t k : inner) {
      y[std::ssize(rows)] = p.worth(k);
      rows.push_back(p.data.all()[k].members);
    }
    const double centre = p.holds_order(0) ? y.mean() : 0;
    const double unit = std::max(std::sqrt((y.array() - centre).square().mean()), 1e-150);
    y = (y.array() - centre) / unit;

    const auto [fixed, values] = without_interactions(rows, y, free, importance);
    const double freedom = static_cast<double>(rows.size()) - std::round(fixed.sum());
    if (p.order == 1) importance = importance_of(values.tail(static_cast<Eigen::Index>(p.players)));

    const std::size_t room =
        freedom < 1 ? 0 : std::min(max_interactions, max_entries / rows.size());
    const walsh_fit full(rows, y, free, likeliest(p, importance, room), importance);
    walsh_fit::by_row fitted = full.rows();
    const Eigen::MatrixXd weights =
        weights_of_all_rows(p, full, std::move(fitted.weights), free, inner, outer);
    const Eigen::ArrayXd errors = fitted.held_out_errors * unit;
    std::vector<sampled_term> found;
    for (Eigen::Index t = 0; t < std::ssize(free); ++t) {
      const coalition players = free[static_cast<std::size_t>(t)];
      if (size_of(players) != p.order || fixed[t] < 1 - 1e-5) continue;
      const Eigen::ArrayXd w = weights.col(t) * (p.order == 1 ? 2 : 4);
      // Where a few rows make most of the variance, it is poorly known, and the interval widens.
      // The fourth power of a normal error is, on average, three times its variance squared.
      spread_sum sum;
      for (std::size_t r = 0; r < inner.size(); ++r)
        sum.add({.variance = std::pow(w.data()[inner[r]] * errors.data()[r], 2), .freedom = 3});
      const spread s = sum.total();
      found.push_back({.players = players, .weights = cell_weights(p, w)});
      if (freedom >= 1)
        found.back().sampling = {.variance = unseen_part(p.data, p.players) * s.variance,
                                 .freedom = std::min(freedom, s.freedom)};
    }
    if (shrink && freedom >= 1) shrink_together(p.data, found);
    for (const sampled_term& t : found) emit(t);
  }

  /// How far the rows fix each free term, and its coefficient.
  static std::pair<Eigen::ArrayXd, Eigen::VectorXd> without_interactions(
      std::span<const coalition> rows, const Eigen::VectorXd& y, const std::vector<coalition>& free,
      const std::vector<double>& importance) {
    const walsh_fit plain(rows, y, free, {}, importance);
    return {plain.fixed(), plain.coefficients()};
  }

  static void shrink_together(const cells& data, std::vector<sampled_term>& terms) {
    Eigen::ArrayXd values(std::ssize(terms));
    Eigen::ArrayXd variances(std::ssize(terms));
    for (std::size_t k = 0; k < terms.size(); ++k) {
      values.data()[k] = terms[k].value(data);
      variances.data()[k] = terms[k].sampling.value_or(spread{}).variance;
    }
    const Eigen::ArrayXd factors = shrink_factors(values, variances);
    for (std::size_t k = 0; k < terms.size(); ++k) terms[k].shrink = factors.data()[k];
  }

  /// A row that was left out of the fit adds its own error, with just the weight that it has in the
  /// complete table.
  static Eigen::MatrixXd weights_of_all_rows(const part& p, const walsh_fit& fitted,
                                             Eigen::MatrixXd of_inner,
                                             std::span<const coalition> free,
                                             const std::vector<std::size_t>& inner,
                                             const std::vector<std::size_t>& outer) {
    Eigen::MatrixXd weights(static_cast<Eigen::Index>(p.rows()), of_inner.cols());
    for (const std::size_t k : outer) {
      const coalition members = p.data.all()[k].members;
      const Eigen::RowVectorXd own = walsh_design({&members, 1}, free) *
                                     std::ldexp(p.paired ? 2.0 : 1.0, -static_cast<int>(p.players));
      weights.row(static_cast<Eigen::Index>(k)) = own;
      of_inner -= fitted.weights_at(members) * own;
    }
    Eigen::Index row = 0;
    for (const std::size_t k : inner)
      weights.row(static_cast<Eigen::Index>(k)) = of_inner.row(row++);
    return weights;
  }

  static std::vector<double> cell_weights(const part& p, const Eigen::ArrayXd& of_rows) {
    std::vector<double> weights(of_rows.begin(), of_rows.end());
    if (!p.paired) return weights;
    for (double& w : weights) w /= 2;
    for (std::size_t k = p.rows(); k > 0; --k) weights.push_back(p.mirror_sign() * weights[k - 1]);
    return weights;
  }

  /// Players who matter alone tend to be those who interact.
  static std::vector<double> importance_of(const Eigen::VectorXd& values) {
    const double typical = std::max(values.cwiseAbs().mean(), 1e-12);
    const Eigen::ArrayXd importance = (values.array().abs() / typical + 0.5) / 1.5;
    return {importance.begin(), importance.end()};
  }

  /// The `count` higher terms with the largest product of importances, by a beam search over order.
  static std::vector<coalition> likeliest(const part& p, const std::vector<double>& importance,
                                          std::size_t count) {
    using scored = std::pair<double, coalition>;
    const auto keep_best = [](std::vector<scored>& terms, std::size_t most) {
      std::sort(terms.rbegin(), terms.rend());
      terms.resize(std::min(terms.size(), most));
    };
    std::vector<scored> chosen;
    std::vector<scored> level{{1, 0}};
    for (std::size_t size = 1; size <= std::min<std::size_t>(p.players, 9); ++size) {
      std::vector<scored> next;
      for (const auto& [score, t] : level) {
        for (auto i = static_cast<std::size_t>(std::bit_width(t)); i < p.players; ++i)
          next.emplace_back(score * importance[i] * 0.3, t | only(i));
      }
      keep_best(next, 4 * count);
      if (size > p.order && p.holds_order(size))
        chosen.insert(chosen.end(), next.begin(), next.end());
      level = std::move(next);
    }
    keep_best(chosen, count);
    std::vector<coalition> terms(chosen.size());
    std::transform(chosen.begin(), chosen.end(), terms.begin(),
                   [](const scored& s) { return s.second; });
    return terms;
  }
};

}  // namespace pleach::detail
