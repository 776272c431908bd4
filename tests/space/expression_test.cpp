#include <pleach/core/random.hpp>
#include <pleach/space/expressions/expression.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

std::string evaluated(const std::string& text) {
  const auto parsed = detail::expression::parse(text);
  if (!parsed) return parsed.error().message;
  const auto v =
      (*parsed)({{"x", 7}, {"y", -2}, {"half", 0.5}, {"mode", "row"}, {"on", true}, {"unset", {}}});
  return v ? v->text() : v.error().message;
}

}  // namespace

TEST_CASE("expressions give what Python gives") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 + 2 * 3", "7"},
      {"x / 2", "3.5"},
      {"x // y", "-4"},
      {"x % y", "-1"},
      {"-x % 3", "2"},
      {"7.5 // 2", "3.0"},
      {"-7.5 % 2", "0.5"},
      {"2 ** 3 ** 2", "512"},
      {"-2 ** 2", "-4"},
      {"2 ** -1", "0.5"},
      {"10 - 3 - 2", "5"},
      {"1 << 4 + 1", "32"},
      {"x & (x - 1)", "6"},
      {"-5 >> 1", "-3"},
      {"6 | 1 ^ 3", "6"},
      {"1_024 * 1e-3", "1.024"},
      {"32 <= x * 8 <= 1024", "true"},
      {"1 < 3 < 2", "false"},
      {"x == 7.0", "true"},
      {"not x == 8", "true"},
      {"0 or y", "-2"},
      {"x and 0", "0"},
      {"0 and 1 / 0", "0"},
      {"on + on", "2"},
      {"on == True", "true"},
      {"mode == 'row'", "true"},
      {"mode != \"row\"", "false"},
      {"x in (1, 7)", "true"},
      {"x in (7,)", "true"},
      {"mode not in ['row', 'col']", "false"},
      {"unset is None", "true"},
      {"x is not None", "true"},
      {"1 if half > 1 else 2", "2"},
      {"min(x, y, 0)", "-2"},
      {"max([x, 9])", "9"},
      {"abs(y)", "2"},
      {"3 ** 39", "4052555153018976267"},
      {"2 ** 70 > 2 ** 69", "true"},
      {"(-1) ** 1001", "-1"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK(evaluated(each.first) == each.second);
  }
}

TEST_CASE("floor division and remainder fit together") {
  random_source random(5);
  for (int i = 0; i < 300; ++i) {
    const std::string a = std::to_string(static_cast<int>(random.below(2001)) - 1000);
    const std::string b = (random.chance(0.5) ? "-" : "") + std::to_string(random.below(30) + 1);
    REQUIRE(evaluated(detail::join(std::array{a, b}, " // ")
                          .append(" * ")
                          .append(b)
                          .append(" + ")
                          .append(a)
                          .append(" % ")
                          .append(b)) == a);
  }
}

TEST_CASE("a bad expression is refused with the place and the cause") {
  CHECK(evaluated("x = 4") == "column 3: unexpected '='; compare with '=='");
  CHECK_HAS(evaluated("x && y"), "write 'and'");
  CHECK_HAS(evaluated("(x + 1"), "expected ')'");
  CHECK_HAS(evaluated("x <"), "ends where a value should follow");
  CHECK_HAS(evaluated(""), "ends where a value should follow");
  CHECK_HAS(evaluated("mode == 'row"), "no closing quote");
  CHECK_HAS(evaluated("open(x)"), "no function 'open'");
  CHECK_HAS(evaluated("x in 3"), "followed by a list");
  CHECK_HAS(evaluated("[1] + 2"), "a list may only");
  CHECK_HAS(evaluated("mode * 2"), "does not apply");
  CHECK_HAS(evaluated("x % 0"), "not a finite number");
  CHECK_HAS(evaluated(std::string(4000, '(')), "nests deeper");
  CHECK_HAS(evaluated(std::string(4000, '-') + "1"), "nests deeper");
  CHECK_HAS(evaluated(std::string(20000, '1')), "longer than");
}

TEST_CASE("any string of tokens gives a value or an error") {
  const std::array tokens{"x",   "mode", "unset", "0",   "2.5", "99", "(", ")",  "[",
                          "]",   ",",    "-",     "**",  "//",  "<<", "<", "in", "not",
                          "and", "if",   "else",  "min", "abs", "'",  "is"};
  random_source random(6);
  for (int i = 0; i < 20000; ++i) {
    std::string text;
    for (std::uint64_t n = random.below(8); n > 0; --n)
      text.append(tokens[random.below(tokens.size())]).append(" ");
    static_cast<void>(evaluated(text));
  }
  CHECK(evaluated("min ( [ ] )") == "min has the wrong number of arguments");
}
