// Subcommands, `--json` and exit statuses, for every program of the project.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdint>
#include <functional>
#include <iostream>
#include <memory>
#include <pleach/core/result.hpp>
#include <pleach/core/text.hpp>
#include <string>
#include <utility>

namespace console {

/// What the subcommands share.
struct program {
  CLI::App app;
  bool json = false;
  std::function<pleach::result<int>()> chosen{};

  /// Adds a subcommand that, when named, becomes `chosen`.
  template <class Arguments>
  std::pair<CLI::App&, Arguments&> add(const char* name, const char* what,
                                       pleach::result<int> (*run)(const Arguments&)) {
    const auto arguments = std::make_shared<Arguments>();
    CLI::App& sub = *app.add_subcommand(name, what);
    sub.add_flag("--json", json, "Print one JSON document, and nothing else");
    sub.callback([this, arguments, run] {
      arguments->json = json;
      chosen = [arguments, run] { return run(*arguments); };
    });
    return {sub, *arguments};
  }
};

/// Left to itself, CLI11 reads 010 as octal and lets -1 wrap around.
inline CLI::Validator whole(std::uint64_t least, std::uint64_t most) {
  return {[=](std::string& text) {
            const char* const first = text.data() + (text.starts_with('+') ? 1 : 0);
            const char* const last = text.data() + text.size();
            std::uint64_t number = 0;
            const auto [stop, code] = std::from_chars(first, last, number);
            if (code != std::errc{} || stop != last || number < least || number > most) {
              return text + " is not a whole number from " + std::to_string(least) + " to " +
                     std::to_string(most);
            }
            text = std::to_string(number);
            return std::string();
          },
          ""};
}

/// `describe(program&)` adds the subcommands. Bad usage and bad input give the status 2, and so
/// does the `value()` of a failed result.
template <class Describe>
int run_program(const char* what, const char* name, int argc, char** argv, Describe describe) try {
  program p{.app = CLI::App(what, name)};
  p.app.set_version_flag("--version", PLEACH_VERSION);
  p.app.require_subcommand(1);
  p.app.add_flag("--json", p.json, "The same as after the subcommand");
  describe(p);
  try {
    p.app.parse(argc, argv);
  } catch (const CLI::ParseError& e) {
    return p.app.exit(e) == 0 ? 0 : 2;
  }
  const pleach::result<int> status = p.chosen();
  if (!status)
    std::cerr << name << ": " << pleach::detail::printable(status.error().message) << '\n';
  return status ? *status : 2;
} catch (const std::exception& e) {
  std::cerr << name << ": " << pleach::detail::printable(e.what()) << '\n';
  return 2;
}

}  // namespace console
