// A kernel's files, as the host's compiler needs them.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <pleach/detail/text.hpp>
#include <pleach/hip/detail/host_halves.hpp>
#include <pleach/hip/detail/host_prelude.hpp>
#include <pleach/hip/launch.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

/// Where `word` stands just before `at`, apart from spaces; npos if it does not.
inline std::size_t word_before(std::string_view text, std::size_t at, std::string_view word) {
  const std::size_t end = text.substr(0, at).find_last_not_of(" \t\r\n") + 1;
  if (!text.substr(0, end).ends_with(word)) return std::string_view::npos;
  const std::size_t start = end - word.size();
  return start > 0 && is_word(text[start - 1]) ? std::string_view::npos : start;
}

/// `extern __shared__ T name[];` as `T (*const name) = pleach_lds_address{};`. Anything else stays.
inline std::string as_lds_pointer(std::string declaration) {
  const std::size_t open = declaration.find('[');
  const std::size_t close = declaration.find(']');
  if (close == std::string::npos || open > close) return declaration;
  std::size_t name = declaration.find_last_not_of(" \t", open - 1) + 1;
  while (name > 0 && is_word(declaration[name - 1])) --name;
  declaration.replace(open, close + 1 - open, ")").insert(name, "(*const ");
  for (const std::string_view word : {"extern", "__shared__"})
    declaration.erase(declaration.find(word), word.size());
  return declaration + " = pleach_lds_address{}";
}

/// The prelude makes `__shared__` mean `static`, which no macro can take back after `extern` or
/// `static`. Lines keep their numbers.
inline std::string with_host_lds(std::string text) {
  constexpr std::string_view shared = "__shared__";
  constexpr std::size_t none = std::string::npos;
  for (auto at = text.find(shared); at != none; at = text.find(shared, at + 1)) {
    const std::size_t line = text.rfind('\n', at) + 1;
    if (text.substr(line, at - line).find("//") != none) continue;
    if (const auto word = word_before(text, at, "static"); word != none)
      text.replace(word, 6, 6, ' ');
    const bool extern_follows =
        trim(std::string_view(text).substr(at + shared.size(), 40)).starts_with("extern ");
    const std::size_t start = extern_follows ? at : word_before(text, at, "extern");
    const std::size_t end = text.find(';', at);
    if (start != none && end != none)
      text.replace(start, end - start, as_lds_pointer(text.substr(start, end - start)));
  }
  return text;
}

/// The prelude has macros for such as `expf`, so the system's headers must come before it.
inline std::string system_includes(std::string_view text) {
  std::string out;
  for (const std::string_view whole : lines_of(text)) {
    const std::string_view line = trim(whole);
    const std::size_t open = line.find('<');
    const std::size_t close = line.find('>');
    if (!line.starts_with('#') || !trim(line.substr(1)).starts_with("include") ||
        close == std::string_view::npos || open > close || line.substr(open).starts_with("<hip/"))
      continue;
    out += fmt::format("#if __has_include({0})\n#include {0}\n#endif\n",
                       line.substr(open, close + 1 - open));
  }
  return out;
}

/// kernel.cpp, the kernel's own headers, and stand-ins for HIP's.
inline source_files host_files(const hip::kernel_source& source) {
  source_files files{{"hip/hip_runtime.h", ""},
                     {"hip/hip_fp16.h", host_halves},
                     {"hip/hip_bf16.h", "#include <hip/hip_fp16.h>\n"},
                     {"hip/hip_bfloat16.h", "#include <hip/hip_fp16.h>\n"}};
  std::string includes = system_includes(source.text);
  for (const auto& [path, text] : source.headers) {
    files[path] = with_host_lds(text);
    includes += system_includes(text);
  }
  files["kernel.cpp"] = fmt::format(
      "{0}{1}#line 1 \"kernel.hip\"\n{2}\n"
      "void pleach_entry(void* const* v) {{ pleach_call({3}, v); }}\n"
      "const unsigned* pleach_parameters() {{ return pleach_sizes({3}); }}\n",
      includes, host_prelude, with_host_lds(source.text), source.name);
  return files;
}

}  // namespace pleach::detail
