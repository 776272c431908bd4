// Every tuned constant that has a hand in a keep, each with its reason. A constant belongs here if
// another value would be just as correct, and would only do better or worse. `bench-rules` shows
// what a change to one costs. Sizes of gains and delays are logarithms of ratios.
#pragma once

namespace pleach::detail::tuned {

// Noise.

/// In deviations. Normal noise reaches this far about once in a thousand runs, and real machines
/// are disturbed far more often, so a run beyond it is taken to be disturbed.
inline constexpr double far = 3.2;
/// A deviation from n runs may be small by luck, so it counts 1 + this / n times in a limit.
inline constexpr double small_sample = 4;
/// No smaller shift is a step or a side effect, however steady the machine is.
inline constexpr double least_shift = 0.02;
/// The variance that the machine's drift gains in a run's time, over that of a run's noise.
inline constexpr double drift_rate = 0.01;
/// A run in drift that is unknown still counts for this much, since the walk overstates far times.
inline constexpr double least_weight = 0.5;
/// Above this share, slow runs are a second speed of the machine, and no rare accidents.
inline constexpr double two_speeds_share = 0.12;
/// Slow runs in a row are a step once they would come by chance less often than this.
inline constexpr double step_chance = 0.001;
/// The current state runs again after this many first runs in a row, to show the drift and any
/// step.
inline constexpr double runs_adrift = 12;
/// It takes this many runs to tell a slow one, or a freak, from the rest.
inline constexpr double normal_runs = 8;

// The test.

/// Earlier runs lend a test at most this many degrees of freedom, as the noise may have changed.
inline constexpr double lent_freedom = 20;
/// The part of a test's level for the look that is meant to decide. Large gains need little of it.
inline constexpr double main_share = 2.0 / 3;
/// A test gives up when a gain that it could still show is less likely than this.
inline constexpr double futility = 0.05;
/// Fewer pairs cannot show both speeds of a machine on both sides.
inline constexpr double two_speeds_pairs = 12;
/// A candidate's run is its own slow tail if it is this much slower than any of the reference's.
inline constexpr double tail_margin = 0.3;
/// With equal sides, this many such runs are almost never all the candidate's.
inline constexpr double tail_runs = 3;
/// A gain of g is erased if one run in 4 / g takes five times as long. So it takes this / g pairs.
inline constexpr double pairs_per_gain = 1.2;
/// For fresh pairs that need only agree with a verdict. They still stop nine false ones in ten.
inline constexpr double agreeing_alpha = 0.2;
/// The level of the test for what one side leaves behind. Each comparison makes several.
inline constexpr double carry_over_level = 0.005;
/// A lag after a switch shows in a reported speed-up once it is this part of the gain.
inline constexpr double carry_over_share = 0.1;
/// Cheap runs go on until the final interval reaches no further than this to either side.
inline constexpr double useful_reach = 0.05;
/// A claimed saving of this part of a run must show on the wall clock. A smaller one may be that of
/// one repetition in a benchmark that runs for a fixed time.
inline constexpr double visible_share = 0.2;
/// A noisy score needs this many runs or checks to show its spread.
inline constexpr double allowance_runs = 6;

// The race.

/// In standard errors. A lead is clear beyond it, and a race is open within it.
inline constexpr double clear = 2.5;
/// In standard errors: three chances in four that a lead is real, which earns it a share in a
/// bundle. Twice as much earns it a test of its own.
inline constexpr double likely = 0.7;
/// Most leaders are overtaken later, so a further run has this part of its worth until the end.
inline constexpr double early_worth = 0.05;
/// The part of the budget, at the end of the search, in which an open race comes first.
inline constexpr double last_stretch = 0.08;
/// A second test forgives one unlucky set of pairs. More would only add chances of a false keep.
inline constexpr double most_tests = 2;

// Time.

/// The part of the budget for the final measurement.
inline constexpr double final_share = 1.0 / 12;
/// The most that is held back for the last test. A claim that needs more is better replaced.
inline constexpr double last_test_share = 0.45;
/// For earlier tests that only secure an answer in case of Ctrl-C; and for the final checks.
inline constexpr double safety_share = 0.05;
/// For the repeated checks of each keep. The last keep gets them again in the final measurement.
inline constexpr double keep_checks_share = 0.01;
/// For earlier tests that other changes wait to build on; and to find out whose a failure is.
inline constexpr double building_share = 0.3;
/// In seconds. A busy machine can hold any process up this long, so no deadline is nearer.
inline constexpr double deadline_slack_s = 2;
/// In seconds. Shorter times are mostly the clock's jitter, and steer nothing.
inline constexpr double least_run_s = 0.02;
/// In seconds. With no budget, shares of it are shares of at least this.
inline constexpr double least_whole_s = 100;
/// In seconds. With no `max_time_s`, a verdict that is still open takes pairs for this long.
inline constexpr double verdict_s = 120;
/// Costs are means over about this many jobs, since they fall as the program gets faster.
inline constexpr double cost_memory = 16;

// Failures.

/// A benchmark that fails one run in twenty shows it in this many, 99 times in 100.
inline constexpr double clean_runs = 90;
/// The same for a state that fails one run in three.
inline constexpr double suspect_runs = 12;

// Parts.

/// Each group stays at its leader in one of this many joint trials, to show if others act on it.
inline constexpr double stay_period = 8;
/// A group that may act on others moves alone until this many moves have shifted none of them; or
/// twice as many, once it is known to.
inline constexpr double quiet_moves = 3;
/// The failures that a group is taken to have had before its first trial. Most groups have none.
inline constexpr double usual_failures = 0.125;
/// For this part of the budget, harm to a part that has a tuner is left for that tuner to undo.
inline constexpr double forgiving_share = 0.6;

}  // namespace pleach::detail::tuned
