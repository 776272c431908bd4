#include <fmt/format.h>

#include <istream>
#include <pleach/io/gzip.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/core/text.hpp>
#include <string>
#include <vector>

#include "commands.hpp"

namespace cli {

using pleach::detail::json;

pleach::result<int> metric(const metric_arguments& arguments) {
  const auto table = pleach::read_file(arguments.file, [](std::istream& in) {
    const auto text = pleach::detail::read_text(in, 64);
    return text ? pleach::detail::read_result_table(*text) : text.error();
  });
  if (!table) return table.error();
  const std::string name = arguments.name.value_or(table->figure);
  if (name.empty())
    return pleach::error{"it is no benchmark's format that pleach knows; give --name"}.at(
        arguments.file);

  json rows = json::array();
  std::vector<std::vector<std::string>> lines{{"row", name}};
  for (const pleach::detail::result_row& row : table->rows) {
    const auto figure =
        row.failure.empty() ? pleach::detail::figure_of({&row}, name) : pleach::error{row.failure};
    rows.push_back({{"row", row.name.empty() ? json() : json(row.name)},
                    {"figure", figure ? json(*figure) : json()},
                    {"failure", figure ? json() : json(figure.error().message)}});
    lines.push_back({row.name.empty() ? std::to_string(lines.size()) : row.name,
                     figure ? fmt::format("{:.6g}", *figure) : figure.error().message});
  }
  if (arguments.json) {
    fmt::print("{}\n",
               pleach::detail::dump({{"name", name}, {"rows", rows}, {"origin", "recorded"}}));
  } else {
    fmt::print("recorded by {}\n{}", table->format, pleach::text_table(lines));
  }
  return done;
}

}  // namespace cli
