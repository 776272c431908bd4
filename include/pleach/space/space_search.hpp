#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/space/importance.hpp>
#include <pleach/space/surrogate.hpp>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach {

/// Bayesian search of one space, by ask and tell and with no campaign: a few random points, then
/// the highest expected improvement under a Gaussian process. `ask` never repeats a configuration.
/// Where results are noisy, `revise` takes each with its error, and again as more runs come in.
///
/// A space of up to 50,000 valid configurations is listed and all are weighed. In a larger one it
/// weighs random points and the neighbours of good ones.
class space_search {
 public:
  using filter = std::function<bool(const configuration&)>;

  /// Raises if the space is not valid: see `space::validate`.
  explicit space_search(pleach::space s, std::vector<hint> hints = {}) : space_(std::move(s)) {
    space_.validate().value();
    if (auto all = detail::list_points(space_)) {
      is_listed_ = true;
      listed_ = std::move(*all);
      for (const detail::point& p : listed_) hashes_.push_back(detail::hash_of(p));
    } else {
      sampler_ = detail::point_sampler(space_);
    }
    model_ = detail::surrogate(space_, std::move(hints), listed_, sampler_);
  }

  /// The next configuration, or none when all are used. It depends only on the arguments and on
  /// what was told. `pending` are those under way, and `allowed` can rule out others.
  std::optional<configuration> ask(std::uint64_t seed, std::span<const configuration> pending = {},
                                   const filter& allowed = {}) {
    std::vector<detail::point> under_way;
    for (const configuration& c : pending) {
      if (auto p = space_.encode(c)) under_way.push_back(std::move(*p));
    }
    const std::size_t begun = seen_.size() + under_way.size();
    round r{random_source(seed, begun), under_way, allowed, strategy::surrogate};
    if (model_.has_hints() && begun < hinted_points) {
      r.by = strategy::hints;
    } else if (leaders_.empty() || (!model_.has_hints() && begun < random_points)) {
      r.by = strategy::chance;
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
    if (!found) found = is_listed_ ? pick_listed(r, nullptr) : pick_drawn(r);
    return found ? std::optional(space_.decode(*found)) : std::nullopt;
  }

  /// `performance` is positive and larger when better, such as a speed-up or 1 / time; none means
  /// that the configuration failed. Only a configuration's first result counts, and one that is
  /// not in the space is ignored.
  void tell(const configuration& c, std::optional<double> performance) {
    if (!index_of(c)) store(c, level_of(performance, 0));
  }

  /// The same for a noisy result, which replaces any earlier one: give the mean of all runs so far,
  /// and its relative standard `error`.
  void revise(const configuration& c, std::optional<double> performance, double error) {
    store(c, level_of(performance, error));
  }

  /// A told configuration's performance in the light of all results; none if it failed. A lucky run
  /// is pulled towards its neighbours. Run again those whose intervals overlap the best one's.
  std::optional<estimate> believed(const configuration& c) {
    const auto index = index_of(c);
    const detail::measured_level m = index ? believed(*index) : detail::measured_level{};
    if (!m.level) return std::nullopt;
    const double reach = 1.96 * m.error;
    return estimate{std::exp(*m.level), std::exp(*m.level - reach), std::exp(*m.level + reach)};
  }

  /// The part of the best time that the next trial saves on average; none before the model is used.
  ///
  /// What is left to gain after n trials is taken as 5 / n of the best result's lead over the
  /// median, and this is its slope. It shares out a budget better than the model's own expected
  /// improvement, which falls too fast in a rough space.
  [[nodiscard]] std::optional<double> expected_gain() const {
    if (typical_.count() <= random_points || leaders_.empty()) return std::nullopt;
    const double lead =
        std::max(0.0, 1 - std::exp(typical_.get() - *seen_[leaders_.front()].level));
    const double n = static_cast<double>(seen_.size()) - static_cast<double>(stale_.size()) / 2;
    // A few results that happen to tie must not end a space's share of the trials for good.
    constexpr double usual_lead = 0.2;
    constexpr double its_weight = 2;  // in results
    return 5 * (n * lead + its_weight * usual_lead) / (n + its_weight) / (n * n);
  }

  /// Which parameters and pairs mattered, largest first. Empty until two results differ.
  [[nodiscard]] std::vector<pleach::importance> importance() const {
    constexpr std::size_t wanted = 512;
    random_source random(0);
    std::vector<detail::point> around;
    for (std::size_t tries = 0; around.size() < wanted && tries < 100 * wanted; ++tries) {
      auto p = listed_.empty() ? sampler_.anywhere(space_, random)
                               : listed_[random.below(listed_.size())];
      if (p) around.push_back(std::move(*p));
    }
    return detail::importance_of(space_, seen_, around);
  }

 private:
  friend class tuner;

  static constexpr std::size_t random_points = 4;
  static constexpr std::size_t hinted_points = 3;
  static constexpr std::size_t local_period = 3;
  static constexpr std::size_t plateau_ties = 6;
  static constexpr std::size_t afield_points = 64;
  /// With fewer results, the model cannot be trusted to correct a measurement.
  static constexpr std::size_t trusted_points = 13;

  enum class strategy : std::uint8_t { chance, hints, surrogate };
  struct round {
    random_source random;
    const std::vector<detail::point>& under_way;
    const filter& allowed;
    strategy by;
    bool afield = false;
  };

  [[nodiscard]] std::optional<std::size_t> index_of(const configuration& c) const {
    const auto p = space_.encode(c);
    const auto found = p ? told_.find(detail::hash_of(*p)) : told_.end();
    return found == told_.end() ? std::nullopt : std::optional(found->second);
  }

  /// Returns the index of `c` in `seen_`, if it is in the space.
  std::optional<std::size_t> store(const configuration& c, const detail::measured_level& m) {
    auto p = space_.encode(c);
    if (!p) return std::nullopt;
    const auto [at, is_new] = told_.try_emplace(detail::hash_of(*p), seen_.size());
    if (is_new) {
      seen_.push_back({m, std::move(*p)});
      model_.note(seen_);
      if (m.level) typical_.add(*m.level);
    }
    store(at->second, m);
    return at->second;
  }

  void store(std::size_t index, const detail::measured_level& m) {
    constexpr std::size_t most_leaders = 16;  // more than are used, as some will be revised down
    static_cast<detail::measured_level&>(seen_[index]) = m;
    model_is_current_ = false;
    std::erase(leaders_, index);
    if (!m.level) return;
    const auto worse = [&](std::size_t i) { return seen_[i].level < m.level; };
    leaders_.insert(std::find_if(leaders_.begin(), leaders_.end(), worse), index);
    if (leaders_.size() > most_leaders) leaders_.pop_back();
  }

  /// A stale result still guides the model, but its configuration may be asked for again.
  void set_stale(std::size_t index, bool stale) {
    if (stale) {
      stale_.insert(index);
    } else {
      stale_.erase(index);
    }
  }
  [[nodiscard]] bool is_stale(const configuration& c) const {
    const auto index = index_of(c);
    return index && stale_.contains(*index);
  }

  void update_model() {
    if (!std::exchange(model_is_current_, true)) model_.update(space_, seen_);
  }

  /// What `seen_[index]` is worth in the light of its neighbours.
  detail::measured_level believed(std::size_t index) {
    if (seen_[index].error == 0 || seen_.size() < trusted_points || leaders_.empty())
      return seen_[index];
    update_model();
    return model_.believed(index).value_or(seen_[index]);
  }

  static detail::measured_level level_of(std::optional<double> performance, double error) {
    if (!performance || !detail::is_positive(*performance)) return {};
    return {std::log(*performance), detail::is_positive(error) ? error : 0};
  }

  [[nodiscard]] bool is_open(const detail::point& p, std::uint64_t hash, const round& r) const {
    const auto told = told_.find(hash);
    return (told == told_.end() || stale_.contains(told->second)) &&
           std::count(r.under_way.begin(), r.under_way.end(), p) == 0 &&
           (!r.allowed || r.allowed(space_.decode(p)));
  }

  /// Powers of two suit most hardware. They get better odds at first, and results soon outweigh
  /// that.
  Eigen::ArrayXf merit(const Eigen::MatrixXf& rows, round& r) const {
    if (r.by == strategy::hints) return model_.hinted(rows);
    const Eigen::ArrayXf log_odds = model_.powers_of_two(rows);
    if (r.by == strategy::surrogate) {
      const float boldness = r.afield ? 3 : 1;
      return (is_listed_ ? model_.improvement_of_listed(boldness)
                         : model_.improvement_of(rows, boldness)) +
             log_odds * (20 / (20 + static_cast<float>(seen_.size())));
    }
    // The highest after adding Gumbel noise is a draw with these odds.
    Eigen::ArrayXf lots(rows.rows());
    for (float& lot : lots) lot = static_cast<float>(r.random.uniform());
    return 1.5F * log_odds - (-lots.max(1e-9F).min(1 - 1e-7F).log()).log();
  }

  static bool differ_once(const detail::point& a, const detail::point& b) {
    const auto first = std::mismatch(a.begin(), a.end(), b.begin());
    return first.first != a.end() && std::equal(first.first + 1, a.end(), first.second + 1);
  }

  /// With `beside`, only among the points that differ from it in one parameter.
  std::optional<detail::point> pick_listed(round& r, const detail::point* beside) const {
    const Eigen::ArrayXf scores = merit(model_.listed_rows(), r);
    std::optional<std::size_t> best;
    const auto consider = [&](std::size_t i) {
      if ((!best || scores.data()[i] > scores.data()[*best]) &&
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
  void gather(std::vector<detail::point>& points, std::size_t count, std::size_t patience, round& r,
              Draw draw) const {
    const std::size_t wanted = points.size() + count;
    for (std::size_t tries = 0; points.size() < wanted && tries < count * patience; ++tries) {
      if (auto p = draw(); p && is_open(*p, detail::hash_of(*p), r))
        points.push_back(std::move(*p));
    }
  }

  std::optional<detail::point> pick_drawn(round& r) const {
    std::vector<detail::point> points;
    const auto anywhere = [&] { return sampler_.anywhere(space_, r.random); };
    const auto near = [&](std::size_t i) { return sampler_.near(space_, seen_[i].at, r.random); };
    gather(points, 256, 20, r, anywhere);
    if (r.by == strategy::surrogate) {
      const std::size_t few = std::min<std::size_t>(leaders_.size(), 5);
      gather(points, 256, 20, r, [&] {
        return near(r.random.chance(0.2) ? model_.leader() : leaders_[r.random.below(few)]);
      });
    }
    // Under tight constraints, valid points are easiest to find beside known ones.
    if (points.empty() && !seen_.empty())
      gather(points, 32, 2000, r, [&] { return near(r.random.below(seen_.size())); });
    if (points.empty()) gather(points, 1, 200'000, r, anywhere);
    if (points.empty()) return std::nullopt;

    for (int climb = r.by == strategy::surrogate ? 4 : 0;; --climb) {
      std::vector<detail::point> best;
      for (const std::size_t i : detail::ranking(merit(model_.rows(space_, points), r), 4))
        best.push_back(points[i]);
      if (climb == 0) return best.front();
      points = best;
      gather(points, 96, 10, r,
             [&] { return sampler_.near(space_, best[r.random.below(best.size())], r.random); });
    }
  }

  pleach::space space_;
  bool is_listed_ = false;
  std::vector<detail::point> listed_;
  std::vector<std::uint64_t> hashes_;
  detail::point_sampler sampler_;
  detail::surrogate model_;
  std::vector<detail::result_at> seen_;
  std::unordered_map<std::uint64_t, std::size_t> told_;  ///< From a point's hash into `seen_`.
  std::vector<std::size_t> leaders_;                     ///< The best few of `seen_`, best first.
  std::unordered_set<std::size_t> stale_;
  detail::running_median typical_;  ///< Of the first results.
  bool model_is_current_ = false;
};

}  // namespace pleach
