// A process that serves until it is stopped, and the port that it listens on.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <limits>
#include <optional>
#include <pleach/exec/process.hpp>
#include <pleach/exec/processes/supervisor.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

inline descriptor tcp_socket() {
  return descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

/// Calls `use(socket, address)` for a port of the loopback interface.
template <class Use>
bool on_loopback(std::uint16_t port, const descriptor& socket, Use use) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return socket && use(socket.get(), address);
}

/// `wanted` if nothing listens there; for 0, any such port.
inline std::optional<std::uint16_t> free_port(std::uint16_t wanted = 0) {
  const bool bound = on_loopback(wanted, tcp_socket(), [&](int socket, sockaddr_in& address) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    socklen_t size = sizeof address;
    auto* const any = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket, any, size) != 0 || ::getsockname(socket, any, &size) != 0) return false;
    wanted = ntohs(address.sin_port);
    return true;
  });
  return bound ? std::optional(wanted) : std::nullopt;
}

inline bool accepts_connections(std::uint16_t port, const descriptor& from = tcp_socket()) {
  return on_loopback(port, from, [](int socket, sockaddr_in& address) {
    return ::connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  });
}

/// It and all that it starts are gone when this is, or when this process is killed.
class server {
 public:
  server(std::vector<std::string> argv, process_options how) {
    how.timeout_s = std::numeric_limits<double>::max();
    how.dies_with_parent = true;
    how.cancelled = [this] { return stopping_.load(); };
    run_ = std::async(std::launch::async, [command = std::move(argv), options = std::move(how)] {
      return run_process(command, options);
    });
  }
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server() { stopping_ = true; }

  [[nodiscard]] bool ends_within(double seconds) const {
    return run_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  }

  /// Call it once. The result has a failure only if the process ended by itself.
  process_result stop() {
    stopping_ = true;
    process_result ran = run_.get();
    if (!ran.failure)
      ran.failure = failure{.message = "it ended with exit status 0",
                            .log = supervisor::excerpt(ran.out, ran.err)};
    if (ran.failure->message == "cancelled") ran.failure.reset();
    return ran;
  }

 private:
  std::atomic<bool> stopping_{false};
  std::future<process_result> run_;  ///< Last, since its destructor waits for the thread.
};

}  // namespace pleach::detail
