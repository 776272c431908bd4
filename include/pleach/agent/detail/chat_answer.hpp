// A chat server's answer, as one document or as a stream of events.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <pleach/agent/detail/reasoning.hpp>
#include <pleach/agent/model.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct chat_answer {
  reply said{};
  bool reasoned = false;
  bool from_ollama = false;
  std::string problem{};  ///< The server's own account, if it gave up after it had begun.
};

class chat_answer_reader {
 public:
  static result<chat_answer> read(std::string_view body, bool anthropic) {
    chat_answer_reader reader;
    const auto take = [&](std::string_view text) -> result<> {
      const auto document = parse_json(text);
      PLEACH_DETAIL_TRY(document);
      return guarded([&] { reader.take(field(*document), anthropic); });
    };
    if (trim(body).starts_with('{')) {
      PLEACH_DETAIL_TRY(take(body));
    } else {
      for (const std::string_view line : split(body, '\n')) {
        const std::string_view data = line.starts_with("data:") ? trim(line.substr(5)) : "";
        reader.ended_ = reader.ended_ || data == "[DONE]";
        if (!data.empty() && data != "[DONE]") PLEACH_DETAIL_TRY(take(data));
      }
      if (!reader.ended_) return error{"the answer broke off: " + quote(trim(body))};
    }
    if (!reader.has_message_ && reader.out_.problem.empty())
      return error{"the answer holds no message: " + quote(trim(body))};
    return std::move(reader).finish();
  }

 private:
  chat_answer finish() && {
    if (!refusal_.empty()) out_.said.status = reply_status::refused;
    if (!refusal_.empty() || filtered_) out_.said.text = refusal_;
    out_.reasoned = drop_reasoning(out_.said) || out_.reasoned;
    return std::move(out_);
  }

  void take(const field& f, bool anthropic) {
    if (const auto problem = f.find("error")) {
      out_.problem = dump(**problem);
      ended_ = true;
    } else if (anthropic) {
      take_anthropic(f);
    } else {
      take_openai(f);
    }
  }

  /// A stream's counts are running totals.
  static void count(const field& owner, std::initializer_list<const char*> keys,
                    std::uint64_t& out) {
    const auto usage = owner.find("usage");
    std::uint64_t sum = 0;
    for (const char* key : keys) {
      if (const auto tokens = usage ? usage->find(key) : std::nullopt)
        sum += tokens->as<std::uint64_t>();
    }
    out = std::max(out, sum);
  }

  /// A text, or a list of blocks of which some are text.
  void take_content(const std::optional<field>& content) {
    if (!content) return;
    if ((*content)->is_string()) {
      out_.said.text += content->as<std::string>();
      return;
    }
    for (const field& block : (*content)->is_array() ? content->items() : std::vector{*content}) {
      const std::string type = block->value("type", "");
      if (type == "text" || type == "text_delta") out_.said.text += block["text"].as<std::string>();
      out_.reasoned = out_.reasoned || type.find("thinking") != std::string::npos;
    }
  }

  void take_reason(const field& owner, const char* key) {
    std::string reason;
    owner.read(key, reason);
    if (reason.empty()) return;
    ended_ = true;
    for (const char* word : {"length", "repetition", "max_tokens", "model_length",
                             "model_context_window_exceeded", "pause_turn"}) {
      if (reason == word) out_.said.status = reply_status::cut_off;
    }
    filtered_ = reason == "content_filter";
    if (filtered_ || reason == "refusal") out_.said.status = reply_status::refused;
    for (const char* word :
         {"abort", "aborted", "server_interrupted", "error", "insufficient_system_resource"}) {
      if (reason == word) out_.problem = "the server ended its answer with " + quote(reason);
    }
  }

  void take_openai(const field& f) {
    count(f, {"prompt_tokens"}, out_.said.input_tokens);
    count(f, {"completion_tokens"}, out_.said.output_tokens);
    const json::json_pointer thought("/usage/completion_tokens_details/reasoning_tokens");
    out_.reasoned =
        out_.reasoned || (f->contains(thought) && (*f)[thought].is_number() && (*f)[thought] > 0);
    out_.from_ollama = out_.from_ollama || f->value("system_fingerprint", json()) == "fp_ollama";
    const auto choices = f.find("choices");
    if (!choices || (*choices)->empty()) return;
    const field choice = choices->items()[0];
    if (choice->value("index", 0) != 0) return;
    take_reason(choice, "finish_reason");
    const auto message = choice.find("message") ? choice.find("message") : choice.find("delta");
    if (!message) return;
    has_message_ = true;
    take_content(message->find("content"));
    if (const auto refusal = message->find("refusal")) refusal_ += refusal->as<std::string>();
    for (const char* key : {"reasoning", "reasoning_content"}) {
      if (const auto thinking = message->find(key); thinking && (*thinking)->is_string())
        out_.reasoned = out_.reasoned || !thinking->as<std::string>().empty();
    }
  }

  void take_anthropic(const field& event) {
    const field f = event.find("message").value_or(event);
    count(f, {"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"},
          out_.said.input_tokens);
    count(f, {"output_tokens"}, out_.said.output_tokens);
    has_message_ = has_message_ || f.find("content");
    take_reason(f.find("delta").value_or(f), "stop_reason");
    for (const char* key : {"content", "content_block", "delta"}) take_content(f.find(key));
  }

  chat_answer out_;
  std::string refusal_;
  bool filtered_ = false;
  bool has_message_ = false;
  bool ended_ = false;
};

}  // namespace pleach::detail
