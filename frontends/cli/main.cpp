#include <cmath>
#include <cstdlib>

#include "commands.hpp"
#include "program.hpp"

namespace {

using console::program;
using console::whole;

void add_tune(program& p) {
  auto [sub, a] = p.add("tune", "Tune any build and benchmark commands", cli::tune);
  sub.add_option("spec", a.spec, "The spec, a JSON file")->required();
  sub.add_option("--dir", a.dir, "The run's folder; the same command resumes it");
  sub.add_flag("--dry-run", a.dry_run, "Only try the baseline, and estimate the campaign's time");
  sub.add_option("--knowledge", a.knowledge, "A knowledge base to draw on, and to add to");
}

void add_verdict_options(CLI::App& sub, cli::referee_arguments& a) {
  sub.add_option("--require", a.require, "Give the status 0 only for this verdict")
      ->check(CLI::IsMember({"faster"}));
  sub.add_flag("--markdown", a.markdown, "Print the verdict for a pull request");
  sub.add_flag("--dry-run", a.dry_run, "Only try the sources, and say how a change could cheat");
}

void add_compare(program& p) {
  auto [sub, a] = p.add("compare", "Say whether a change is faster, and still right", cli::compare);
  sub.add_option("spec", a.spec, "The spec, a JSON file with 'source'")->required();
  sub.add_option("base", a.base, "A git revision or a folder");
  sub.add_option("candidate", a.candidate, "A git revision, a folder, or a patch on the base");
  sub.add_flag("--commits", a.commits, "Also judge each commit between the two");
  sub.add_option("--dir", a.dir, "A folder for the builds and the verdict's files");
  add_verdict_options(sub, a);
}

void add_next(program& p) {
  auto [sub, a] = p.add("next", "Print the brief for the next change", cli::next);
  sub.add_option("spec", a.spec, "The spec, a JSON file with 'source'")->required();
  sub.add_option("--dir", a.dir, "The run's folder")->required();
}

void add_try(program& p) {
  auto [sub, a] = p.add("try", "Judge a change as the next trial of a campaign", cli::try_change);
  sub.add_option("spec", a.spec, "The spec, a JSON file with 'source'")->required();
  sub.add_option("patch", a.candidate, "A patch; with none, the working tree is the change");
  sub.add_option("--dir", a.dir, "The run's folder");
  sub.add_option("-m,--message", a.message, "What the change does, in one line");
  sub.add_option("--on", a.bottleneck, "The profile's entry that it works on");
  add_verdict_options(sub, a);
}

void add_credit(program& p) {
  auto [sub, a] = p.add("credit", "Say what each change that 'try' kept is worth", cli::credit);
  sub.add_option("spec", a.spec, "The spec, a JSON file with 'source'")->required();
  sub.add_option("--dir", a.dir, "The run's folder")->required();
}

void add_skill(program& p) {
  auto [sub, a] = p.add("skill", "Install the skill that teaches a coding agent", cli::skill);
  sub.add_option("folder", a.folder, "Where your agent looks for skills")->capture_default_str();
}

void add_report(program& p) {
  auto [sub, a] = p.add("report", "Write a run's report as one HTML file", cli::report);
  sub.add_option("run", a.run, "The folder of a campaign, a pipeline or a study")->required();
  sub.add_option("--out", a.out, "The page, if not report.html in that folder");
  sub.add_option("--csv", a.csv, "Also write the trials, the episodes or the stages as a table");
  sub.add_option("--dot", a.dot, "Also write the tree for Graphviz");
}

void add_onnx(program& p) {
  auto [sub, a] = p.add("onnx", "Make an ONNX model faster at a fixed accuracy", cli::onnx);
  sub.prefix_command();
  sub.set_help_flag();  // the module has its own
  sub.parse_complete_callback([&sub = sub, &a = a] { a.words = sub.remaining(); });
}

void add_work(program& p) {
  auto [sub, a] = p.add("work", "Do one job of a campaign on a Slurm node", cli::work);
  sub.group("");  // only `tune` starts it
  sub.add_option("spec", a.spec)->required();
  sub.add_option("job", a.job)->required();
}

void add_study(program& p) {
  auto [sub, a] = p.add("study", "Measure which feedback an agent's plans depend on", cli::study);
  sub.add_option("study", a.study, "The study, a JSON file")->required();
  sub.add_option("--dir", a.dir, "The run's folder; the same command resumes it");
  sub.add_flag("--dry-run", a.dry_run,
               "Only try the baselines and tools, and forecast tokens, cost and power");
}

void add_trajectory(program& p) {
  auto [sub, a] = p.add("trajectory", "List the programs that a search wrote", cli::trajectory);
  sub.add_option("path", a.path, "A run of pleach, OpenEvolve or LLM4AD, or a folder of programs")
      ->required();
  sub.add_option("--bucket", a.bucket, "LLM4AD's samples to a generation")
      ->transform(whole(1, SIZE_MAX));
}

void add_metric(program& p) {
  auto [sub, a] = p.add("metric", "List the figures in a benchmark's result", cli::metric);
  sub.add_option("file", a.file, "From Google Benchmark, llama-bench, vLLM or SGLang")->required();
  sub.add_option("--name", a.name, "The field to show, as a spec's metric.name");
}

void add_replay(program& p) {
  auto [sub, a] = p.add("replay", "Search a table of recorded timings", cli::replay);
  sub.add_option("space", a.space, "A CSV table, a Kernel Tuner cache or a T4 file")->required();
  sub.add_option("--budget", a.budget, "Rows to evaluate in each run")
      ->required()
      ->transform(whole(1, SIZE_MAX));
  sub.add_option("--seed", a.seed, "Run k uses this seed plus k")->transform(whole(0, UINT64_MAX));
  sub.add_option("--runs", a.runs, "Independent runs")->transform(whole(1, 1'000'000));
  CLI::Option* const shapes =
      sub.add_option("--shapes", a.shapes, "Columns that give a row's shape, joined by commas")
          ->delimiter(',')
          ->allow_extra_args(false);
  sub.add_option("--max-kernels", a.max_kernels,
                 "The most kernels that all shapes may choose among")
      ->transform(whole(1, 1'000'000))
      ->needs(shapes);
  sub.add_option("--warm", a.warm, "A table from another device; may be repeated")
      ->allow_extra_args(false)
      ->excludes(shapes);
  sub.add_option("--ignore", a.ignore, "Columns that are no parameters, joined by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_attribute(program& p) {
  auto [sub, a] = p.add("attribute", "Say what each player of a game is worth", cli::attribute);
  sub.add_option("game", a.game, "The observations, a CSV file")->required();
  sub.add_option("--out", a.out, "A folder to write JSON, CSV and SVG plots to");
  sub.add_option("--players", a.players, "Names for the bits, joined by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  sub.add_option("--player-columns", a.columns.players,
                 "Columns of 0 and 1, in place of 'coalition'")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes("--players");
  sub.add_option("--value", a.columns.value, "The column of outcomes")->capture_default_str();
  sub.add_option("--unit", a.columns.unit, "The column of units, if it is not 'unit'");
  sub.add_option("--group", a.columns.group, "The column of groups, if it is not 'group'");
  sub.add_option("--estimator", a.estimator, "For a table with missing coalitions")
      ->check(CLI::IsMember({"regression", "sample_reuse"}));
  sub.add_option("--mobius", a.mobius, "Also give Möbius coefficients up to this order")
      ->transform(whole(1, 64));
  sub.add_option("--width", a.width, "Say how many more units would make intervals this narrow")
      ->check(CLI::PositiveNumber);
  sub.add_flag("--simultaneous", a.simultaneous, "Widen the intervals for testing many terms");
}

void add_profile(program& p) {
  auto [sub, a] = p.add("profile", "List the kernels in a profiler's file", cli::profile);
  sub.add_option("file", a.file, "From rocprof, rocprofv3, nsys, ncu, PyTorch or perf")->required();
  sub.add_option("--top", a.top, "How many to show; the JSON has all")
      ->transform(whole(1, 1'000'000));
}

void add_port(program& p) {
  auto [sub, a] =
      p.add("port", "Take a port through gated stages on a device's own commands", cli::port);
  sub.add_option("file", a.file, "The port's JSON file")->required();
  sub.add_option("--dir", a.dir, "The run's folder; the same command goes on")
      ->capture_default_str();
  sub.add_option("--knowledge", a.knowledge, "A knowledge base, for lessons and learned skills");
  sub.add_option("--specialist", a.specialist, "A JSON file with a model, as in a spec");
  sub.add_option("--until", a.until, "Stop after this stage, counted from 0")
      ->transform(whole(0, 1'000'000));
}

void add_gate(program& p) {
  auto [sub, a] = p.add("gate", "Compare an array with its reference", cli::gate);
  sub.add_option("actual", a.actual, "A .npy file")->required();
  sub.add_option("reference", a.reference, "Another")->required();
  pleach::numerical_gate& g = a.limits;
  sub.add_option_function<std::string>(
         "--precision",
         [&g](const std::string& name) { g.precision = pleach::detail::precision_named(name); },
         "Use this type's limits, and not those of the coarser of the two files' types")
      ->check(CLI::IsMember({"fp64", "fp32", "fp16", "bf16"}));
  sub.add_flag_callback(
         "--fp32", [&g] { g.precision = pleach::precision::fp32; }, "Short for --precision fp32")
      ->excludes("--precision");
  for (const auto& [flag, limit] : {std::pair{"--absolute", &g.absolute},
                                    {"--of-scale", &g.of_scale},
                                    {"--relative", &g.relative},
                                    {"--mean-rel-l1", &g.mean_rel_l1},
                                    {"--bias", &g.bias},
                                    {"--pearson", &g.pearson},
                                    {"--cosine", &g.cosine}})
    sub.add_option(flag, *limit)->check(CLI::NonNegativeNumber)->check([](const std::string& x) {
      return std::isnan(std::strtod(x.c_str(), nullptr)) ? "it is no number" : "";
    });
}

}  // namespace

int main(int argc, char** argv) {
  return console::run_program(
      "Finds the changes that make a program faster, with evidence.", "pleach", argc, argv,
      [](program& p) {
        for (const auto add :
             {add_tune, add_compare, add_next, add_try, add_credit, add_skill, add_onnx, add_report,
              add_replay, add_attribute, add_study, add_trajectory, add_port, add_profile,
              add_metric, add_gate, add_work})
          add(p);
      });
}
