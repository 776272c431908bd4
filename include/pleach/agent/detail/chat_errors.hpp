// What a chat server's error means: for the prompt, for the request's form, or for the next try.
#pragma once

#include <fmt/format.h>

#include <ctime>
#include <optional>
#include <pleach/agent/detail/retry.hpp>
#include <pleach/agent/model.hpp>
#include <pleach/critic/logs/log_lines.hpp>
#include <pleach/exec/processes/http.hpp>
#include <pleach/exec/secrets/secrets.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline std::string header_of(const http_response& r, const char* name) {
  return r.headers.contains(name) ? r.headers.at(name) : std::string();
}

inline double retry_after(const http_response& r) {
  if (const auto ms = parse_number<double>(header_of(r, "retry-after-ms"))) return *ms / 1e3;
  if (const auto seconds = parse_number<double>(header_of(r, "retry-after"))) return *seconds;
  const std::time_t date = ::curl_getdate(header_of(r, "retry-after").c_str(), nullptr);
  return date < 0 ? 0 : std::difftime(date, std::time(nullptr));
}

/// With status 200, `r.body` is an error that came in the course of the answer.
inline attempt<reply> attempt_from(const http_response& r) {
  const std::string body = secrets::all().redact(r.body);
  const std::string text = lower(body);
  const std::string message = r.status == 200
                                  ? clip(body, 300)
                                  : fmt::format("HTTP status {}: {}", r.status, clip(body, 300));
  const bool of_prompt = r.status == 400 || r.status == 200;
  if (r.status == 413 || (r.status == 429 && has_any(text, {"request too large"})) ||
      (r.status == 400 && has_any(text, {"context", "too long"})) ||
      (r.status == 200 && has_any(text, {"context length", "context_length", "context size"})))
    return {.outcome = reply{.text = message, .status = reply_status::rejected}};
  if (of_prompt && has_any(text, {"content_filter", "content_policy", "invalid_prompt"}))
    return {.outcome = reply{.text = message, .status = reply_status::refused}};

  // A quota that is spent comes with the status of a rate limit, and no waiting mends it.
  // Gemini speaks of billing even for its limit by the minute.
  const bool spent =
      has_any(text, {"insufficient_quota", "spend_limit", "credit_balance", "billing_not_active",
                     "exceeded_current_quota", "insufficient balance", "limit: 0", "perday"}) ||
      (has_any(text, {"plan and billing"}) && !has_any(text, {"perminute", "retry in"}));
  const bool passes =
      r.status == 200 || r.status == 408 || r.status == 409 || r.status == 429 || r.status >= 500;
  const std::string advice = header_of(r, "x-should-retry");
  return {.outcome = error{message},
          .may_pass = advice == "true" || (advice != "false" && passes && !spent),
          .wait_s = retry_after(r)};
}

/// The one of `keys` that the server will not have in a request: the first that it names.
inline std::optional<std::string> refused_key(const http_response& r,
                                              const std::vector<std::string>& keys) {
  const std::string text = lower(r.body);
  if ((r.status != 400 && r.status != 422) ||
      !has_any(text, {"unsupported", "not support", "unrecognized", "unknown", "not permitted",
                      "not allowed", "must be verified"}))
    return std::nullopt;
  std::optional<std::string> first;
  for (const std::string& key : keys) {
    if (text.find(key) < (first ? text.find(*first) : std::string::npos)) first = key;
  }
  return first;
}

}  // namespace pleach::detail
