// The few shapes that the plots are made of.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <pleach/core/text.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// Okabe and Ito's palette.
inline constexpr std::array<std::string_view, 7> series_colours{
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

inline std::string xml_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    out += c == '<'   ? "&lt;"
           : c == '>' ? "&gt;"
           : c == '&' ? "&amp;"
           : c == '"' ? "&quot;"
                      : std::string(1, c);
  }
  return out;
}

/// Maps values to pixels, over a range that ends on round ticks and always holds 0.
class axis {
 public:
  void include(double x) {
    low_ = std::min(low_, x);
    high_ = std::max(high_, x);
  }

  /// Call once all values are included.
  void place(double from, double to, double steps = 6) {
    if (!(high_ - low_ > 1e-200)) high_ = low_ + 1;
    const double rough = (high_ - low_) / steps;
    const double decade = std::pow(10.0, std::floor(std::log10(rough)));
    step_ = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : rough > decade ? 2 : 1);
    constexpr double slack = 1e-9;  // so that a bound on a tick does not move by rounding
    low_ = std::floor(low_ / step_ + slack) * step_;
    high_ = std::ceil(high_ / step_ - slack) * step_;
    from_ = from;
    to_ = to;
  }

  double operator()(double x) const { return from_ + (x - low_) / (high_ - low_) * (to_ - from_); }

  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> all;
    for (long k = std::lround(low_ / step_); k <= std::lround(high_ / step_); ++k)
      all.push_back(static_cast<double>(k) * step_);
    return all;
  }

 private:
  double low_ = 0, high_ = 0, step_ = 1, from_ = 0, to_ = 1;
};

class svg {
 public:
  static constexpr std::string_view ink = "#1f2933";
  static constexpr std::string_view faint = "#d9dee3";
  static constexpr double letter_width = 7.2;  ///< Generous for 12 px sans-serif.

  svg(double width, double height, std::string_view title, std::string_view subtitle) {
    width = std::max({width, 32 + 8.6 * static_cast<double>(text_width(title)),
                      32 + 6.4 * static_cast<double>(text_width(subtitle))});
    begin(width, height, 1, "", title);
    text(16, 22, title, R"(font-size="14" font-weight="bold")");
    text(16, 41, subtitle, "", "#52606d");
  }

  /// With no heading, since a paper has captions, and `width_mm` wide on the page.
  static svg for_print(double width, double height, double width_mm, std::string_view title) {
    svg plot;
    plot.begin(width, height, width_mm / width, "mm", title);
    return plot;
  }

  void box(double x, double y, double width, double height, std::string_view fill) {
    out_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)"
                        "\n",
                        x, y, width, height, fill);
  }

  void line(double x1, double y1, double x2, double y2, std::string_view colour, double width = 1) {
    out_ += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}"/>)"
                        "\n",
                        x1, y1, x2, y2, colour, width);
  }

  /// One of four shapes, so that series differ in more than colour.
  void marker(double x, double y, std::size_t shape, std::string_view fill) {
    constexpr std::array outlines{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z",
                                  "m0-5l5 8.5h-10z", "m0-5l5 5l-5 5l-5-5z"};
    out_ += fmt::format(R"(<path d="M{:.1f} {:.1f}{}" fill="{}"/>)"
                        "\n",
                        x, y, outlines[shape % outlines.size()], fill);
  }

  /// `y` is the middle of the letters. `attributes` must not come from a user.
  void text(double x, double y, std::string_view words, std::string_view attributes = "",
            std::string_view colour = ink) {
    out_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" fill="{}" {}>{}</text>)"
                        "\n",
                        x, y + 4, colour, attributes, xml_text(words));
  }

  void centred(double x, double y, std::string_view words, std::string_view colour = ink) {
    text(x, y, words, R"(text-anchor="middle")", colour);
  }
  void ending(double x, double y, std::string_view words) {
    text(x, y, words, R"(text-anchor="end")");
  }
  void upright(double x, double y, std::string_view words) {
    text(x, y, words,
         fmt::format(R"svg(text-anchor="end" transform="rotate(-90 {:.1f} {:.1f})")svg", x, y));
  }

  [[nodiscard]] std::string finish() const { return out_ + "</svg>\n"; }

 private:
  svg() = default;

  void begin(double width, double height, double scale, std::string_view unit,
             std::string_view title) {
    out_ = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}{2}" height="{1:.0f}{2}" viewBox="0 0 {3:.0f} {4:.0f}" )"
        R"(role="img" font-family="{5}" font-size="12"><title>{6}</title>)"
        "\n",
        width * scale, height * scale, unit, width, height,
        unit.empty() ? "sans-serif" : "Helvetica, Arial, sans-serif", xml_text(title));
    box(0, 0, width, height, "white");
  }

  std::string out_;
};

}  // namespace pleach::detail
