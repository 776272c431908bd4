// An exhibit as a figure for one column of a journal: a panel of intervals for each rung.
#pragma once

#include <algorithm>
#include <cstddef>
#include <pleach/attribution/display/svg.hpp>
#include <pleach/study/detail/exhibits.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// Models differ in shape and in place as well as in colour, so it reads in grey.
class exhibit_plot {
 public:
  explicit exhibit_plot(const exhibit& e)
      : shown_(e),
        rows_(e.distinct(&exhibit::mark::row)),
        models_(e.distinct(&exhibit::mark::model)),
        row_height_(6 + line_height * static_cast<double>(models_.size())),
        bottom_(top + row_height_ * static_cast<double>(rows_.size())) {
    for (const std::string& row : rows_) left_ = std::max(left_, 10 + room_for(row));
    for (const exhibit::mark& m : e.marks) {
      const estimate widest = m.simultaneous.value_or(m.value);
      points_.include(100 * widest.low.value_or(widest.value));
      points_.include(100 * widest.high.value_or(widest.value));
    }
  }

  [[nodiscard]] std::string draw() const {
    const bool has_outer = shown_.marks[0].simultaneous.has_value();
    const auto legend_lines = static_cast<double>(models_.size() + (has_outer ? 1 : 0));
    svg plot = svg::for_print(width, bottom_ + 36 + 14 * legend_lines, column_mm, shown_.caption);
    for (std::size_t r = 0; r < rows_.size(); ++r)
      plot.ending(left_ - 2, top_of(r) + row_height_ / 2, clip(rows_[r], longest_label));
    const double panel = (width - left_) / static_cast<double>(shown_rungs.size());
    double from = left_;
    for (const rung metric : shown_rungs) {
      draw_panel(plot, metric, from + 12, from + panel - 12);
      from += panel;
    }
    plot.centred((left_ + width) / 2, bottom_ + 24, shown_.axis);
    double y = bottom_ + 42;
    for (std::size_t m = 0; m < models_.size(); ++m, y += 14) {
      plot.marker(8, y, m, colour_of(m));
      plot.text(18, y, clip(models_[m], 50));
    }
    if (has_outer) plot.text(2, y, "Thick lines hold alone, and thin ones all together.");
    return plot.finish();
  }

 private:
  static constexpr double column_mm = 84;
  static constexpr double width = 370;  ///< Letters are then about 8 points high.
  static constexpr double top = 18;
  static constexpr double line_height = 10;
  static constexpr std::size_t longest_label = 22;

  static double room_for(const std::string& label) {
    const std::string shown = clip(label, longest_label);
    const auto capitals = std::ranges::count_if(shown, [](char c) { return c >= 'A' && c <= 'Z'; });
    return 5.8 * static_cast<double>(text_width(shown)) + 3 * static_cast<double>(capitals);
  }

  static std::string_view colour_of(std::size_t model) {
    return series_colours[model % series_colours.size()];
  }

  [[nodiscard]] double top_of(std::size_t row) const {
    return top + row_height_ * static_cast<double>(row);
  }

  void draw_panel(svg& plot, rung metric, double from, double to) const {
    axis x = points_;
    x.place(from, to, 4);
    plot.centred((from + to) / 2, 8, name(metric));
    for (std::size_t r = 0; r < rows_.size(); r += 2)
      plot.box(from, top_of(r), to - from, row_height_, "#f2f2f2");
    plot.line(from, bottom_, to, bottom_, svg::ink, 0.8);
    const std::vector<double> ticks = x.ticks();
    for (const double tick : ticks) {
      plot.line(x(tick), top, x(tick), bottom_, tick == 0 ? svg::ink : "#cccccc", 0.6);
      const bool has_room_for_zero = std::min(x(0) - from, to - x(0)) > 17;
      if (tick == ticks.front() || tick == ticks.back() || (tick == 0 && has_room_for_zero))
        plot.text(x(tick), bottom_ + 8, short_text(tick), R"(text-anchor="middle" font-size="10")");
    }
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      for (std::size_t m = 0; m < models_.size(); ++m) {
        const exhibit::mark* found = shown_.find(rows_[r], models_[m], metric);
        if (found == nullptr) continue;
        const double y = top_of(r) + 3 + line_height * (static_cast<double>(m) + 0.5);
        const auto whisker = [&](const estimate& e, double thickness) {
          if (e.low && e.high)
            plot.line(x(100 * *e.low), y, x(100 * *e.high), y, colour_of(m), thickness);
        };
        whisker(found->simultaneous.value_or(estimate{}), 0.7);
        whisker(found->value, 2.2);
        plot.marker(x(100 * found->value.value), y, m, colour_of(m));
      }
    }
  }

  const exhibit& shown_;
  std::vector<std::string> rows_;
  std::vector<std::string> models_;
  double row_height_;
  double bottom_;
  double left_ = 0;
  axis points_;
};

}  // namespace pleach::detail
