// A study's folder as data for the page, and as CSV. It reads the stored formats, and so needs none
// of the study's own headers.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <pleach/io/text/json_lines.hpp>
#include <pleach/memory/codecs/codec.hpp>
#include <pleach/report/detail/episode_table.hpp>
#include <pleach/report/detail/view.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace pleach::detail {

/// Calls `take(field)` for each line of a JSON Lines file of up to 1 GiB, if there is such a file.
/// In a `log`, a line that is no JSON is passed over: its writer does so too, and may be writing
/// it.
template <class Take>
result<> each_record(const std::filesystem::path& path, bool log, Take take) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return {};
  auto text = read_bytes(path, 1024);
  if (!text) return text.error().at(path.string());
  std::istringstream lines(std::move(*text));
  const auto taken = each_json_line(lines, [&](const json_line& line) -> result<> {
    if (line.blank() || (log && !line.record)) return {};
    PLEACH_DETAIL_TRY(line.record);
    return guarded([&] { take(field(*line.record)); });
  });
  if (!taken) return taken.error().at(path.string());
  return {};
}

/// "+21 points (+8 to +34)"
inline std::string points_text(const estimate& e) {
  std::string centre = fmt::format("{:+.0f} points", 100 * e.value);
  if (!e.low || !e.high) return centre;
  return fmt::format("{} ({:+.0f} to {:+.0f})", centre, 100 * *e.low, 100 * *e.high);
}

/// The share of programs at a game's rung under a condition.
inline double share_in(const field& study, const field& game, const char* condition) {
  for (const field& c : study["conditions"].items()) {
    const auto same = [&](const char* key) { return *c[key] == *game[key]; };
    if (same("trajectory") && same("model") && same("metric") && *c["condition"] == condition)
      return c["share"]["value"].as<double>();
  }
  game.fail(fmt::format("the study has no share under {} for this game", condition));
}

/// The tool that clearly helps most, or else the one that clearly harms most.
inline std::string study_headline(const std::vector<std::string>& players,
                                  const std::vector<std::optional<estimate>>& worths) {
  std::string headline = "No tool stands clear of the noise";
  double best = 0;
  double worst = 0;
  for (std::size_t i = 0; i < players.size(); ++i) {
    const estimate e = worths[i].value_or(estimate{});
    if (e.above(0) && e.value > best) {
      best = e.value;
      headline = players[i] + " is worth most: " + points_text(e);
    } else if (e.below(0) && e.value < worst && best == 0) {
      worst = e.value;
      headline = players[i] + " does harm: " + points_text(e);
    }
  }
  return headline;
}

/// It speaks of the first trajectory and model, and of the highest rung that they reach.
inline answer study_answer(const field& study) {
  const auto players = study["players"].as<std::vector<std::string>>();
  const std::vector<field> games = study["games"].items();
  study["games"].expect(!games.empty() && !players.empty(), "a game with players");
  const field* top = games.data();
  for (const field& g : games) {
    g["banzhaf"].expect(g["banzhaf"]->size() == players.size(), "a term for each player");
    if (!g.find("generation") && *g["trajectory"] == *games[0]["trajectory"] &&
        *g["model"] == *games[0]["model"] &&
        share_in(study, g, "P+F") + share_in(study, g, "P+NF") > 0)
      top = &g;
  }
  const field& game = *top;
  std::vector<std::optional<estimate>> worths;
  decode(game["banzhaf"], worths);
  answer::fact each{"Each tool", "Its Banzhaf value, in points of that share:"};
  for (std::size_t i = 0; i < players.size(); ++i) {
    if (worths[i]) each.items.push_back(players[i] + " " + points_text(*worths[i]));
  }

  const std::string rung = text_in(game, "metric");
  const std::string reached =
      rung == "fast"   ? fmt::format("get over {:.3g}x faster", study["fast"].as<double>())
      : rung == "pass" ? "pass"
                       : "compile";
  answer out{.headline = study_headline(players, worths), .origin = text_in(study, "origin")};
  study.read("warnings", out.warnings);
  if (rung != "fast")
    out.warnings.emplace_back("No program got fast, with all feedback or with none.");
  if (game["units"].as<double>() < 2)
    out.warnings.emplace_back("One frozen program gives no interval.");
  out.facts = {
      {"How much", fmt::format("With all feedback {:.0f}% of the programs {}; with none, {:.0f}%.",
                               100 * share_in(study, game, "P+F"), reached,
                               100 * share_in(study, game, "P+NF"))},
      std::move(each),
      {"How sure", fmt::format("From {:.0f} frozen programs of {}, with the model {}. The "
                               "intervals speak of programs like these, and of that model alone.",
                               game["units"].as<double>(), text_in(game, "trajectory"),
                               text_in(game, "model"))},
      {"What to apply", "The policy picks feedback by these values:", {"policy.json"}}};
  return out;
}

inline result<> add_episodes(const std::filesystem::path& dir, const episode_table& table,
                             view& out) {
  allowance texts;
  out.csv = table.header();
  std::size_t samples = 0;
  std::vector<std::string> problems;
  const auto take = [&](const field& f) {
    json e = *f;
    e["plan"] = texts.excerpt(text_in(f, "plan"));
    std::size_t k = 0;
    for (const field& s : f["samples"].items()) {
      ++samples;
      if (std::string why = text_in(s, "problem"); !why.empty()) problems.push_back(clip(why, 200));
      e["samples"][k++]["diff"] = texts.excerpt(text_in(s, "diff"));
    }
    out.csv += table.row(f);
    out.data["episodes"].push_back(std::move(e));
  };
  PLEACH_DETAIL_TRY(each_record(dir / "episodes.jsonl", /*log=*/false, take));
  if (!problems.empty())
    out.answer.warnings.push_back(fmt::format(
        "{} of {} answers gave no patch that applies, and count as failed. The first: {}",
        problems.size(), samples, problems[0]));
  return {};
}

/// While a study runs, there are only its counts and its replies to show.
inline result<> add_progress(const std::filesystem::path& dir, view& out) {
  std::size_t calls = 0;
  json latest = json::array();
  PLEACH_DETAIL_TRY(each_record(dir / "replies.jsonl", /*log=*/true, [&](const field& f) {
    ++calls;
    if (latest.size() == 20) latest.erase(0);
    latest.push_back({{"status", text_in(f["result"], "status")},
                      {"text", clip(text_in(f["result"], "text"), 16'000)}});
  }));
  std::string done = "No episode has ended yet.";
  PLEACH_DETAIL_TRY(each_record(dir / "progress.json", /*log=*/true, [&](const field& f) {
    done = fmt::format("{} of {} episodes of the current trajectory have ended.",
                       f["done"].as<std::size_t>(), f["all"].as<std::size_t>());
  }));
  out.data["replies"] = std::move(latest);
  out.answer.facts.push_back({"So far", fmt::format("{} {} replies are stored.", done, calls)});
  return {};
}

inline result<view> study_view(const std::filesystem::path& dir) {
  view out{.kind = "study", .answer = {.headline = "No result yet"}};
  std::error_code ignored;
  const std::filesystem::path path = dir / "study.json";
  std::vector<std::string> tools;
  const bool has_result = std::filesystem::exists(path, ignored);
  if (has_result) {
    const auto text = read_text(path, 256);
    auto study = text ? parse_json(*text) : result<json>(text.error());
    const result<> read = !study ? study.error() : guarded([&] {
      check_format(field(*study), "pleach-study", 1);
      out.answer = study_answer(field(*study));
      field(*study).read("players", tools);
    });
    if (!read) return read.error().at(path.string());
    out.data = std::move(*study);
  }
  PLEACH_DETAIL_TRY(add_episodes(dir, episode_table(tools, out.answer.origin), out));
  if (has_result && !std::filesystem::exists(dir / "progress.json", ignored)) return out;
  out.answer.warnings.push_back(
      std::string("The study has not ended: it is running, or was stopped. ") +
      (has_result ? "These figures are from the last time that it did end."
                  : "A tool's value needs every episode."));
  PLEACH_DETAIL_TRY(add_progress(dir, out));
  return out;
}

}  // namespace pleach::detail
