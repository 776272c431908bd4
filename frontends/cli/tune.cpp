#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pleach/agent/edits/diff.hpp>
#include <pleach/report/credit_text.hpp>
#include <pleach/report/dispatch_text.hpp>
#include <pleach/report/json.hpp>
#include <pleach/report/terminal.hpp>
#include <pleach/report/tradeoff_text.hpp>
#include <pleach/spec/spec_run.hpp>
#include <pleach/spec/spec_shapes.hpp>
#include <sstream>

#include "commands.hpp"
#include "console.hpp"

namespace cli {
namespace {

using console::interrupt_flag;
using console::say;

json settings_of(const pleach::state& s, const pleach::spec& spec) {
  return json::parse(spec.json_text(s.settings()));
}

json front_document(const pleach::tree& t, const pleach::spec& spec) {
  json points = json::array();
  if (spec.options.limits.empty()) return points;
  for (const pleach::detail::front_point& p : pareto_front(t, spec.options.limits)) {
    points.push_back({{"parameters", settings_of(t.state_of(p.node), spec)},
                      {"speedup", p.speedup},
                      {"metrics", p.metrics},
                      {"within_limits", p.within_limits}});
  }
  return points;
}

std::string duration_text(double s) {
  return s < 120    ? fmt::format("{:.2f} s", s)
         : s < 7200 ? fmt::format("{:.0f} min", s / 60)
                    : fmt::format("{:.1f} h", s / 3600);
}

pleach::result<int> dry_run(const pleach::spec& spec, const tune_arguments& arguments) {
  const auto r = pleach::detail::dry_run(spec, arguments.dir);
  if (!r) return r.error();
  console::warn(r->warnings);
  const json count = r->configurations ? json(*r->configurations) : json();
  json out{{"configurations", count}, {"failure", r->failure ? json(r->failure->message) : json()}};
  if (r->failure) {
    say("the baseline failed: " + pleach::detail::printable(r->failure->message));
    std::istringstream log(r->failure->log);
    for (std::string line; std::getline(log, line);) say("  " + pleach::detail::printable(line));
    if (arguments.json) fmt::print("{}", json_line(out));
    return gate_failed;
  }
  out.update({{"checked", r->checked},
              {"baseline_figure", r->figure},
              {"noise", r->noise},
              {"origin", name(r->origin)},
              {"metrics", r->metrics},
              {"shares", r->shares},
              {"held", r->held},
              {"open", r->open},
              {"build_s", r->build_s},
              {"check_s", r->check_s},
              {"sample_s", r->sample_s},
              {"modelled_s", {{"least", r->least_s}, {"most", r->most_s}}}});
  std::vector<std::vector<std::string>> rows{
      {"baseline",
       fmt::format("{:.4g} with noise of {:.1f}%, {}; {}", r->figure, 100 * r->noise,
                   name(r->origin), r->checked ? "it passes its check" : "there is no check")}};
  if (!spec.commands.edits)
    rows.insert(rows.begin(),
                {"configurations", count.is_null() ? "too many to list" : count.dump()});
  for (const auto& [metric, x] : r->metrics) rows.push_back({metric, fmt::format("{:.4g}", x)});
  for (const auto& [group, share] : r->shares) {
    if (r->shares.size() > 1)
      rows.push_back({"group " + group, fmt::format("{:.0f}% of the profile", 100 * share)});
  }
  rows.push_back(
      {"steps", fmt::format("build {}, check {}, sample {}, measured", duration_text(r->build_s),
                            duration_text(r->check_s), duration_text(r->sample_s))});
  if (!spec.commands.edits || spec.agents)
    rows.push_back({"campaign", fmt::format("{} to {}, modelled", duration_text(r->least_s),
                                            duration_text(r->most_s))});
  if (!r->held.empty())
    rows.push_back(
        {"held", pleach::detail::shortened(fmt::format("{}", fmt::join(r->held, ", ")), 300)});
  for (const std::string& way : r->open) rows.push_back({"open", way});
  fmt::print("{}", arguments.json ? json_line(out) : pleach::detail::text_table(rows));
  return done;
}

constexpr const char* not_exported = "the best state is not in the run's folder";

bool is_exported(const pleach::summary& s, const tune_arguments& arguments) {
  std::error_code ignored;
  return !s.best || exists(std::filesystem::path(arguments.dir) / "best.json", ignored);
}

/// For a run whose folder has failed it. What was found is then in the message, or nowhere.
pleach::error unstored(std::string why, const pleach::summary& s, const pleach::spec& spec,
                       const tune_arguments& arguments) {
  std::error_code ignored;
  const bool resumable = exists(std::filesystem::path(arguments.dir) / "journal.jsonl", ignored);
  if (s.best && spec.editable && !resumable) {
    if (const auto files = spec.editable->files_of(*s.best))
      say(json_line({{"patch", pleach::detail::unified_diff(spec.editable->original(), *files)}}));
  }
  if (s.best) {
    why += fmt::format("; the best so far, at {}, is {}", pleach::speedup_text(s.speedup),
                       spec.editable && !resumable ? "the patch above, with " : "") +
           spec.json_text(s.best->settings());
  }
  return {why + (resumable ? "; the same command resumes this run" : "; the run's folder is gone")};
}

/// The search's own result stands whatever happens here, so a failure is only a warning.
std::optional<pleach::credit> credit_for(pleach::spec_run& run, const pleach::summary& s,
                                         const pleach::spec& spec) {
  if (!spec.credit || !s.best || s.best->actions().empty() || pleach::detail::is_abrupt(s.stop))
    return std::nullopt;
  say("measuring what each change was worth");
  auto credit = run.measure_credit(*spec.credit);
  if (credit) return std::move(*credit);
  say("warning: no credit: " + pleach::detail::printable(credit.error().message));
  return std::nullopt;
}

std::optional<pleach::tradeoff> tradeoff_for(pleach::spec_run& run, const pleach::summary& s,
                                             const pleach::spec& spec) {
  if (!spec.tradeoff || pleach::detail::is_abrupt(s.stop)) return std::nullopt;
  say("measuring the trade-off");
  auto found = run.measure_tradeoff(*spec.tradeoff);
  if (found) return std::move(*found);
  say("warning: no trade-off: " + pleach::detail::printable(found.error().message));
  return std::nullopt;
}

json result_document(const pleach::summary& s, const pleach::tree& t,
                     const std::optional<pleach::credit>& credit,
                     const std::optional<pleach::tradeoff>& tradeoff, const pleach::spec& spec) {
  json whole = json::parse(json_text(s));
  if (s.best) whole["best"] = settings_of(*s.best, spec);
  whole["front"] = front_document(t, spec);
  whole["credit"] = credit ? json::parse(json_text(*credit)) : json();
  if (credit) whole["credit"]["smallest"] = settings_of(credit->smallest, spec);
  whole["tradeoff"] = tradeoff ? json::parse(json_text(*tradeoff)) : json();
  for (std::size_t i = 0; tradeoff && i < tradeoff->points.size(); ++i)
    whole["tradeoff"]["points"][i]["parameters"] = settings_of(tradeoff->points[i].state, spec);
  return whole;
}

pleach::result<int> tune_table(const pleach::spec& spec, const tune_arguments& arguments) {
  if (arguments.knowledge) return pleach::error{"--knowledge cannot be used with 'shapes'"};
  console::warn(spec.warnings);
  const auto table = pleach::tune_shapes(spec, arguments.dir);
  if (!table) return table.error();
  if (!table->note.empty()) say(pleach::detail::printable(table->note));
  if (pleach::detail::is_abrupt(table->stop)) say("the same command resumes this run");
  if (arguments.json) {
    fmt::print("{}\n", json_text(*table));
  } else if (pleach::detail::is_abrupt(table->stop)) {
    fmt::print("\n{}", dispatch_text(*table));
  } else {
    fmt::print(
        "\n{0}apply     dispatch.hpp, dispatch.json or dispatch.csv in {1}\n"
        "see       pleach report {1}\n",
        dispatch_text(*table), arguments.dir);
  }
  return table->stop == pleach::stop_reason::baseline_failed ? gate_failed : done;
}

}  // namespace

pleach::result<pleach::spec> read_watched_spec(const std::string& path) {
  auto spec = pleach::read_spec(path);
  if (!spec) return spec;
  spec->options.host.cancel = interrupt_flag();
  spec->say = [](const std::string& line) { say("    " + pleach::detail::printable(line)); };
  return spec;
}

pleach::result<int> tune(const tune_arguments& arguments) {
  auto spec = read_watched_spec(arguments.spec);
  if (!spec) return spec.error();
  if (arguments.dry_run) return dry_run(*spec, arguments);
  if (arguments.dir.empty()) return pleach::error{"--dir is required"};
  spec->program = std::filesystem::read_symlink("/proc/self/exe");
  if (!spec->shapes.empty()) return tune_table(*spec, arguments);
  auto run = pleach::spec_run::open(*spec, arguments.dir, arguments.knowledge);
  if (!run) return run.error();
  auto& search = run->search();
  const auto warn = [&] { console::warn(run->take_warnings()); };
  warn();
  if (const std::size_t done_before = search.tree().finished().size(); done_before > 0) {
    say(fmt::format("resuming after {} trials", done_before));
  }
  search.observe(pleach::progress{say});
  const auto summary = run->run();
  warn();
  if (!summary) return unstored(summary.error().message, search.summary(), *spec, arguments);
  if (!is_exported(*summary, arguments)) return unstored(not_exported, *summary, *spec, arguments);
  if (pleach::detail::is_abrupt(summary->stop)) say("the same command resumes this run");

  if (!arguments.json) {
    fmt::print("\n{}\n{}", pleach::tree_text(search.tree()), summary_text(*summary));
    if (summary->best && (!spec->editable || summary->best->hash() != 0))
      fmt::print("apply     {} in {}\n",
                 spec->editable ? "patches/ with git am, or best.patch,"
                                : "best.json, best.sh or best.hpp",
                 arguments.dir);
    fmt::print("see       pleach report {}\n", arguments.dir);
    fmt::print("{}", pleach::detail::front_text(search.tree(), spec->options.limits));
    std::fflush(stdout);
  } else if (!summary->note.empty()) {
    say(pleach::detail::printable(summary->note));
  }
  const std::optional<pleach::credit> credit = credit_for(*run, *summary, *spec);
  const std::optional<pleach::tradeoff> tradeoff = tradeoff_for(*run, *summary, *spec);
  warn();
  if (!is_exported(*summary, arguments)) return unstored(not_exported, *summary, *spec, arguments);
  if (arguments.json) {
    fmt::print("{}", json_line(result_document(*summary, search.tree(), credit, tradeoff, *spec)));
  } else {
    if (credit) fmt::print("\n{}", credit_text(*credit));
    if (tradeoff) fmt::print("\n{}", tradeoff_text(*tradeoff));
  }
  const bool never_ran =
      summary->stop == pleach::stop_reason::machine_fault && !summary->baseline_figure;
  return summary->stop == pleach::stop_reason::baseline_failed || never_ran ? gate_failed : done;
}

pleach::result<int> work(const work_arguments& arguments) {
  pleach::detail::work_on_spec(arguments.spec, arguments.job, {.cancel = interrupt_flag()}).value();
  return done;
}

}  // namespace cli
