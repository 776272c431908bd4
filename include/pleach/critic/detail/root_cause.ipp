#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/critic/logs/log_lines.hpp>
#include <pleach/critic/root_cause.hpp>
#include <pleach/detail/linkage.hpp>
#include <string>
#include <string_view>

namespace pleach {

PLEACH_DETAIL_INLINE diagnosis root_cause::classify(const failure& f) const {
  const std::string text = f.message + "\n" + f.log;
  const std::string lowered = detail::lower(text);
  for (const detail::failure_rule& rule : rules) {
    // A target that blames the machine knows better than a log does.
    if (f.machine_fault && !detail::blames_machine(rule.cause)) continue;
    if (const auto at = match(rule, f, lowered))
      return explain(rule.cause, rule.advice + ": ", line_at(text, *at));
  }
  if (f.machine_fault) return explain(cause::machine, "", f.message);
  const std::string_view last = detail::split(detail::trim(f.log), '\n').back();
  return explain(cause::unknown, "",
                 last.empty() ? f.message : f.message + ": " + std::string(last));
}

PLEACH_DETAIL_INLINE std::optional<explanation> root_cause::diagnose(const failure& f,
                                                                     const node& failed,
                                                                     const tree& t) const {
  explanation found{.diagnosis = classify(f)};
  if (failed.status == node_status::running)
    found.constraint = dead_ends(found.diagnosis, failed, t);
  return found;
}

PLEACH_DETAIL_INLINE std::optional<std::size_t> root_cause::match(const detail::failure_rule& rule,
                                                                  const failure& f,
                                                                  std::string_view lowered) {
  // What a program said some time before it hung or was killed is seldom why. These causes would
  // rule candidates out, so they need a line that tells of an error.
  constexpr int killed = 9, bad_access = 11;
  const bool needs_an_error = (f.timed_out || f.signal == killed || f.signal == bad_access) &&
                              (rule.cause == cause::unsupported || rule.cause == cause::dependency);
  for (const std::string& marker : rule.markers) {
    const std::string wanted = detail::lower(marker);
    for (auto at = lowered.find(wanted); at != std::string_view::npos;
         at = lowered.find(wanted, at + 1)) {
      const std::string_view line = line_at(lowered, at);
      const auto indent = static_cast<std::size_t>(line.empty() ? 0 : line.data() - lowered.data());
      const bool routine = detail::is_routine(line, at - std::min(at, indent));
      if (wanted.starts_with("warning") ||
          (!routine && (!needs_an_error || detail::tells_of_an_error(line))))
        return at;
    }
  }
  const auto signalled = [&](int number) {
    return f.signal == number || f.exit_status == 128 + number;
  };
  if ((rule.on_timeout && f.timed_out) ||
      std::any_of(rule.signals.begin(), rule.signals.end(), signalled))
    return 0;
  return std::nullopt;
}

PLEACH_DETAIL_INLINE std::string_view root_cause::line_at(std::string_view text, std::size_t at) {
  const auto before = at == 0 ? std::string_view::npos : text.rfind('\n', at - 1);
  const std::size_t from = before == std::string_view::npos ? 0 : before + 1;
  return detail::trim(text.substr(from, text.find('\n', at) - from));
}

PLEACH_DETAIL_INLINE diagnosis root_cause::explain(cause why, const std::string& advice,
                                                   std::string_view line) {
  return {.cause = why,
          .finding = advice + detail::clip(line, 200),
          .signature = detail::signature_of(line, detail::hash_text(name(why)))};
}

}  // namespace pleach
