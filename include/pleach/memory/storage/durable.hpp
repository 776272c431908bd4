// Writing that survives a crash, or a full disk, at any moment.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <pleach/io/text/file.hpp>
#include <pleach/memory/storage/descriptor.hpp>
#include <random>
#include <set>
#include <string>
#include <string_view>

namespace pleach::detail {

inline bool write_at(const descriptor& file, std::string_view bytes, off_t offset) {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(file.get(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += count;
  }
  return true;
}

/// Makes a file's name durable. Some file systems cannot, and there it is no error.
inline void sync_parent(const std::filesystem::path& path) {
  const descriptor folder(
      ::open(path.has_parent_path() ? path.parent_path().c_str() : ".", O_RDONLY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
}

/// Readers see the old file or the new one, and never a part of either.
inline result<> replace_file(const std::filesystem::path& path, std::string_view text) {
  // Not mkstemp, whose mode owes nothing to the umask.
  const std::string temporary = path.string() + "." + std::to_string(std::random_device()());
  const descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file && write_at(file, text, 0) && ::fsync(file.get()) == 0 &&
      ::rename(temporary.c_str(), path.c_str()) == 0) {
    sync_parent(path);
    return {};
  }
  const error problem{system_message()};
  if (file) ::unlink(temporary.c_str());
  return problem.at(path.string());
}

/// Renames someone else's file to NAME.before, or to NAME.before-2 if that is taken, and so on.
inline result<std::filesystem::path> move_aside(const std::filesystem::path& path) {
  std::error_code code;
  std::filesystem::path aside = path.string() + ".before";
  for (int n = 2; std::filesystem::exists(std::filesystem::symlink_status(aside, code)); ++n)
    aside = path.string() + ".before-" + std::to_string(n);
  std::filesystem::rename(path, aside, code);
  if (code) return error{code.message()}.at(aside.string());
  return aside;
}

/// A fork shares a descriptor's lock, and a pool of workers may outlive the run. So while this
/// lives, a forked child finds something harmless in the descriptor's place.
class kept_from_forks {
 public:
  explicit kept_from_forks(int fd) : fd_(fd) {
    static const int installed =
        ::pthread_atfork([] { all().mutex.lock(); }, [] { all().mutex.unlock(); }, in_child);
    static_cast<void>(installed);
    const std::scoped_lock lock(all().mutex);
    all().descriptors.insert(fd_);
  }
  kept_from_forks(const kept_from_forks&) = delete;
  kept_from_forks& operator=(const kept_from_forks&) = delete;
  ~kept_from_forks() {
    const std::scoped_lock lock(all().mutex);
    all().descriptors.erase(fd_);
  }

 private:
  struct registry {
    std::mutex mutex;
    std::set<int> descriptors;
  };

  static registry& all() {
    static auto* const only = new registry;  // a file may be closed after statics are gone
    return *only;
  }

  static void in_child() {
    const descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    for (const int fd : all().descriptors) ::dup3(nothing.get(), fd, O_CLOEXEC);
    all().mutex.unlock();
  }

  int fd_;
};

/// A file that one process at a time adds to. The lock ends with the process, however that ends.
class append_file {
 public:
  static result<append_file> open(const std::filesystem::path& path) {
    append_file f;
    f.file_ = descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!f.file_) return error{system_message()};
    f.unshared_ = std::make_unique<kept_from_forks>(f.file_.get());
    if (::flock(f.file_.get(), LOCK_EX | LOCK_NB) != 0) {
      return error{errno == EWOULDBLOCK ? "another process is writing to it" : system_message()};
    }
    f.end_ = ::lseek(f.file_.get(), 0, SEEK_END);
    sync_parent(path);
    return f;
  }

  /// Drops what lies beyond `size`.
  result<> truncate(std::size_t size) {
    if (static_cast<off_t>(size) != end_ && ::ftruncate(file_.get(), static_cast<off_t>(size)) != 0)
      return error{system_message()};
    end_ = static_cast<off_t>(size);
    return {};
  }

  /// Adds all of `bytes`, or none of them.
  result<> append(std::string_view bytes, bool sync) {
    // Writing to a file that has lost its name would succeed, and keep nothing.
    if (struct stat now{}; ::fstat(file_.get(), &now) == 0 && now.st_nlink == 0)
      return error{"it was removed while it was in use"};
    if (torn_ && ::ftruncate(file_.get(), end_) != 0) return error{system_message()};
    torn_ = false;
    if (write_at(file_, bytes, end_) && (!sync || ::fdatasync(file_.get()) == 0)) {
      end_ += static_cast<off_t>(bytes.size());
      return {};
    }
    const error problem{system_message()};
    torn_ = ::ftruncate(file_.get(), end_) != 0;
    return problem;
  }

 private:
  descriptor file_;
  std::unique_ptr<kept_from_forks> unshared_;
  off_t end_ = 0;
  bool torn_ = false;  ///< A failed write is still there, beyond `end_`.
};

}  // namespace pleach::detail
