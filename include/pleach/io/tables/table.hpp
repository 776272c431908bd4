// The one reader of delimited tables, as programs, spreadsheets and pandas write them.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <pleach/io/tables/cell_number.hpp>
#include <pleach/io/text/file.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct table_row {
  std::size_t line = 0;  ///< Where it begins in the file, from 1.
  std::vector<std::string> cells;
};

/// Splits text into rows by RFC 4180, with any separator and any line ending.
class row_scanner {
 public:
  row_scanner(std::string_view text, char separator) : text_(text), separator_(separator) {}

  [[nodiscard]] bool done() const noexcept { return at_ >= text_.size(); }

  [[nodiscard]] std::size_t offset() const noexcept { return std::min(at_, text_.size()); }
  [[nodiscard]] std::size_t line() const noexcept { return line_; }
  void skip_lines(std::size_t count) noexcept { line_ += count; }

  result<table_row> next() {
    table_row row{.line = line_, .cells = {}};
    do {
      std::string cell;
      while (peek() == ' ') ++at_;
      if (peek() == '"' && !quoted(cell))
        return error{fmt::format("line {}: a quote is never closed", row.line)};
      while (!done() && peek() != separator_ && peek() != '\n' && peek() != '\r')
        cell += text_[at_++];
      row.cells.push_back(unwrap(std::move(cell)));
    } while (peek(at_++) == separator_);
    if (peek(at_ - 1) == '\r' && peek() == '\n') ++at_;
    ++line_;
    return row;
  }

 private:
  [[nodiscard]] char peek(std::size_t i) const noexcept {
    return i < text_.size() ? text_[i] : '\0';
  }
  [[nodiscard]] char peek() const noexcept { return peek(at_); }

  bool quoted(std::string& cell) {
    for (++at_; !done(); ++at_) {
      if (peek() == '"' && peek(++at_) != '"') return true;
      if (peek() == '\n') ++line_;
      cell += peek();
    }
    return false;
  }

  /// Takes off padding, and the marks with which spreadsheets keep 0110 from becoming 110.
  static std::string unwrap(std::string cell) {
    replace_all(cell, "\u00a0", " ");
    std::string_view v = trim(cell);
    if (v.size() >= 3 && v.starts_with("=\"") && v.ends_with('"')) v = v.substr(2, v.size() - 3);
    if (v.size() > 1 && v[0] == '\'' && !v.ends_with('\'')) v.remove_prefix(1);
    return v.size() == cell.size() ? std::move(cell) : std::string(v);
  }

  std::string_view text_;
  char separator_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
};

/// A name or a keyword, whatever its letter case and spacing: "Time ms" is "time_ms".
inline std::string plain_name(std::string_view text) {
  std::string out = lower(trim(text));
  std::replace_if(
      out.begin(), out.end(), [](char c) { return c == ' ' || c == '-' || c == '\n'; }, '_');
  return out;
}

/// The header is the first row that has all the required columns, which also settles the
/// separator. Rows above it, blank rows, comment lines, repeats of the header and an unnamed index
/// column are left out.
class table {
 public:
  static constexpr std::size_t max_file_mb = 256;
  static constexpr std::size_t max_title_rows = 100;
  static constexpr std::size_t max_columns = 1000;

  /// If `text` is a later piece of a file under the file's header, `skipped_lines` lie between
  /// them.
  static result<table> parse(std::string_view text, const std::vector<std::string>& required,
                             std::size_t skipped_lines = 0) {
    if (trim(text).empty()) return error{"it is empty"};
    if (text.find('\0') != std::string_view::npos)
      return error{"it is not a text table; save it as CSV"};
    table t;
    auto rows = t.find_header(text, required);
    PLEACH_DETAIL_TRY(rows);
    PLEACH_DETAIL_TRY(t.check_header(rows->line() - 1));
    rows->skip_lines(skipped_lines);
    PLEACH_DETAIL_TRY(t.read_rows(*rows));
    return t;
  }

  /// The bytes up to the first row; 0 if there is no such header.
  static std::size_t header_size(std::string_view text, const std::vector<std::string>& required) {
    const auto rows = table().find_header(text, required);
    return rows ? rows->offset() : 0;
  }

  /// As the file spells them. A column to be ignored has an empty name.
  [[nodiscard]] const std::vector<std::string>& columns() const noexcept { return columns_; }
  [[nodiscard]] char separator() const noexcept { return separator_; }
  /// Each has a cell for every column.
  [[nodiscard]] const std::vector<table_row>& rows() const noexcept { return rows_; }

  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (plain_name(columns_[i]) == name) return i;
    }
    return std::nullopt;
  }

  [[nodiscard]] error problem(const table_row& row, std::size_t column,
                              const std::string& why) const {
    return {fmt::format("line {}, column {}: {}", row.line, quote(columns_[column]), why)};
  }

  result<double> number(const table_row& row, std::size_t column) const {
    auto read = decimals_.read(row.cells[column]);
    if (!read) return problem(row, column, read.error().message);
    return read;
  }

  /// For a column that its writer fills with whole numbers.
  result<double> whole_number(const table_row& row, std::size_t column) const {
    auto read = decimals_.read_whole(row.cells[column]);
    if (!read) return problem(row, column, read.error().message);
    return read;
  }

 private:
  /// Returns a scanner that stands at the first row.
  result<row_scanner> find_header(std::string_view text, const std::vector<std::string>& required) {
    std::vector<std::string> missing = required;
    for (const char separator : {',', ';', '\t', '|'}) {
      row_scanner scanner(text, separator);
      for (std::size_t n = 0; n <= max_title_rows && !scanner.done(); ++n) {
        auto row = scanner.next();
        if (!row) break;
        columns_ = std::move(row->cells);
        std::vector<std::string> lacks = required;
        std::erase_if(lacks, [&](const std::string& name) { return column(name).has_value(); });
        decimals_.see_separator(separator_ = separator);
        if (lacks.empty()) return scanner;
        if (lacks.size() < missing.size()) missing = lacks;
      }
    }
    return error{
        fmt::format("the header has no column '{}'", fmt::join(missing, "' and no column '"))};
  }

  result<> check_header(std::size_t line) const {
    if (columns_.size() > max_columns)
      return error{fmt::format("it has more than {} columns", max_columns)};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].empty() && column(plain_name(columns_[i])) != i) {
        return error{fmt::format("line {}: two columns are named {}", line, quote(columns_[i]))};
      }
    }
    return {};
  }

  result<> read_rows(row_scanner& scanner) {
    const auto blank = [](const std::string& cell) { return cell.empty(); };
    while (!scanner.done()) {
      auto row = scanner.next();
      PLEACH_DETAIL_TRY(row);
      std::vector<std::string>& cells = row->cells;
      if (cells == columns_ || std::all_of(cells.begin(), cells.end(), blank)) continue;
      if (cells[0].starts_with('#') && std::all_of(cells.begin() + 1, cells.end(), blank)) continue;
      while (cells.size() > columns_.size() && cells.back().empty()) cells.pop_back();
      if (cells.size() > columns_.size()) {
        return error{fmt::format(
            "line {} has {} cells, and the header {}; a cell that holds the separator needs quotes",
            row->line, cells.size(), columns_.size())};
      }
      cells.resize(columns_.size());
      for (const std::string& cell : cells) decimals_.see(cell);
      rows_.push_back(std::move(*row));
    }
    if (rows_.empty()) return error{"it has a header and no rows"};
    for (std::string& name : columns_) {
      if (lower(name).starts_with("unnamed: ")) name.clear();  // pandas' index, saved twice
    }
    return {};
  }

  std::vector<std::string> columns_;
  std::vector<table_row> rows_;
  decimal_evidence decimals_;
  char separator_ = ',';
};

/// Reads a file as a table and hands it to `interpret`. Every error begins with the file's name.
template <class Interpret>
auto read_table(const std::filesystem::path& path, const std::vector<std::string>& required,
                Interpret interpret) -> decltype(interpret(std::declval<const table&>())) {
  const auto text = read_text(path, table::max_file_mb);
  if (!text) return text.error().at(path.string());
  const auto parsed = table::parse(*text, required);
  if (!parsed) return parsed.error().at(path.string());
  auto meaning = interpret(*parsed);
  if (!meaning) return meaning.error().at(path.string());
  return meaning;
}

}  // namespace pleach::detail
