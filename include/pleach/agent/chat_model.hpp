// Models behind an HTTP API. This header needs libcurl: link the CMake target pleach::http.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <pleach/agent/model.hpp>
#include <pleach/search/host.hpp>
#include <string>

namespace pleach {

/// The protocol that a server speaks.
enum class chat_api : std::uint8_t { openai, anthropic };
constexpr auto names_of(chat_api /*tag*/) { return std::array{"openai", "anthropic"}; }

namespace detail {

/// Where a model's server is, and how it is called.
struct chat_model_options {
  chat_api api = chat_api::openai;
  std::string url{};  ///< The base, with its version: "http://127.0.0.1:8080/v1".
  std::string name{};
  /// The environment variable that holds the key. No child process inherits it afterwards.
  std::string key_variable{};
  std::uint64_t max_tokens = 4096;
  std::optional<double> temperature{};  ///< Some models refuse any.
  std::string extra = "{}";  ///< A JSON merge patch on each request; null takes a member out.
  double timeout_s = 600;    ///< Of silence. A reply that keeps coming may take twelve times that.
  double patience_s = 1800;  ///< For an outage.
  pleach::host host{};
  /// Takes the place of a `max_tokens` that is left at its default, once the model shows that it
  /// reasons before it answers.
  std::uint64_t reasoning_tokens = 32768;
};

}  // namespace detail

/// It retries lost connections, timeouts, overload and rate limits, and heeds Retry-After and
/// x-should-retry. A reply's text is the answer alone, without the model's thinking.
result<model> chat_model(detail::chat_model_options options);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/chat_model.ipp>
#endif
