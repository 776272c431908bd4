#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/space/detail/sobol_indices.hpp>
#include <pleach/space/models/budget_model.hpp>
#include <pleach/space/surrogate.hpp>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach::detail {

/// `space_search`, which has the contracts, with the further handles that the tuner needs.
class point_search {
 public:
  using filter = std::function<bool(const configuration&)>;

  point_search(pleach::space s, std::vector<hint_function> hints, surrogate own)
      : space_(std::move(s)), own_(std::move(own)) {
    space_.validate().value();
    if (auto all = list_points(space_)) {
      is_listed_ = true;
      listed_ = std::move(*all);
      for (const point& p : listed_) hashes_.push_back(hash_of(p));
    } else {
      sampler_ = point_sampler(space_);
    }
    model_ = gaussian_model(space_, std::move(hints), listed_, sampler_);
  }

  /// With a `budget`, a point is worth only as much as it is likely to meet the limits.
  std::optional<configuration> ask(std::uint64_t seed, std::span<const configuration> pending,
                                   const filter& allowed, const budget_model* budget = nullptr) {
    std::vector<point> under_way;
    for (const configuration& c : pending) {
      if (auto p = space_.encode(c)) under_way.push_back(std::move(*p));
    }
    const std::size_t begun = seen_.size() + under_way.size();
    round r{.random = random_source(seed, begun),
            .under_way = under_way,
            .allowed = allowed,
            .by = strategy::surrogate,
            .budget = budget};
    if (model_.has_hints() && begun < hinted_points) {
      r.by = strategy::hints;
    } else if (leaders_.empty() || (!model_.has_hints() && begun < random_points)) {
      r.by = strategy::chance;
    } else if (own_.predict_) {
      r.by = strategy::own;
    } else if (const auto planned = pick_planned(r, begun)) {
      return space_.decode(*planned);
    } else {
      update_model();
      model_.expect(space_, under_way);
    }
    // The model can be sure and wrong, so some steps try the best point with one value changed.
    const bool local = is_listed_ && r.by == strategy::surrogate && begun % local_period == 0;
    // Where many results tie for best, the model would go on finding more of the same. It then
    // looks further afield: with more doubt, and among a few random points, since the points of
    // most doubt are all corners. A hint knows better where else to look.
    r.afield = is_listed_ && r.by == strategy::surrogate && !local && !model_.has_hints() &&
               model_.ties() >= plateau_ties;
    auto found = local ? pick_listed(r, &seen_[model_.leader()].at) : std::nullopt;
    r.asks_late = !is_listed_;
    if (r.asks_late) found = pick_drawn(r);
    r.asks_late = false;
    if (!found) found = is_listed_ ? pick_listed(r, nullptr) : pick_drawn(r);
    hope_.reset();
    if (found && r.by == strategy::surrogate)
      hope_ = model_.gain_of(model_.rows(space_, {&*found, 1}));
    return found ? std::optional(space_.decode(*found)) : std::nullopt;
  }

  void tell(const configuration& c, std::optional<double> performance) {
    if (!index_of(c)) store(c, level_of(performance, 0));
  }

  void revise(const configuration& c, std::optional<double> performance, double error) {
    store(c, level_of(performance, error));
  }

  std::optional<estimate> believed(const configuration& c) {
    const auto index = index_of(c);
    const measured_level m = index ? believed(*index) : measured_level{};
    if (!m.level) return std::nullopt;
    const double reach = 1.96 * m.error;
    return estimate{.value = std::exp(*m.level),
                    .low = std::exp(*m.level - reach),
                    .high = std::exp(*m.level + reach)};
  }

  /// The model's expected improvement falls too fast in a rough space. So it is mixed with the
  /// slope of what is left to gain, taken as 5 / n of the best result's lead over the median after
  /// n trials.
  [[nodiscard]] std::optional<double> expected_gain() const {
    if (typical_.count() <= random_points || leaders_.empty()) return std::nullopt;
    const double lead =
        std::max(0.0, 1 - std::exp(typical_.get() - *seen_[leaders_.front()].level));
    const auto n = static_cast<double>(seen_.size());
    // A few results that happen to tie must not end a space's share of the trials for good.
    constexpr double usual_lead = 0.2;
    constexpr double its_weight = 2;  // in results
    const double slope = 5 * (n * lead + its_weight * usual_lead) / (n + its_weight) / (n * n);
    constexpr double slopes_weight = 0.25;
    return std::lerp(hope_.value_or(slope), slope, slopes_weight);
  }

  [[nodiscard]] std::vector<pleach::detail::importance> importance() const {
    constexpr std::size_t wanted = 512;
    random_source random(0);
    std::vector<point> around;
    for (std::size_t tries = 0; around.size() < wanted && tries < 100 * wanted; ++tries) {
      auto p = listed_.empty() ? sampler_.anywhere(space_, random)
                               : listed_[random.below(listed_.size())];
      if (p) around.push_back(std::move(*p));
    }
    return importance_of(space_, seen_, around);
  }

  [[nodiscard]] std::optional<std::size_t> index_of(const configuration& c) const {
    const auto p = space_.encode(c);
    const auto found = p ? told_.find(hash_of(*p)) : told_.end();
    return found == told_.end() ? std::nullopt : std::optional(found->second);
  }

  /// Returns the index of `c` in `seen_`, if it is in the space.
  std::optional<std::size_t> store(const configuration& c, const measured_level& m) {
    auto p = space_.encode(c);
    if (!p) return std::nullopt;
    const auto [at, is_new] = told_.try_emplace(hash_of(*p), seen_.size());
    if (is_new) {
      seen_.push_back({m, std::move(*p)});
      model_.note(seen_);
      if (m.level) typical_.add(*m.level);
    }
    store(at->second, m);
    return at->second;
  }

  void store(std::size_t index, const measured_level& m) {
    constexpr std::size_t most_leaders = 16;  // more than are used, as some will be revised down
    // The model weighs each result by the error that it had when it was noted.
    const bool lost_its_weight = m.error > 2 * seen_[index].error && seen_[index].error > 0;
    static_cast<measured_level&>(seen_[index]) = m;
    if (lost_its_weight) model_.note_all(seen_);
    model_is_current_ = false;
    std::erase(leaders_, index);
    if (!m.level) return;
    const auto worse = [&](std::size_t i) { return seen_[i].level < m.level; };
    leaders_.insert(std::find_if(leaders_.begin(), leaders_.end(), worse), index);
    if (leaders_.size() > most_leaders) leaders_.pop_back();
  }

  /// What `seen_[index]` is worth in the light of its neighbours.
  measured_level believed(std::size_t index) {
    if (own_.predict_ || seen_[index].error == 0 || seen_.size() < trusted_points ||
        leaders_.empty())
      return seen_[index];
    update_model();
    return model_.believed(index).value_or(seen_[index]);
  }

  [[nodiscard]] const measured_level& stored(std::size_t index) const { return seen_[index]; }
  [[nodiscard]] const std::vector<result_at>& results() const noexcept { return seen_; }

 private:
  static constexpr std::size_t random_points = 4;
  static constexpr std::size_t hinted_points = 3;
  static constexpr std::size_t local_period = 3;
  static constexpr std::size_t plateau_ties = 6;
  static constexpr std::size_t afield_points = 64;
  /// With fewer results, the model cannot be trusted to correct a measurement.
  static constexpr std::size_t trusted_points = 13;

  enum class strategy : std::uint8_t { chance, hints, surrogate, own, plan };
  struct round {
    random_source random;
    const std::vector<point>& under_way;
    const filter& allowed;
    strategy by;
    const budget_model* budget;
    bool afield = false;
    bool asks_late = false;  ///< `allowed` sees only the best candidates, since it may be slow.
  };

  void update_model() {
    if (!std::exchange(model_is_current_, true)) model_.update(space_, seen_);
  }

  static measured_level level_of(std::optional<double> performance, double error) {
    if (!performance || !is_positive(*performance)) return {};
    return {.level = std::log(*performance), .error = is_positive(error) ? error : 0};
  }

  [[nodiscard]] bool is_open(const point& p, std::uint64_t hash, const round& r) const {
    return !told_.contains(hash) && std::count(r.under_way.begin(), r.under_way.end(), p) == 0 &&
           (!r.allowed || r.asks_late || r.allowed(space_.decode(p)));
  }

  /// Powers of two suit most hardware. They get better odds at first, and results soon outweigh
  /// that.
  std::vector<float> default_merit(const matrix<float>& rows, round& r) const {
    if (r.by == strategy::hints) return model_.hinted(rows);
    std::vector<float> scores(rows.rows());
    float odds_weight = 1.5F;
    if (r.by == strategy::surrogate) {
      const float boldness = r.afield ? 3 : 1;
      scores = is_listed_ ? model_.improvement_of_listed(boldness)
                          : model_.improvement_of(rows, boldness);
      odds_weight = 20 / (20 + static_cast<float>(seen_.size()));
    } else {
      // The highest after adding Gumbel noise is a draw with these odds.
      for (float& score : scores) {
        const float lot = std::clamp(static_cast<float>(r.random.uniform()), 1e-9F, 1 - 1e-7F);
        score = -std::log(-std::log(lot));
      }
    }
    add_scaled(scores, odds_weight, model_.powers_of_two(rows));
    return scores;
  }

  /// The logarithm of each point's expected improvement under the user's surrogate.
  [[nodiscard]] std::vector<float> own_merit(std::span<const point> points) const {
    std::vector<tried_point> tried;
    tried.reserve(seen_.size());
    for (const result_at& r : seen_)
      tried.push_back({.configuration = space_.decode(r.at), .level = r.level, .error = r.error});
    std::vector<configuration> candidates;
    candidates.reserve(points.size());
    for (const point& p : points) candidates.push_back(space_.decode(p));

    const std::vector<forecast> forecasts = own_.predict_(tried, candidates);
    if (forecasts.size() != points.size()) {
      raise("the surrogate gave " + std::to_string(forecasts.size()) + " forecasts for " +
            std::to_string(points.size()) + " candidates");
    }
    constexpr double least_doubt = 1e-6;  // keeps the order of forecasts that have none
    const double best = seen_[leaders_.front()].level.value_or(0);
    std::vector<float> lead(points.size());
    std::vector<float> deviation(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      const forecast& f = forecasts[i];
      if (!is_finite(f.level) || !is_finite(f.deviation))
        raise("the surrogate's forecast for {" + candidates[i].text() + "} is not finite");
      lead[i] = static_cast<float>(f.level - best);
      deviation[i] = static_cast<float>(std::max(f.deviation, least_doubt));
    }
    return log_expected_improvement(std::move(lead), std::move(deviation));
  }

  /// The listed points are known by their rows already.
  std::vector<float> merit(const std::vector<point>& points, round& r) const {
    if (r.by == strategy::plan) return r.budget->merit(points);
    std::vector<float> scores = r.by == strategy::own ? own_merit(points)
                                : is_listed_          ? default_merit(model_.listed_rows(), r)
                                             : default_merit(model_.rows(space_, points), r);
    if (r.budget != nullptr && r.by >= strategy::surrogate)
      add_scaled(scores, 1.0F, r.budget->log_chances(points));
    return scores;
  }

  static bool differ_once(const point& a, const point& b) {
    const auto first = std::mismatch(a.begin(), a.end(), b.begin());
    return first.first != a.end() && std::equal(first.first + 1, a.end(), first.second + 1);
  }

  /// With `beside`, only among the points that differ from it in one parameter.
  std::optional<point> pick_listed(round& r, const point* beside) const {
    const std::vector<float> scores = merit(listed_, r);
    std::optional<std::size_t> best;
    const auto consider = [&](std::size_t i) {
      if ((!best || scores[i] > scores[*best]) &&
          (beside == nullptr || differ_once(listed_[i], *beside)) &&
          is_open(listed_[i], hashes_[i], r))
        best = i;
    };
    for (std::size_t k = 0; r.afield && k < afield_points; ++k)
      consider(r.random.below(listed_.size()));
    if (!best) {
      for (std::size_t i = 0; i < listed_.size(); ++i) consider(i);
    }
    return best ? std::optional(listed_[*best]) : std::nullopt;
  }

  /// Adds up to `count` open points from `draw`, giving up after `patience` tries for each.
  template <class Draw>
  void gather(std::vector<point>& points, std::size_t count, std::size_t patience, round& r,
              Draw draw) const {
    const std::size_t wanted = points.size() + count;
    for (std::size_t tries = 0; points.size() < wanted && tries < count * patience; ++tries) {
      if (auto p = draw(); p && is_open(*p, hash_of(*p), r)) points.push_back(std::move(*p));
    }
  }

  std::optional<point> pick_drawn(round& r) const {
    std::vector<point> points;
    const auto anywhere = [&] { return sampler_.anywhere(space_, r.random); };
    const auto near = [&](std::size_t i) { return sampler_.near(space_, seen_[i].at, r.random); };
    gather(points, 256, 20, r, anywhere);
    const bool guided = r.by == strategy::surrogate || r.by == strategy::own;
    if (guided) {
      const std::size_t leader = r.by == strategy::own ? leaders_.front() : model_.leader();
      const std::size_t few = std::min<std::size_t>(leaders_.size(), 5);
      gather(points, 256, 20, r,
             [&] { return near(r.random.chance(0.2) ? leader : leaders_[r.random.below(few)]); });
    }
    // Under tight constraints, valid points are easiest to find beside known ones.
    if (points.empty() && !seen_.empty())
      gather(points, 32, 2000, r, [&] { return near(r.random.below(seen_.size())); });
    if (points.empty()) gather(points, 1, 200'000, r, anywhere);
    if (points.empty()) return std::nullopt;
    return climb(std::move(points), guided ? 4 : 0, r);
  }

  /// The best of `points` and of the neighbours that so many steps from them reach.
  std::optional<point> climb(std::vector<point> points, int steps, round& r) const {
    constexpr std::size_t kept = 4;
    for (;; --steps) {
      std::vector<point> best;
      for (const std::size_t i : ranking(merit(points, r), 8 * kept)) {
        if (best.size() < kept &&
            (!r.asks_late || !r.allowed || r.allowed(space_.decode(points[i]))))
          best.push_back(points[i]);
      }
      if (best.empty()) return std::nullopt;
      if (steps == 0) return best.front();
      points = best;
      gather(points, 96, 10, r,
             [&] { return sampler_.near(space_, best[r.random.below(best.size())], r.random); });
    }
  }

  /// The budget's own model takes most turns while the speed adds up, and a few otherwise.
  [[nodiscard]] std::optional<point> pick_planned(round r, std::size_t begun) const {
    constexpr std::size_t period = 8;
    if (r.budget == nullptr || r.budget->adds_up() == (begun % period == 0)) return std::nullopt;
    r.by = strategy::plan;
    std::vector<point> points;
    // The best candidates are much alike. A plan that acts on all of the model's doubt, taken as it
    // is, tries the values that one unlucky run has talked the model out of.
    if (begun % 2 == 1)
      gather(points, 1, 8, r, [&] { return r.budget->plan(space_, r.random, 1.5); });
    if (!points.empty()) return points.front();
    gather(points, 32, 2, r, [&] { return r.budget->plan(space_, r.random, r.random.uniform()); });
    gather(points, 64, 10, r, [&] {
      return sampler_.near(space_, seen_[leaders_[r.random.below(leaders_.size())]].at, r.random);
    });
    return points.empty() ? std::nullopt : climb(std::move(points), 4, r);
  }

  pleach::space space_;
  surrogate own_;  ///< If the user gave one, `model_` only serves the first points.
  bool is_listed_ = false;
  std::vector<point> listed_;
  std::vector<std::uint64_t> hashes_;
  point_sampler sampler_;
  gaussian_model model_;
  std::vector<result_at> seen_;
  std::unordered_map<std::uint64_t, std::size_t> told_;  ///< From a point's hash into `seen_`.
  std::vector<std::size_t> leaders_;                     ///< The best few of `seen_`, best first.
  running_median typical_;                               ///< Of the first results.
  std::optional<double> hope_;  ///< The expected improvement of the point last asked for.
  bool model_is_current_ = false;
};

}  // namespace pleach::detail
