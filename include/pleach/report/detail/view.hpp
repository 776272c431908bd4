// What one kind of run contributes to the report.
#pragma once

#include <algorithm>
#include <cstddef>
#include <pleach/exec/processes/bounded_log.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The top of the page. It is plain HTML, so it shows even where scripts do not run.
struct answer {
  struct fact {
    std::string label;
    std::string text;
    std::vector<std::string> items{};  ///< Shown as code, below the text.
  };
  std::string headline{};
  std::string origin{};  ///< Empty while there is no figure.
  std::vector<fact> facts{};
  std::vector<std::string> warnings{};
};

struct view {
  const char* kind = "";  ///< Also the key of `data` for the page's script.
  detail::answer answer{};
  json data = json::object();
  std::string csv{};
  std::string dot{};
};

/// Six digits are more than any chart shows, and a third of the bytes.
inline double rounded(double x) { return parse_number<double>(short_text(x, 6)).value_or(x); }

/// Bounds the logs, replies and samples in a page, so that a browser can open the longest run.
class allowance {
 public:
  [[nodiscard]] bool spent() const noexcept { return used_ > total; }
  void spend(std::size_t bytes) noexcept { used_ += bytes; }

  /// The head and the tail of a long text, and much less of them once the allowance is spent.
  std::string excerpt(std::string_view text) {
    const std::size_t limit = spent() ? 300 : 16'000;
    spend(std::min(text.size(), limit));
    bounded_log ends(limit);
    ends.append(text);
    return ends.text("cut here; the run's folder has it all");
  }

 private:
  static constexpr std::size_t total = 24U << 20U;
  std::size_t used_ = 0;
};

}  // namespace pleach::detail
