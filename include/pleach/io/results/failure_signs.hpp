// Whether another tool's record tells of a failure. Such tools exit with status 0 and write figures
// whatever happens, and the work that fails is the slow work. Every reader of results asks here.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/io/results/json_fields.hpp>
#include <span>
#include <string>
#include <string_view>

namespace pleach::detail {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Whether a member that holds a flag or a message has one.
inline bool is_raised(const json& sign) {
  if (sign.is_boolean()) return sign.get<bool>();
  if (sign.is_object()) return sign.contains("message");
  if (!sign.is_string() || number_in(&sign)) return false;
  return !is_one_of(lower(trim(sign.get_ref<const std::string&>())),
                    {"", "none", "null", "false", "no", "ok", "success", "no error"});
}

/// A serving benchmark's count of requests. SGLang states only those completed, and on request a
/// message for each that was sent.
inline result<> check_requests(const json& record) {
  const auto count = [&](const char* key) { return number_in(find_field(record, key)); };
  const auto completed = count("completed");
  if (!completed) return {};
  if (!(*completed > 0)) return error{"it completed no request"};
  double lost = std::max(count("failed").value_or(0), count("errors").value_or(0));
  std::string first;
  if (const json* errors = find_field(record, "errors"); errors != nullptr && errors->is_array()) {
    const auto raised = std::count_if(errors->begin(), errors->end(), is_raised);
    lost = std::max(lost, static_cast<double>(raised));
    if (raised > 0)
      first = ": " + clip(dump(*std::find_if(errors->begin(), errors->end(), is_raised)), 200);
  }
  const double sent = std::max(count("num_prompts").value_or(0), *completed + lost);
  if (*completed >= sent) return {};
  return error{fmt::format("it completed {} of {} requests{}", *completed, sent, first)};
}

/// By the words that benchmarks use for a count of failures, whatever stands before them.
inline bool counts_failures(std::string_view key) {
  constexpr std::array patterns{
      "failed",          "failures",          "*num_failed",     "*num_errors",
      "*number_errors",  "*error_count",      "*failure_count",  "*failed_request*",
      "*error_request*", "*errored_request*", "*requests_failed"};
  return std::ranges::any_of(patterns, [&](const char* each) { return matches(each, key); });
}

/// Whether one member tells of a failure. A number under "error" does not: it is an accuracy.
inline bool is_failure_sign(std::string_view key, const json& sign) {
  const auto is_not_zero = [](const json& x) { return x.is_null() || (x.is_number() && x != 0); };
  const auto any = [&](const auto& holds) {
    return sign.is_array() ? std::any_of(sign.begin(), sign.end(), holds) : holds(sign);
  };
  if (counts_failures(key) || (key == "errors" && sign.is_number_integer())) {
    // aiperf gives a count as it gives any figure, as an object of statistics.
    const json& count = sign.is_object() && sign.contains("avg") ? sign["avg"] : sign;
    return count.is_number() ? count > 0 : any(is_raised);
  }
  if (is_one_of(key, {"error", "errors", "__error__", "error_message", "error_msg", "exception",
                      "traceback"}))
    return any(is_raised);
  if (is_one_of(key, {"error_occurred", "skipped", "timeout", "timed_out"})) return sign == true;
  if (is_one_of(key, {"success", "succeeded", "runs_successfully", "ok", "passed", "correct",
                      "correctness", "is_correct", "valid", "completed"}))
    return sign == false || sign == 0;
  // hyperfine lists a status for each run, and null for one that a signal ended.
  if (is_one_of(key, {"exit_codes", "exit_code", "returncode"}))
    return !sign.is_null() && any(is_not_zero);
  if (key != "status" || !is_raised(sign) || !sign.is_string()) return false;
  constexpr std::array failing{"*error",    "error*", "fail*",      "*failed", "crash*", "timeout",
                               "timed*out", "abort*", "incorrect*", "killed",  "oom"};
  return std::ranges::any_of(failing, [&](const char* pattern) {
    return matches(pattern, sign.get_ref<const std::string&>());
  });
}

/// An error if `record` says that its run failed. The members that the user has named as `figures`
/// are the user's to judge.
inline result<> check_success(const json& record, std::span<const std::string> figures = {}) {
  if (!record.is_object()) return {};
  const auto is_figure = [&](const std::string& key) {
    return std::any_of(figures.begin(), figures.end(), [&](const std::string& name) {
      return name == key || name.ends_with("." + key);
    });
  };
  PLEACH_DETAIL_TRY(check_requests(record));
  for (const auto& item : record.items()) {
    if (is_figure(item.key()) || !is_failure_sign(lower(item.key()), item.value())) continue;
    for (const char* key : {"error_message", "skip_message"}) {
      if (const json* said = find_field(record, key); said != nullptr && said->is_string())
        return error{"it did not run: " + said->get<std::string>()};
    }
    return error{
        fmt::format("it reports a failure: {} is {}", item.key(), clip(dump(item.value()), 200))};
  }
  return {};
}

/// The same for the metrics of an OpenEvolve program. Its evaluator marks a crash with zeros, and
/// one in a later stage of a cascade leaves the earlier stages' scores standing.
inline result<> check_evaluation(const json& metrics) {
  if (!metrics.is_object()) return {};
  bool all_zero = true;
  for (const auto& item : metrics.items()) {
    const bool of_stage = item.key().starts_with("stage") && item.key().ends_with("_passed");
    if (of_stage && item.value() == 0) return error{item.key() + " is 0"};
    all_zero = all_zero && (!item.value().is_number() || item.value() == 0);
  }
  if (all_zero && metrics.contains("error")) return error{"it has nothing but an error"};
  return check_success(metrics);
}

}  // namespace pleach::detail
