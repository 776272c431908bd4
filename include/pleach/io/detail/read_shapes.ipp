#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/rules/shape_list.hpp>
#include <pleach/io/profiles/table_pieces.hpp>
#include <pleach/io/profiles/traced_products.hpp>
#include <pleach/io/spaces/recorded_rows.hpp>
#include <pleach/io/tables/read_shapes.hpp>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

inline result<std::vector<weighted_shape>> shapes_in_trace(std::string head, std::istream& rest,
                                                           const std::vector<std::string>& sizes) {
  const std::vector<std::string> known{"m", "n", "k", "type", "batch"};
  bool batched = false;
  for (const std::string& name : sizes) {
    if (std::count(known.begin(), known.end(), lower(name)) == 0)
      return error{"a trace has no size " + quote(name) + "; it has " + join(known, ", ")};
    batched = batched || lower(name) == "batch";
  }
  std::vector<weighted_shape> shapes;
  std::unordered_map<std::uint64_t, std::size_t> places;
  trace_source source(std::move(head), rest);
  trace_reader reader(source);
  reader.on_operator = [&](std::string_view name, const traced_inputs& inputs) {
    const auto all = product_sizes(name, inputs);
    if (!all || (!batched && (*all)["batch"] != 1) || shapes.size() > max_shapes) return;
    configuration wanted;
    for (const std::string& size : sizes) wanted.set(size, (*all)[lower(size)]);
    const auto [place, added] = places.emplace(wanted.hash(), shapes.size());
    if (added) shapes.push_back({.sizes = std::move(wanted), .weight = 0});
    shapes[place->second].weight += 1;
  };
  PLEACH_DETAIL_TRY(reader.scan());
  if (shapes.empty())
    return error{
        "the trace has no matrix product with its sizes; profile with record_shapes=True, and "
        "outside a captured graph"};
  return shapes;
}

inline result<std::optional<std::size_t>> weight_column(const table& t,
                                                        const std::vector<std::string>& sizes) {
  std::optional<std::size_t> found;
  for (const char* name : {"weight", "count", "calls"}) {
    const auto column =
        std::count(sizes.begin(), sizes.end(), name) > 0 ? std::nullopt : t.column(name);
    if (found && column)
      return error{"both " + quote(t.columns()[*found]) + " and " + quote(t.columns()[*column]) +
                   " could be the weight; rename one"};
    if (column) found = column;
  }
  return found;
}

/// Two rows of one shape may differ in their weights and their labels. Any other column could be a
/// further size, such as a batch or a type.
inline result<> check_same_shape(const table& t, const table_row& first, const table_row& again,
                                 const std::vector<std::string>& sizes) {
  for (std::size_t i = 0; i < t.columns().size(); ++i) {
    const std::string name = plain_name(t.columns()[i]);
    constexpr std::array beside{"", "weight", "count", "calls", "name", "layer"};
    if (first.cells[i] == again.cells[i] || std::ranges::count(beside, name) > 0 ||
        std::ranges::count(sizes, name) > 0)
      continue;
    return error{
        fmt::format("lines {} and {} have the same {}, and differ in {}; give 'sizes', with "
                    "that column if it is one",
                    first.line, again.line, join(sizes, ", "), quote(t.columns()[i]))};
  }
  return {};
}

inline result<std::vector<weighted_shape>> shapes_in_table(std::string_view text,
                                                           const std::vector<std::string>& sizes,
                                                           bool sizes_were_named) {
  std::vector<std::string> required;
  required.reserve(sizes.size());
  for (const std::string& name : sizes) required.push_back(plain_name(name));
  const auto t = table::parse(text, required);
  PLEACH_DETAIL_TRY(t);
  const auto weights = weight_column(*t, required);
  PLEACH_DETAIL_TRY(weights);
  std::vector<weighted_shape> shapes;
  std::unordered_map<std::uint64_t, const table_row*> firsts;
  for (const table_row& row : t->rows()) {
    weighted_shape& shape = shapes.emplace_back();
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const std::size_t column = t->column(required[i]).value();
      if (row.cells[column].empty()) return t->problem(row, column, "the cell is empty");
      auto size = parameter_cell(*t, row, column);
      PLEACH_DETAIL_TRY(size);
      if (t->separator() != ',' && groups_thousands(row.cells[column], '.') &&
          size->text().find('.') != std::string::npos)
        return t->problem(
            row, column,
            quote(row.cells[column]) + " could be thousands; write sizes with no marks");
      shape.sizes.set(sizes[i], std::move(*size));
    }
    const table_row* first = firsts.try_emplace(shape.sizes.hash(), &row).first->second;
    if (!sizes_were_named) PLEACH_DETAIL_TRY(check_same_shape(*t, *first, row, required));
    const result<double> weight = *weights ? t->number(row, **weights) : 1.0;
    PLEACH_DETAIL_TRY(weight);
    shape.weight = *weight;
    if (const auto valid = check_shape(shape, shapes[0].sizes); !valid)
      return valid.error().at("line " + std::to_string(row.line));
  }
  return shapes;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<std::vector<weighted_shape>> detail::read_shapes(
    std::istream& in, std::vector<std::string> sizes) {
  constexpr std::size_t max_table_mb = 64;
  const bool named = !sizes.empty();
  if (!named) sizes = {"m", "n", "k"};
  std::string head;
  detail::read_more(in, head, detail::piece_bytes);
  if (head.size() < detail::piece_bytes) head = detail::decode_text(std::move(head));
  const std::string_view start = detail::trim(head);
  const bool is_trace = start.starts_with('{') || start.starts_with('[');
  while (!is_trace && in) {
    if (head.size() > max_table_mb << 20U) return detail::too_large(max_table_mb);
    detail::read_more(in, head, detail::piece_bytes);
  }
  const auto shapes =
      is_trace ? detail::shapes_in_trace(std::move(head), in, sizes)
               : detail::shapes_in_table(detail::decode_text(std::move(head)), sizes, named);
  PLEACH_DETAIL_TRY(shapes);
  return detail::distinct_shapes(*shapes);
}

}  // namespace pleach
