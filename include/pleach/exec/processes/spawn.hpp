// Starting a child in a process group of its own, with no shell and no fork.
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <map>
#include <optional>
#include <pleach/detail/text.hpp>
#include <pleach/exec/processes/process_options.hpp>
#include <pleach/exec/processes/process_table.hpp>
#include <pleach/exec/secrets/secrets.hpp>
#include <pleach/memory/storage/descriptor.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

struct child {
  int failed = 0;  ///< An errno value, if it could not start.
  pid_t pid = 0;
  descriptor out{};
  descriptor err{};
};

inline std::vector<std::string> merged_environment(const environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!changes.contains(std::string(text.substr(0, text.find('=')))) &&
        !secrets::all().withholds(text))
      entries.emplace_back(text);
  }
  for (const auto& [name, text] : changes) {
    if (text) entries.push_back(name + "=" + *text);
  }
  return entries;
}

/// posix_spawnp searches the parent's PATH, so a PATH meant for the child is searched here.
inline std::string locate(const std::string& program, const environment& changes,
                          const std::filesystem::path& dir) {
  const auto path = changes.find("PATH");
  if (path == changes.end() || program.find('/') != std::string::npos) return program;
  const std::string folders = path->second.value_or("");
  for (const std::string_view folder : split(folders, ':')) {
    const auto candidate = dir / folder / program;
    if (!folder.empty() && ::access(candidate.c_str(), X_OK) == 0) return candidate.string();
  }
  return program;
}

inline std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& s : strings) pointers.push_back(s.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// With no `input`, the child reads /dev/null.
inline child spawn(std::vector<std::string> argv, const environment& changes,
                   const std::filesystem::path& dir, const descriptor& input = {}) {
  if (argv.empty()) return {.failed = ENOENT};
  child c;
  std::array<descriptor, 2> write_ends;
  for (const bool is_err : {false, true}) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {.failed = errno};
    (is_err ? c.err : c.out) = descriptor(ends[0]);
    write_ends[is_err ? 1 : 0] = descriptor(ends[1]);
  }

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, write_ends[0].get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&files, write_ends[1].get(), STDERR_FILENO);
  if (input) {
    ::posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  } else {
    ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  if (!dir.empty()) ::posix_spawn_file_actions_addchdir_np(&files, dir.c_str());

  // The host's blocked and ignored signals are its own business.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(
      &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> entries = merged_environment(changes);
  c.failed = ::posix_spawnp(&c.pid, locate(argv[0], changes, dir).c_str(), &files, &attributes,
                            c_strings(argv).data(), c_strings(entries).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  return c;
}

/// A file in memory that reads as `text`; none if that cannot be made.
inline descriptor memory_file(std::string_view text) {
  descriptor file(::memfd_create("input", MFD_CLOEXEC));
  if (file && ::pwrite(file.get(), text.data(), text.size(), 0) != std::ssize(text)) file.close();
  return file;
}

/// Ends a process group if this process dies first, even by SIGKILL: a shell waits on a pipe that
/// only this process holds open. It carries no mark, or whoever ran this process through pleach
/// would end it as a leftover before it had acted.
class watchdog {
 public:
  explicit watchdog(pid_t group) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
    lifeline_ = descriptor(ends[1]);
    const child shell = spawn(
        {"/bin/sh", "-c", R"(read -r _; kill -s TERM -- "-$0" && sleep 5 && kill -s KILL -- "-$0")",
         std::to_string(group)},
        {{std::string(mark_variable), std::nullopt}}, {}, descriptor(ends[0]));
    if (shell.failed == 0) pid_ = shell.pid;
  }
  watchdog(const watchdog&) = delete;
  watchdog& operator=(const watchdog&) = delete;

  ~watchdog() {
    if (pid_ == 0) return;
    ::kill(pid_, SIGKILL);
    while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

 private:
  descriptor lifeline_;
  pid_t pid_ = 0;
};

}  // namespace pleach::detail
