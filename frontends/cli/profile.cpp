#include <fmt/format.h>

#include <pleach/core/text.hpp>
#include <pleach/io/profile_file.hpp>

#include "commands.hpp"
#include "console.hpp"

namespace cli {

constexpr std::size_t longest_name = 72;  // templates give kernels names of many lines

pleach::result<int> profile(const profile_arguments& arguments) {
  const auto times = pleach::read_profile_file(arguments.file);
  if (!times) return times.error();
  console::warn(times->warnings);

  json kernels = json::array();
  std::vector<std::vector<std::string>> rows{{" share", "total ms", "calls", "kernel"}};
  for (const pleach::kernel_times::kernel& k : times->kernels) {
    kernels.push_back({{"name", k.name},
                       {"calls", k.calls ? json(*k.calls) : json()},
                       {"total_ns", k.total_ns ? json(*k.total_ns) : json()},
                       {"share", k.share}});
    if (rows.size() > arguments.top) continue;
    rows.push_back(
        {fmt::format("{:5.1f}%", 100 * k.share),
         k.total_ns ? fmt::format("{:.3f}", static_cast<double>(*k.total_ns) / 1e6) : "-",
         k.calls ? std::to_string(*k.calls) : "-",
         pleach::detail::shortened(k.name, longest_name)});
  }
  if (arguments.json) {
    fmt::print("{}", json_line({{"kernels", kernels},
                                {"origin", "recorded"},
                                {"format", times->format},
                                {"warnings", times->warnings}}));
  } else {
    fmt::print("{} of {} kernels, recorded in {}\n{}", rows.size() - 1, kernels.size(),
               times->format, pleach::detail::text_table(rows));
  }
  return done;
}

}  // namespace cli
