// Exhibits and text for LaTeX. Tables need the package booktabs.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pleach/core/text.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/study/detail/exhibits.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

inline std::string latex_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    switch (c) {
      case '\\': out += R"(\textbackslash{})"; break;
      case '~': out += R"(\textasciitilde{})"; break;
      case '^': out += R"(\textasciicircum{})"; break;
      case '<': out += R"(\textless{})"; break;
      case '>': out += R"(\textgreater{})"; break;
      case '|': out += R"(\textbar{})"; break;
      case '"': out += R"(\texttt{"})"; break;
      case '\'': out += out.empty() || out.back() == ' ' ? '`' : c; break;
      // After the end of a row, these would be taken for its options.
      case '[':
      case '*': out += {'{', c, '}'}; break;
      // Two would join into a dash.
      case '-': out += out.ends_with('-') ? "{}-" : "-"; break;
      default:
        if (std::string_view("#$%&_{}").find(c) != std::string_view::npos) out += '\\';
        out += c;
    }
  }
  return out;
}

inline std::string latex_cell(const exhibit::mark* m) {
  if (m == nullptr) return "";
  const auto points = [](double share) { return std::lround(100 * share); };
  const estimate& e = m->value;
  if (!e.low || !e.high) return fmt::format("${}$", points(e.value));
  const bool stands = m->simultaneous && (m->simultaneous->above(0) || m->simultaneous->below(0));
  return fmt::format(R"(${}{}\,[{},{}]$)", points(e.value), stands ? "^*" : "", points(*e.low),
                     points(*e.high));
}

inline std::string latex_table(const exhibit& e) {
  const std::vector<std::string> models = e.distinct(&exhibit::mark::model);
  const std::vector<std::string> rows = e.distinct(&exhibit::mark::row);
  std::string body;
  for (const std::string& model : models) {
    body += "\\midrule\n";
    if (models.size() > 1)
      body += R"(\multicolumn{4}{@{}l}{\emph{)" + latex_text(model) + "}} \\\\\n";
    for (const std::string& row : rows) {
      std::vector<std::string> cells;
      cells.reserve(shown_rungs.size());
      for (const rung metric : shown_rungs) cells.push_back(latex_cell(e.find(row, model, metric)));
      if (!join(cells, "").empty())
        body += fmt::format("{} & {} \\\\\n", latex_text(row), join(cells, " & "));
    }
  }
  std::string label = e.name;
  std::erase_if(label, [](char c) { return !is_word(c) && c != '-'; });
  return fmt::format(
      R"(\begin{{table}}
\centering\scriptsize\setlength{{\tabcolsep}}{{3pt}}
\caption{{{}{}}}
\smallskip
\label{{tab:{}}}
\begin{{tabular}}{{@{{}}lrrr@{{}}}}
\toprule
{} & Compiled & Pass & Fast \\
{}\bottomrule
\end{{tabular}}
\end{{table}}
)",
      latex_text(e.caption),
      e.marks[0].simultaneous ? " $^*$The simultaneous interval excludes 0 too." : "", label,
      e.heading, body);
}

}  // namespace pleach::detail
