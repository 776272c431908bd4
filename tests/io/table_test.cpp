#include <pleach/io/gzip.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/tables/table.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

using namespace pleach;

namespace {

/// "name=value ..." for a table with those two columns, or the error.
std::string cells_of(const std::string& bytes) {
  const auto t = detail::table::parse(detail::decode_text(bytes), {"name", "value"});
  if (!t) return t.error().message;
  std::string text;
  for (const auto& row : t->rows()) {
    const auto number = t->number(row, t->column("value").value());
    if (!number) return number.error().message;
    text += row.cells[t->column("name").value()] + "=" + detail::short_text(*number, 9) + " ";
  }
  return text;
}

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
  for (const std::string& bytes : std::vector<std::string>{
           "name,value\n01,0.25\nb,-1234.5\n", "name,value\r\n01,0.25\r\nb,-1234.5",
           "name,value\r01,0.25\rb,-1234.5\r",
           "\xef\xbb\xbfName ,VALUE\n 01 , 0.25\n\nb,-1234.5\n,\n",
           "sep=;\nname;value\n01;0,25\nb;-1.234,5\n",
           "name\tvalue\n'01\t25%\nb\t\u22121\u00a0234.5\n",
           "My results, take 2\n\nname,value,,\n=\"01\",\"0.25\",,\nb,\"-1,234.5\",,\n",
           ",name,value\n0,01,2.5e-1\n1,b,(1234.5)\n",
           "value|name\n# a comment\n.25|01\nvalue|name\n-1234.5|b\n",
           "name,value\n01,\"0,25\"\nb,\"-1234,5\"\n",
           as_utf16("name\tvalue\r\n01\t0.25\r\nb\t-1234.5\r\n")}) {
    CAPTURE(bytes);
    CHECK(cells_of(bytes) == "01=0.25 b=-1234.5 ");
  }
  CHECK(cells_of("name,value\n\"a,\"\"b\"\"\nc\",1\ncaf\xe9,2\n") == "a,\"b\"\nc=1 café=2 ");
}

TEST_CASE("a number that reads two ways goes by the others, or is refused") {
  CHECK(cells_of("name;value\na;1,234\nb;0,5\n") == "a=1.234 b=0.5 ");
  CHECK(cells_of("name;value\na;1,234\nb;0.5\n") == "a=1234 b=0.5 ");
  CHECK(cells_of("name;value\na;1.234\nb;0,5\n") == "a=1234 b=0.5 ");
  CHECK(cells_of("name,value\na,1.234\n") == "a=1.234 ");
  CHECK_HAS(cells_of("name;value\na;1,234\n"),
            "line 2, column 'value': '1,234' could be 1234 or 1.234");
}

TEST_CASE("a bad table is refused with the line and the cause") {
  CHECK(cells_of("") == "it is empty");
  CHECK(cells_of("name,worth\na,1\n") == "the header has no column 'value'");
  CHECK(cells_of("name,value\n") == "it has a header and no rows");
  CHECK(cells_of("name,value,Value\na,1,2\n") == "line 1: two columns are named 'Value'");
  CHECK(cells_of("name,value\n\"a\nb\",1\nc,fast\n") ==
        "line 4, column 'value': 'fast' is not a number");
  CHECK_HAS(cells_of("name,value\na,0,25\n"), "line 2 has 3 cells");
  CHECK_HAS(cells_of("name,value\na,nan\n"), "not a finite number");
  CHECK_HAS(cells_of("name,value\na\n"), "the cell is empty");
  CHECK_HAS(cells_of("name,value\n\"a,1\n"), "never closed");
  CHECK_HAS(cells_of(std::string("PK\3\4\0\0", 6)), "save it as CSV");
}

TEST_CASE("a recorded space has parameters, times and failures") {
  const test::folder dir;
  const auto read = [&](const std::string& rows) {
    return read_file(dir.write("t.csv", ",tile,mode,Status,Time ms,cost_ms\n" + rows),
                     read_recorded_space);
  };
  const recorded_space table =
      read("0,8,a,ok,2.5,1\n1,16,a,compile_error,,1\n2,8.0,b,OK,1.5,1\n").value();
  CHECK(table.rows()[2].configuration.text() == "tile=8 mode=b");
  CHECK(!table.rows()[1].time_ms);
  CHECK(table.best_time_ms() == 1.5);
  CHECK_HAS(test::problem(read("0,8,a,fine,1,1\n")),
            "t.csv: line 2, column 'Status': 'fine' is not ok");
  CHECK_HAS(test::problem(read("0,8,a,ok,0,1\n")), "must be positive");
  CHECK_HAS(test::problem(read("0,8,a,ok,1,1\n1,8,a,ok,2,1\n")),
            "lines 2 and 3 give different results");
  CHECK_HAS(test::problem(read_file(dir / "none.csv", read_recorded_space)),
            "none.csv: No such file");
}
