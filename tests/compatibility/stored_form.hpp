// Public structs under the keys of version 1. This is written apart from the library's own codec,
// so that a member which both its reader and its writer lose is still missed.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <pleach/search/event.hpp>
#include <pleach/search/knowledge.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace compatibility {

struct stored_form {
  using json = nlohmann::json;

  template <class T>
  static json of(const std::optional<T>& x) {
    return x ? json(of(*x)) : json();
  }

  template <class T>
  static json of(const std::vector<T>& items) {
    json list = json::array();
    for (const T& item : items) list.push_back(of(item));
    return list;
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  static json of(Enum x) {
    return std::string(pleach::name(x));
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  static json of(Number x) {
    return x;
  }

  /// Text that is not UTF-8 is stored as a list of its bytes.
  static json text_or_bytes(const std::string& text) {
    json as_text = text;
    const std::string replaced = as_text.dump(-1, ' ', false, json::error_handler_t::replace);
    if (json::parse(replaced) == as_text) return as_text;
    return std::vector<unsigned char>(text.begin(), text.end());
  }

  static json of(const pleach::value& x) {
    if (x.is_none()) return nullptr;
    if (x.is_text()) return text_or_bytes(x.text());
    if (x.held() == pleach::value::type::boolean) return x.as<bool>();
    if (x.held() == pleach::value::type::integer) return x.as<std::int64_t>();
    return x.as<double>();
  }

  static json of(const pleach::configuration& x) {
    json settings = json::object();
    for (const pleach::setting& s : x) settings[s.name] = of(s.value);
    return settings;
  }

  static json of(const pleach::profile& x) {
    json shares = json::object();
    for (const pleach::bottleneck& b : x) shares[b.name] = b.share;
    return shares;
  }

  static json of(const pleach::estimate& x) {
    return {{"value", x.value}, {"low", of(x.low)}, {"high", of(x.high)}};
  }

  static json of(const pleach::failure& x) {
    return {{"message", x.message},         {"log", x.log},
            {"exit_status", x.exit_status}, {"signal", x.signal},
            {"timed_out", x.timed_out},     {"machine_fault", x.machine_fault}};
  }

  static json of(const pleach::action& x) {
    return {{"kind", x.kind}, {"key", x.key}, {"payload", of(x.payload)}};
  }

  static json of(const pleach::proposal& x) {
    return {{"action", of(x.action)},
            {"bottlenecks", x.bottlenecks},
            {"claimed_speedup", of(x.claimed_speedup)},
            {"expected_gain", of(x.expected_gain)}};
  }

  static json of(const pleach::detail::refusal& x) {
    return {{"action", of(x.action)}, {"reason", x.reason}};
  }

  static json of(const pleach::diagnosis& x) {
    return {{"cause", of(x.cause)}, {"finding", x.finding}, {"signature", x.signature}};
  }

  static json of(const pleach::constraint& x) {
    return {{"key", x.key},
            {"equal", of(x.equal)},
            {"at_least", of(x.at_least)},
            {"reason", x.reason},
            {"scope", x.scope},
            {"until_trial", of(x.until_trial)},
            {"until_changed", x.until_changed},
            {"provisional", x.provisional}};
  }

  static json of(const pleach::detail::agreement& x) {
    return {{"max_abs", x.max_abs},         {"max_rel", x.max_rel},
            {"mean_rel_l1", x.mean_rel_l1}, {"bias", x.bias},
            {"scale_bias", x.scale_bias},   {"pearson", x.pearson},
            {"cosine", x.cosine},           {"scale", x.scale}};
  }

  static json of(const pleach::gate_report& x) {
    return {{"pass", x.pass}, {"reason", x.reason}, {"agreement", of(x.agreement)}};
  }

  static json of(const pleach::sample_pair& x) {
    return {{"reference", x.reference},
            {"candidate", x.candidate},
            {"reference_wall_s", x.reference_wall_s},
            {"candidate_wall_s", x.candidate_wall_s},
            {"candidate_first", x.candidate_first}};
  }

  static json of(const pleach::detail::conditions& x) {
    return {{"origin", of(x.origin)}, {"fingerprint", x.fingerprint}, {"workload", x.workload}};
  }

  static json of(const pleach::job_result& x) {
    return {{"failure", of(x.failure)},
            {"reference_failed", x.reference_failed},
            {"gate", of(x.gate)},
            {"profile", of(x.profile)},
            {"figure", of(x.figure)},
            {"pairs", of(x.pairs)},
            {"conditions", of(x.conditions)},
            {"cost_s", x.cost_s},
            {"metrics", x.metrics},
            {"place", x.place}};
  }

  static json of(const pleach::detail::decision& x) {
    return {{"outcome", of(x.outcome)},
            {"next", of(x.next)},
            {"diagnosis", of(x.diagnosis)},
            {"speedup", of(x.speedup)},
            {"constraint", of(x.constraint)},
            {"blamed", of(x.blamed)},
            {"excess", x.excess}};
  }

  static json of(const pleach::detail::prior& x) {
    return {{"kind", x.kind},
            {"gain", x.gain},
            {"cost", x.cost},
            {"accuracy_risk", x.accuracy_risk},
            {"crash_risk", x.crash_risk},
            {"weight", x.weight}};
  }

  static json of(const pleach::score_terms& x) {
    return {{"gain", x.estimate.gain},
            {"cost", x.estimate.cost},
            {"accuracy_risk", x.estimate.accuracy_risk},
            {"crash_risk", x.estimate.crash_risk},
            {"urgency", x.context.urgency},
            {"total_trials", x.context.total_trials},
            {"category_trials", x.context.category_trials}};
  }

  static json of(const pleach::request& x) {
    return {{"remedy", of(x.remedy)},
            {"reason", x.reason},
            {"nodes", x.nodes},
            {"seconds", x.seconds},
            {"constraint", of(x.constraint)}};
  }

  static json of(const pleach::detail::request_cost& x) {
    return {{"seconds", x.seconds}, {"trials", x.trials}, {"slowdown", x.slowdown}};
  }

  static json of(const pleach::events::started& x) {
    return {{"record", "started"},        {"seed", x.seed},         {"goal", of(x.goal)},
            {"baseline", of(x.baseline)}, {"priors", of(x.priors)}, {"metric", x.metric}};
  }

  static json of(const pleach::events::proposed& x) {
    return {{"record", "proposed"},
            {"specialist", x.specialist},
            {"accepted", of(x.accepted)},
            {"refused", of(x.refused)}};
  }

  static json of(const pleach::events::chosen& x) {
    return {{"record", "chosen"},
            {"node", x.node},
            {"action", of(x.action)},
            {"terms", of(x.terms)},
            {"score", x.score}};
  }

  static json of(const pleach::events::told& x) {
    return {{"record", "told"},           {"job", x.job},
            {"kind", of(x.kind)},         {"node", x.node},
            {"decision", of(x.decision)}, {"result", of(x.result)}};
  }

  static json of(const pleach::events::returned& x) {
    return {{"record", "returned"}, {"node", x.node}, {"open", of(x.open)}};
  }

  static json of(const pleach::events::requested& x) {
    return {{"record", "requested"}, {"request", of(x.request)}, {"cost", of(x.cost)}};
  }

  static json of(const pleach::events::stopped& x) {
    return {{"record", "stopped"}, {"reason", of(x.reason)}};
  }

  static json of(const pleach::events::resumed& /*unused*/) { return {{"record", "resumed"}}; }

  static json of(const pleach::detail::known_failure& x) {
    return {{"action", of(x.action)}, {"diagnosis", of(x.diagnosis)}, {"count", x.count}};
  }

  static json of(const pleach::knowledge& x) {
    return {{"priors", of(x.priors)}, {"failures", of(x.failures)}, {"lessons", x.lessons}};
  }

  static json of(const pleach::stage_evidence& x) {
    return {{"pass", x.pass},           {"symptom", x.symptom},   {"figures", x.figures},
            {"notes", x.notes},         {"warnings", x.warnings}, {"settings", of(x.settings)},
            {"speedup", of(x.speedup)}, {"origin", of(x.origin)}};
  }

  static json of(const pleach::pipeline_record::stage_record& x) {
    return {
        {"name", x.name}, {"hash", x.hash}, {"evidence", of(x.evidence)}, {"seconds", x.seconds}};
  }

  static json of(const pleach::pipeline_record::issue& x) {
    return {{"stage", x.stage},       {"symptom", x.symptom}, {"tried", x.tried},
            {"fixed_by", x.fixed_by}, {"fix", x.fix},         {"files", x.files}};
  }

  static json of(const pleach::pipeline_record& x) {
    return {{"stages", of(x.stages)}, {"issues", of(x.issues)}};
  }

  static json of(const pleach::event& x) {
    json record = std::visit([](const auto& body) { return of(body); }, x.body);
    record["at_s"] = x.at_s;
    return record;
  }
};

}  // namespace compatibility
