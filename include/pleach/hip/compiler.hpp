// hiprtc, which needs no device. This header needs the CMake target pleach::hip.
#pragma once

#include <fmt/format.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <pleach/agent/feedback.hpp>
#include <pleach/hip/detail/compiler_libraries.hpp>
#include <pleach/hip/resources.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::hip {

/// Copies share what they have compiled. Thread-safe.
class compiler {
 public:
  /// With a `cache` folder, code objects outlive the process, but not an upgrade of ROCm.
  explicit compiler(std::string architecture, std::filesystem::path cache = {})
      : architecture_(std::move(architecture)), cache_(std::move(cache)) {}

  /// The headers' version, and the name of the library that compiles.
  static std::string version() {
    const auto libraries = detail::compiler_libraries();
    return fmt::format("HIP {}, {}", HIP_VERSION,
                       libraries.empty() ? "hiprtc" : libraries[0].filename().string());
  }

  detail::compiled_kernel operator()(const kernel_source& source) const {
    static const std::string identity = version() + detail::compiler_identity();
    const std::string key = pleach::detail::hex_text(
        pleach::detail::hash_text(architecture_ + identity, source.hash()));
    const std::scoped_lock lock(shared_->mutex);
    const auto [at, added] = shared_->known.try_emplace(key);
    detail::compiled_kernel& made = at->second;
    if (!added) return made;
    const auto stored =
        cache_.empty() ? error{} : pleach::detail::read_bytes(cache_ / (key + ".co"), 256);
    made = stored ? detail::compiled_kernel{.code = *stored} : compile(source);
    made.resources = detail::resources_in(made.code, source.name);
    if (std::error_code ignored; !stored && !made.failure && !cache_.empty()) {
      std::filesystem::create_directories(cache_, ignored);
      static_cast<void>(pleach::detail::replace_file(cache_ / (key + ".co"),
                                                     made.code));  // or it is compiled again
    }
    return made;
  }

  /// A study's analyzer for programs whose file `path` holds the kernel `name`.
  [[nodiscard]] feedback_tool analyzer(std::string path, std::string name) const {
    return {.name = "analyzer",
            .report = [self = *this, file = std::move(path),
                       kernel = std::move(name)](const source_files& files) -> result<std::string> {
              if (!files.contains(file)) return error{"the program has no file " + file};
              const detail::compiled_kernel made =
                  self({.name = kernel, .text = files.at(file), .headers = files});
              return made.resources ? made.resources->text() : "The compiler gave no remarks.";
            }};
  }

 private:
  struct shared {
    std::mutex mutex;
    std::map<std::string, detail::compiled_kernel> known;
  };

  /// hiprtc has these already, and some versions fail on reading them again, or do not find them.
  static std::string without_built_in_headers(std::string text) {
    for (const char* line : {"#include <hip/hip_runtime.h>", "#include <hip/hip_fp16.h>",
                             "#include \"hip/hip_runtime.h\"", "#include \"hip/hip_fp16.h\""})
      pleach::detail::replace_all(text, line, "");
    return text;
  }

  [[nodiscard]] detail::compiled_kernel compile(const kernel_source& source) const {
    static const std::vector<std::string> known = detail::known_architectures();
    const std::string plain = architecture_.substr(0, architecture_.find(':'));
    if (!known.empty() && std::count(known.begin(), known.end(), plain) == 0) {
      return {.failure =
                  failure{.message = fmt::format(
                              "build: {} does not know the architecture {}; it knows {}", version(),
                              pleach::detail::quote(plain), pleach::detail::join(known, ", "))}};
    }
    std::vector<const char*> names, texts, options;
    source_files headers = source.headers;
    for (auto& [name, text] : headers) {
      text = without_built_in_headers(std::move(text));
      names.push_back(name.c_str());
      texts.push_back(text.c_str());
    }
    std::vector<std::string> flags = source.options();
    flags.insert(flags.end(), {"--gpu-architecture=" + architecture_, "-std=c++17"});
    options.reserve(flags.size());
    for (const std::string& flag : flags) options.push_back(flag.c_str());

    hiprtcProgram program = nullptr;
    hiprtcResult status =
        ::hiprtcCreateProgram(&program, without_built_in_headers(source.text).c_str(), "kernel.hip",
                              static_cast<int>(names.size()), texts.data(), names.data());
    if (status != HIPRTC_SUCCESS)
      return {.failure = failure{.message = ::hiprtcGetErrorString(status), .machine_fault = true}};
    status = ::hiprtcCompileProgram(program, static_cast<int>(options.size()), options.data());
    const auto fetch = [&](auto size_of, auto get) {
      std::size_t size = 0;
      std::string bytes(size_of(program, &size) == HIPRTC_SUCCESS ? size : 0, '\0');
      return !bytes.empty() && get(program, bytes.data()) == HIPRTC_SUCCESS ? bytes : "";
    };
    detail::compiled_kernel made{
        .code = status == HIPRTC_SUCCESS ? fetch(::hiprtcGetCodeSize, ::hiprtcGetCode) : ""};
    if (made.code.empty())
      made.failure = failure{.message = std::string("build: ") + ::hiprtcGetErrorString(status),
                             .log = pleach::detail::clip(
                                 fetch(::hiprtcGetProgramLogSize, ::hiprtcGetProgramLog), 8000)};
    if (const hiprtcResult freed = ::hiprtcDestroyProgram(&program); freed != HIPRTC_SUCCESS)
      made.failure = failure{.message = ::hiprtcGetErrorString(freed), .machine_fault = true};
    return made;
  }

  std::string architecture_;
  std::filesystem::path cache_;
  std::shared_ptr<shared> shared_ = std::make_shared<shared>();
};

}  // namespace pleach::hip
