// How a campaign's time is shared out, and the terms of each job.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <pleach/search/detail/bench/verdicts.hpp>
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
    return book_.costs.run_s(candidate) + book_.costs.run_s(reference);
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
    const double z = (last_chance ? 2.5 : 3.2) + 1;  // the test's level, and then its power
    const double deviations = z * noise_.deviation / std::max(c.gain, 1e-6);
    const double for_two_speeds = noise_.has_two_speeds() ? 12 : 0;
    return std::max(
        {2 * deviations * deviations, for_two_speeds, static_cast<double>(min_pairs(c.node))});
  }

  /// The time that a confirmation of `c` is expected to take.
  [[nodiscard]] double confirmation_s(const claim& c, bool last_chance) const {
    const double for_tail =
        last_chance ? 0 : std::min(1.2 / std::max(c.gain, 1e-6), static_cast<double>(tail_pairs()));
    const double pairs = std::clamp(pairs_needed(c, last_chance), for_tail,
                                    std::max(for_tail, 2 * static_cast<double>(asked_.max_pairs)));
    return comparison_s(c.node, c.against, even_above(pairs));
  }

  /// The time to hold back for the last confirmation, of `c`.
  [[nodiscard]] double reserve_s(const claim& c) const {
    // A claim that needs more than this is better replaced by a stronger one.
    const double most_s = 0.45 * (budget_s() - book_.last_chance_s.value_or(0));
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
      if (p.max_pairs < asked_.final_pairs) p.noise = noise_;
    } else if (work.kind == job_kind::confirm && asked_.screen_gain == 0) {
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
    if (asked_.screen_gain > 0) {
      for (const auto& [place, known] : book_.kept.at(kept).known) figures[place] = known.figure;
      return figures;
    }
    constexpr std::size_t most_runs_adrift = 24;
    const run_model& model = book_.evidence.runs();
    for (const std::string& name : book_.evidence.places()) {
      const std::size_t place = book_.evidence.place_of(name);
      if (model.of(kept).runs > 0 && model.runs_since_repeat(place) < most_runs_adrift)
        figures[name] = figure_of(model.forecast(kept, place), options_.goal);
    }
    return figures;
  }

  /// For repeated checks: a twentieth of all the time at the end, and a fifth of that for each
  /// keep.
  [[nodiscard]] double allowed_checks_s(job_kind kind) const {
    constexpr double least_whole_s = 100;
    const double whole_s = timed() ? budget_s() : std::max(book_.elapsed_s, least_whole_s);
    return whole_s * (kind == job_kind::final ? 0.05 : 0.01);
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
            .spare_s = may_lengthen ? std::min(1.0, budget_s() / 100) : 0};
  }

  [[nodiscard]] run_plan runs(const pending_job& work) const {
    if (work.kind == job_kind::survey) return {.subject = survey_runs(work)};
    if (work.kind != job_kind::screen || asked_.screen_gain > 0) return {};
    const node& n = book_.tree[work.node];
    const contender* known = book_.evidence.find(n);
    return known != nullptr ? further_runs(n, *known) : first_runs(n);
  }

  [[nodiscard]] node_id reference_of(const pending_job& work) const {
    return book_.reference_of(work);
  }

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

  /// The final measurement may take a twelfth of the time.
  [[nodiscard]] std::size_t affordable_pairs(node_id best) const {
    const double runs_s = std::max(pair_s(best, tree::root), 1e-9);
    return pairs_in(budget_s() / 12 / (1 + book_.costs.start_s / runs_s), best, tree::root);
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
    return even_above(static_cast<double>(final_pairs(best)) / 2);
  }

  [[nodiscard]] std::size_t warmup(node_id best) const {
    const bool spared = is_default(&measurement_options::warmup) && tight(best) &&
                        !book_.evidence.runs().starts_cold();
    return spared ? 0 : asked_.warmup;
  }

  /// Two pairs can decide only where the noise is known from elsewhere.
  [[nodiscard]] std::size_t min_pairs(node_id best) const {
    const bool known = noise_.freedom >= 4 && !noise_.has_two_speeds();
    return is_default(&measurement_options::min_pairs) && tight(best) && known ? 2
                                                                               : asked_.min_pairs;
  }

  [[nodiscard]] std::size_t tail_pairs() const {
    return std::min(asked_.max_pairs, 2 * asked_.final_pairs);
  }

  [[nodiscard]] double comparison_s(node_id candidate, node_id reference, std::size_t pairs) const {
    const double settling =
        1 + 0.625 * static_cast<double>(book_.settle);  // so many runs follow a switch
    return static_cast<double>(pairs + warmup(candidate)) * settling *
               pair_s(candidate, reference) +
           2 * book_.costs.revisit_s.get() + checks_s(job_kind::confirm);
  }

  void fit_confirmation(comparison_plan& p, const pending_job& work) const {
    // Each test that fails makes the next one stricter, so that many near ties do not add up to a
    // false keep.
    p.alpha /= static_cast<double>(1 + book_.failed_tests);
    p.noise = noise_;
    p.tail_pairs = tail_pairs();
    p.tail_suspected = book_.evidence.runs().has_slowest_run(work.node, slow_tail::margin);
    p.warmup = warmup(work.node);
    p.min_pairs = min_pairs(work.node);
    const node_id reference = reference_of(work);
    const std::size_t affordable = pairs_in(left_s(work.node), work.node, reference);
    if (affordable >= p.max_pairs) return;

    p.max_pairs = std::clamp(affordable + borrowed_pairs(work.node),
                             even_above(static_cast<double>(p.min_pairs)), p.max_pairs);
    p.tail_suspected = p.tail_suspected && affordable >= p.tail_pairs;
    p.tail_pairs = std::min(p.tail_pairs, affordable);
    if (!work.again || !work.again->last_chance) return;
    // There may be no other, so it can have nearly all of the campaign's chance of a false keep.
    // Each look at the data takes some of that, and a slight claim skips the early, hopeless ones.
    // The factor and the power are set by simulation, for about 1.2 alpha in all.
    const run_model& model = book_.evidence.runs();
    const double gain = std::log(work.again->lead.value) + model.of(book_.tree.current()).level -
                        model.of(reference).level;
    const double needed =
        pairs_needed({.node = work.node, .against = reference, .gain = gain}, true);
    const double first_look = std::min(needed, static_cast<double>(p.max_pairs)) / 2;
    p.min_pairs = std::clamp(even_above(first_look), p.min_pairs, p.max_pairs);
    const double looks = 1 + static_cast<double>(p.max_pairs - p.min_pairs) / 2;
    const double share = std::pow(0.15, static_cast<double>(book_.failed_last_chances));
    p.alpha = std::min(1.3 * share * asked_.alpha / std::pow(looks, 0.4), 0.49);
  }

  /// The first survey needs two runs after the cold one to show any noise. Later ones look for
  /// failures that come and go.
  [[nodiscard]] std::size_t survey_runs(const pending_job& work) const {
    constexpr std::size_t for_a_kept_state = 12;
    if (!work.again || work.again->kind == job_kind::final)
      return book_.baseline || asked_.screen_gain > 0 ? 0 : asked_.warmup + 2;
    if (book_.reliability.flaky()) return 1;
    const std::size_t wanted =
        work.node == tree::root
            ? reliability::clean_runs -
                  std::min(reliability::clean_runs - 1, book_.reliability.baseline_runs)
            : for_a_kept_state;
    const std::size_t affordable = pairs_in(0.3 * budget_s(), work.node, work.node);
    return std::clamp<std::size_t>(affordable, 1, wanted);
  }

  /// Where a build costs many runs, a few more of them are a cheap way to know the build's worth.
  [[nodiscard]] std::size_t runs_for(double overhead_s) const {
    if (noise_.deviation == 0) return 1;
    const double runs = std::sqrt(book_.costs.in_runs(overhead_s)) / 2;
    return static_cast<std::size_t>(std::clamp(std::round(runs), 1.0, 8.0));
  }

  [[nodiscard]] run_plan first_runs(const node& n) const {
    const cost_book& costs = book_.costs;
    const run_model& model = book_.evidence.runs();
    const double prepare_s = costs.prepare_s.get();
    run_plan plan{.subject = runs_for(prepare_s)};
    // A run of the current state shows the drift, and is taken where it costs little.
    const bool cheap =
        costs.in_runs(prepare_s) >= 4 * std::max(1.0, costs.in_runs(costs.run_s(n.parent)));
    if (cheap && noise_.deviation > 0) plan.reference = (plan.subject + 1) / 2;
    if (model.suspects_a_step()) plan.reference = plan.subject;
    // A profile sees through noise, and shows what a change does to other keys' parts.
    const bool telling = (noise_.deviation > 0 || book_.several_keys) &&
                         has_yardstick(book_.profile(), n.proposal.bottlenecks) &&
                         book_.tree.current_state().has_parameters(n.action().key);
    const double trial_s = std::max(new_trial_s(), costs.run_s(n.parent));
    plan.profile = telling && costs.profile_s.get() <= 1.5 * trial_s;
    if (model.starts_cold()) ++plan.subject;
    set_deadlines(plan, n);
    return plan;
  }

  [[nodiscard]] run_plan further_runs(const node& n, const contender& c) const {
    const run_model& model = book_.evidence.runs();
    run_plan plan{.subject = runs_for(book_.costs.revisit_s.get()), .check = false};
    // The current state runs too while it is the less certain side of a close race.
    const gain_estimate lead = book_.evidence.lead_of(c, book_.tree);
    const bool close = std::abs(lead.gain) < 3 * std::hypot(lead.error, model.error_of(n.parent));
    const auto keys = static_cast<double>(book_.evidence.contenders().size());
    if (close && model.of(n.parent).weight < std::sqrt(keys) * model.of(n.id).weight)
      plan.reference = plan.subject;
    // A candidate may be far behind only because the machine slowed down before its first run.
    const bool unchecked_loss = !close && lead.gain < 0 && !model.ran_since_first(n.parent, n.id);
    if (unchecked_loss || model.suspects_a_step()) plan.reference = plan.subject;
    return plan;
  }

  /// Each candidate that is cut off before any has run doubles the deadline, since every new state
  /// may be slow to start, as when it compiles its kernels.
  void set_deadlines(run_plan& plan, const node& n) const {
    constexpr double least_slack_s = 2;  // a busy machine can hold any process up this long
    const double usual_s = book_.costs.longest_s(n.parent);
    const bool any_will_do = book_.tree[n.parent].diagnosis.cause == cause::over_limit;
    if (asked_.cutoff == 0 || usual_s == 0 || any_will_do) return;
    const double patience =
        std::exp2(std::clamp(static_cast<double>(book_.cut_off_in_a_row) - 2, 0.0, 30.0));
    const auto beyond = [&](double s) {
      return patience * std::max(asked_.cutoff * s, s + least_slack_s);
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
