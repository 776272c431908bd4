// The functions of libcurl that pleach calls, from the system's library at their first use. Only
// servers and chat models need it, so a wheel works without it, and trusts the system's
// certificates.
#include <curl/curl.h>

#include <cstdarg>
#include <ctime>

#include "system_library.hpp"

namespace {

constexpr const char* missing = "libcurl.so.4 was not found; install libcurl 7.68 or later";

const system_library& curl() {
  static const system_library library("libcurl.so.4");
  return library;
}

template <class Function, class Result, class... Arguments>
Result call(const char* name, Result otherwise, Arguments... arguments) {
  auto* const function = curl().find<Function>(name);
  return function != nullptr ? function(arguments...) : otherwise;
}

template <class Object>
void release(const char* name, Object* object) {
  if (auto* const function = curl().find<void(Object*)>(name)) function(object);
}

}  // namespace

// NOLINTBEGIN(modernize-avoid-variadic-functions)

// C++ cannot start a list of arguments after an enum, so these two take an int, as C passes it.
extern "C" CURLcode set_option(CURL* handle, int option, ...) asm("curl_easy_setopt");
extern "C" CURLcode get_info(CURL* handle, int info, ...) asm("curl_easy_getinfo");

CURLcode curl_global_init(long flags) {
  return call<CURLcode(long)>("curl_global_init", CURLE_FAILED_INIT, flags);
}

CURL* curl_easy_init() { return call<CURL*(), CURL*>("curl_easy_init", nullptr); }

CURLcode set_option(CURL* handle, int option, ...) {
  std::va_list rest;
  va_start(rest, option);
  const auto set = [&](auto to) {
    return call<CURLcode(CURL*, int, ...)>("curl_easy_setopt", CURLE_FAILED_INIT, handle, option,
                                           to);
  };
  const int type = option / CURLOPTTYPE_OBJECTPOINT * CURLOPTTYPE_OBJECTPOINT;
  const CURLcode code = type == CURLOPTTYPE_LONG    ? set(va_arg(rest, long))
                        : type == CURLOPTTYPE_OFF_T ? set(va_arg(rest, curl_off_t))
                                                    : set(va_arg(rest, void*));
  va_end(rest);
  return code;
}

CURLcode get_info(CURL* handle, int info, ...) {
  std::va_list rest;
  va_start(rest, info);
  void* const out = va_arg(rest, void*);
  va_end(rest);
  return call<CURLcode(CURL*, int, ...)>("curl_easy_getinfo", CURLE_FAILED_INIT, handle, info, out);
}

CURLcode curl_easy_perform(CURL* handle) {
  return call<CURLcode(CURL*)>("curl_easy_perform", CURLE_FAILED_INIT, handle);
}

const char* curl_easy_strerror(CURLcode code) {
  return call<const char*(CURLcode)>("curl_easy_strerror", missing, code);
}

std::time_t curl_getdate(const char* text, const std::time_t* unused) {
  return call<std::time_t(const char*, const std::time_t*)>("curl_getdate", std::time_t{-1}, text,
                                                            unused);
}

curl_slist* curl_slist_append(curl_slist* list, const char* line) {
  return call<curl_slist*(curl_slist*, const char*)>("curl_slist_append", list, list, line);
}

void curl_easy_cleanup(CURL* handle) { release("curl_easy_cleanup", handle); }

void curl_slist_free_all(curl_slist* list) { release("curl_slist_free_all", list); }

// NOLINTEND(modernize-avoid-variadic-functions)
