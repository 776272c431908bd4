// What hiprtc has no call for, found from its own library and from comgr, which compiles for it.
#pragma once

#include <dlfcn.h>
#include <fmt/format.h>
#include <hip/hiprtc.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace pleach::hip::detail {

/// The hiprtc that is in use, and then each comgr that lies beside it. Empty if it is linked in.
inline std::vector<std::filesystem::path> compiler_libraries() {
  Dl_info hiprtc{};
  if (::dladdr(::dlsym(RTLD_DEFAULT, "hiprtcCompileProgram"), &hiprtc) == 0) return {};
  const std::filesystem::path own = hiprtc.dli_fname;
  std::vector<std::filesystem::path> found;
  for (const auto& name : {own.filename().string(), std::string("libamd_comgr.so"),
                           std::string("libamd_comgr.so.3"), std::string("libamd_comgr.so.2")}) {
    std::error_code missing;
    const auto file = std::filesystem::canonical(own.parent_path() / name, missing);
    if (!missing) found.push_back(file);
  }
  return found;
}

/// It changes with every upgrade. hiprtcVersion says 9.0 in all releases, and HIP_VERSION is that
/// of the headers with which this program was built.
inline std::string compiler_identity() {
  std::string identity;
  for (const std::filesystem::path& file : compiler_libraries()) {
    std::error_code ignored;
    identity +=
        fmt::format("{} {} {}\n", file.string(), std::filesystem::file_size(file, ignored),
                    std::filesystem::last_write_time(file, ignored).time_since_epoch().count());
  }
  return identity;
}

/// Such as "gfx90a". Empty if comgr is not found. hiprtc may crash on any other architecture.
inline std::vector<std::string> known_architectures() {
  const std::vector<std::filesystem::path> libraries = compiler_libraries();
  void* const comgr = libraries.size() > 1 ? ::dlopen(libraries[1].c_str(), RTLD_LAZY) : nullptr;
  if (comgr == nullptr) return {};  // else it stays loaded, since hiprtc will need it too
  const auto count_of =
      reinterpret_cast<int (*)(std::size_t*)>(::dlsym(comgr, "amd_comgr_get_isa_count"));
  const auto name_of = reinterpret_cast<int (*)(std::size_t, const char**)>(
      ::dlsym(comgr, "amd_comgr_get_isa_name"));
  std::size_t count = 0;
  if (count_of == nullptr || name_of == nullptr || count_of(&count) != 0) return {};
  std::vector<std::string> names;
  for (std::size_t i = 0; i < count; ++i) {
    const char* triple = "";  // "amdgcn-amd-amdhsa--gfx90a"
    if (name_of(i, &triple) != 0) continue;
    const std::string_view name = triple;
    if (const auto at = name.find("gfx"); at != std::string_view::npos)
      names.emplace_back(name.substr(at));
  }
  return names;
}

}  // namespace pleach::hip::detail
