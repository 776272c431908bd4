// Jobs and their results as files, for a worker in another process.
#pragma once

#include <filesystem>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/memory/storage/durable.hpp>

namespace pleach::detail {

void describe(const auto& visit, machine_noise& x) {
  visit("deviation", x.deviation);
  visit("freedom", x.freedom);
  visit("slow_share", x.slow_share);
  visit("slow_delay", x.slow_delay);
}

void describe(const auto& visit, run_plan& x) {
  visit("subject", x.subject);
  visit("reference", x.reference);
  visit("check", x.check);
  visit("profile", x.profile);
  visit("deadline_s", x.deadline_s);
  visit("check_deadline_s", x.check_deadline_s);
  visit("alone", x.alone);
  visit("is_traced", x.is_traced);
}
void describe(const auto& visit, qualification& x) {
  visit("checks", x.checks);
  visit("checks_s", x.checks_s);
  visit("if_faster", x.if_faster);
  visit("any_accuracy", x.any_accuracy);
  visit("spare_s", x.spare_s);
}
void describe(const auto& visit, metric_limit& x) {
  visit("name", x.name);
  visit("max", x.max);
  visit("min", x.min);
}

void describe(const auto& visit, comparison_plan& x) {
  visit("goal", x.goal);
  visit("warmup", x.warmup);
  visit("min_pairs", x.min_pairs);
  visit("max_pairs", x.max_pairs);
  visit("alpha", x.alpha);
  visit("min_gain", x.min_gain);
  visit("fixed", x.fixed);
  visit("retries", x.retries);
  visit("noise", x.noise);
  visit("tail_pairs", x.tail_pairs);
  visit("main_look", x.main_look);
  visit("settle", x.settle);
  visit("trailing", x.trailing);
}

void describe(const auto& visit, job& x) {
  visit("id", x.id);
  visit("kind", x.kind);
  visit("node", x.node);
  visit("subject", x.subject);
  visit("reference", x.reference);
  visit("plan", x.plan);
  visit("seed", x.seed);
  visit("known", x.known);
  visit("runs", x.runs);
  visit("qualify", x.qualify);
  visit("limits", x.limits);
  visit("workload", x.workload);
  visit("reference_used", x.reference_used);
}

inline std::filesystem::path result_path(std::filesystem::path job_file) {
  return job_file.replace_extension(".result");
}

}  // namespace pleach::detail
