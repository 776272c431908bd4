// Puts the answers, the data and the assets into one file.
#pragma once

#include <fmt/format.h>

#include <pleach/attribution/display/svg.hpp>
#include <pleach/report/detail/view.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

// Each asset is one raw string literal, so that the library needs no files at run time.
inline constexpr std::string_view page_frame =
#include <pleach/report/detail/assets/page.html.inc>
    ;

inline constexpr std::string_view page_style =
#include <pleach/report/detail/assets/page.css.inc>
    ;

inline constexpr std::string_view page_script =
#include <pleach/report/detail/assets/00_elements.js.inc>
#include <pleach/report/detail/assets/10_list.js.inc>
#include <pleach/report/detail/assets/20_games.js.inc>
#include <pleach/report/detail/assets/30_node.js.inc>
#include <pleach/report/detail/assets/31_tree.js.inc>
#include <pleach/report/detail/assets/32_campaign.js.inc>
#include <pleach/report/detail/assets/33_tradeoff.js.inc>
#include <pleach/report/detail/assets/40_pipeline.js.inc>
#include <pleach/report/detail/assets/50_study.js.inc>
#include <pleach/report/detail/assets/60_dispatch.js.inc>
#include <pleach/report/detail/assets/90_start.js.inc>
    ;

/// With U+FFFD for each byte that is not UTF-8.
inline std::string valid_utf8(const std::string& text) {
  return json::parse(dump(text)).get<std::string>();
}

inline std::string answer_html(const answer& a) {
  std::string out = "<section class=\"answer\"><h2>" + xml_text(a.headline);
  if (!a.origin.empty()) out += " <span class=\"origin\">" + xml_text(a.origin) + "</span>";
  out += "</h2>\n";
  for (const std::string& line : a.warnings)
    out += "<p class=\"warning\">" + xml_text(line) + "</p>\n";
  out += "<dl>\n";
  for (const answer::fact& f : a.facts) {
    out += fmt::format("<dt>{}</dt><dd>{}<ul>", xml_text(f.label), xml_text(f.text));
    for (const std::string& item : f.items) out += "<li><code>" + xml_text(item) + "</code></li>";
    out += "</ul></dd>\n";
  }
  return out + "</dl></section>\n";
}

/// With no '<' in it, JSON can neither end its element nor open a comment.
inline std::string inert_json(const json& data) {
  std::string out;
  for (const char c : dump(data)) c == '<' ? out += "\\u003c" : out += c;
  return out;
}

inline std::string page_html(const std::string& title, std::vector<view> views) {
  std::string answers;
  json data = json::object();
  for (view& v : views) {
    answers += answer_html(v.answer);
    data[v.kind] = std::move(v.data);
  }
  return fmt::format(fmt::runtime(trim(page_frame)), fmt::arg("title", valid_utf8(xml_text(title))),
                     fmt::arg("style", page_style), fmt::arg("answers", valid_utf8(answers)),
                     fmt::arg("data", inert_json(data)), fmt::arg("script", page_script));
}

}  // namespace pleach::detail
