// A study's episodes as one tidy table, from which all of its figures can be computed again.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/csv.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline std::string text_in(const field& f, const std::string& key) {
  std::string text;
  f.read(key, text);
  return text;
}

class episode_table {
 public:
  episode_table(std::vector<std::string> tools, std::string origin)
      : tools_(std::move(tools)), origin_(std::move(origin)) {}

  [[nodiscard]] std::string header() const {
    std::string out =
        "trajectory,program,generation,coalition,planner,coder,rung,speedup,origin,plan,"
        "repeat,model,condition,in_game,compiled,pass,fast,log_speedup,kernel";
    for (const std::string& tool : tools_) out += "," + csv_text("with_" + tool);
    return out + "\n";
  }

  /// `e` is a line of episodes.jsonl.
  [[nodiscard]] std::string row(const field& e) const {
    std::optional<double> fastest;
    for (const field& s : e["samples"].items()) {
      if (const auto x = s["speedup"].as<double>(); x > fastest.value_or(0)) fastest = x;
    }
    const auto cell = [&](const char* key) { return csv_text(text_in(e, key)); };
    const std::string planner = text_in(e, "planner");
    const std::string coder = text_in(e, "coder");
    const std::string rung = text_in(e, "rung");
    const bool is_transfer = !planner.empty() && planner != coder;
    const bool in_game =
        planner == coder && !e["summarised"].as<bool>() && !e["borrowed"].as<bool>();
    const std::string members = "+" + text_in(e, "coalition") + "+";
    std::string presence;
    for (const std::string& tool : tools_)
      presence += members.find(fmt::format("+{}+", tool)) != std::string::npos ? ",1" : ",0";
    return fmt::format(
        "{},{},{},{},{},{},{},{},{},{},{},{},{},{:d},{:d},{:d},{:d},{},{}{}\n", cell("trajectory"),
        cell("program"), e["generation"].as<std::size_t>(), cell("coalition"), cell("planner"),
        cell("coder"), cell("rung"), csv_number(fastest), csv_text(origin_), cell("plan"),
        e["repeat"].as<std::size_t>(), csv_text(is_transfer ? planner + ">" + coder : coder),
        condition_of(e, presence.find('0') == std::string::npos), in_game, rung != "fail",
        rung == "pass" || rung == "fast", rung == "fast",
        fastest ? exact_text(std::log(*fastest)) : "",
        cell(e.find("kernel") ? "kernel" : "trajectory"), presence);
  }

 private:
  /// A plan from some of the tools has the condition "P+some".
  static std::string condition_of(const field& e, bool has_all_tools) {
    const bool planned = !text_in(e, "planner").empty();
    if (!planned && !text_in(e, "plan").empty()) return "DP";
    const std::string start = planned ? "P+" : "NP+";
    if (e["borrowed"].as<bool>()) return start + "RF";
    if (e["summarised"].as<bool>()) return start + "S";
    return start + (text_in(e, "coalition").empty() ? "NF" : has_all_tools ? "F" : "some");
  }

  std::vector<std::string> tools_;
  std::string origin_;
};

}  // namespace pleach::detail
