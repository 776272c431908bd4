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
        effort_(search_effort::for_shapes(order_.size())),
        places_(order_.size()),
        relative_(relative),
        seed_(seed) {
    for (shape_layout::group& shapes : domain_.layout.regions(effort_.shapes_per_region)) {
      for (const std::size_t s : shapes) places_[s] = regions_.size();
      regions_.push_back({.shapes = std::move(shapes)});
    }
  }

  /// From now on a configuration's first run costs so many runs more, on whichever shape.
  void price(double build_runs, bool may_build) {
    const bool was_dear = is_dear();
    build_runs_ = build_runs;
    for (region& r : regions_) {
      if (is_dear() != was_dear) r.search.reset();
      r.weighed = r.weighed && is_dear() == was_dear && may_build == may_build_;
    }
    may_build_ = may_build;
  }

  [[nodiscard]] const shape_domain& domain() const noexcept { return domain_; }
  [[nodiscard]] const shape_results& results() const noexcept { return results_; }

  /// None when nothing is left.
  std::optional<shape_point> ask() {
    random_source random(seed_, results_.all().size());
    if (!has_enough_for_a_model()) {
      if (auto run = is_dear() ? first_builds(random) : random_run(random)) return run;
      if (!is_dear()) return std::nullopt;
    }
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
    const std::size_t kernels = results_.kernels().size();
    if (!results_.add(std::move(result))) return;
    for (region& other : regions_) {
      if (!is_dear() || results_.kernels().size() == kernels) break;
      other.weighed = false;  // the build serves it too
      if (&other != &r && kernels >= other.rebuilt_at) other.search.reset();
    }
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
    const double typical =
        times.empty() || times.size() == domain_.shapes.size() ? 1 : median(times);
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
      const region_model model(domain_, results_, r.shapes, effort_);
      for (const std::size_t shape : r.shapes) {
        std::vector<shape_point> row;
        row.reserve(points.size());
        for (const point& p : points) row.push_back({.shape = shape, .point = p});
        const std::vector<float> means = model.mean(domain_.rows(row), results_);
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
  static constexpr std::size_t random_runs = 10;
  static constexpr std::size_t random_builds = 3;
  static constexpr std::size_t runs_per_turn = 4;

  struct region {
    shape_layout::group shapes{};
    std::size_t results = 0;
    std::size_t refit_at = 0;
    std::size_t rebuilt_at = 0;  ///< The same by the kernels of all regions.
    std::optional<region_search> search{};
    std::optional<promising_run> next{};
    bool weighed = false;  ///< Whether `next` is up to date.
  };

  region& region_of(std::size_t shape) { return regions_[places_[shape]]; }
  [[nodiscard]] bool is_dear() const { return build_runs_ >= 2; }

  /// A few random configurations, each on the shapes of one model.
  std::optional<shape_point> first_builds(random_source& random) const {
    std::vector<point> pool = results_.kernels();
    if (may_build_ && pool.size() <= random_builds) {
      std::vector<point> others =
          candidate_points(domain_, results_, {}, effort_.candidates, random);
      random.shuffle(others);
      pool.insert(pool.end(), others.begin(), others.end());
    }
    for (const point& p : pool) {
      for (const std::size_t shape :
           std::span(order_).first(std::min(order_.size(), effort_.shapes_per_region))) {
        shape_point at{.shape = shape, .point = p};
        if (results_.find(at) == nullptr && domain_.allows(shape, domain_.space.decode(p)))
          return at;
      }
    }
    return std::nullopt;
  }

  /// A first result on a shape compares nothing, and neither does a failure among failures.
  [[nodiscard]] bool has_enough_for_a_model() const {
    if (is_dear()) return results_.kernels().size() > random_builds + 1;
    std::size_t comparisons = 0;
    for (std::size_t s = 0; s < domain_.shapes.size(); ++s) {
      if (results_.best_time(s)) comparisons += results_.count(s) - 1;
    }
    return comparisons + 1 >= random_runs;
  }

  /// The shapes take turns, with a few runs each.
  std::optional<shape_point> random_run(random_source& random) const {
    std::vector<point> pool = candidate_points(domain_, results_, {}, effort_.candidates, random);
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
      r.search.emplace(domain_, results_, r.shapes, effort_, is_dear(), random);
      r.refit_at = r.results + r.results / effort_.growth + 2;
      r.rebuilt_at = results_.kernels().size() + results_.kernels().size() / effort_.growth;
    }
    return *r.search;
  }

  void weigh(region& r, const std::vector<double>& parts, random_source& random) {
    r.weighed = true;
    if (r.results == 0) return;
    const auto best = [&] {
      const region_search& search = search_of(r, random);
      return is_dear()
                 ? search.best_buy(results_, parts,
                                   build_runs_ / static_cast<double>(regions_.size()), may_build_)
                 : search.best_run(results_, r.shapes, parts);
    };
    r.next = best();
    if (r.next) return;
    r.search.reset();  // all that it followed has run
    r.next = best();
  }

  shape_domain domain_;
  shape_results results_;
  shape_layout::group order_;
  search_effort effort_;
  std::vector<region> regions_;
  std::vector<std::size_t> places_;  ///< Each shape's region.
  double build_runs_ = 0;
  bool may_build_ = true;
  bool relative_;
  std::uint64_t seed_;
};

}  // namespace pleach::detail
