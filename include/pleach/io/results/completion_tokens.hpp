// Tokens and their log-probabilities, from an OpenAI-compatible server's completion.
#pragma once

#include <cstddef>
#include <pleach/gate/token_gate.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// The API has two shapes: parallel lists, as vLLM and SGLang answer; and a list of objects under
/// "content", as llama-server does.
inline result<token_trace> read_completion_tokens(std::string_view body) {
  const auto document = parse_json(quote_non_finite(body));
  PLEACH_DETAIL_TRY(document);
  return guarded([&] {
    const std::vector<field> choices = field(*document)["choices"].items();
    if (choices.empty()) throw bad_input("'choices' is empty");
    const field logprobs = choices[0]["logprobs"];
    const auto number = [](const field& f) {
      return f->is_number() ? f.as<double>() : std::nan("");
    };
    token_trace trace;
    if (const auto content = logprobs.find("content")) {
      for (const field& each : content->items()) {
        token_step& step = trace.emplace_back(token_step{.token = each["token"].as<std::string>()});
        step.top.push_back({.token = step.token, .logprob = number(each["logprob"])});
        for (const field& other : each["top_logprobs"].items())
          step.top.push_back(
              {.token = other["token"].as<std::string>(), .logprob = number(other["logprob"])});
      }
      return trace;
    }
    const std::vector<field> tokens = logprobs["tokens"].items();
    const std::vector<field> chosen = logprobs["token_logprobs"].items();
    const std::vector<field> tops = logprobs["top_logprobs"].items();
    if (chosen.size() != tokens.size() || tops.size() != tokens.size())
      logprobs.fail("its lists differ in length");
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      token_step& step = trace.emplace_back(token_step{.token = tokens[i].as<std::string>()});
      step.top.push_back({.token = step.token, .logprob = number(chosen[i])});
      for (const auto& [token, f] : tops[i].members())
        step.top.push_back({.token = token, .logprob = number(f)});
    }
    return trace;
  });
}

}  // namespace pleach::detail
