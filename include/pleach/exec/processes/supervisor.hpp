// Watching over one child until it has gone.
#pragma once

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/core/clock.hpp>
#include <pleach/exec/detail/stream_capture.hpp>
#include <pleach/exec/processes/bounded_log.hpp>
#include <pleach/exec/processes/spawn.hpp>
#include <pleach/exec/sandbox/confine_all.hpp>
#include <pleach/io/text/file.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

inline failure cannot_start(const std::vector<std::string>& argv, int code) {
  return {.message = fmt::format("cannot start {}: {}", quote(argv.empty() ? "" : argv[0]),
                                 system_message(code)),
          .machine_fault = code == EAGAIN || code == ENOMEM || code == EMFILE || code == ENFILE ||
                           code == ETXTBSY};
}

class supervisor {
 public:
  using listener = std::function<void(std::string_view)>;

  supervisor(child started, std::string mark, const process_options& options, double start)
      : child_(std::move(started)),
        mark_(std::move(mark)),
        options_(options),
        start_(start),
        out_(options.log_bytes),
        err_(options.log_bytes),
        // Without a pidfd (before Linux 5.3) the exit is noticed up to a millisecond late.
        exit_(static_cast<int>(::syscall(SYS_pidfd_open, child_.pid, 0))) {}

  /// Returns when the child has exited, when `enough` holds, or with the reason for ending it.
  /// `listen` gets its standard output as it comes.
  std::optional<failure> watch(const std::function<bool()>& enough = {},
                               const listener& listen = {}) {
    double weighed_at = start_;
    while (!exited() && !(enough && enough())) {
      const double now = steady_seconds();
      if (options_.cancelled && options_.cancelled())
        return failure{.message = "cancelled", .machine_fault = true};
      if (now - start_ > options_.timeout_s) {
        return failure{.message = fmt::format("no end within {} s", options_.timeout_s),
                       .timed_out = true};
      }
      constexpr double weighing_interval_s = 0.05;  // each weighing lists all of /proc
      if (options_.memory_bytes && now - weighed_at > weighing_interval_s) {
        weighed_at = now;
        if (resident_bytes(child_.pid) > *options_.memory_bytes) {
          return failure{.message = fmt::format("out of memory: over the cap of {} MiB",
                                                *options_.memory_bytes >> 20U)};
        }
      }
      pump(true, listen);
    }
    if (listen && exited()) drain(listen);
    return std::nullopt;
  }

  /// For a child that is given more work: forgets its output, and starts its clock again.
  void begin_again(const listener& listen) {
    drain(listen);
    out_ = stream_capture(options_.log_bytes);
    err_ = stream_capture(options_.log_bytes);
    start_ = steady_seconds();
  }

  /// What it has printed so far.
  process_result so_far(const listener& listen) {
    const double wall_s = steady_seconds() - start_;
    drain(listen);
    return {.out = out_.text(), .err = err_.text(), .out_cut = out_.cut(), .wall_s = wall_s};
  }

  /// Call it once, after `watch`. With a reason, it ends the child first.
  process_result finish(const std::optional<failure>& ended) {
    const double wall_s = steady_seconds() - start_;
    if (ended) {
      ::kill(-child_.pid, SIGTERM);
      const double until = steady_seconds() + options_.grace_s;
      while (!exited() && steady_seconds() < until) pump(true);
    }
    // The child is not reaped yet, so its id cannot have passed to another process.
    ::kill(-child_.pid, SIGKILL);
    ::kill(child_.pid, SIGKILL);
    if (ended || !options_.spare_daemons) end_marked_processes(mark_, start_time(child_.pid));
    drain();
    int status = 0;
    while (::waitpid(child_.pid, &status, 0) < 0 && errno == EINTR) {
    }

    if (ended) {
      out_.drop_middle();
      err_.drop_middle();
    }
    process_result r{.failure = ended ? ended : failure_of(status),
                     .out = out_.text(),
                     .err = err_.text(),
                     .out_cut = out_.cut(),
                     .wall_s = wall_s};
    if (r.failure) r.failure->log = excerpt(r.out, r.err);
    return r;
  }

  /// Enough of both streams to find a root cause, and little enough for a journal.
  static std::string excerpt(std::string_view out, std::string_view err) {
    bounded_log some_out(4096);
    bounded_log some_err(12288);
    // Before the cut, which could leave half of a secret.
    some_out.append(secrets::all().redact(std::string(out)));
    some_err.append(secrets::all().redact(std::string(err)));
    return decode_text(some_out.text() + (out.empty() || out.ends_with('\n') ? "" : "\n") +
                       some_err.text());
  }

 private:
  static std::optional<failure> failure_of(int status) {
    if (WIFSIGNALED(status)) {
      const int number = WTERMSIG(status);
      return failure{.message = fmt::format("ended by signal {} ({})", number, ::strsignal(number)),
                     .signal = number};
    }
    if (WEXITSTATUS(status) == 0) return std::nullopt;
    return failure{.message = fmt::format("exit status {}", WEXITSTATUS(status)),
                   .exit_status = WEXITSTATUS(status)};
  }

  [[nodiscard]] bool exited() const {
    siginfo_t info{};
    const int code =
        ::waitid(P_PID, static_cast<id_t>(child_.pid), &info, WEXITED | WNOHANG | WNOWAIT);
    return code == 0 ? info.si_pid != 0 : errno != EINTR;
  }

  /// A daemon may hold the pipes for ever, so this takes what is there and does not wait for the
  /// end.
  void drain(const listener& listen = {}) {
    constexpr int max_reads = 64;  // 4 MiB, which is more than a pipe holds
    for (int reads = 0; reads < max_reads && pump(false, listen);) ++reads;
  }

  /// Reads what the pipes hold, and returns whether there was anything.
  bool pump(bool wait, const listener& listen = {}) {
    std::array<pollfd, 3> ready{{{.fd = child_.out.get(), .events = POLLIN, .revents = 0},
                                 {.fd = child_.err.get(), .events = POLLIN, .revents = 0},
                                 {.fd = exit_.get(), .events = POLLIN, .revents = 0}}};
    if (::poll(ready.data(), ready.size(), !wait ? 0 : exit_ ? 25 : 1) <= 0) return false;
    if (ready[0].revents != 0) {
      const std::string_view text = take(child_.out);
      out_.append(text);
      if (listen) listen(text);
    }
    if (ready[1].revents != 0) err_.append(take(child_.err));
    return ready[0].revents != 0 || ready[1].revents != 0;
  }

  std::string_view take(descriptor& pipe) {
    const ssize_t count = ::read(pipe.get(), block_.data(), block_.size());
    if (count > 0) return {block_.data(), static_cast<std::size_t>(count)};
    if (count == 0 || errno != EINTR) pipe.close();
    return {};
  }

  child child_;
  std::string mark_;
  const process_options& options_;
  double start_;
  stream_capture out_;
  stream_capture err_;
  descriptor exit_;
  std::vector<char> block_ = std::vector<char>(1U << 16U);
};

/// Starts a child that reads `input`, and leaves its supervisor in `watched`; or gives the reason
/// why it could not. `options` must outlive the supervisor.
inline std::optional<failure> launch(const std::vector<std::string>& argv,
                                     const process_options& options, const descriptor& input,
                                     std::optional<supervisor>& watched,
                                     std::optional<watchdog>& guard) {
  std::vector<std::string> words = argv;
  environment env = options.env;
  (options.confine ? options.confine : confine_all::current())(words, env, options.dir);
  // One thread starts one child at a time, so this is unique among the living.
  const double start = steady_seconds();
  std::string mark =
      fmt::format("{}/{}/{}/", options.owner, ::syscall(SYS_gettid), exact_text(start));
  env[std::string(mark_variable)] = mark;
  child started = spawn(words, env, options.dir, input);
  if (started.failed != 0) return cannot_start(words, started.failed);
  if (options.dies_with_parent) guard.emplace(started.pid);
  watched.emplace(std::move(started), std::move(mark), options, start);
  return std::nullopt;
}

}  // namespace pleach::detail
