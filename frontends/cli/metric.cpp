#include <fmt/format.h>

#include <istream>
#include <pleach/core/text.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/read_sample.hpp>
#include <string>
#include <vector>

#include "commands.hpp"
#include "console.hpp"

namespace cli {

pleach::result<int> metric(const metric_arguments& arguments) {
  const auto table = pleach::read_file(arguments.file, [&](std::istream& in) {
    return pleach::detail::list_figures(in, arguments.name);
  });
  if (!table) return table.error();
  const std::string& name = table->field;
  if (name.empty())
    return pleach::error{"it is no benchmark's format that pleach knows; give --name"}.at(
        arguments.file);

  console::warn(table->warnings);
  json rows = json::array();
  std::vector<std::vector<std::string>> lines{{"row", name}};
  for (const pleach::detail::listed_figures::row& row : table->rows) {
    const pleach::result<double>& figure = row.figure;
    rows.push_back({{"row", row.name.empty() ? json() : json(row.name)},
                    {"figure", figure ? json(*figure) : json()},
                    {"failure", figure ? json() : json(figure.error().message)}});
    lines.push_back({row.name.empty() ? std::to_string(lines.size()) : row.name,
                     figure ? fmt::format("{:.6g}", *figure) : figure.error().message});
  }
  if (arguments.json) {
    fmt::print("{}", json_line({{"name", name},
                                {"rows", rows},
                                {"origin", "recorded"},
                                {"format", table->format},
                                {"warnings", table->warnings}}));
  } else {
    fmt::print("recorded by {}\n{}", table->format, pleach::detail::text_table(lines));
  }
  return done;
}

}  // namespace cli
