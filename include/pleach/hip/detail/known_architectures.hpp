// hiprtc may crash on an architecture that it does not know, and has no call that lists them. The
// library that compiles for it, comgr, has.
#pragma once

#include <dlfcn.h>
#include <hip/hiprtc.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::hip::detail {

/// Such as "gfx90a". Empty if comgr does not lie beside the hiprtc that is in use.
inline std::vector<std::string> known_architectures() {
  Dl_info hiprtc{};
  if (::dladdr(::dlsym(RTLD_DEFAULT, "hiprtcCompileProgram"), &hiprtc) == 0) return {};
  const std::filesystem::path folder = std::filesystem::path(hiprtc.dli_fname).parent_path();
  for (const char* file : {"libamd_comgr.so", "libamd_comgr.so.3", "libamd_comgr.so.2"}) {
    void* const comgr = ::dlopen((folder / file).c_str(), RTLD_LAZY);  // hiprtc will need it too
    if (comgr == nullptr) continue;
    const auto count_of =
        reinterpret_cast<int (*)(std::size_t*)>(::dlsym(comgr, "amd_comgr_get_isa_count"));
    const auto name_of = reinterpret_cast<int (*)(std::size_t, const char**)>(
        ::dlsym(comgr, "amd_comgr_get_isa_name"));
    std::size_t count = 0;
    if (count_of == nullptr || name_of == nullptr || count_of(&count) != 0) continue;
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
  return {};
}

}  // namespace pleach::hip::detail
