// One HTTP exchange. This header needs libcurl: link the CMake target pleach::http.
#pragma once

#include <curl/curl.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <pleach/core/clock.hpp>
#include <pleach/core/result.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct http_request {
  std::string url{};
  std::string body{};  ///< JSON to post. With none, the request is a GET.
  std::vector<std::string> headers{};
  double timeout_s = 60;
  std::function<bool()> cancelled{};
  /// `timeout_s` is then for silence, and the whole may take `streaming_patience` times that.
  bool streamed = false;
  std::function<int()> open_socket{};  ///< In place of the system's, for IPv4.

  static constexpr double streaming_patience = 12;
};

struct http_response {
  long status = 0;
  std::string body{};
  std::map<std::string, std::string> headers{};  ///< With names in lower case.
};

class http_transfer {
 public:
  static constexpr std::size_t max_body_mb = 64;

  explicit http_transfer(const http_request& request) : request_(request) {}

  result<http_response> run() && {
    static const CURLcode ready = ::curl_global_init(CURL_GLOBAL_DEFAULT);
    if (ready != CURLE_OK) return error{::curl_easy_strerror(ready)};
    curl_.reset(::curl_easy_init());
    if (!curl_) return error{"libcurl cannot start"};
    for (const std::string& line : request_.headers) {
      if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
        return error{"a header's value holds a line break"};
      add_header(line.c_str());
    }
    configure();
    const CURLcode code = ::curl_easy_perform(curl_.get());
    if (too_large_)
      return error{"the answer is larger than " + std::to_string(max_body_mb) + " MiB"};
    if (code == CURLE_ABORTED_BY_CALLBACK && is_silent())
      return error{"nothing came for " + short_text(request_.timeout_s) + " s (timeout_s)"};
    if (code == CURLE_ABORTED_BY_CALLBACK) return error{"cancelled"};
    if (code != CURLE_OK) return error{::curl_easy_strerror(code)};
    ::curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
    return std::move(response_);
  }

 private:
  template <class T>
  void set(CURLoption option, T to) {
    ::curl_easy_setopt(curl_.get(), option, to);
  }

  void add_header(const char* line) {
    headers_.reset(::curl_slist_append(headers_.release(), line));
  }

  /// Redirects are not followed, so a key goes nowhere but to the address given.
  void configure() {
    set(CURLOPT_URL, request_.url.c_str());
#if LIBCURL_VERSION_NUM >= 0x075500
    set(CURLOPT_PROTOCOLS_STR, "http,https");
#else
    set(CURLOPT_PROTOCOLS, static_cast<long>(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    if (request_.open_socket) {
      set(CURLOPT_OPENSOCKETFUNCTION, &on_socket);
      set(CURLOPT_OPENSOCKETDATA, this);
    }
    for (const char* loopback : {"http://127.0.0.1:", "http://localhost:", "http://[::1]:"}) {
      if (request_.url.starts_with(loopback)) set(CURLOPT_PROXY, "");
    }
    set(CURLOPT_NOSIGNAL, 1L);
    constexpr double max_timeout_ms = 2e9;  // fits a long of 32 bits
    const double whole_s =
        request_.timeout_s * (request_.streamed ? http_request::streaming_patience : 1);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(std::clamp(whole_s * 1e3, 1.0, max_timeout_ms)));
    if (!request_.body.empty()) {
      add_header("Content-Type: application/json");
      add_header("Expect:");
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.data());
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_WRITEFUNCTION, &on_body);
    set(CURLOPT_HEADERFUNCTION, &on_header);
    set(CURLOPT_XFERINFOFUNCTION, &on_progress);
    set(CURLOPT_NOPROGRESS, 0L);
    for (const CURLoption data : {CURLOPT_WRITEDATA, CURLOPT_HEADERDATA, CURLOPT_XFERINFODATA})
      set(data, this);
  }

  static curl_socket_t on_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* /*to*/) {
    return static_cast<http_transfer*>(self)->request_.open_socket();
  }

  static std::size_t on_body(const char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& t = *static_cast<http_transfer*>(self);
    t.heard_at_ = steady_seconds();
    t.too_large_ = t.response_.body.append(data, size).size() > max_body_mb << 20U;
    return t.too_large_ ? 0 : size;
  }

  static std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t size,
                               void* self) {
    auto& headers = static_cast<http_transfer*>(self)->response_.headers;
    const std::string_view line(data, size);
    if (const auto colon = line.find(':'); colon != std::string_view::npos && headers.size() < 256)
      headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    return size;
  }

  static int on_progress(void* self, curl_off_t /*to_get*/, curl_off_t /*got*/,
                         curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    const auto& t = *static_cast<http_transfer*>(self);
    return t.is_silent() || (t.request_.cancelled && t.request_.cancelled()) ? 1 : 0;
  }

  [[nodiscard]] bool is_silent() const {
    return request_.streamed && steady_seconds() - heard_at_ > request_.timeout_s;
  }

  const http_request& request_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, &::curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{nullptr, &::curl_easy_cleanup};
  http_response response_;
  double heard_at_ = steady_seconds();
  bool too_large_ = false;
};

/// Any status is a response; the error is for an exchange that did not finish. Thread-safe.
inline result<http_response> http_exchange(const http_request& request) {
  return http_transfer(request).run();
}

}  // namespace pleach::detail
