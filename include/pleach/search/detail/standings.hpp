// The contenders as they stand: who leads under each key, and whose next run would teach most.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/search/detail/ledger.hpp>
#include <pleach/search/options.hpp>
#include <pleach/search/specialist.hpp>
#include <vector>

namespace pleach::detail {

struct entrant {
  const contender* who = nullptr;
  double gain = 0;   ///< Over the current state, as a logarithm.
  double error = 0;  ///< Of `gain`, both sides together.
  /// The gain that one more run is expected to add to the final choice.
  double worth = 0;
  bool open = false;   ///< More runs could still change whether it wins.
  bool tuned = false;  ///< Its key has parameters.
};

struct standings {
  std::vector<entrant> leaders{};  ///< The best of each key, if it is ahead at all; best first.
  std::optional<entrant> most_telling{};
  std::optional<entrant> most_telling_open{};
};

/// The expected amount by which a normal value of this deviation passes a bar `gap` above its mean.
inline double expected_excess(double gap, double deviation) {
  if (deviation <= 0 || gap > 5 * deviation) return 0;
  const double z = gap / deviation;
  return deviation * (normal_pdf(z) - z * normal_cdf(-z));
}

class standings_reader {
 public:
  standings_reader(const ledger& book, const campaign_options& options, team& specialists)
      : book_(book),
        tree_(book.tree),
        noise_(book.evidence.noise()),
        asked_(options.measurement),
        specialists_(specialists) {}

  standings read() && {
    for (const auto& [key, rivals] : book_.evidence.contenders()) read_key(key, rivals);
    std::sort(out_.leaders.begin(), out_.leaders.end(), [](const entrant& a, const entrant& b) {
      return a.gain != b.gain ? a.gain > b.gain : a.who->node < b.who->node;
    });
    return std::move(out_);
  }

 private:
  void read_key(const std::string& key, const std::vector<contender>& rivals) {
    const bool tuned = tree_.current_state().has_parameters(key);
    const run_model& model = book_.evidence.runs();
    few_neighbours_ = !tuned || rivals.size() <= 8;
    beliefs_.clear();
    for (const contender& c : rivals) {
      const gain_estimate own = book_.evidence.lead_of(c, tree_);
      beliefs_.push_back({.node = c.node, .gain = own.gain, .error = own.error});
    }
    const bool profiled = std::any_of(rivals.begin(), rivals.end(),
                                      [](const contender& c) { return c.implied.has_value(); });
    const double incumbent_error = profiled ? 0 : model.error_of(tree_.current());
    if (tuned) {
      const brief b{.tree = tree_, .state = tree_.current_state(), .profile = book_.profile()};
      for (specialist& member : specialists_.members) member.refine(b, beliefs_);
    }

    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      if (!book_.trials.contains(rivals[i].node) && beliefs_[i].gain > ruled_out)
        order.push_back(i);
    }
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return beliefs_[a].gain != beliefs_[b].gain ? beliefs_[a].gain > beliefs_[b].gain : a < b;
    });
    // Looking each one up is slow, and those far down the order do not matter.
    constexpr std::size_t most_entrants = 24;
    std::vector<entrant> entrants;
    for (auto i = order.begin(); i != order.end() && entrants.size() < most_entrants; ++i) {
      const belief& b = beliefs_[*i];
      const bool hopeless = !entrants.empty() && !noise_.has_two_speeds() && !few_neighbours_ &&
                            b.gain + 5 * b.error < entrants[0].gain;
      if (hopeless || !can_run(rivals[*i])) continue;
      entrants.push_back({.who = &rivals[*i], .gain = b.gain, .error = b.error, .tuned = tuned});
    }
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      const entrant* rival = entrants.size() > 1 ? &entrants[i == 0 ? 1 : 0] : nullptr;
      const bool beats_incumbent = rival != nullptr && rival->gain > 0;
      entrant e = weighed(entrants[i], beats_incumbent ? rival->gain : 0,
                          beats_incumbent ? rival->error : incumbent_error);
      e.error = std::hypot(e.error, incumbent_error);
      if (i == 0 && e.gain > 0) out_.leaders.push_back(e);
      keep_better(out_.most_telling, e);
      if (e.open) keep_better(out_.most_telling_open, e);
    }
  }

  [[nodiscard]] bool can_run(const contender& c) const {
    const node& n = tree_[c.node];
    if (tree_.forbidding(n.action()) != nullptr) return false;
    return book_.can_run_again(c);
  }

  /// `e`, with its own error, against the best of its rivals.
  [[nodiscard]] entrant weighed(entrant e, double bar, double bar_error) const {
    const double sigma = noise_.deviation;
    const auto runs = static_cast<double>(book_.evidence.runs().of(e.who->node).runs);
    const double gap = std::abs(e.gain - bar);
    // With few degrees of freedom, the noise itself may be larger than it seems.
    const double caution = 1 + 1 / static_cast<double>(std::max<std::size_t>(noise_.freedom, 1));
    const double both = caution * std::hypot(e.error, bar_error);
    const double news = e.error / std::max(std::hypot(e.error, sigma), 1e-12);
    e.worth = news * expected_excess(gap, std::hypot(e.error, bar_error / 2));

    // Losing less than the longest confirmation could show is no loss worth more runs.
    const auto most_runs = 2 * static_cast<double>(asked_.max_pairs);
    const double indifferent = std::max(asked_.min_gain, 3.5 * sigma / std::sqrt(most_runs));
    e.open = 2.3 * both - gap > indifferent;

    // All its runs may have been slow ones. A lone candidate always gets the benefit of that doubt.
    const bool lone = few_neighbours_ && sigma > 0;
    if (e.gain <= bar && (lone || noise_.has_two_speeds())) {
      const double chance = std::pow(noise_.has_two_speeds() ? 0.5 : 0.05, runs);
      const double delay = noise_.has_two_speeds() ? noise_.slow_delay : std::log(3.0);
      const double hidden = std::min(delay - gap, 0.1);
      if (hidden > asked_.min_gain && chance > 0.01) {
        e.open = true;
        e.worth += chance * hidden;
      }
    }
    e.open = e.open && runs < most_runs;
    return e;
  }

  static void keep_better(std::optional<entrant>& best, const entrant& e) {
    if (!best || e.worth > best->worth || (e.worth == best->worth && e.gain > best->gain)) best = e;
  }

  const ledger& book_;
  const tree& tree_;
  const machine_noise& noise_;
  const measurement_options& asked_;
  team& specialists_;
  std::vector<belief> beliefs_;
  bool few_neighbours_ = false;  ///< No model can vouch for the contenders of the key being read.
  standings out_;
};

}  // namespace pleach::detail
