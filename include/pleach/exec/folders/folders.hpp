// Copying and fingerprinting a user's folder. Those that return no result throw filesystem_error.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <pleach/core/result.hpp>
#include <pleach/detail/hash.hpp>
#include <pleach/exec/secrets/secrets.hpp>
#include <set>
#include <string>
#include <vector>

namespace pleach::detail {

namespace fs = std::filesystem;

/// The file that marks a folder as the build area of a run.
inline constexpr const char* builds_marker = ".pleach-builds";

/// One spelling of a path, whether or not it exists yet.
inline fs::path full_path(const fs::path& path) {
  std::error_code ignored;
  const fs::path full = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return full.has_filename() ? full : full.parent_path();
}

/// Visits all below `root` while `visit` returns true, but not `run_dir` nor the folder of any
/// other run. Links are not followed. By default, a folder that cannot be read is an error.
template <class Visit>
void walk_sources(const fs::path& root, const fs::path& run_dir, Visit visit,
                  fs::directory_options options = {}) {
  for (fs::recursive_directory_iterator at(root, options), end; at != end; ++at) {
    std::error_code unreadable;
    const bool is_folder = !at->is_symlink() && at->is_directory();
    if (is_folder &&
        (at->path() == run_dir || fs::exists(at->path() / "builds" / builds_marker, unreadable))) {
      at.disable_recursion_pending();
    } else if (!visit(*at)) {
      return;
    }
  }
}

/// The files below `root` that hold secrets: those named for it, such as .env, and settings that
/// hold one, as a spec may. Their secrets are known from now on.
inline std::set<fs::path> private_files(const fs::path& root, const fs::path& run_dir) {
  std::set<fs::path> found;
  std::size_t left = 100'000;
  try {
    walk_sources(
        root, run_dir,
        [&](const fs::directory_entry& entry) {
          const fs::path& path = entry.path();
          const bool named = is_credentials_file(path.filename().string());
          const bool of_git =
              path.filename() == "config" && path.parent_path().filename() == ".git";
          if ((named || of_git || path.extension() == ".json") && entry.is_regular_file() &&
              entry.file_size() <= 1U << 16U) {
            std::string text(entry.file_size(), '\0');
            std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
            // Other JSON is data, in which a member may be called "token" with no secret in it.
            const auto has = [&](const char* key) { return text.find(key) != std::string::npos; };
            const bool by_form =
                named || of_git ||
                std::ranges::any_of(std::array{R"("measure")", R"("worker")", R"("trajectories")",
                                               R"("workspace")", R"("api_key")"},
                                    has);
            const std::string shown =
                secrets::all().redact(by_form ? secrets::all().mask("", text) : text);
            if (named || shown != text) found.insert(path);
          }
          return --left > 0;
        },
        fs::directory_options::skip_permission_denied);
  } catch (const fs::filesystem_error&) {
    return found;  // whoever copies the folder reports it
  }
  return found;
}

inline result<> check_copyable(const fs::path& root, const fs::path& run_dir) {
  if (root == run_dir)
    return error{"the run needs a folder of its own, not the spec's"}.at(root.string());
  std::uintmax_t bytes = 0;
  std::size_t files = 0;
  const auto fits = [&] { return bytes <= std::uintmax_t{2} << 30U && files <= 100'000; };
  try {
    walk_sources(root, run_dir, [&](const fs::directory_entry& entry) {
      if (!entry.is_symlink() && entry.is_regular_file()) bytes += entry.file_size();
      ++files;
      return fits();
    });
  } catch (const fs::filesystem_error& problem) {
    return error{problem.what()};
  }
  if (fits()) return {};
  return error{
      "over 2 GiB or 100,000 files is too much to copy for each state; build into {dir} instead"}
      .at(root.string());
}

/// Whether a file is, by its name or its first bytes, the work of a compiler or a linker.
inline bool is_built(const fs::path& file) {
  std::array<char, 4> head{};
  std::ifstream(file, std::ios::binary).read(head.data(), head.size());
  const std::string_view magic(head.data(), head.size());
  return file.extension() == ".o" || magic == "\177ELF" || magic == "!<ar" || magic == "gpch";
}

/// As git decides it: by a NUL near its start.
inline bool is_binary(const fs::path& file) {
  std::array<char, 8000> head{};
  std::ifstream in(file, std::ios::binary);
  in.read(head.data(), head.size());
  return std::count(head.begin(), head.begin() + in.gcount(), '\0') > 0;
}

/// Gives `to` these files as they are in `from`, and removes those that `from` lacks.
inline void copy_files(const fs::path& from, const fs::path& to,
                       const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    // A folder may have taken a file's place, or the other way round.
    if (std::error_code ignored; fs::exists(fs::symlink_status(to / path, ignored)))
      fs::remove_all(to / path);
  }
  for (const std::string& path : paths) {
    std::error_code ignored;
    const fs::file_status kind = fs::symlink_status(from / path, ignored);
    if (!fs::is_regular_file(kind) && !fs::is_symlink(kind)) continue;
    fs::create_directories((to / path).parent_path());
    fs::copy(from / path, to / path, fs::copy_options::copy_symlinks);
  }
}

/// Keeps modification times, so that `make` sees in the copy what it would see in the original. But
/// what was built there is dated ten years back, so that it is built again. A file in
/// `linked` becomes a link, so that its secrets are not stored in the run's folder.
inline void copy_sources(const fs::path& root, const fs::path& run_dir, const fs::path& to,
                         const std::set<fs::path>& linked = {}) {
  walk_sources(root, run_dir, [&](const fs::directory_entry& entry) {
    const fs::path copy = to / entry.path().lexically_relative(root);
    if (linked.contains(entry.path())) {
      fs::create_symlink(entry.path(), copy);
    } else if (entry.is_symlink()) {
      // A relative link that leads out of the folder would dangle in the copy.
      const fs::path link = fs::read_symlink(entry);
      const fs::path end = (entry.path().parent_path() / link).lexically_normal();
      fs::create_symlink(*end.lexically_relative(root).begin() == ".." ? end : link, copy);
    } else if (entry.is_directory()) {
      fs::create_directory(copy);
    } else if (entry.is_regular_file()) {
      fs::copy_file(entry, copy);
      fs::last_write_time(copy,
                          entry.last_write_time() - std::chrono::years(is_built(copy) ? 10 : 0));
    }
    return true;
  });
}

/// Changes when any file below `root` is written, added or removed.
inline std::uint64_t hash_times(const fs::path& root) {
  std::uint64_t sum = 0;
  walk_sources(root, {}, [&](const fs::directory_entry& entry) {
    if (!entry.is_regular_file()) return true;
    sum += combine(hash_text(entry.path().string()),
                   static_cast<std::uint64_t>(entry.last_write_time().time_since_epoch().count()));
    return true;
  });
  return sum;
}

/// The same for what each link below `root` leads to, if that is outside. By the link's name.
inline std::map<std::string, std::uint64_t> hash_linked_times(const fs::path& root) {
  std::map<std::string, std::uint64_t> linked;
  walk_sources(root, {}, [&](const fs::directory_entry& entry) {
    const fs::path end =
        entry.is_symlink() ? full_path(entry.path().parent_path() / fs::read_symlink(entry)) : root;
    if (*end.lexically_relative(root).begin() != "..") return true;
    std::uint64_t& sum = linked[entry.path().lexically_relative(root).string()];
    std::error_code code;
    const auto add = [&](const fs::path& file) {
      std::error_code gone;
      sum += mix(
          static_cast<std::uint64_t>(fs::last_write_time(file, gone).time_since_epoch().count()));
    };
    if (fs::is_regular_file(end, code)) add(end);
    // A link to a folder that holds this one would see every build as a change.
    std::size_t left = *root.lexically_relative(end).begin() == ".." ? 10'000 : 0;
    for (fs::recursive_directory_iterator at(end, code), last; !code && at != last && left-- > 0;
         at.increment(code))
      add(at->path());
    return true;
  });
  return linked;
}

/// A hash of the names and contents of a file, or of all files in a folder.
inline std::uint64_t hash_contents(const fs::path& path, const fs::path& run_dir) {
  const auto of_file = [](const fs::path& file) {
    std::ifstream in(file, std::ios::binary);
    std::uint64_t hash = in ? 1 : 2;
    std::array<char, 1U << 16U> block{};
    while (in.read(block.data(), block.size()) || in.gcount() > 0) {
      hash = hash_text({block.data(), static_cast<std::size_t>(in.gcount())}, hash);
    }
    return hash;
  };
  if (!fs::is_directory(path)) return of_file(path);
  std::uint64_t sum = 0;
  walk_sources(path, run_dir, [&](const fs::directory_entry& entry) {
    if (entry.is_regular_file())
      sum += combine(hash_text(entry.path().lexically_relative(path).string()), of_file(entry));
    return true;
  });
  return sum;
}

}  // namespace pleach::detail
