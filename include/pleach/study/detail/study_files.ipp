#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <pleach/agent/guidance/policy_format.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/text/attribution_json.hpp>
#include <pleach/study/detail/paper.hpp>
#include <pleach/study/detail/pooling.hpp>
#include <pleach/study/detail/stored_evaluation.hpp>
#include <pleach/study/study_files.hpp>
#include <string>
#include <system_error>
#include <vector>

namespace pleach {
namespace detail {

void describe(const auto& visit, study_result::comparison::side& x) {
  visit("trajectory", x.trajectory);
  visit("model", x.model);
  visit("of", x.of);
}

inline json to_json(const study_result& r) {
  json out{{"format", "pleach-study"},    {"version", 1},
           {"origin", name(r.origin)},    {"fast", r.fast},
           {"players", r.players},        {"games", json::array()},
           {"conditions", json::array()}, {"differences", json::array()},
           {"calls", json::object()}};
  for (const study_result::game& g : r.games) {
    json& game = out["games"].emplace_back(json{{"group", generation_text(g)},
                                                {"trajectory", g.trajectory},
                                                {"model", g.model},
                                                {"metric", name(g.metric)},
                                                {"generation", encode(g.generation)}});
    game.update(to_json(g.terms));
  }
  for (const study_result::condition_share& s : r.shares)
    out["conditions"].push_back({{"trajectory", s.trajectory},
                                 {"model", s.model},
                                 {"condition", name(s.condition)},
                                 {"metric", name(s.metric)},
                                 {"share", to_json(s.share)}});
  for (const study_result::comparison& d : r.differences)
    out["differences"].push_back({{"a", encode(d.a)},
                                  {"b", encode(d.b)},
                                  {"metric", name(d.metric)},
                                  {"difference", to_json(d.difference)}});
  for (const auto& [status, count] : r.calls) out["calls"][std::string(name(status))] = count;
  out["effects"] = json::array();
  for (const study_effect& e : r.effects) {
    json& effect = out["effects"].emplace_back(json{{"model", e.model},
                                                    {"tool", e.tool},
                                                    {"metric", name(e.metric)},
                                                    {"late_less_early", e.late_less_early},
                                                    {"kernels", e.kernels},
                                                    {"effect", to_json(e.effect)},
                                                    {"simultaneous", to_json(e.simultaneous)}});
    if (!r.width) continue;
    effect["more_programs"] = encode(e.more_programs);
    effect["more_kernels"] = encode(e.more_kernels);
  }
  if (r.width) out["width"] = *r.width;
  out["warnings"] = r.warnings;
  out["method"] = r.method;
  return out;
}

inline json to_json(const episode& e, const checkpoint& c, const std::string& kernel,
                    const study_result& r) {
  const treatment& t = e.treatment;
  const program& p = c.programs[e.program];
  json samples = json::array();
  for (const code_sample& s : e.samples) {
    samples.push_back({{"status", name(s.status)},
                       {"problem", s.problem},
                       {"rung", name(s.evaluation.rung)},
                       {"speedup", s.evaluation.speedup},
                       {"diff", s.files.empty() ? "" : unified_diff(p.files, s.files)}});
  }
  return {{"trajectory", c.name},
          {"kernel", kernel},
          {"program", p.id},
          {"generation", p.generation},
          {"repeat", e.repeat},
          {"coalition", coalition_text(t.tools, r.players)},
          {"summarised", t.summarised},
          {"borrowed", t.borrowed},
          {"planner", t.plan == treatment::source::planner ? json(r.models[t.planner]) : json()},
          {"coder", r.models[t.coder]},
          {"plan", e.plan.text},
          {"plan_status", name(e.plan.status)},
          {"rung", name(e.rung)},
          {"samples", samples}};
}

PLEACH_DETAIL_INLINE result<> check_study_folder(const std::filesystem::path& run_dir) {
  const std::filesystem::path path = run_dir / "study.json";
  std::ifstream stored(path);
  std::string head(64, ' ');
  stored.read(head.data(), std::ssize(head));
  if (stored.gcount() == 0 || head.find("\"pleach-study\"") != std::string::npos) return {};
  return error{"the result would replace this file; use another folder"}.at(path.string());
}

/// For each trajectory, model and metric: the game of all generations, then one for each.
inline result<> write_tables(output_folder& out, const study_result& r) {
  for (auto all = r.games.begin(); all != r.games.end();) {
    std::string file = fmt::format("{}-{}-{}", all->trajectory, all->model, name(all->metric));
    std::replace(file.begin(), file.end(), '/', '_');
    const std::string stem = "tables/" + file;
    std::vector<attribution> games;
    std::vector<std::string> groups;
    auto g = all + 1;
    for (; g != r.games.end() && g->generation; ++g) {
      games.push_back(g->terms);
      groups.push_back(generation_text(*g));
    }
    PLEACH_DETAIL_TRY(out.write(stem + "-generations.svg", groups_svg(games, groups)));
    PLEACH_DETAIL_TRY(out.write(stem + "-banzhaf.svg", banzhaf_svg(all->terms, name(all->metric))));
    if (r.players.size() > 1)
      PLEACH_DETAIL_TRY(out.write(stem + "-pairs.svg", pairs_svg(all->terms, name(all->metric))));
    games.push_back(all->terms);
    groups.emplace_back("all");
    PLEACH_DETAIL_TRY(out.write(stem + ".csv", attribution_csv(games, groups)));
    all = g;
  }
  return {};
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string json_text(const study_result& r) {
  return detail::dump(detail::to_json(r));
}

PLEACH_DETAIL_INLINE result<> write_study(const std::filesystem::path& run_dir,
                                          const study_result& r) {
  PLEACH_DETAIL_TRY(detail::check_study_folder(run_dir));
  detail::output_folder out(run_dir);
  std::string episodes;
  for (std::size_t c = 0; c < r.checkpoints.size(); ++c) {
    const std::string& kernel = r.checkpoints[detail::kernel_of(r.checkpoints, c)].name;
    for (const detail::episode& e : r.episodes[c])
      episodes += detail::dump(detail::to_json(e, r.checkpoints[c], kernel, r)) + "\n";
  }
  PLEACH_DETAIL_TRY(out.write("episodes.jsonl", episodes));
  PLEACH_DETAIL_TRY(
      detail::write_document(run_dir / "policy.json", detail::policy_format, r.policy));
  PLEACH_DETAIL_TRY(detail::write_tables(out, r));
  PLEACH_DETAIL_TRY(detail::write_paper(run_dir, out, r));
  return detail::replace_file(run_dir / "study.json", detail::dump(detail::to_json(r), 2) + "\n");
}

}  // namespace pleach
