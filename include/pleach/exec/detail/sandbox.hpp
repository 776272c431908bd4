// Confining a command with bubblewrap.
#pragma once

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/detail/folders.hpp>
#include <pleach/exec/process.hpp>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace pleach::detail {

/// Where the environment says that it is, and where the user's account does.
inline std::set<fs::path> home_folders() {
  std::set<fs::path> homes;
  if (const char* named = std::getenv("HOME"); named != nullptr && *named == '/')
    homes.insert(full_path(named));
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  if (::getpwuid_r(::getuid(), &account, strings.data(), strings.size(), &found) == 0 &&
      found != nullptr)
    homes.insert(full_path(account.pw_dir));
  homes.erase("/");
  return homes;
}

/// The system can be read, and one folder written. The home folder, the temporary folders and /run,
/// with its services' sockets, are empty, and what is written there is thrown away.
class sandbox {
 public:
  /// `readable` stay in sight within what is hidden.
  sandbox(const std::vector<fs::path>& readable, const fs::path& run_dir, bool network)
      : network_(network) {
    std::set<fs::path> hidden = home_folders();
    hidden.insert({"/tmp", "/var/tmp", "/run", run_dir});
    for (const fs::path& folder : hidden) {
      if (std::error_code ignored; fs::is_directory(folder, ignored))
        mounts_[full_path(folder)] = "--tmpfs";
    }
    for (const fs::path& path : readable) mounts_[full_path(path)] = "--ro-bind";
    mounts_.erase("/");
    std::error_code code;
    for (fs::directory_iterator at("/dev", code), end; !code && at != end; at.increment(code)) {
      const std::string name = at->path().filename();
      if (name == "kfd" || name == "dri" || name == "accel" || name == "dxg" ||
          name.starts_with("nvidia"))
        devices_.push_back(at->path());
    }
  }

  /// The words that go in front of a command which runs in `dir`.
  [[nodiscard]] std::vector<std::string> launcher(const fs::path& writable,
                                                  const fs::path& dir) const {
    std::vector<std::string> words{"bwrap", "--unshare-all", "--die-with-parent", "--cap-drop",
                                   "ALL"};
    const auto add = [&](std::initializer_list<std::string> more) {
      words.insert(words.end(), more);
    };
    if (network_) add({"--share-net"});
    add({"--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"});
    // Through the terminal a command could type into the user's shell. A new session would stop
    // that too, but would leave the process group, by which its memory is counted.
    add({"--ro-bind", "/dev/null", "/dev/tty"});
    for (const std::string& device : devices_) add({"--dev-bind", device, device});
    for (const auto& [path, how] : mounts_) {
      add({how, path});
      if (how == "--ro-bind") add({path});
    }
    add({"--bind", writable, writable, "--setenv", "TMPDIR", "/var/tmp", "--chdir", dir, "--"});
    return words;
  }

  /// Tries it, on a folder that exists.
  result<> check(const fs::path& folder) const {
    std::vector<std::string> command = launcher(folder, folder);
    command.emplace_back("true");
    const process_result ran = run_process(command, {.timeout_s = 60});
    if (!ran.failure) return {};
    return error{"the sandbox needs bubblewrap, and a system that lets it make namespaces: " +
                 (trim(ran.err).empty() ? ran.failure->message : clip(trim(ran.err), 300))};
  }

  /// If the PATH has a program that is hidden, and later another of that name, says so.
  [[nodiscard]] std::optional<std::string> swapped_program() const {
    const char* path = std::getenv("PATH");
    std::map<fs::path, fs::path> hidden;  // by name
    for (const std::string_view folder : split(path != nullptr ? path : "", ':')) {
      std::error_code code;
      if (hides(folder)) {
        for (fs::directory_iterator at(folder, code), end; !code && at != end; at.increment(code))
          hidden.emplace(at->path().filename(), at->path());
        continue;
      }
      for (const auto& [name, own] : hidden) {
        if (fs::exists(folder / name, code))
          return "the sandbox hides " + own.string() + ", so " + (folder / name).string() +
                 " would run in its place";
      }
    }
    return std::nullopt;
  }

 private:
  /// The innermost mount decides.
  [[nodiscard]] bool hides(const fs::path& path) const {
    for (fs::path at = full_path(path); at.has_relative_path(); at = at.parent_path()) {
      if (mounts_.contains(at)) return mounts_.at(at) == "--tmpfs";
    }
    return false;
  }

  std::map<fs::path, std::string> mounts_;  ///< A folder sorts before what is in it.
  std::vector<std::string> devices_;
  bool network_;
};

}  // namespace pleach::detail
