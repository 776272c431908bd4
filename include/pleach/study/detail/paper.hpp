// The folder paper/ of a study.
#pragma once

#include <filesystem>
#include <pleach/io/detail/file.hpp>
#include <pleach/io/detail/json.hpp>
#include <pleach/study/detail/exhibit_plot.hpp>
#include <pleach/study/detail/latex.hpp>
#include <string>
#include <system_error>

namespace pleach::detail {

inline json to_json(const exhibit& e) {
  json marks = json::array();
  for (const exhibit::mark& m : e.marks) {
    json& each = marks.emplace_back(json{{"row", m.row},
                                         {"model", m.model},
                                         {"metric", name(m.metric)},
                                         {"estimate", to_json(m.value)}});
    if (m.simultaneous) each["simultaneous"] = to_json(*m.simultaneous);
  }
  return {{"caption", e.caption}, {"axis", e.axis}, {"marks", marks}};
}

/// A figure of an earlier design must not pass for one of this. The user's own files stay.
inline void remove_exhibits(const std::filesystem::path& dir) {
  const auto text = read_text(dir / "exhibits.json", 64);
  const auto listed = text ? parse_json(*text) : text.error();
  if (!listed || !listed->contains("exhibits")) return;
  std::error_code ignored;
  for (const auto& each : listed->at("exhibits").items()) {
    for (const char* extension : {".svg", ".tex"})
      std::filesystem::remove(dir / std::filesystem::path(each.key() + extension).filename(),
                              ignored);
  }
}

inline result<> write_paper(const std::filesystem::path& dir, const study_result& r) {
  remove_exhibits(dir);
  std::error_code ignored;  // the writes report it
  std::filesystem::create_directories(dir, ignored);
  json all = json::object();
  for (const exhibit& e : exhibits_of(r)) {
    PLEACH_DETAIL_TRY(write_text(dir / (e.name + ".svg"), exhibit_plot(e).draw()));
    PLEACH_DETAIL_TRY(write_text(dir / (e.name + ".tex"), latex_table(e)));
    all[e.name] = to_json(e);
  }
  PLEACH_DETAIL_TRY(write_text(dir / "method.tex", latex_text(r.method) + "\n"));
  return write_text(
      dir / "exhibits.json",
      dump({{"format", "pleach-exhibits"}, {"version", 1}, {"exhibits", all}}) + "\n");
}

}  // namespace pleach::detail
