// Building a workspace against the functional model, and loading the result.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <embedded/xdna2_model.hpp>
#include <filesystem>
#include <memory>
#include <pleach/exec/process.hpp>
#include <pleach/skill/digest.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "frontends/cli/output.hpp"
#include "kernels/xdna2/model/backend.hpp"

namespace xdna2 {

inline std::vector<std::string> compile_command() {
  const char* named = std::getenv("CXX");
  return {named != nullptr ? named : "c++",
          "-std=c++20",
          "-O3",
          "-march=native",
          "-fno-math-errno",
          "-fno-trapping-math",
          "-fno-strict-aliasing",
          "-fvisibility=hidden",
          "-shared",
          "-fPIC",
          "-I../model",
          "dataflow.cpp",
          "-o",
          "../partial.so"};
}

/// All that a build depends on, beside the workspace.
inline const std::string& toolchain() {
  static const std::string text = pleach::run_process({compile_command()[0], "--version"}).out +
                                  pleach::detail::digest_of(embedded::xdna2_model());
  return text;
}

/// Leaves only `files` in `folder`.
inline void write_folder(const std::filesystem::path& folder, const pleach::source_files& files) {
  remove_all(folder);
  for (const auto& [path, text] : files) {
    create_directories((folder / path).parent_path());
    console::write_file(folder / path, text);
  }
}

/// Builds are kept in `folder` by the hash of their sources. Throws if the build fails.
inline std::shared_ptr<backend> load_backend(const pleach::source_files& workspace,
                                             const std::filesystem::path& folder) {
  const std::string name = pleach::detail::digest_of(
      {{"toolchain", toolchain()}, {"workspace", pleach::detail::digest_of(workspace)}});
  const auto library = std::filesystem::absolute(folder) / (name + ".so");
  if (!exists(library)) {
    const auto own = folder / ".sources";  // no folder of the user's has this name
    write_folder(own / "model", embedded::xdna2_model());
    write_folder(own / "work", workspace);
    if (const auto failed = pleach::run_process(compile_command(), {.dir = own / "work"}).failure)
      require("the build failed: " + failed->message + "\n" + failed->log);
    rename(own / "partial.so", library);
  }
  void* const loaded = ::dlopen(
      library.c_str(), RTLD_NOW);  // never closed, since what it throws may outlive a back end
  void* const factory = loaded != nullptr ? ::dlsym(loaded, "make_backend") : nullptr;
  if (factory == nullptr) throw std::runtime_error(::dlerror());
  return std::shared_ptr<backend>(reinterpret_cast<decltype(&make_backend)>(factory)());
}

}  // namespace xdna2
