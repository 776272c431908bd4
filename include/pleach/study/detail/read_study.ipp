#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/agent/models/model_json.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/spec/readers/agent_reader.hpp>
#include <pleach/study/read_study.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

inline std::vector<std::pair<std::string, field>> named_members(const field& f) {
  auto all = f.members();
  f.expect(!all.empty(), "at least one");
  for (const auto& [name, each] : all) {
    if (name.empty() || name.size() > 64 || !std::all_of(name.begin(), name.end(), is_name_part))
      each.fail("a name has up to 64 letters, digits, '_', '-' and '.'");
  }
  return all;
}

inline trajectory_spec read_trajectory_spec(const std::string& name, const field& f,
                                            const std::filesystem::path& folder,
                                            const study_options& o) {
  f.allow({"workload", "from", "generate", "file", "bucket", "programs", "generations"});
  const field given = f["workload"];
  auto workload = given->is_string() ? read_spec(folder / given.as<std::string>())
                                     : parse_spec(dump(*given), folder);
  if (!workload) given.fail(workload.error().message);
  if (!workload->commands.edits) given.fail("'source' is missing");
  // The reader of specs is more lenient, but here all of the files go into prompts.
  auto editable = source_tree::read(workload->sources, workload->commands.editable,
                                    workload->commands.protected_paths);
  if (!editable) given.fail("source: " + editable.error().message);
  workload->editable = std::move(*editable);
  trajectory_spec t{.name = name, .workload = std::move(*workload)};
  if (f.find("from").has_value() == f.find("generate").has_value())
    f.fail("give either 'from' or 'generate'");
  if (const auto from = f.find("from")) t.from = folder / from->as<std::string>();
  t.generator = {
      .workers = o.workers, .seed = combine(o.seed, hash_text(name)), .prompts = o.prompts};
  if (const auto g = f.find("generate")) {
    g->allow({"generations", "children", "population"});
    g->read("generations", t.generator.generations);
    read_positive(*g, "children", t.generator.children);
    read_positive(*g, "population", t.generator.population);
    g->expect(t.generator.generations <= 1000 && t.generator.children <= 1000,
              "at most 1,000 generations and children");
  }
  const source_files& original = t.workload.editable->original();
  if (original.size() == 1) t.file = original.begin()->first;
  f.read("file", t.file);
  if (!t.file.empty() && !original.contains(t.file))
    f["file"].fail("it is not among the editable files");
  f.read("bucket", t.bucket);
  read_positive(f, "programs", t.programs);
  f.read("generations", t.generations);
  return t;
}

inline void read_study_options(const field& top, study_options& o) {
  for (const auto& [key, count] : {std::pair{"samples", &o.samples},
                                   {"repeats", &o.repeats},
                                   {"workers", &o.workers},
                                   {"max_coalitions", &o.max_coalitions}}) {
    read_positive(top, key, *count);
    if (*count > 4096) top[key].expect(false, "at most 4096");
  }
  read_positive(top, "fast", o.fast);
  top.read("width", o.width);
  if (o.width) top["width"].expect(*o.width > 0 && *o.width <= 2, "a share, such as 0.2");
  top.read("against_parent", o.against_parent);
  top.read("exclusive", o.exclusive);
  top.read("conditions", o.conditions);
  top.read("summariser", o.summariser);
  top.read("seed", o.seed);
  read_prompts(top, o.prompts);
  const auto transfers = top.find("transfers");
  for (const field& f : transfers ? transfers->items() : std::vector<field>{}) {
    f.allow({"planner", "coder"});
    o.transfers.emplace_back(f["planner"].as<std::string>(), f["coder"].as<std::string>());
  }
}

inline void read_models(const field& top, const std::filesystem::path& folder, study_spec& s) {
  std::set<std::string> names;
  for (const auto& [name, f] : named_members(top["models"])) {
    s.models.emplace_back(name, read_model(f, folder));
    names.insert(name);
  }
  if (const auto coder = top.find(fixed_coder)) {
    if (!s.options.transfers.empty())
      coder->fail("it codes every plan, so 'transfers' would change nothing");
    if (!names.insert(fixed_coder).second) coder->fail("one of 'models' has this name too");
    s.coder = read_model(*coder, folder);
  }
  if (!top.find("prices")) return;
  for (const auto& [name, f] : top["prices"].members()) {
    if (!names.contains(name)) f.fail("no model has this name");
    f.allow({"input", "output"});
    const token_prices given{.input = f["input"].as<double>(), .output = f["output"].as<double>()};
    f.expect(given.input >= 0 && given.output >= 0, "prices of 0 or more");
    s.prices[name] = given;
  }
}

inline study_spec read_study(const field& top, const std::filesystem::path& folder) {
  top.allow({"trajectories", "models", "tools", "samples", "repeats", "fast", "against_parent",
             "exclusive", "max_coalitions", "conditions", "transfers", "summariser", "prompts",
             "max_tokens", "workers", "seed", "coder", "prices", "width"});
  study_spec s;
  read_study_options(top, s.options);
  top.read("max_tokens", s.max_tokens);
  read_models(top, folder, s);
  const json defaults{
      {"debugger", json::object()}, {"analyzer", json::object()}, {"profiler", json::object()}};
  for (const auto& [name, f] : named_members(top.find("tools").value_or(field(defaults)))) {
    s.tools.push_back(read_tool(name, f));
    if (const auto form = f.find("form"))
      s.options.forms[name] = form->as<study_options::feedback_form>();
  }
  for (const auto& [name, f] : named_members(top["trajectories"]))
    s.trajectories.push_back(read_trajectory_spec(name, f, folder, s.options));
  return s;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<study_spec> read_study(const std::filesystem::path& path) {
  const auto text = detail::read_text(path, 4);
  const auto document = text ? detail::parse_json(*text) : text.error();
  auto read = document ? detail::guarded([&] {
    return detail::read_study(detail::field(*document), detail::full_path(path).parent_path());
  })
                       : document.error();
  if (!read)
    return error{detail::secrets::all().fit_to_show(read.error().message)}.at(path.string());
  static_cast<void>(detail::masked(*document));  // so that its secrets are known in tools' reports
  read->file = detail::full_path(path);
  return read;
}

}  // namespace pleach
