#pragma once

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/detail/spawn.hpp>
#include <pleach/exec/detail/supervisor.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/io/detail/file.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE process_result run_process(const std::vector<std::string>& argv,
                                                const process_options& options) {
  // One thread runs one child at a time, so this is unique among the living.
  const std::string mark = fmt::format("{}/{}/", options.owner, ::syscall(SYS_gettid)) +
                           detail::exact_text(steady_seconds()) + "/";
  environment env = options.env;
  env[std::string(detail::mark_variable)] = mark;
  const double start = steady_seconds();
  const detail::descriptor input =
      options.input.empty() ? detail::descriptor() : detail::memory_file(options.input);
  detail::child started = !input && !options.input.empty()
                              ? detail::child{.failed = ENOMEM}
                              : detail::spawn(argv, env, options.dir, input);
  if (const int code = started.failed; code != 0) {
    return {.failure =
                failure{.message = fmt::format("cannot start {}: {}",
                                               detail::quote(argv.empty() ? "" : argv[0]),
                                               detail::system_message(code)),
                        .machine_fault = code == EAGAIN || code == ENOMEM || code == EMFILE ||
                                         code == ENFILE || code == ETXTBSY}};
  }
  std::optional<detail::watchdog> guard;
  if (options.dies_with_parent) guard.emplace(started.pid);
  return detail::supervisor(std::move(started), options, start).finish(mark);
}

}  // namespace pleach
