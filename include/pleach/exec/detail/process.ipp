#pragma once

#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/exec/processes/spawn.hpp>
#include <pleach/exec/processes/supervisor.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE detail::process_result run_process(const std::vector<std::string>& argv,
                                                        const detail::process_options& options) {
  const detail::descriptor input =
      options.input.empty() ? detail::descriptor() : detail::memory_file(options.input);
  if (!input && !options.input.empty()) return {.failure = detail::cannot_start(argv, ENOMEM)};
  std::optional<detail::watchdog> guard;
  std::optional<detail::supervisor> watched;
  if (auto failed = detail::launch(argv, options, input, watched, guard))
    return {.failure = std::move(failed)};
  return watched->finish(watched->watch());
}

PLEACH_DETAIL_INLINE std::string detail::without_secrets(std::string text) {
  return detail::secrets::all().redact(std::move(text));
}

}  // namespace pleach
