#include <pleach/io/text/file.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

std::string marked_utf16(const std::u16string& units, bool little) {
  std::string bytes;
  for (const char16_t unit : u'\ufeff' + units) {
    const auto low = static_cast<char>(unit & 0xffU);
    const auto high = static_cast<char>(unit >> 8U);
    bytes += little ? std::string{low, high} : std::string{high, low};
  }
  return bytes;
}

}  // namespace

TEST_CASE("UTF-8 is read with or without its mark, and all else as Latin-1") {
  CHECK(detail::decode_text("") == "");
  CHECK(detail::decode_text("µs €😀") == "µs €😀");
  CHECK(detail::decode_text("\xef\xbb\xbfµs") == "µs");
  CHECK(detail::decode_text("\xb5s \x80") == "µs \xc2\x80");
  CHECK(detail::decode_text("caf\xc3") == "cafÃ");
  CHECK(detail::decode_text("\xf5\xb5\xb5\xb5") == "õµµµ");
}

TEST_CASE("UTF-16 is read in either order, even with an odd byte or a lone surrogate") {
  for (const bool little : {true, false}) {
    const auto read = [&](const std::u16string& units, const char* more = "") {
      return detail::decode_text(marked_utf16(units, little) + more);
    };
    CHECK(read(u"") == "");
    CHECK(read(u"µs €😀") == "µs €😀");
    CHECK(read(u"ab", "c") == "ab");
    CHECK(read({u'a', 0xd800, u'b', 0xdc00, u'c'}) == "a\ufffdb\ufffdc");
    CHECK(read({u'a', 0xd800}, "c") == "a\ufffd");
  }
}

TEST_CASE("text of many blocks is decoded whole") {
  constexpr std::size_t count = 100'000;
  std::string wanted = "a";
  for (std::size_t i = 0; i < count; ++i) wanted += "µ";
  CHECK(detail::decode_text(wanted) == wanted);
  CHECK(detail::decode_text("a" + std::string(count, '\xb5')) == wanted);
  CHECK(detail::decode_text(marked_utf16(u'a' + std::u16string(count, u'µ'), true)) == wanted);
  CHECK(!detail::is_utf8(wanted + "\xb5"));
}
