// The stored form of a campaign's events. These keys are the journal's format: add, but never
// rename or remove.
#pragma once

#include <array>
#include <pleach/memory/codecs/codec.hpp>
#include <pleach/search/bench/run_store.hpp>
#include <pleach/search/event.hpp>
#include <variant>

namespace pleach::detail {

void describe(const auto& visit, failure& x) {
  visit("message", x.message);
  visit("log", x.log);
  visit("exit_status", x.exit_status);
  visit("signal", x.signal);
  visit("timed_out", x.timed_out);
  visit("machine_fault", x.machine_fault);
}

void describe(const auto& visit, action& x) {
  visit("kind", x.kind);
  visit("key", x.key);
  visit("payload", x.payload);
}

void describe(const auto& visit, proposal& x) {
  visit("action", x.action);
  visit("bottlenecks", x.bottlenecks);
  visit("claimed_speedup", x.claimed_speedup);
  visit("expected_gain", x.expected_gain);
  visit("along", x.along);
}

void describe(const auto& visit, refusal& x) {
  visit("action", x.action);
  visit("reason", x.reason);
}

void describe(const auto& visit, diagnosis& x) {
  visit("cause", x.cause);
  visit("finding", x.finding);
  visit("signature", x.signature);
}

void describe(const auto& visit, constraint& x) {
  visit("key", x.key);
  visit("equal", x.equal);
  visit("at_least", x.at_least);
  visit("reason", x.reason);
  visit("scope", x.scope);
  visit("until_trial", x.until_trial);
  visit("until_changed", x.until_changed);
  visit("provisional", x.provisional);
}

void describe(const auto& visit, agreement& x) {
  visit("max_abs", x.max_abs);
  visit("max_rel", x.max_rel);
  visit("mean_rel_l1", x.mean_rel_l1);
  visit("bias", x.bias);
  visit("scale_bias", x.scale_bias);
  visit("pearson", x.pearson);
  visit("cosine", x.cosine);
  visit("scale", x.scale);
}

void describe(const auto& visit, gate_report& x) {
  visit("pass", x.pass);
  visit("reason", x.reason);
  visit("agreement", x.agreement);
  visit("used", x.used);
}

void describe(const auto& visit, sample_pair& x) {
  visit("reference", x.reference);
  visit("candidate", x.candidate);
  visit("reference_wall_s", x.reference_wall_s);
  visit("candidate_wall_s", x.candidate_wall_s);
  visit("candidate_first", x.candidate_first);
}

void describe(const auto& visit, single_run& x) {
  visit("figure", x.figure);
  visit("wall_s", x.wall_s);
  visit("cost_s", x.cost_s);
  visit("of_reference", x.of_reference);
  visit("parts", x.parts);
}

void describe(const auto& visit, conditions& x) {
  visit("origin", x.origin);
  visit("fingerprint", x.fingerprint);
  visit("workload", x.workload);
  visit("workload_beside", x.workload_beside);
}

void describe(const auto& visit, job_result& x) {
  visit("failure", x.failure);
  visit("reference_failed", x.reference_failed);
  visit("gate", x.gate);
  visit("profile", x.profile);
  visit("figure", x.figure);
  visit("pairs", x.pairs);
  visit("conditions", x.conditions);
  visit("cost_s", x.cost_s);
  visit("metrics", x.metrics);
  visit("place", x.place);
  visit("runs", x.runs);
  visit("cut_off_s", x.cut_off_s);
  visit("failed_runs", x.failed_runs);
  visit("failed_reference_runs", x.failed_reference_runs);
  visit("check_s", x.check_s);
  visit("profile_s", x.profile_s);
  visit("set_aside", x.set_aside);
  visit("start_s", x.start_s);
  visit("checks", x.checks);
  visit("used", x.used);
  visit("breach", x.breach);
  visit("settle", x.settle);
  visit("baseline_works", x.baseline_works);
  visit("surroundings", x.surroundings);
}
void describe(const auto& visit, sample& x) {
  visit("figure", x.figure);
  visit("origin", x.origin);
  visit("workload", x.workload);
  visit("wall_s", x.wall_s);
  visit("metrics", x.metrics);
  visit("cut_off", x.cut_off);
  visit("start_s", x.start_s);
  visit("gate", x.gate);
  visit("parts", x.parts);
}
void describe(const auto& visit, check_result& x) {
  visit("gate", x.gate);
  visit("sample", x.sample);
  visit("cut_off", x.cut_off);
}
void describe(const auto& visit, store_record& x) {
  visit("mark", x.mark);
  visit("job", x.job);
  visit("of", x.of);
  visit("found", x.found);
  visit("cost_s", x.cost_s);
  visit("strikes", x.strikes);
  visit("purpose", x.purpose);
  visit("subject", x.subject);
  visit("result", x.result);
}

void describe(const auto& visit, decision& x) {
  visit("outcome", x.outcome);
  visit("next", x.next);
  visit("diagnosis", x.diagnosis);
  visit("speedup", x.speedup);
  visit("constraint", x.constraint);
  visit("blamed", x.blamed);
  visit("excess", x.excess);
  visit("used", x.used);
}

void describe(const auto& visit, prior& x) {
  visit("kind", x.kind);
  visit("gain", x.gain);
  visit("cost", x.cost);
  visit("accuracy_risk", x.accuracy_risk);
  visit("crash_risk", x.crash_risk);
  visit("weight", x.weight);
  visit("origin", x.origin);
}

void describe(const auto& visit, score_terms& x) {
  visit("gain", x.estimate.gain);
  visit("cost", x.estimate.cost);
  visit("accuracy_risk", x.estimate.accuracy_risk);
  visit("crash_risk", x.estimate.crash_risk);
  visit("urgency", x.context.urgency);
  visit("total_trials", x.context.total_trials);
  visit("category_trials", x.context.category_trials);
}

void describe(const auto& visit, request& x) {
  visit("remedy", x.remedy);
  visit("reason", x.reason);
  visit("nodes", x.nodes);
  visit("seconds", x.seconds);
  visit("constraint", x.constraint);
}

void describe(const auto& visit, request_cost& x) {
  visit("seconds", x.seconds);
  visit("trials", x.trials);
  visit("slowdown", x.slowdown);
}

void describe(const auto& visit, rerun& x) {
  visit("kind", x.kind);
  visit("against", x.against);
  visit("lead", x.lead);
  visit("along", x.along);
  visit("last_chance", x.last_chance);
}

void describe(const auto& visit, joint_terms& x) {
  visit("along", x.along);
  visit("leaders", x.leaders);
  visit("lead", x.lead);
  visit("traces", x.traces);
  visit("soaks", x.soaks);
  visit("counts_harm", x.counts_harm);
}

void describe(const auto& visit, events::started& x) {
  visit("seed", x.seed);
  visit("goal", x.goal);
  visit("baseline", x.baseline);
  visit("priors", x.priors);
  visit("metric", x.metric);
}

void describe(const auto& visit, events::proposed& x) {
  visit("specialist", x.specialist);
  visit("accepted", x.accepted);
  visit("refused", x.refused);
  visit("memos", x.memos);
}

void describe(const auto& visit, events::chosen& x) {
  visit("node", x.node);
  visit("action", x.action);
  visit("terms", x.terms);
  visit("score", x.score);
  visit("again", x.again);
  visit("joint", x.joint);
}

void describe(const auto& visit, events::told& x) {
  visit("job", x.job);
  visit("kind", x.kind);
  visit("node", x.node);
  visit("decision", x.decision);
  visit("result", x.result);
}

void describe(const auto& visit, events::returned& x) {
  visit("node", x.node);
  visit("open", x.open);
}

void describe(const auto& visit, events::requested& x) {
  visit("request", x.request);
  visit("cost", x.cost);
}

void describe(const auto& visit, events::stopped& x) { visit("reason", x.reason); }

void describe(const auto& visit, events::resumed& x) { visit("to_recheck", x.to_recheck); }

/// In the order of `event::body`.
inline constexpr std::array event_names{"started",  "proposed",  "chosen",  "told",
                                        "returned", "requested", "stopped", "resumed"};
static_assert(event_names.size() == std::variant_size_v<decltype(event::body)>);

inline json encode_event(const event& e) {
  json record{{"record", event_names[e.body.index()]}, {"at_s", e.at_s}};
  std::visit([&](const auto& body) { record.update(encode(body)); }, e.body);
  return record;
}

template <std::size_t Index = 0>
event decode_event(const field& record) {
  if constexpr (Index == event_names.size()) {
    record["record"].fail("no event is named " + dump(*record["record"]));
  } else {
    if (*record["record"] != event_names[Index]) return decode_event<Index + 1>(record);
    event e{.at_s = record["at_s"].as<double>()};
    decode(record, e.body.emplace<Index>());
    return e;
  }
}

}  // namespace pleach::detail
