// The folder paper/ of a study.
#pragma once

#include <filesystem>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/memory/storage/output_folder.hpp>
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
inline void remove_exhibits(const std::filesystem::path& dir, output_folder& out) {
  const auto text = read_text(dir / "paper/exhibits.json", 64);
  const auto listed = text ? parse_json(*text) : text.error();
  if (!listed || !listed->contains("exhibits")) return;
  for (const auto& each : listed->at("exhibits").items()) {
    for (const char* extension : {".svg", ".tex"})
      out.remove("paper/" + std::filesystem::path(each.key() + extension).filename().string());
  }
}

inline result<> write_paper(const std::filesystem::path& dir, output_folder& out,
                            const study_result& r) {
  remove_exhibits(dir, out);
  json all = json::object();
  for (const exhibit& e : exhibits_of(r)) {
    PLEACH_DETAIL_TRY(out.write("paper/" + e.name + ".svg", exhibit_plot(e).draw()));
    PLEACH_DETAIL_TRY(out.write("paper/" + e.name + ".tex", latex_table(e)));
    all[e.name] = to_json(e);
  }
  PLEACH_DETAIL_TRY(out.write("paper/method.tex", latex_text(r.method) + "\n"));
  return out.write("paper/exhibits.json",
                   dump({{"format", "pleach-exhibits"}, {"version", 1}, {"exhibits", all}}) + "\n");
}

}  // namespace pleach::detail
