#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <initializer_list>
#include <optional>
#include <pleach/agent/chat_model.hpp>
#include <pleach/agent/detail/retry.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/detail/http.hpp>
#include <pleach/exec/detail/secrets.hpp>
#include <pleach/io/detail/json.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class chat_client {
 public:
  chat_client(chat_model_options options, std::string key, json extra)
      : options_(std::move(options)), key_(std::move(key)), extra_(std::move(extra)) {}

  result<reply> operator()(const prompt& p) const {
    const http_request request = request_for(p);
    auto answered =
        with_retries(options_.host, options_.patience_s, p.seed, [&] { return once(request); });
    if (!answered) return error{secrets::all().redact(answered.error().at(options_.url).message)};
    answered->text = secrets::all().redact(std::move(answered->text));
    return answered;
  }

 private:
  [[nodiscard]] bool anthropic() const noexcept { return options_.api == chat_api::anthropic; }

  [[nodiscard]] http_request request_for(const prompt& p) const {
    json body{{"model", options_.name}, {"messages", json::array()}};
    std::vector<std::string> headers;
    if (anthropic()) {
      headers = {"anthropic-version: 2023-06-01"};
      body["max_tokens"] = options_.max_tokens;
      if (!p.system.empty())
        body["system"].push_back(
            {{"type", "text"}, {"text", p.system}, {"cache_control", {{"type", "ephemeral"}}}});
    } else {
      body["max_completion_tokens"] = options_.max_tokens;
      body["seed"] = p.seed >> 33U;
      if (!p.system.empty())
        body["messages"].push_back({{"role", "system"}, {"content", p.system}});
    }
    body["messages"].push_back({{"role", "user"}, {"content", p.user}});
    if (options_.temperature) body["temperature"] = *options_.temperature;
    body.merge_patch(extra_);
    if (!key_.empty())
      headers.push_back((anthropic() ? "x-api-key: " : "Authorization: Bearer ") + key_);
    return {.url = options_.url + (anthropic() ? "/messages" : "/chat/completions"),
            .body = dump(body),
            .headers = std::move(headers),
            .timeout_s = options_.timeout_s,
            .cancelled = [this] { return options_.host.cancelled(); }};
  }

  static double retry_after(const http_response& r) {
    const auto header = [&](const char* name) {
      return r.headers.contains(name) ? r.headers.at(name) : std::string();
    };
    if (const auto ms = parse_number<double>(header("retry-after-ms"))) return *ms / 1e3;
    if (const auto seconds = parse_number<double>(header("retry-after"))) return *seconds;
    const std::time_t date = ::curl_getdate(header("retry-after").c_str(), nullptr);
    return date < 0 ? 0 : std::difftime(date, std::time(nullptr));
  }

  [[nodiscard]] attempt<reply> once(const http_request& request) const {
    const auto r = http_exchange(request);
    if (!r) return {.outcome = r.error(), .may_pass = true};
    if (r->status == 200) {
      const auto document = parse_json(r->body);
      auto read = document ? guarded([&] {
        return anthropic() ? read_message(field(*document)) : read_completion(field(*document));
      })
                           : document.error();
      return {.outcome = std::move(read),
              .may_pass = true};  // a proxy's error page may come with status 200
    }
    const std::string body = secrets::all().redact(r->body);
    const auto says = [text = lower(body)](std::initializer_list<const char*> marks) {
      return std::any_of(marks.begin(), marks.end(),
                         [&](const char* m) { return text.find(m) != std::string::npos; });
    };
    const std::string message = fmt::format("HTTP status {}: {}", r->status, clip(body, 300));
    if (r->status == 413 || (r->status == 400 && says({"context", "too long"})))
      return {.outcome = reply{.text = message, .status = reply_status::rejected}};
    if (r->status == 400 && says({"content_filter", "content_policy", "invalid_prompt"}))
      return {.outcome = reply{.text = message, .status = reply_status::refused}};
    const bool out_of_money = says({"insufficient_quota", "spend_limit", "credit_balance"});
    const bool may_pass = r->status == 408 || r->status == 409 || r->status >= 500 ||
                          (r->status == 429 && !out_of_money);
    return {.outcome = error{message}, .may_pass = may_pass, .wait_s = retry_after(*r)};
  }

  static std::uint64_t tokens(const field& document, std::initializer_list<const char*> keys) {
    std::uint64_t sum = 0;
    const auto usage = document.find("usage");
    for (const char* key : keys) {
      if (const auto count = usage ? usage->find(key) : std::nullopt)
        sum += count->as<std::uint64_t>();
    }
    return sum;
  }

  static reply read_completion(const field& document) {
    const std::vector<field> choices = document["choices"].items();
    if (choices.empty()) document["choices"].fail("it is empty");
    reply r{.input_tokens = tokens(document, {"prompt_tokens"}),
            .output_tokens = tokens(document, {"completion_tokens"})};
    std::string reason;
    choices[0].read("finish_reason", reason);
    choices[0]["message"].read("content", r.text);
    std::string refusal;
    choices[0]["message"].read("refusal", refusal);
    if (reason == "length") r.status = reply_status::cut_off;
    if (reason == "content_filter" || !refusal.empty()) {
      r.status = reply_status::refused;
      r.text = refusal;
    }
    return r;
  }

  static reply read_message(const field& document) {
    reply r{.input_tokens = tokens(document, {"input_tokens", "cache_creation_input_tokens",
                                              "cache_read_input_tokens"}),
            .output_tokens = tokens(document, {"output_tokens"})};
    for (const field& block : document["content"].items()) {
      if (*block["type"] == "text") r.text += block["text"].as<std::string>();
    }
    std::string reason;
    document.read("stop_reason", reason);
    if (reason == "max_tokens" || reason == "model_context_window_exceeded" ||
        reason == "pause_turn")
      r.status = reply_status::cut_off;
    if (reason == "refusal") r.status = reply_status::refused;
    return r;
  }

  chat_model_options options_;
  std::string key_;
  json extra_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<model> chat_model(chat_model_options options) {
  while (options.url.ends_with('/')) options.url.pop_back();
  if (!options.url.starts_with("http://") && !options.url.starts_with("https://"))
    return error{"url must begin with http:// or https://"};
  if (options.url.find('@') != std::string::npos)
    return error{"a url would be stored, so give the key through a variable"};
  const auto key =
      options.key_variable.empty() ? "" : detail::secrets::all().take(options.key_variable);
  if (!key)
    return error{
        "the key's environment variable is not set"};  // its name may be a key, pasted by mistake
  if (key->find_first_of("\r\n") != std::string::npos) return error{"the key holds a line break"};
  const auto extra = detail::parse_json(options.extra);
  if (!extra || !extra->is_object()) return error{"extra must be a JSON object"};
  return model(detail::chat_client(std::move(options), *key, *extra));
}

}  // namespace pleach
