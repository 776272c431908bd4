#include <fmt/format.h>

#include <pleach/core/text.hpp>
#include <pleach/report/html.hpp>
#include <string>

#include "commands.hpp"

namespace cli {

pleach::result<int> report(const report_arguments& arguments) {
  const auto page = pleach::write_report(
      arguments.run, {.html = arguments.out, .csv = arguments.csv, .dot = arguments.dot});
  if (!page) return page.error();
  const auto if_given = [](const std::string& path) { return path.empty() ? json() : json(path); };
  fmt::print("{}", arguments.json ? json_line({{"report", page->string()},
                                               {"csv", if_given(arguments.csv)},
                                               {"dot", if_given(arguments.dot)}})
                                  : pleach::detail::printable(page->string()) + "\n");
  return done;
}

}  // namespace cli
