// Which files a confined command sees.
#pragma once

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <pleach/detail/text.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <set>
#include <string>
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

/// All of the system, read-only, less what is hidden, and with what is shown within that.
class sandbox_view {
 public:
  /// It looks empty, and what is written there is thrown away.
  void hide(const fs::path& folder) {
    if (std::error_code ignored; fs::is_directory(folder, ignored))
      mounts_[full_path(folder)] = mount::hidden;
  }

  /// It reads as empty.
  void blank(const fs::path& file) { mounts_.emplace(full_path(file), mount::blank); }

  /// Shows `path` under that very name, so also each link on the way to it. A hidden folder itself
  /// is shown only if `even_hidden`.
  void show(const fs::path& path, bool even_hidden = false) {
    std::error_code code;
    if (!path.is_absolute() || !fs::exists(path, code)) return;
    const fs::path real = full_path(path);
    if (even_hidden) mounts_[real] = mount::shown;
    mounts_.emplace(real, mount::shown);
    show_links(path);
  }

  /// A folder of programs, with the rest of their installation: a toolchain, or a virtual or conda
  /// environment. The folder above may be a project or a home, so only the usual parts are shown.
  void show_programs(const fs::path& folder) {
    if (!folder.is_absolute() || !installations_.insert(folder).second) return;
    show(folder);
    const fs::path name = full_path(folder).filename();
    if (name != "bin" && name != "shims") return;
    constexpr std::array parts{"bin",      "lib",    "lib32",      "lib64",      "libexec",
                               "include",  "share",  "pyvenv.cfg", "conda-meta", "*-linux-*",
                               "targets",  "nvvm",   "llvm",       "amdgcn",     "version",
                               "versions", "pyenv.d"};
    const fs::path prefix = full_path(folder).parent_path();
    for (const fs::path& part : entries_of(prefix)) {
      const std::string own = part.filename();
      const auto fits = [&](const char* pattern) { return matches(pattern, own); };
      const bool personal =
          own == "share" && (prefix.filename() == ".local" || mounts_.contains(prefix));
      if (!personal && std::ranges::any_of(parts, fits)) show(part);
    }
    if (prefix.filename() == ".cargo") show(prefix.parent_path() / ".rustup");
    if (prefix == "/usr" || prefix == "/") return;
    // A virtual environment's Python is a link into another installation.
    for (const fs::path& program : entries_of(folder)) {
      std::error_code code;
      if (!fs::is_symlink(program, code) || !fs::is_regular_file(program, code)) continue;
      show(program);
      if (const fs::path home = full_path(program).parent_path(); home.filename() == "bin")
        show_programs(home);
    }
  }

  /// As bubblewrap's arguments. The innermost mount decides, and a folder sorts before its
  /// contents.
  [[nodiscard]] std::vector<std::string> arguments() const {
    std::vector<std::string> words;
    for (const auto& [path, how] : mounts_) {
      std::error_code code;
      const bool within_hidden = hides(path.parent_path());
      if (!path.has_relative_path() || !fs::exists(path, code)) continue;
      if (how == mount::hidden) words.insert(words.end(), {"--tmpfs", path});
      if (how == mount::shown && within_hidden)
        words.insert(words.end(), {"--ro-bind", path, path});
      if (how == mount::link && within_hidden)
        words.insert(words.end(), {"--symlink", fs::read_symlink(path, code), path});
      if (how == mount::blank && !within_hidden)
        words.insert(words.end(), {"--dev-bind", "/dev/null", path});
    }
    return words;
  }

  static std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> all;
    std::error_code code;
    for (fs::directory_iterator at(folder, code), end; !code && at != end; at.increment(code))
      all.push_back(at->path());
    return all;
  }

 private:
  enum class mount : std::uint8_t { hidden, shown, link, blank };

  /// `path` exists, so its links come to an end.
  void show_links(const fs::path& path) {
    fs::path at = "/";
    for (const fs::path& part : path.relative_path()) {
      std::error_code code;
      if (fs::is_symlink(at / part, code) && mounts_.emplace(at / part, mount::link).second)
        show_links(at / fs::read_symlink(at / part, code));
      at = full_path(at / part);
    }
  }

  [[nodiscard]] bool hides(const fs::path& folder) const {
    for (fs::path at = folder; at.has_relative_path(); at = at.parent_path()) {
      if (mounts_.contains(at)) return mounts_.at(at) == mount::hidden;
    }
    return false;
  }

  std::map<fs::path, mount> mounts_;
  std::set<fs::path> installations_;
};

}  // namespace pleach::detail
