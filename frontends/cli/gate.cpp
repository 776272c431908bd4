#include <fmt/format.h>

#include <pleach/io/arrays/npy.hpp>
#include <pleach/io/gzip.hpp>
#include <string>
#include <utility>

#include "commands.hpp"

namespace cli {

pleach::result<int> gate(const gate_arguments& arguments) {
  const auto actual = pleach::read_file(arguments.actual, pleach::detail::read_npy);
  if (!actual) return actual.error();
  const auto reference = pleach::read_file(arguments.reference, pleach::detail::read_npy);
  if (!reference) return reference.error();
  const auto report = pleach::detail::gate_arrays(arguments.limits, *actual, *reference);
  json out{{"pass", report.pass}, {"reason", report.pass ? json() : json(report.reason)}};
  std::string text = report.pass ? "pass\n" : "FAIL: " + report.reason + "\n";
  using pleach::detail::agreement;
  for (const auto& [name, figure] : {std::pair{"max_abs", &agreement::max_abs},
                                     {"max_rel", &agreement::max_rel},
                                     {"mean_rel_l1", &agreement::mean_rel_l1},
                                     {"bias", &agreement::bias},
                                     {"scale_bias", &agreement::scale_bias},
                                     {"pearson", &agreement::pearson},
                                     {"cosine", &agreement::cosine}}) {
    out[name] = report.agreement ? json(*report.agreement.*figure) : json();
    if (report.agreement) text += fmt::format("  {:<12} {:.6g}\n", name, *report.agreement.*figure);
  }
  fmt::print("{}", arguments.json ? json_line(out) : text);
  return report.pass ? done : gate_failed;
}

}  // namespace cli
