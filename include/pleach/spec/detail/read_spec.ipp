#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/exec/secrets/masked_json.hpp>
#include <pleach/io/keys/spec_keys.hpp>
#include <pleach/io/spaces/space_json.hpp>
#include <pleach/io/spaces/t1_as_spec.hpp>
#include <pleach/io/tables/table.hpp>
#include <pleach/space/expressions/expression_check.hpp>
#include <pleach/space/models/points.hpp>
#include <pleach/spec/detail/shapes_reader.hpp>
#include <pleach/spec/read_spec.hpp>
#include <pleach/spec/readers/agent_reader.hpp>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class spec_reader {
 public:
  spec_reader(const json& document, const std::filesystem::path& folder)
      : top_(document), out_{.folder = folder, .space = space(std::vector<parameter>{})} {}

  spec read() && {
    top_.allow(keys_of("spec"));
    out_.text = dump(*top_);
    out_.stored_text = dump(masked(*top_));
    if (top_.find("parameters") || top_.find("shapes") || !top_.find("source")) read_parameters();
    const std::set<std::string, std::less<>> used = command_reader(top_, out_).read();
    read_groups();
    read_warm();
    read_start();
    read_slurm();
    read_options();
    read_critic();
    if (top_.find("model") || top_.find("agents")) {
      if (!out_.editable) top_.fail("a model needs 'source' to work on");
      out_.agents = read_agents(top_, out_.folder);
    }
    read_knowledge_key();
    read_credit();
    read_tradeoff(out_.commands.accuracy.has_value());
    for (const parameter& p : out_.space.parameters()) {
      if (p.name() == "dir" || p.name() == "spec_dir")
        top_["parameters"][p.name()].fail("this name is a built-in placeholder");
      if (used.contains(p.name()) || steers(p.name())) continue;
      if (placeholder_length(p.name()) != p.name().size())
        top_["parameters"][p.name()].fail(
            "a placeholder's name has letters, digits, '_', '-' and '.', and no digit first; or it "
            "is a path from '/'");
      out_.warnings.push_back("no command or variable uses {" + p.name() + "}");
    }

    return std::move(out_);
  }

  spec read_search() && {
    top_.allow({"parameters", "baseline", "constraints", "groups",     "warm",       "start",
                "metric",     "limits",   "checks",      "max_trials", "max_time_s", "target",
                "plateau",    "seed",     "measurement", "knowledge",  "credit",     "critic",
                "tradeoff",   "shapes",   "max_kernels", "depends_on"});
    out_.stored_text = out_.text = dump(*top_);
    read_parameters();
    command_reader(top_, out_).read_metric();
    read_groups();
    read_warm();
    read_start();
    read_options();
    read_critic();
    read_knowledge_key();
    read_credit();
    const auto checks = top_.find("checks");
    read_tradeoff(checks && (*checks)->is_object() &&
                  (*checks)->value("accuracy", json()).is_array());
    return std::move(out_);
  }

 private:
  void read_parameters() {
    if (top_.find("shapes")) {
      shapes_reader(top_, out_).read();
    } else {
      if (const auto f = top_.find("max_kernels")) f->fail("it needs 'shapes'");
      out_.space = read_space(top_, out_.commands.spelt);
      read_baseline();
    }
    warn_of_doubts();
  }

  /// Whether a condition reads the parameter, which is a use of it too.
  [[nodiscard]] bool steers(const std::string& name) const {
    for (const auto& [unused, f] : top_["parameters"].members()) {
      const auto when = f->is_object() ? f.find("when") : std::nullopt;
      if (!when) continue;
      const auto names = expression::parse(when->as<std::string>())->names();
      if (std::count(names.begin(), names.end(), name) > 0) return true;
    }
    return false;
  }

  void warn_of_doubts() {
    const auto check = [&](const field& f, bool is_condition) {
      const expression parsed = expression::parse(f.as<std::string>()).value();
      const expression_check checked(parsed, out_.space.parameters(), is_condition);
      if (!checked.doubt().empty())
        out_.warnings.push_back(quote(f.as<std::string>()) + ": " + checked.doubt());
    };
    for (const auto& [unused, f] : top_["parameters"].members()) {
      if (const auto when = f->is_object() ? f.find("when") : std::nullopt) check(*when, true);
    }
    const auto constraints = top_.find("constraints");
    for (const field& f : constraints ? constraints->items() : std::vector<field>{})
      check(f, false);
  }

  void read_baseline() {
    const auto given = top_.find("baseline");
    configuration named;
    if (given) {
      for (const auto& [name, f] : given->members()) named.set(name, value_of(f));
    }
    auto start = named.empty() ? first_valid(out_.space) : out_.space.complete(named);
    if (!start)
      (named.empty() ? field(*top_, "constraints") : top_["baseline"]).fail(start.error().message);
    out_.baseline = std::move(*start);
  }

  void add_group(const field& place, const std::string& name, const std::vector<std::string>& names,
                 tuner_options options) {
    auto part = out_.space.part(names);
    if (!part) place.fail(part.error().message);
    for (const std::string& each : names) options.baseline.set(each, out_.baseline[each]);
    out_.groups.push_back({.name = name, .space = std::move(*part), .options = std::move(options)});
  }

  void read_groups() {
    if (!out_.shapes.empty()) return;
    std::vector<std::string> rest;
    for (const parameter& p : out_.space.parameters()) rest.push_back(p.name());
    const auto listed = top_.find("groups");
    if (!listed) {
      if (!rest.empty())
        out_.groups.push_back(
            {.name = spec::key, .space = out_.space, .options = {.baseline = out_.baseline}});
      return;
    }
    for (const auto& [name, f] : listed->members()) {
      f.allow(keys_of("group"));
      if (name.empty() || name == spec::key) f.fail("a group needs another name");
      for (const field& member : f["parameters"].items()) {
        if (std::erase(rest, member.as<std::string>()) == 0)
          member.fail(quote(member.as<std::string>()) + " is no parameter, or is in another group");
      }
      tuner_options options{.bottlenecks = read_bottlenecks(f)};
      f.read("kind", options.kind);
      if (!options.bottlenecks.empty() && out_.commands.measures() && !top_.find("profile") &&
          !(top_.find("metric") && top_["metric"].find("parts")))
        out_.warnings.push_back("the bottlenecks of " + quote(name) +
                                " steer nothing without 'profile', or the metric's 'parts'");
      add_group(f, name, f["parameters"].as<std::vector<std::string>>(), std::move(options));
    }
    if (!rest.empty()) add_group(*listed, spec::key, rest, {});
  }

  void read_warm() {
    const auto listed = top_.find("warm");
    for (const field& f : listed ? listed->items() : std::vector<field>{}) {
      const auto table = read_file(out_.folder / f.as<std::string>(), read_recorded_space);
      if (!table) f.fail(table.error().message);
      if (const auto any = table->hint_for(out_.space); !any) f.fail(any.error().message);
      for (parameter_group& g : out_.groups) {
        if (auto hint = table->hint_for(g.space)) g.options.hints.push_back(std::move(*hint));
      }
    }
  }

  void read_start() {
    const auto listed = top_.find("start");
    for (const field& f : listed ? listed->items() : std::vector<field>{}) {
      configuration named;
      for (const auto& [name, given] : f.members()) named.set(name, value_of(given));
      const auto whole = out_.shapes.empty() ? out_.space.complete(named, out_.baseline)
                                             : out_.groups[0].space.complete(
                                                   named, out_.groups[0].options.baseline);
      if (!whole) f.fail(whole.error().message);
      out_.start.push_back(*whole);
    }
  }

  void read_slurm() {
    const auto f = top_.find("slurm");
    if (!f) return;
    f->allow(keys_of("slurm"));
    if (top_.find("workers") || out_.commands.slots.size() > 1)
      f->fail("a job has a whole node, so 'slurm.jobs' replaces 'workers' and several 'slots'");
    slurm_spec& s = out_.slurm.emplace();
    read_positive(*f, "jobs", s.jobs);
    read_positive(*f, "poll_s", s.poll_s);
    f->read("program", s.program);
    if (const auto options = f->find("sbatch")) s.sbatch = words_of(*options);
  }

  void read_options() {
    campaign_options& o = out_.options;
    if (!out_.shapes.empty()) {
      o.max_trials = top_.find("max_time_s")
                         ? SIZE_MAX
                         : shapes_options::trials_per_shape * out_.shapes.size();
      o.measurement = shapes_options{}.measurement;
    }
    top_.read("max_trials", o.max_trials);
    read_positive(top_, "max_time_s", o.max_time_s);
    read_positive(top_, "target", o.target_figure);
    read_positive(top_, "plateau", o.plateau);
    top_.read("seed", o.seed);
    // Every sample of a server is a fresh start, with a warm-up of its own.
    if (out_.commands.serve) o.measurement = {.warmup = 0, .final_pairs = 6};
    read_limits();
    const auto f = top_.find("measurement");
    if (!f) return;
    f->allow(keys_of("measurement"));
    f->read("max_speedup", out_.max_speedup);
    measurement_options& m = o.measurement;
    f->read("warmup", m.warmup);
    f->read("min_pairs", m.min_pairs);
    f->read("max_pairs", m.max_pairs);
    f->read("final_pairs", m.final_pairs);
    f->read("min_gain", m.min_gain);
    f->read("alpha", m.alpha);
    f->read("retries", m.retries);
    // A stored campaign may have been begun with it.
    if (f->find("screen_gain"))
      out_.warnings.emplace_back("measurement.screen_gain has no effect; remove it");
    f->read("cutoff", m.cutoff);
    if (const auto valid = m.validate(); !valid) f->fail(valid.error().message);
  }

  void read_critic() {
    const auto f = top_.find("critic");
    if (!f) return;
    f->allow(keys_of("critic"));
    default_critic& c = out_.critic.policies;
    read_positive(*f, "amdahl_slack", c.get<plausibility_guard>().amdahl_slack);
    read_positive(*f, "max_drift", c.get<drift_guard>().max_drift);
    read_positive(*f, "max_crash_rate", c.get<health>().max_crash_rate);
    read_positive(*f, "max_machine_faults", c.get<health>().max_machine_faults);
    read_positive(*f, "stall_s", c.get<health>().stall_s);
    f->read("min_disk_mb", c.get<machine_watch>().min_disk_mb);
    f->read("min_memory_mb", c.get<machine_watch>().min_memory_mb);
    f->read("max_leftovers", c.get<machine_watch>().max_leftovers);
    read_positive(*f, "max_attempts", out_.options.max_attempts);
  }

  void read_limits() {
    const auto listed = top_.find("limits");
    if (!listed) return;
    if (out_.commands.metric.name.empty())
      listed->fail("they are read beside 'metric', which is missing");
    for (const auto& [name, f] : listed->members()) {
      f.allow(keys_of("limit"));
      metric_limit& limit = out_.options.limits.emplace_back(metric_limit{.name = name});
      f.read("max", limit.max);
      f.read("min", limit.min);
      out_.commands.metric.metrics.push_back(name);
    }
    if (const auto valid = out_.options.validate(); !valid) listed->fail(valid.error().message);
  }

  void read_knowledge_key() {
    knowledge_key& key = out_.knowledge;
    // With no name given, specs are the same workload if they measure the same parameters alike.
    const auto benchmark = top_.find(out_.commands.worker ? "worker" : "measure");
    std::uint64_t hash =
        hash_text((benchmark ? dump(**benchmark) : "") + out_.commands.metric.name);
    for (const parameter& p : out_.space.parameters()) hash += mix(hash_text(p.name()));
    key.workload = hex_text(hash);
    const auto f = top_.find("knowledge");
    if (!f) return;
    f->allow(keys_of("knowledge"));
    f->read("workload", key.workload);
    f->read("family", key.family);
    f->read("hardware", key.hardware);
    f->read("instruction_set", key.instruction_set);
    if (const auto versions = f->find("versions")) {
      for (const auto& [name, version] : versions->members()) key.versions[name] = word_of(version);
    }
  }

  void read_credit() {
    const auto f = top_.find("credit");
    if (f ? **f == false : out_.commands.serve.has_value()) out_.credit.reset();
    if (!f || (*f)->is_boolean()) return;
    f->allow(keys_of("credit"));
    credit_options& c = out_.credit.emplace();
    f->read("budget", c.budget);
    f->read("pairs", c.pairs);
    f->read("tolerance", c.tolerance);
    f->read("failed_subsets", c.failed_subsets);
    if (const auto valid = c.validate(); !valid) f->fail(valid.error().message);
  }

  void read_tradeoff(bool has_accuracy) {
    const auto f = top_.find("tradeoff");
    if (!f || **f == false) return;
    tradeoff_options& t = out_.tradeoff.emplace();
    if ((*f)->is_object()) {
      f->allow(keys_of("tradeoff"));
      f->read("against", t.against);
      f->read("points", t.points);
      f->read("pairs", t.pairs);
    } else if (**f != true) {
      top_.read("tradeoff", t.against);
    }
    if (const auto valid = t.validate(); !valid) f->fail(valid.error().message);
    std::vector<std::string> allowances;
    if (has_accuracy) allowances.emplace_back(tradeoff_options::accuracy);
    for (const metric_limit& limit : out_.options.limits) allowances.push_back(limit.name);
    if (std::count(allowances.begin(), allowances.end(), t.against) > 1)
      f->fail("'accuracy' could mean the tolerance or the limit of that name; rename the metric");
    if (allowances.empty()) f->fail("it needs 'accuracy' or 'limits' to set against speed");
    if (std::find(allowances.begin(), allowances.end(), t.against) == allowances.end())
      f->fail("it is against " + quote(t.against) +
              ", but must be against one of: " + join(allowances, ", "));
  }

  field top_;
  spec out_;
};

/// Where `parameters` names a T1 file, puts that file's space in its place.
inline result<> include_t1(json& document, const std::filesystem::path& folder) {
  if (!document.is_object() || !document.value("parameters", json()).is_string()) return {};
  const auto t1 = read_file(folder / document["parameters"].get<std::string>(), read_t1_as_spec);
  if (!t1) return t1.error().at("parameters");
  return guarded([&] {
    json whole = *t1;
    if (const auto more = field(document).find("constraints")) {
      for (const field& f : more->items()) whole["constraints"].push_back(*f);
    }
    if (const auto given = field(document).find("baseline")) {
      for (const auto& [name, f] : given->members()) whole["baseline"][name] = *f;
    }
    document.update(whole);
  });
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<spec> detail::parse_spec(std::string_view text,
                                                     const std::filesystem::path& folder) {
  auto document = detail::parse_json(text);
  const auto fit_to_show = [](const error& e) {
    return error{detail::secrets::all().fit_to_show(e.message)};
  };
  if (!document) return fit_to_show(document.error());
  std::error_code code;
  const auto absolute = std::filesystem::canonical(folder.empty() ? "." : folder, code);
  if (code) return error{code.message()}.at(folder.string());
  PLEACH_DETAIL_TRY(detail::include_t1(*document, absolute));
  auto read = detail::guarded([&] { return detail::spec_reader(*document, absolute).read(); });
  if (!read) return fit_to_show(read.error());
  for (std::string& warning : read->warnings) warning = fit_to_show({warning}).message;
  return read;
}

PLEACH_DETAIL_INLINE result<spec> detail::parse_search(std::string_view text) {
  const auto document = detail::parse_json(text);
  PLEACH_DETAIL_TRY(document);
  return detail::guarded(
      [&] { return detail::spec_reader(*document, detail::full_path(".")).read_search(); });
}

PLEACH_DETAIL_INLINE result<spec> read_spec(const std::filesystem::path& path) {
  const auto text = detail::read_text(path, 4);
  auto parsed = text ? detail::parse_spec(*text, path.parent_path()) : result<spec>(text.error());
  if (!parsed) return parsed.error().at(path.string());
  parsed->file = detail::full_path(path);
  return parsed;
}

}  // namespace pleach
