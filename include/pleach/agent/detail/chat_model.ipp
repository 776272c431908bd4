#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <pleach/agent/chat_model.hpp>
#include <pleach/agent/detail/chat_answer.hpp>
#include <pleach/agent/detail/chat_errors.hpp>
#include <pleach/agent/detail/retry.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/processes/http.hpp>
#include <pleach/exec/secrets/secrets.hpp>
#include <pleach/io/text/json.hpp>
#include <set>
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
    const std::uint64_t limit = learned_->limit();
    bool reasoned = false;
    result<reply> answered = ask(p, limit, reasoned);
    if (!answered || answered->status != reply_status::cut_off || !reasoned || !may_think_longer())
      return answered;
    // Its thinking has used the limit up. A server refuses one that its context cannot hold.
    for (std::uint64_t more = options_.reasoning_tokens; more > limit; more /= 2) {
      result<reply> again = ask(p, more, reasoned);
      if (!again && again.error().message.find("HTTP status 400") == std::string::npos)
        return again;
      if (!again || again->status == reply_status::rejected) continue;
      learned_->set_limit(more);
      again->input_tokens += answered->input_tokens;
      again->output_tokens += answered->output_tokens;
      return again;
    }
    return answered;
  }

 private:
  /// What the server has shown of itself. Copies of a model share it.
  class server_traits {
   public:
    explicit server_traits(std::uint64_t tokens) : limit_(tokens) {}

    [[nodiscard]] std::uint64_t limit() const { return limit_; }
    void set_limit(std::uint64_t tokens) { limit_ = tokens; }

    void refuse(const std::string& key) {
      const std::scoped_lock lock(mutex_);
      refused_.insert(key);
    }
    [[nodiscard]] bool refuses(const std::string& key) {
      const std::scoped_lock lock(mutex_);
      return refused_.contains(key);
    }

    void strike_refused(json& body) {
      const std::scoped_lock lock(mutex_);
      for (const std::string& key : refused_) body.erase(key);
    }

   private:
    std::atomic<std::uint64_t> limit_;
    std::mutex mutex_;
    std::set<std::string> refused_;
  };

  [[nodiscard]] bool anthropic() const noexcept { return options_.api == chat_api::anthropic; }

  [[nodiscard]] bool extra_sets_limit() const {
    return extra_.contains("max_tokens") || extra_.contains("max_completion_tokens");
  }

  [[nodiscard]] bool may_think_longer() const {
    return options_.max_tokens == chat_model_options{}.max_tokens && !extra_sets_limit();
  }

  [[nodiscard]] std::uint64_t first_limit() const {
    const bool thinks = extra_.contains("thinking") || extra_.contains("reasoning_effort");
    return thinks && may_think_longer() ? options_.reasoning_tokens : options_.max_tokens;
  }

  [[nodiscard]] json body_for(const prompt& p, std::uint64_t limit) const {
    json body{{"model", options_.name}, {"messages", json::array()}, {"stream", true}};
    if (anthropic()) {
      body["max_tokens"] = limit;
      if (!p.system.empty())
        body["system"].push_back(
            {{"type", "text"}, {"text", p.system}, {"cache_control", {{"type", "ephemeral"}}}});
    } else {
      // Most servers read the old name, and some refuse both together. OpenAI's newer models take
      // only the new, and say so.
      if (!extra_sets_limit())
        body[learned_->refuses("max_tokens") ? "max_completion_tokens" : "max_tokens"] = limit;
      body["stream_options"] = {{"include_usage", true}};
      body["seed"] = p.seed >> 33U;
      if (!p.system.empty())
        body["messages"].push_back({{"role", "system"}, {"content", p.system}});
    }
    body["messages"].push_back({{"role", "user"}, {"content", p.user}});
    if (options_.temperature) body["temperature"] = *options_.temperature;
    learned_->strike_refused(body);
    body.merge_patch(extra_);
    if (body.value("stream", json()) != true) body.erase("stream_options");
    return body;
  }

  /// The members of `body` that pleach has added, and can do without.
  [[nodiscard]] std::vector<std::string> optional_keys(const json& body) const {
    std::vector<std::string> keys{"stream_options", "stream", "seed"};
    if (!anthropic()) keys.emplace_back("max_tokens");
    std::erase_if(
        keys, [&](const std::string& key) { return !body.contains(key) || extra_.contains(key); });
    return keys;
  }

  result<http_response> post(const prompt& p, std::uint64_t limit) const {
    std::vector<std::string> headers;
    if (anthropic()) headers = {"anthropic-version: 2023-06-01"};
    if (!key_.empty())
      headers.push_back((anthropic() ? "x-api-key: " : "Authorization: Bearer ") + key_);
    for (;;) {
      const json body = body_for(p, limit);
      auto r =
          http_exchange({.url = options_.url + (anthropic() ? "/messages" : "/chat/completions"),
                         .body = dump(body),
                         .headers = headers,
                         .timeout_s = options_.timeout_s,
                         .cancelled = [this] { return options_.host.cancelled(); },
                         .streamed = true});
      const auto unwanted = r ? refused_key(*r, optional_keys(body)) : std::nullopt;
      if (!unwanted) return r;
      learned_->refuse(*unwanted);
    }
  }

  /// Ollama cuts a prompt that is too long for its context, and only its count of tokens shows it.
  static result<> check_prompt_was_read(const prompt& p, const chat_answer& answer) {
    const std::string text = p.system + p.user;
    const auto bytes = static_cast<std::size_t>(
        std::count_if(text.begin(), text.end(), [](char c) { return c > ' '; }));
    const std::uint64_t read = answer.said.input_tokens;
    // Prose has about four bytes a token, and code fewer. Ollama leaves the context or half of it,
    // give or take a few tokens, so such a round count needs less proof.
    const bool is_round = answer.from_ollama && ((read + 1) % 512 <= 5 || (read + 1) % 500 <= 5);
    const std::size_t most_bytes_a_token = is_round ? 4 : 6;
    const std::uint64_t least_context = answer.from_ollama ? 1 : 1000;
    if (read < least_context || bytes < 4000 || bytes <= most_bytes_a_token * read) return {};
    return error{fmt::format(
        "the server read only {} tokens of a prompt of {} bytes, so it has cut it; give it a "
        "larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)",
        read, text.size())};
  }

  [[nodiscard]] attempt<reply> once(const prompt& p, std::uint64_t limit, bool& reasoned) const {
    const auto r = post(p, limit);
    if (!r) return {.outcome = r.error(), .may_pass = true};
    if (r->status != 200) return attempt_from(*r);
    auto answer = chat_answer_reader::read(r->body, anthropic());
    // A proxy's error page may come with status 200.
    if (!answer) return {.outcome = answer.error(), .may_pass = true};
    if (!answer->problem.empty()) return attempt_from({.status = 200, .body = answer->problem});
    if (const result<> whole = check_prompt_was_read(p, *answer); !whole)
      return {.outcome = whole.error()};
    reasoned = answer->reasoned;
    return {.outcome = std::move(answer->said)};
  }

  result<reply> ask(const prompt& p, std::uint64_t limit, bool& reasoned) const {
    auto answered = with_retries(options_.host, options_.patience_s, p.seed,
                                 [&] { return once(p, limit, reasoned); });
    if (!answered)
      return error{secrets::all().fit_to_show(answered.error().at(options_.url).message)};
    answered->text = secrets::all().without_model_keys(std::move(answered->text));
    return answered;
  }

  chat_model_options options_;
  std::string key_;
  json extra_;
  std::shared_ptr<server_traits> learned_ = std::make_shared<server_traits>(first_limit());
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<model> chat_model(detail::chat_model_options options) {
  while (options.url.ends_with('/')) options.url.pop_back();
  if (!options.url.starts_with("http://") && !options.url.starts_with("https://"))
    return error{"url must begin with http:// or https://"};
  if (options.url.find('@') != std::string::npos)
    return error{"the url holds a password; give the key through key_variable"};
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
