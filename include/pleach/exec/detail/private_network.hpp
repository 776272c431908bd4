// A loopback interface that a confined server shares with its clients, and with nothing else.
#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <pleach/core/result.hpp>
#include <pleach/exec/processes/spawn.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// A network namespace, which lasts while this holds it open.
class private_network {
 public:
  static result<private_network> make() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return error{system_message()};
    descriptor lifeline(ends[1]);
    const child maker = spawn({"bwrap", "--unshare-user-try", "--unshare-net", "--ro-bind", "/",
                               "/", "/bin/sh", "-c", "echo $$; read -r _"},
                              {}, {}, descriptor(ends[0]));
    if (maker.failed != 0) return error{"cannot start bwrap: " + system_message(maker.failed)};
    private_network made;
    const std::string folder = "/proc/" + first_line(maker.out) + "/ns/";
    made.net_ = descriptor(::open((folder + "net").c_str(), O_RDONLY | O_CLOEXEC));
    if (std::error_code code;
        !std::filesystem::equivalent(folder + "user", "/proc/self/ns/user", code))
      made.user_ = descriptor(::open((folder + "user").c_str(), O_RDONLY | O_CLOEXEC));
    lifeline.close();
    reap(maker.pid);
    if (!made.net_) return error{"no loopback could be made: " + first_line(maker.err)};
    return made;
  }

  /// The words that go in front of a command to put it there.
  [[nodiscard]] std::vector<std::string> entrance() const {
    std::vector<std::string> words{"nsenter", "--preserve-credentials",
                                   fmt::format("--net=/proc/{}/fd/{}", ::getpid(), net_.get())};
    if (user_) words.push_back(fmt::format("--user=/proc/{}/fd/{}", ::getpid(), user_.get()));
    return words;
  }

  /// A TCP socket on that interface, or -1. A process with threads cannot enter the namespace, so a
  /// child that shares its descriptors makes the socket.
  [[nodiscard]] int open_socket() const {
    const int place = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
    const long child =
        ::syscall(SYS_clone, CLONE_FILES | SIGCHLD, nullptr, nullptr, nullptr, nullptr);
    if (child == 0) {
      const bool inside = (!user_ || ::setns(user_.get(), CLONE_NEWUSER) == 0) &&
                          ::setns(net_.get(), CLONE_NEWNET) == 0;
      const int made = inside ? ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
      const bool placed = made >= 0 && ::dup3(made, place, O_CLOEXEC) >= 0 && ::close(made) == 0;
      ::syscall(SYS_exit, placed ? 0 : 1);
    }
    if (child > 0 && reap(static_cast<pid_t>(child)) == 0) return place;
    ::close(place);
    return -1;
  }

 private:
  static std::string first_line(const descriptor& pipe) {
    std::string line;
    for (char c = 0; line.size() < 300;) {
      const ssize_t count = ::read(pipe.get(), &c, 1);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0 || c == '\n') break;
      line += c;
    }
    return line;
  }

  static int reap(pid_t child) {
    int status = 0;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
  }

  descriptor user_, net_;
};

}  // namespace pleach::detail
