// Writing that survives a crash, or a full disk, at any moment.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <pleach/io/detail/file.hpp>
#include <pleach/memory/detail/descriptor.hpp>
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
  std::string temporary = path.string() + ".XXXXXX";
  const descriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (file && ::fchmod(file.get(), 0644) == 0 && write_at(file, text, 0) &&
      ::fsync(file.get()) == 0 && ::rename(temporary.c_str(), path.c_str()) == 0) {
    sync_parent(path);
    return {};
  }
  const error problem{system_message()};
  if (file) ::unlink(temporary.c_str());
  return problem.at(path.string());
}

/// A file that one process at a time adds to. The lock ends with the process, however that ends.
class append_file {
 public:
  static result<append_file> open(const std::filesystem::path& path) {
    append_file f;
    f.file_ = descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!f.file_) return error{system_message()};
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
  off_t end_ = 0;
  bool torn_ = false;  ///< A failed write is still there, beyond `end_`.
};

}  // namespace pleach::detail
