// How a campaign's time is shared out, and the terms of each job.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <pleach/search/bench/verdicts.hpp>
#include <pleach/search/detail/ledger.hpp>
#include <pleach/search/options.hpp>

namespace pleach::detail {

/// A candidate's claim, as a confirmation would have to show it.
struct claim {
  node_id node = 0;
  node_id against = 0;
  double gain = 0;  ///< Over `against`, as a logarithm.
};

/// A view of the ledger and the options. It reads the time of the last event and no clock, so a job
/// has the same terms whenever it is handed out.
class timetable {
 public:
  timetable(const ledger& book, const campaign_options& options)
      : book_(book),
        options_(options),
        asked_(options.measurement),
        noise_(book.evidence.noise()) {}

  [[nodiscard]] bool timed() const { return options_.max_time_s.has_value(); }
  [[nodiscard]] double budget_s() const { return options_.max_time_s.value_or(endless); }

  [[nodiscard]] double pair_s(node_id candidate, node_id reference) const {
    const double own_s = book_.costs.run_s(candidate);
    return (own_s > 0 ? own_s : book_.costs.run_s(reference)) + book_.costs.run_s(reference);
  }

  /// What is left once `best` has had its final measurement, and whatever follows the campaign.
  [[nodiscard]] double left_s(node_id best) const {
    if (!timed()) return endless;
    double left = budget_s() - book_.elapsed_s - comparison_s(best, tree::root, final_pairs(best));
    left -= static_cast<double>(final_pairs(best) + warmup(best)) * book_.costs.start_s;
    left -= checks_s(job_kind::final) + (warmup(best) > 0 ? 4 * book_.costs.run_s(tree::root) : 0);
    if (options_.leave_s) left -= options_.leave_s(book_.tree.state_of(best), book_.costs.of(best));
    return left;
  }

  /// The pairs that would confirm `c` five times in six, if it is true.
  [[nodiscard]] double pairs_needed(const claim& c, bool last_chance) const {
    const double gain = std::max(c.gain, 1e-6);
    const double deviations =
        ((last_chance ? tuned::clear : tuned::far) + 1) * noise_.deviation / gain;
    const double for_tail =
        std::min(tuned::pairs_per_gain / gain, static_cast<double>(tail_pairs(c.node)));
    return std::max({2 * deviations * deviations,
                     static_cast<double>(last_chance ? min_pairs(c.node) : asked_.min_pairs),
                     noise_.has_two_speeds() ? tuned::two_speeds_pairs : 0,
                     last_chance ? 0 : for_tail});
  }

  [[nodiscard]] double confirmation_s(const claim& c, bool last_chance) const {
    const double pairs =
        std::min(pairs_needed(c, last_chance), 2 * static_cast<double>(asked_.max_pairs));
    return comparison_s(c.node, c.against, even_above(pairs));
  }

  /// The time to hold back for the last confirmation, of `c`.
  [[nodiscard]] double reserve_s(const claim& c) const {
    const double most_s = tuned::last_test_share * (budget_s() - book_.last_chance_s.value_or(0));
    return std::max(std::min(confirmation_s(c, true), most_s),
                    comparison_s(c.node, c.against, min_pairs(c.node)));
  }

  [[nodiscard]] bool fits_a_confirmation(const claim& c) const {
    return left_s(c.node) >= comparison_s(c.node, c.against, min_pairs(c.node));
  }

  [[nodiscard]] double new_trial_s() const {
    const cost_book& costs = book_.costs;
    return costs.prepare_s.get() + costs.new_run_s.get();
  }

  [[nodiscard]] comparison_plan plan(const pending_job& work) const {
    comparison_plan p = asked_.plan(work.kind, options_.goal);
    const bool screens = work.kind == job_kind::screen;
    if (screens && is_default(&measurement_options::warmup)) p.warmup = 0;
    if (work.kind == job_kind::final) {
      p.min_pairs = p.max_pairs = final_pairs(work.node);
      p.warmup = warmup(work.node);
      p.noise = noise_;
      if (p.warmup == 0) p.trailing = 0;
    } else if (work.kind == job_kind::audit && is_default(&measurement_options::final_pairs)) {
      const std::size_t affordable = pairs_in(left_s(work.node), work.node, reference_of(work));
      p.min_pairs = p.max_pairs = std::min(affordable + borrowed_pairs(work.node), p.max_pairs);
      p.warmup = warmup(work.node);
      // The gain has passed its test. A few more pairs cannot show it again, and need only agree.
      if (p.max_pairs < asked_.final_pairs) p.alpha = most_alpha;
    } else if (work.kind == job_kind::confirm) {
      fit_confirmation(p, work);
    }
    p.settle = book_.settle;
    const std::size_t runs = takes_pairs(work.kind) ? 2 * p.max_pairs : 2;
    p.retries = std::max(p.retries, book_.reliability.retries(runs));
    return p;
  }

  [[nodiscard]] job job_for(job_id id, const pending_job& work) const {
    const tree& t = book_.tree;
    job made{.id = id,
             .kind = work.kind,
             .node = work.node,
             .subject = t.state_of(work.node),
             .reference = {},
             .plan = plan(work),
             .seed = work.seed};
    made.runs = runs(work);
    if (work.kind == job_kind::screen) made.known = figures_of(t[work.node].parent);
    if (work.kind >= job_kind::screen) made.reference = t.state_of(reference_of(work));
    made.limits = options_.limits;
    if (book_.baseline) made.workload = book_.baseline->workload;
    if (takes_pairs(work.kind)) made.reference_used = t.used_by(reference_of(work));
    if (work.kind == job_kind::confirm || work.kind == job_kind::final)
      made.qualify = qualify(work);
    if (work.kind == job_kind::final && work.again) shorten_to_recheck(made);
    return made;
  }

 private:
  /// A kept state's figure at each place where a run can be compared with it.
  [[nodiscard]] std::map<std::string, double> figures_of(node_id kept) const {
    std::map<std::string, double> figures;
    const run_model& model = book_.evidence.runs();
    for (const std::string& name : book_.evidence.places()) {
      const std::size_t place = book_.evidence.place_of(name);
      if (model.of(kept).runs > 0 && model.is_anchored(place))
        figures[name] = figure_of(model.forecast(kept, place), options_.goal);
    }
    return figures;
  }

  /// For repeated checks.
  [[nodiscard]] double allowed_checks_s(job_kind kind) const {
    const double whole_s = timed() ? budget_s() : std::max(book_.elapsed_s, tuned::least_whole_s);
    return whole_s * (kind == job_kind::final ? tuned::safety_share : tuned::keep_checks_share);
  }

  [[nodiscard]] double checks_s(job_kind kind) const {
    const double each_s = book_.costs.check_s;
    return std::min(each_s + allowed_checks_s(kind),
                    each_s * static_cast<double>(qualification{}.checks));
  }

  [[nodiscard]] qualification qualify(const pending_job& work) const {
    const bool is_final = work.kind == job_kind::final;
    const bool must_win =
        book_.tree[book_.tree[work.node].parent].diagnosis.cause != cause::over_limit;
    const bool may_lengthen = is_final && is_default(&measurement_options::final_pairs);
    return {.checks_s = allowed_checks_s(work.kind),
            .if_faster = !is_final && must_win,
            .spare_s = may_lengthen ? std::min(1.0, budget_s() / tuned::least_whole_s) : 0};
  }

  [[nodiscard]] run_plan runs(const pending_job& work) const {
    if (work.kind == job_kind::survey) return {.subject = survey_runs(work)};
    if (work.kind != job_kind::screen) return {};
    const node& n = book_.tree[work.node];
    const run_model& model = book_.evidence.runs();
    const bool is_new = book_.evidence.find(n) == nullptr;
    run_plan plan{.subject = is_new && model.starts_cold() ? 2U : 1U, .check = is_new};
    // The current state runs too while it is the less certain side of a race.
    const bool less_certain = !is_new && model.of(n.parent).weight <= model.of(n.id).weight;
    plan.reference = less_certain || model.suspects_a_step() ? 1 : 0;
    if (book_.parts.has_read(n.id)) {
      plan.reference = 0;
      plan.alone = true;
      plan.profile = book_.parts.from_profiles();
      plan.is_traced = book_.is_traced(n.id);
      // Where a build costs many runs, a few more show the shifts of other parts, and late
      // failures.
      const double cheap = is_new && book_.parts.fresh_in(book_.tree.state_of(n.id)) > 0
                               ? std::sqrt(book_.costs.in_runs(book_.costs.prepare_s.get())) / 2
                               : 0;
      plan.subject =
          std::max(plan.subject,
                   affordable_runs(n.parent, std::max(cheap, book_.trials.at(n.id).soak_runs)));
    }
    if (is_new) set_deadlines(plan, n);
    return plan;
  }

  [[nodiscard]] node_id reference_of(const pending_job& work) const {
    return book_.reference_of(work);
  }

  static constexpr double most_alpha = 0.49;
  static constexpr double endless = std::numeric_limits<double>::max() / 16;

  [[nodiscard]] bool is_default(std::size_t measurement_options::* option) const {
    return asked_.*option == measurement_options{}.*option;
  }

  static std::size_t even_above(double pairs) {
    return 2 * static_cast<std::size_t>(std::ceil(pairs / 2));
  }

  /// The even number of pairs that fits.
  [[nodiscard]] std::size_t pairs_in(double seconds, node_id candidate, node_id reference) const {
    const double blocks = seconds / std::max(2 * pair_s(candidate, reference), 1e-9);
    return 2 * static_cast<std::size_t>(std::clamp(blocks + 1e-6, 0.0, 1e6));
  }

  [[nodiscard]] std::size_t affordable_pairs(node_id best) const {
    const double runs_s = std::max(pair_s(best, tree::root), 1e-9);
    return pairs_in(budget_s() * tuned::final_share / (1 + book_.costs.start_s / runs_s), best,
                    tree::root);
  }
  [[nodiscard]] bool tight(node_id best) const {
    return affordable_pairs(best) <= measurement_options{}.final_pairs;
  }

  [[nodiscard]] std::size_t final_pairs(node_id best) const {
    if (!is_default(&measurement_options::final_pairs)) return asked_.final_pairs;
    return std::clamp<std::size_t>(affordable_pairs(best), 2, asked_.final_pairs);
  }

  /// If the last test fails there is nothing to measure at the end, so it may take half of that
  /// time.
  [[nodiscard]] std::size_t borrowed_pairs(node_id best) const {
    return book_.tree.best() == tree::root ? even_above(static_cast<double>(final_pairs(best)) / 2)
                                           : 0;
  }

  [[nodiscard]] std::size_t warmup(node_id best) const {
    const bool spared = is_default(&measurement_options::warmup) && tight(best) &&
                        !book_.evidence.runs().starts_cold();
    return spared ? 0 : asked_.warmup;
  }

  /// Two pairs can decide only where the noise is known from elsewhere.
  [[nodiscard]] std::size_t min_pairs(node_id best) const {
    const bool known = noise_.freedom > 0 && !noise_.has_two_speeds();
    return is_default(&measurement_options::min_pairs) && tight(best) && known ? 2
                                                                               : asked_.min_pairs;
  }

  [[nodiscard]] std::size_t tail_pairs(node_id id) const {
    return std::min({asked_.max_pairs, 2 * asked_.final_pairs, 2 * affordable_pairs(id)});
  }

  [[nodiscard]] double comparison_s(node_id candidate, node_id reference, std::size_t pairs) const {
    // In blocks of ABBA or BAAB, five runs in eight follow a switch.
    const double settling = 1 + static_cast<double>(book_.settle) * 5 / 8;
    return static_cast<double>(pairs + warmup(candidate)) * settling *
               pair_s(candidate, reference) +
           2 * book_.costs.revisit_s.get() + checks_s(job_kind::confirm);
  }

  /// The k-th test since the last keep has 1 / (k (k + 1)) of `alpha`, and those parts sum to 1.
  /// The test that time was held back for has `alpha` on top. So all tests together have twice
  /// `alpha`.
  void fit_confirmation(comparison_plan& p, const pending_job& work) const {
    const auto k = static_cast<double>(book_.failed_tests + 1);
    const bool is_last = work.again && work.again->last_chance && book_.failed_last_chances == 0;
    p.alpha = std::min(asked_.alpha * (1 / (k * (k + 1)) + (is_last ? 1 : 0)), most_alpha);
    p.noise = noise_;
    p.warmup = warmup(work.node);
    p.min_pairs = min_pairs(work.node);
    const std::size_t affordable = pairs_in(left_s(work.node), work.node, reference_of(work));
    std::size_t pairs = std::max(affordable + borrowed_pairs(work.node),
                                 even_above(static_cast<double>(p.min_pairs)));
    // A large gain must not be lost to one slow run, so its test may go beyond the budget.
    if (is_last && is_large(work) && static_cast<double>(pairs) < tuned::normal_runs) {
      p.main_look = even_above(static_cast<double>(p.min_pairs));
      pairs = static_cast<std::size_t>(tuned::normal_runs);
    }
    p.max_pairs = std::min(pairs, p.max_pairs);
    p.tail_pairs = std::min(tail_pairs(work.node), affordable);
  }

  /// Whether the shortest test should be enough.
  [[nodiscard]] bool is_large(const pending_job& work) const {
    const tree& t = book_.tree;
    const claim c{
        work.node, reference_of(work),
        std::log(work.again->lead.value) + t[t.current()].level - t[reference_of(work)].level};
    return pairs_needed(c, true) <= static_cast<double>(asked_.min_pairs);
  }

  /// The first survey needs two runs after the cold one to show any noise. Later ones look for
  /// failures that come and go.
  [[nodiscard]] std::size_t survey_runs(const pending_job& work) const {
    if (!work.again || work.again->kind == job_kind::final)
      return book_.baseline ? 0 : asked_.warmup + 2;
    if (book_.reliability.flaky()) return 1;
    const auto seen = static_cast<double>(book_.reliability.baseline_runs);
    return affordable_runs(
        work.node, work.node == tree::root ? tuned::clean_runs - seen : tuned::suspect_runs);
  }

  [[nodiscard]] std::size_t affordable_runs(node_id id, double wanted) const {
    const auto affordable =
        static_cast<double>(pairs_in(tuned::building_share * budget_s(), id, id));
    return static_cast<std::size_t>(std::max(1.0, std::min(affordable, wanted)));
  }

  /// Each candidate that is cut off before any has run doubles the deadline, since every new state
  /// may be slow to start, as when it compiles its kernels.
  void set_deadlines(run_plan& plan, const node& n) const {
    const double usual_s = book_.costs.longest_s(n.parent);
    const bool any_will_do = book_.tree[n.parent].diagnosis.cause == cause::over_limit;
    if (asked_.cutoff == 0 || usual_s == 0 || any_will_do) return;
    const double patience =
        std::exp2(std::clamp(static_cast<double>(book_.cut_off_in_a_row) - 2, 0.0, 30.0));
    const auto beyond = [&](double s) {
      return patience * std::max(asked_.cutoff * s, s + tuned::deadline_slack_s);
    };
    plan.deadline_s = beyond(usual_s);
    plan.check_deadline_s = beyond(std::max(book_.costs.check_s, usual_s));
  }

  const ledger& book_;
  const campaign_options& options_;
  const measurement_options& asked_;
  const machine_noise& noise_;
};

}  // namespace pleach::detail
