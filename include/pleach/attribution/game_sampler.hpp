#pragma once

#include <algorithm>
#include <optional>
#include <pleach/attribution/detail/coalition_source.hpp>
#include <pleach/attribution/sample_reuse.hpp>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// How many coalitions a `game_sampler` may ask for, and when it stops.
struct game_sampler_options {
  std::size_t budget =
      1000;  ///< Distinct coalitions. One that covers the game gives exact results.
  /// Stop early once no Banzhaf value's interval is wider than this. It is in the game's own unit,
  /// so a player who is worth nothing does not hold the search up.
  std::optional<double> width{};
  bool pairs_too = false;  ///< `width` also applies to the pair terms.
  std::uint64_t seed = 0;
  attribution_options report{};
};

}  // namespace detail

/// Samples a large or costly game by ask and tell.
///
/// The coalitions follow from the seed, and the stopping rule looks only when a whole batch is in.
/// So the result is the same however many workers there are, and in whatever order they answer.
template <detail::game_estimator Estimator = sample_reuse>
class game_sampler {
 public:
  /// Raises unless there are 1 to 64 players.
  explicit game_sampler(std::vector<std::string> players, detail::game_sampler_options options = {},
                        Estimator estimator = {})
      : players_(std::move(players)),
        options_(fitted(options, players_.size())),
        estimator_(std::move(estimator)),
        source_(players_.size(), Estimator::wants_complements, first_batch(), options.seed),
        batch_end_(first_batch()) {}

  /// The next coalition to evaluate. None means that it is `done`, or waits for those that are out.
  std::optional<coalition> ask() {
    if (drawn_.size() == batch_end_) return std::nullopt;
    const coalition members = source_.next();
    places_.emplace(members, drawn_.size());
    drawn_.push_back({members});
    return members;
  }

  /// Takes one or several independent observations of a coalition; none if it cannot be evaluated.
  /// Telling a coalition again changes nothing.
  result<> tell(coalition members, std::vector<double> values) {
    const auto found = places_.find(members);
    if (found == places_.end())
      return error{"coalition " + std::to_string(members) + " was never asked for"};
    if (!std::all_of(values.begin(), values.end(), detail::is_finite))
      return error{"a coalition's worth must be finite"};
    draw& d = drawn_[found->second];
    if (d.told) return {};
    d = {members, true, std::move(values)};
    if (++told_ == batch_end_ && batch_end_ < options_.budget && !narrow_enough()) {
      batch_end_ = std::min(options_.budget, batch_end_ + batch_end_ / 8 * 2);
    }
    return {};
  }

  result<> tell(coalition members, double value) { return tell(members, std::vector{value}); }

  [[nodiscard]] bool done() const noexcept { return told_ == batch_end_; }

  /// From all that was told so far.
  result<pleach::attribution> attribution() const {
    observed_game game{.players = players_, .sampled = true};
    for (const draw& d : drawn_) {
      for (const double value : d.values) game.observations.push_back({d.members, value});
    }
    return attribute(game, options_.report, estimator_);
  }

  /// Asks, evaluates and tells until it is done.
  template <std::invocable<coalition> Worth>
  result<pleach::attribution> run(Worth&& worth) {
    while (const auto members = ask()) PLEACH_DETAIL_TRY(tell(*members, worth(*members)));
    return attribution();
  }

 private:
  struct draw {
    coalition members = 0;
    bool told = false;
    std::vector<double> values{};
  };

  static detail::game_sampler_options fitted(detail::game_sampler_options options,
                                             std::size_t players) {
    if (players == 0 || players > detail::max_players) detail::raise("a game has 1 to 64 players");
    if (options.budget > detail::everyone(players)) options.budget = detail::everyone(players) + 1;
    if (Estimator::wants_complements) options.budget -= options.budget % 2;
    return options;
  }

  [[nodiscard]] std::size_t first_batch() const {
    return options_.width ? std::min(options_.budget, 8 * players_.size() + 16) : options_.budget;
  }

  [[nodiscard]] bool narrow_enough() const {
    const auto found = attribution();
    const auto narrow = [&](const std::optional<estimate>& t) {
      return t && t->low && t->high && *t->high - *t->low <= options_.width;
    };
    const auto pair_is_narrow = [&](const attribution::pair_terms& p) {
      return !options_.pairs_too || narrow(p.banzhaf_interaction);
    };
    return found && std::all_of(found->banzhaf.begin(), found->banzhaf.end(), narrow) &&
           std::all_of(found->pairs.begin(), found->pairs.end(), pair_is_narrow);
  }

  std::vector<std::string> players_;
  detail::game_sampler_options options_;
  Estimator estimator_;
  detail::coalition_source source_;
  std::vector<draw> drawn_;
  std::unordered_map<coalition, std::size_t> places_;
  std::size_t told_ = 0;
  std::size_t batch_end_;
};

}  // namespace pleach
