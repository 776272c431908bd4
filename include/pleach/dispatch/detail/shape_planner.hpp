// The order of runs in a search over shapes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/dispatch/detail/region_search.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A few random configurations on a few shapes begin the model. Then each other shape gets the
/// model's favourite, and from there on runs go where the weighted total stands to gain most.
class shape_planner {
 public:
  /// With `relative`, a shape's part of the total is its weight, however long it takes.
  shape_planner(shape_domain domain, bool relative, std::uint64_t seed)
      : domain_(std::move(domain)),
        results_(domain_.shapes.size()),
        order_(domain_.layout.spread_order()),
        relative_(relative),
        seed_(seed) {
    for (shape_layout::group& shapes : domain_.layout.regions(shapes_per_region))
      regions_.push_back({.shapes = std::move(shapes)});
  }

  [[nodiscard]] const shape_domain& domain() const noexcept { return domain_; }
  [[nodiscard]] const shape_results& results() const noexcept { return results_; }

  /// None when nothing is left.
  std::optional<shape_point> ask() {
    random_source random(seed_, results_.all().size());
    if (!has_enough_for_a_model()) return random_run(random);
    if (auto first = first_run(random)) return first;
    const std::vector<double> parts = stakes();
    const region* best = nullptr;
    for (region& r : regions_) {
      if (!r.weighed) weigh(r, parts, random);
      if (r.next && (best == nullptr || r.next->gain > best->next->gain)) best = &r;
    }
    return best != nullptr ? std::optional(best->next->at) : std::nullopt;
  }

  void tell(shape_result result) {
    region& r = region_of(result.at.shape);
    if (!results_.add(std::move(result))) return;
    r.weighed = false;
    ++r.results;
    if (r.results >= r.refit_at) r.search.reset();
    if (r.search) r.search->learn(domain_, results_);
  }

  /// Each shape's part of the weighted total, as far as its time is known.
  [[nodiscard]] std::vector<double> stakes() const {
    std::vector<double> times;
    for (std::size_t s = 0; s < domain_.shapes.size(); ++s) {
      if (const auto best = results_.best_time(s)) times.push_back(*best);
    }
    const double typical = times.empty() ? 1 : median(times);
    std::vector<double> parts;
    parts.reserve(domain_.shapes.size());
    for (std::size_t s = 0; s < domain_.shapes.size(); ++s)
      parts.push_back(domain_.shapes[s].weight *
                      (relative_ ? 1 : results_.best_time(s).value_or(typical)));
    return parts;
  }

  /// The expected `shape_results::fraction` of each of `points` (a column) on each shape (a row).
  /// It depends only on the results, of which there must be one.
  [[nodiscard]] matrix<float> forecast(const std::vector<point>& points) const {
    matrix<float> fractions(domain_.shapes.size(), points.size());
    for (const region& r : regions_) {
      const region_model model(domain_, results_, r.shapes);
      for (const std::size_t shape : r.shapes) {
        std::vector<shape_point> row;
        row.reserve(points.size());
        for (const point& p : points) row.push_back({.shape = shape, .point = p});
        const std::vector<float> means = model.predict(domain_.rows(row), results_).mean;
        for (std::size_t j = 0; j < row.size(); ++j) {
          const shape_result* known = results_.find(row[j]);
          fractions(shape, j) =
              known != nullptr ? static_cast<float>(results_.fraction(*known)) : means[j];
        }
      }
    }
    return fractions;
  }

 private:
  /// Keeps the model's work for each run bounded, however many shapes there are.
  static constexpr std::size_t shapes_per_region = 32;
  static constexpr std::size_t random_runs = 10;
  static constexpr std::size_t runs_per_turn = 4;

  struct region {
    shape_layout::group shapes{};
    std::size_t results = 0;
    std::size_t refit_at = 0;
    std::optional<region_search> search{};
    std::optional<promising_run> next{};
    bool weighed = false;  ///< Whether `next` is up to date.
  };

  region& region_of(std::size_t shape) {
    return *std::find_if(regions_.begin(), regions_.end(), [&](const region& r) {
      return std::count(r.shapes.begin(), r.shapes.end(), shape) > 0;
    });
  }

  /// A first result on a shape compares nothing, and neither does a failure among failures.
  [[nodiscard]] bool has_enough_for_a_model() const {
    std::size_t comparisons = 0;
    for (std::size_t s = 0; s < domain_.shapes.size(); ++s) {
      if (results_.best_time(s)) comparisons += results_.count(s) - 1;
    }
    return comparisons + 1 >= random_runs;
  }

  /// The shapes take turns, with a few runs each.
  std::optional<shape_point> random_run(random_source& random) const {
    std::vector<point> pool = candidate_points(domain_, results_, {}, random);
    random.shuffle(pool);
    shape_layout::group shapes = order_;

    sort_by(shapes, [&](std::size_t s) { return results_.count(s) / runs_per_turn; });
    for (const std::size_t shape : shapes) {
      for (const point& p : pool) {
        shape_point at{.shape = shape, .point = p};
        if (results_.find(at) == nullptr && domain_.allows(shape, domain_.space.decode(p)))
          return at;
      }
    }
    return std::nullopt;
  }

  std::optional<shape_point> first_run(random_source& random) {
    for (const std::size_t shape : order_) {
      if (results_.count(shape) > 0) continue;
      if (auto at = search_of(region_of(shape), random).favourite(results_, shape)) return at;
    }
    return std::nullopt;
  }

  region_search& search_of(region& r, random_source& random) {
    if (!r.search) {
      r.search.emplace(domain_, results_, r.shapes, random);
      r.refit_at = r.results + r.results / 4 + 2;  // so the last fit costs as much as all before it
    }
    return *r.search;
  }

  void weigh(region& r, const std::vector<double>& parts, random_source& random) {
    r.weighed = true;
    if (r.results == 0) return;
    r.next = search_of(r, random).best_run(results_, r.shapes, parts);
    if (r.next) return;
    r.search.reset();  // all that it followed has run
    r.next = search_of(r, random).best_run(results_, r.shapes, parts);
  }

  shape_domain domain_;
  shape_results results_;
  shape_layout::group order_;
  std::vector<region> regions_;
  bool relative_;
  std::uint64_t seed_;
};

}  // namespace pleach::detail
