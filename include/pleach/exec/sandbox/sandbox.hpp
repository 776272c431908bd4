// Confining a command with bubblewrap.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <pleach/core/result.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/detail/private_network.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/exec/sandbox/sandbox_view.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The system can be read, and one folder written. The home folder, the temporary folders and /run,
/// with its services' sockets, are empty, but for what a command needs to start.
class sandbox {
 public:
  /// `project` are the user's folders that can be read, less their private files.
  sandbox(sandbox_options options, const std::vector<fs::path>& project, const fs::path& run_dir)
      : options_(std::move(options)) {
    for (const fs::path& folder : home_folders()) view_.hide(folder);
    for (const fs::path folder : {"/tmp", "/var/tmp", "/run"}) view_.hide(folder);
    view_.hide(run_dir);
    for (const fs::path& path : options_.read) view_.show(fs::absolute(path), true);
    for (const fs::path& folder : project) {
      view_.show(folder);
      for (const fs::path& file : private_files(folder, run_dir)) view_.blank(file);
    }
    if (options_.network) view_.show("/etc/resolv.conf");
    for (const std::string name : path_variables) {
      if (const char* value = std::getenv(name.c_str())) show_listed(view_, name, value);
    }
  }

  /// With no `writable`, that is a command's working folder. This must outlive the result.
  [[nodiscard]] confinement around(fs::path writable = {},
                                   std::shared_ptr<const private_network> network = {}) const {
    return [this, writable = std::move(writable), network = std::move(network)](
               std::vector<std::string>& argv, environment& env, const fs::path& dir) {
      std::vector<std::string> words = network ? network->entrance() : std::vector<std::string>{};
      const auto add = [&](const std::vector<std::string>& more) {
        words.insert(words.end(), more.begin(), more.end());
      };
      add(system_arguments(options_.network || network));
      add(view_for(argv, env).arguments());
      if (const fs::path own = writable.empty() ? dir : writable; !own.empty())
        add({"--bind", full_path(own), full_path(own)});
      add({"--setenv", "TMPDIR", "/var/tmp", "--chdir", full_path(dir.empty() ? "." : dir), "--"});
      argv.insert(argv.begin(), words.begin(), words.end());
      // Not by bubblewrap's own flags: its first process would still show them in /proc.
      for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view both = *entry, name = both.substr(0, both.find('='));
        if (!passes(name, both.substr(name.size()))) env.emplace(name, std::nullopt);
      }
    };
  }

  /// Tries it, on a folder that exists.
  result<> check(const fs::path& folder, bool with_server = false) const {
    const auto network =
        with_server ? network_for_server() : std::shared_ptr<const private_network>();
    if (!network) return refusal(network.error().message);
    const process_result ran = run_process(
        {"/bin/sh", "-c", ":"}, {.dir = folder, .timeout_s = 60, .confine = around({}, *network)});
    if (!ran.failure) return {};
    return refusal(trim(ran.err).empty() ? ran.failure->message : clip(trim(ran.err), 300));
  }

  /// None if the machine's own network is open.
  [[nodiscard]] result<std::shared_ptr<const private_network>> network_for_server() const {
    if (options_.network) return std::shared_ptr<const private_network>();
    auto made = private_network::make();
    PLEACH_DETAIL_TRY(made);
    return std::make_shared<const private_network>(std::move(*made));
  }

  /// The system's words for two errors would blame the disk or the installation.
  static std::string explain(std::string log) {
    replace_all(log, "Read-only file system", "the sandbox lets only {dir} be written");
    replace_all(log, "No such file or directory", "No such file in the sandbox (see sandbox.read)");
    return log;
  }

 private:
  /// Each is passed on, and what it lists can be read.
  static constexpr std::array path_variables{"PATH",
                                             "LD_LIBRARY_PATH",
                                             "LD_PRELOAD",
                                             "LIBRARY_PATH",
                                             "CPATH",
                                             "C_INCLUDE_PATH",
                                             "CPLUS_INCLUDE_PATH",
                                             "PKG_CONFIG_PATH",
                                             "CMAKE_PREFIX_PATH",
                                             "PYTHONPATH",
                                             "PYTHONHOME",
                                             "CUDA_HOME",
                                             "CUDA_PATH",
                                             "ROCM_PATH",
                                             "HIP_PATH",
                                             "XILINX_XRT",
                                             "CC",
                                             "CXX"};

  static error refusal(const std::string& cause) {
    return {
        "the sandbox needs bubblewrap, and a system that lets it make namespaces: " + cause +
        ". Install bubblewrap. On Ubuntu 24.04, give /usr/bin/bwrap an AppArmor profile that "
        "allows userns. In Docker, pass --security-opt seccomp=unconfined --security-opt "
        "apparmor=unconfined --security-opt systempaths=unconfined. Or write \"sandbox\": false, "
        "and the code runs with your rights"};
  }

  /// Devices, threads, toolchains and the locale, and what the user has named.
  [[nodiscard]] bool passes(std::string_view name, std::string_view value) const {
    constexpr std::array needed{
        "HOME",     "USER",     "LOGNAME",      "TZ",           "LANG",
        "LANGUAGE", "LC_*",     "VIRTUAL_ENV",  "CONDA_PREFIX", "PYENV_*",
        "CFLAGS",   "CXXFLAGS", "CPPFLAGS",     "LDFLAGS",      "*_VISIBLE_DEVICES",
        "CUDA_*",   "HIP_*",    "HSA_*",        "ROCM_*",       "ROCR_*",
        "GPU_*",    "XRT_*",    "NCCL_*",       "OMP_*",        "GOMP_*",
        "KMP_*",    "MKL_*",    "*_NUM_THREADS"};
    if (std::ranges::find(options_.env, name) != options_.env.end()) return true;
    const auto fits = [&](const char* pattern) { return matches(pattern, name); };
    return (std::ranges::any_of(needed, fits) || std::ranges::any_of(path_variables, fits)) &&
           !is_secret(name, value);
  }

  static void show_listed(sandbox_view& view, std::string_view name, std::string_view list) {
    for (const fs::path path : split(list, ':')) {
      if (name == "PATH")
        view.show_programs(path);
      else
        show_named(view, path);
    }
  }

  static void show_named(sandbox_view& view, const fs::path& path) {
    if (path.native().size() > 4096 || is_credentials_file(path.filename().string())) return;
    view.show(path);
    if (path.parent_path().filename() == "bin") view.show_programs(path.parent_path());
  }

  /// What a command or its variables name in full is what the user means it to read.
  [[nodiscard]] sandbox_view view_for(const std::vector<std::string>& argv,
                                      const environment& env) const {
    sandbox_view view = view_;
    for (const std::string& word : argv)
      show_named(view,
                 word.starts_with('-') ? word.substr(std::min(word.find('/'), word.size())) : word);
    for (const auto& [name, value] : env) show_listed(view, name, value.value_or(""));
    return view;
  }

  static std::vector<std::string> system_arguments(bool keeps_network) {
    std::vector<std::string> words{"bwrap", "--unshare-all", "--die-with-parent", "--cap-drop",
                                   "ALL"};
    if (keeps_network) words.emplace_back("--share-net");
    words.insert(words.end(), {"--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"});
    // Through the terminal a command could type into the user's shell. A new session would stop
    // that too, but would leave the process group, by which its memory is counted.
    words.insert(words.end(), {"--ro-bind", "/dev/null", "/dev/tty"});
    for (const fs::path& device : sandbox_view::entries_of("/dev")) {
      const std::string name = device.filename();
      if (name == "kfd" || name == "dri" || name == "accel" || name == "dxg" ||
          name.starts_with("nvidia"))
        words.insert(words.end(), {"--dev-bind", device, device});
    }
    return words;
  }

  sandbox_options options_;
  sandbox_view view_;
};

}  // namespace pleach::detail
