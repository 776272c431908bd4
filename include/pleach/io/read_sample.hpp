// A benchmark's output as a sample.
#pragma once

#include <istream>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/measure/sample.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

/// Which parts of a benchmark's output make a `sample`.
struct sample_fields {
  std::string name{};  ///< The figure. Dots lead into objects and lists.
  /// For a format that names its rows. With `*` for any text it may match several, and each
  /// figure is then their geometric mean.
  std::string row{};
  std::vector<std::string> workload{};  ///< Fields that say what was run.
  std::vector<std::string> metrics{};   ///< Further figures. Those that are absent are left out.
  pleach::origin origin = origin::measured;
  std::string parts{};  ///< An object of names and times, for `sample::parts`.
};

}  // namespace detail

/// Reads the JSON of Google Benchmark (with times in nanoseconds), llama-bench, or the serving
/// benchmarks of vLLM and SGLang; or else the last JSON object. A result that
/// tells of a failure, such as a lost request, is an error.
result<sample> read_sample(std::string_view text, const detail::sample_fields& wanted);

namespace detail {

/// One field of every row of a benchmark's result.
struct listed_figures {
  struct row {
    std::string name{};  ///< Empty if the format names none.
    result<double> figure;
  };
  std::string format{};  ///< The benchmark that wrote it.
  std::string field{};
  std::vector<row> rows{};
  std::vector<std::string> warnings{};  ///< What was skipped, and why.
};

/// What `pleach metric` shows, from at most 64 MiB. With no `field`, it takes the usual one of a
/// format that it knows; if there is none, the result's `field` and `rows` are empty.
result<listed_figures> list_figures(std::istream& in, const std::optional<std::string>& field = {});

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/read_sample.ipp>
#endif
