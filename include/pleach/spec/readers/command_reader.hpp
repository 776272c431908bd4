// The part of a spec that says how to run things.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/exec/commands/command_json.hpp>
#include <pleach/exec/sandbox/sandbox_view.hpp>
#include <pleach/io/keys/spec_keys.hpp>
#include <pleach/io/results/json_fields.hpp>
#include <pleach/io/spaces/space_json.hpp>
#include <pleach/spec/spec.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A plain word stands for any entry of a profile that holds it.
inline std::vector<std::string> read_bottlenecks(const field& owner) {
  std::vector<std::string> patterns;
  owner.read("bottlenecks", patterns);
  for (std::string& part : patterns) {
    if (part.find('*') == std::string::npos) part = fmt::format("*{}*", part);
  }
  return patterns;
}

/// Where no prompt has to hold them all.
inline result<source_tree> read_editable(const std::filesystem::path& folder,
                                         std::vector<std::string> editable,
                                         std::vector<std::string> except) {
  constexpr std::size_t limit_mb = 16;  // the journal stores them in one record
  return source_tree::read(folder, std::move(editable), std::move(except),
                           {.max_mb = limit_mb, .skip_binary = true});
}

inline bool is_named_like_a_rate(const std::string& name) {
  constexpr std::array patterns{"*throughput*", "*per_s",    "*per_sec*",   "*/s",    "*flops*",
                                "*qps",         "*tps",      "*bandwidth*", "avg_ts", "fps",
                                "*tok_s",       "*tokens_s", "req_s"};
  return std::ranges::any_of(patterns, [&](const char* each) { return matches(each, name); });
}

class command_reader {
 public:
  /// `out` has its space and its baseline already.
  command_reader(field top, spec& out) : top_(std::move(top)), out_(out), c_(out.commands) {}

  /// Returns the placeholders that are used.
  std::set<std::string, std::less<>> read() && {
    read_slots();
    if (!top_.find("measure") && !top_.find("worker")) top_.fail("'measure' is missing");
    read_profile();
    auto for_slots = std::exchange(used_, {});
    c_.build = command(top_, "build");
    auto for_build = std::exchange(used_, std::move(for_slots));
    c_.launcher = command(top_, "launcher");
    c_.env = environment(top_);
    for (const setting& size : out_.shapes.empty() ? configuration{} : out_.shapes[0].sizes)
      c_.builds_by_shape =
          c_.builds_by_shape || used_.contains(size.name) || for_build.contains(size.name);
    c_.measure.command = command(top_, "measure");
    read_serve();
    read_worker();
    c_.seeded = used_.contains("seed");
    c_.check = command(top_, "check");
    c_.outputs = command(top_, "outputs");
    read_tolerance();
    read_tokens();
    read_metric();
    read_accuracy();
    read_source();
    read_positive(top_, "timeout_s", c_.timeout_s);
    read_positive(top_, "build_timeout_s", c_.build_timeout_s);
    read_positive(top_, "memory_mb", c_.memory_mb);
    for (const setting& s : out_.baseline) {
      if (for_build.contains(s.name) && !used_.contains(s.name)) c_.built_in.push_back(s.name);
    }
    used_.merge(for_build);
    c_.names_dir = used_.contains("dir");
    read_confinement();
    return std::move(used_);
  }

  void read_metric() {
    out_.options.metric = "wall_s";
    const auto f = top_.find("metric");
    if (!f) return;
    f->allow(keys_of("metric"));
    f->read("free", c_.free_fields);
    if (f->find("free") && (*f)->size() == 1) return;  // the figure stays the wall time
    (*f)["name"].read(c_.metric.name);
    (*f)["name"].expect(!c_.metric.name.empty(), "a name");
    out_.options.metric = c_.metric.name;
    f->read("goal", out_.options.goal);
    if (!f->find("goal") && is_named_like_a_rate(c_.metric.name))
      f->fail(quote(c_.metric.name) + R"( is named like a rate; give the "goal", "max" or "min")");
    f->read("row", c_.metric.row);
    f->read("workload", c_.metric.workload);
    f->read("origin", c_.metric.origin);
    c_.measure.file = file(*f);
    if (c_.worker && f->find("file")) (*f)["file"].fail("a worker answers on standard output");
    const auto parts = f->find("parts");
    if (parts && (**parts).is_object()) {
      parts->allow(keys_of("parts"));
      c_.parts_file = file(*parts);
      parts->expect(!c_.parts_file.empty(), R"(a field's name, or {"file": a profiler's file})");
    } else if (parts) {
      parts->read(c_.metric.parts);
      parts->expect(!c_.metric.parts.empty(), "a name");
    }
  }

 private:
  std::string word(const field& f) {
    std::string text = word_of(f);
    std::string lasting, vanishing;  // a parameter of each sort that it names
    const auto known = [&](std::string_view name) {
      used_.emplace(name);
      if (out_.baseline.find(name) != nullptr)
        (can_vanish(std::string(name)) ? vanishing : lasting) = name;
      if (out_.baseline.find(name) != nullptr || name == "dir" || name == "spec_dir" ||
          name == "slot" || name == "seed")
        return;
      if (name != "port")
        f.fail(
            fmt::format("{{{0}}} is not a parameter; write {{{{{0}}}}} for the text itself", name));
      if (!top_.find("serve") &&
          !std::all_of(c_.slots.begin(), c_.slots.end(), [](const slot_spec& s) { return s.port; }))
        f.fail(R"({port} needs "slots", each with a port, or "serve")");
    };
    scan_word(text, [](std::string_view /*literal*/) {}, known);
    if (!lasting.empty() && !vanishing.empty()) {
      f.fail(
          fmt::format("where {{{}}} stands for nothing, all of this would be removed, and {{{}}} "
                      "with it; give each an argument of its own",
                      vanishing, lasting));
    }
    return text;
  }

  /// Whether a parameter's placeholder can stand for nothing.
  [[nodiscard]] bool can_vanish(const std::string& name) const {
    const json* own = find_field(*top_["parameters"], name);
    if (own == nullptr || (own->is_object() && !own->contains("values")))
      return own != nullptr && own->contains("when");
    const json& values = own->is_object() ? (*own)["values"] : *own;
    return own->contains("when") || std::any_of(values.begin(), values.end(), [](const json& v) {
             return v.is_null() || (v.is_array() && v.empty());
           });
  }

  command_template command(const field& owner, const std::string& key) {
    return read_command(owner.find(key), [&](const field& f) { return word(f); });
  }

  std::string file(const field& owner) {
    const auto f = owner.find("file");
    std::string name = f ? word(*f) : "";
    if (f && c_.slots.size() > 1 && name.find("{slot}") == std::string::npos &&
        name.find("{port}") == std::string::npos)
      f->fail(
          "slots run at the same time, so each needs a file of its own; put {slot} in its name");
    if (f && top_.find("slurm") && name.find("{dir}") == std::string::npos && !top_.find("build"))
      f->fail("nodes run at the same time, so each needs a file of its own; put it in {dir}");
    return name;
  }

  reporting_command reporting(const field& f) {
    static_cast<void>(f["command"]);
    return {.command = command(f, "command"), .file = file(f)};
  }

  /// A command by itself, or with its file.
  reporting_command either_form(const field& owner, const std::string& key) {
    const auto f = owner.find(key);
    if (!f || !(*f)->is_object()) return {.command = command(owner, key)};
    f->allow(keys_of("report"));
    return reporting(*f);
  }

  environment_template environment(const field& owner) {
    return read_environment(owner, [&](const field& f) { return word(f); });
  }

  void read_slots() {
    if (const auto listed = top_.find("slots")) {
      const std::vector<field> items = listed->items();
      listed->expect(!items.empty() && items.size() <= 256, "1 to 256 slots");
      c_.slots = std::vector<slot_spec>(items.size());
      std::set<std::uint16_t> ports;
      for (std::size_t i = 0; i < items.size(); ++i) {
        items[i].allow(keys_of("slot"));
        items[i].read("port", c_.slots[i].port);
        if (const auto port = c_.slots[i].port; port && !ports.insert(*port).second)
          items[i]["port"].fail("another slot has this port");
      }
      for (std::size_t i = 0; i < items.size(); ++i) c_.slots[i].env = environment(items[i]);
    }
    out_.workers = c_.slots.size();
    top_.read("workers", out_.workers);
    if (out_.workers < 1 || out_.workers > 256) top_["workers"].expect(false, "1 to 256");
  }

  void read_profile() {
    const auto f = top_.find("profile");
    if (!f) return;
    auto before = std::exchange(used_, {});
    c_.profile = either_form(top_, "profile");
    c_.profile_needs_server = used_.contains("port");
    used_.merge(before);
  }

  static std::string url_path(const field& f) {
    auto path = f.as<std::string>();
    f.expect(path.starts_with('/'), R"(a path such as "/health")");
    return path;
  }

  void read_serve() {
    const auto f = top_.find("serve");
    if (!f) return;
    f->allow(keys_of("serve"));
    serve_spec& s = c_.serve.emplace(serve_spec{.command = reporting(*f).command});
    if (const auto ready = f->find("ready"); ready && (*ready)->is_string()) {
      s.ready_path = url_path(*ready);
    } else {
      s.ready_command = command(*f, "ready");
    }
    if (!used_.contains("port") && !c_.slots[0].port && s.ready_command.empty())
      f->fail(R"(pleach must know the port: pass {port} to the server, or give "slots" with one)");
    read_positive(*f, "timeout_s", s.timeout_s);
    read_positive(*f, "grace_s", s.grace_s);
    read_positive(*f, "runs", s.runs);
    f->read("warmup", s.warmup);
  }

  void read_worker() {
    const auto f = top_.find("worker");
    if (!f) return;
    if (top_.find("measure") || c_.serve) f->fail("it takes the place of 'measure' and 'serve'");
    worker_spec& w = c_.worker.emplace();
    if ((*f)->is_object()) {
      f->allow(keys_of("worker"));
      f->read("warmup", w.warmup);
      f->read("restart", w.restart);
    }
    c_.measure.command = (*f)->is_object() ? reporting(*f).command : command(top_, "worker");
    for (const std::string& name : w.restart) {
      if (out_.baseline.find(name) == nullptr)
        (*f)["restart"].fail(quote(name) + " is no parameter");
    }
    for (const setting& each : out_.baseline) used_.insert(each.name);  // it is sent them all
  }

  void read_tolerance() {
    const auto f = top_.find("tolerance");
    if (!f) return;
    if (c_.outputs.empty() && !top_.find("source"))
      f->fail("it applies to 'outputs', which is missing");
    read_limits(*f, c_.tolerance);
  }

  void read_tokens() {
    const auto f = top_.find("tokens");
    if (!f) return;
    if (!c_.serve) f->fail("it asks a server, and 'serve' is missing");
    f->allow(keys_of("tokens"));
    tokens_spec& t = c_.tokens.emplace();
    (*f)["prompts"].read(t.prompts);
    (*f)["prompts"].expect(!t.prompts.empty(), "at least one prompt");
    f->read("model", t.model);
    if (const auto path = f->find("path")) t.path = url_path(*path);
    read_positive(*f, "max_tokens", t.max_tokens);
    read_positive(*f, "top", t.top);
    read_bounds(*f, {{"max_logprob_error", &t.gate.max_logprob_error},
                     {"mean_logprob_error", &t.gate.mean_logprob_error},
                     {"sure", &t.gate.sure}});
  }

  void read_accuracy() {
    const auto f = top_.find("accuracy");
    if (!f) return;
    f->allow(keys_of("accuracy"));
    accuracy_spec& a = c_.accuracy.emplace();
    (*f)["name"].read(a.gate.name);
    (*f)["tolerance"].read(a.gate.tolerance);
    read_bounds(*f, {{"tolerance", &a.gate.tolerance}});
    a.gate.goal = accuracy_gate::goal_of(a.gate.name);
    f->read("goal", a.gate.goal);
    if (f->find("command") || f->find("file") || c_.metric.name.empty()) {
      a.source = reporting(*f);
    } else {
      c_.metric.metrics.push_back(a.gate.name);
    }
    a.held_out = either_form(*f, "held_out");
  }

  void read_source() {
    const auto f = top_.find("source");
    if (!f) return read_protected();
    f->allow(keys_of("source"));
    if (const auto folder = f->find("folder"))
      out_.sources = full_path(out_.folder / folder->as<std::string>());
    f->read("task", out_.task);
    out_.task = secrets::all().redact(std::move(out_.task));
    read_protected();
    c_.edits = true;
    if (!f->find("editable") && !top_.find("model")) return;
    (*f)["editable"].read(c_.editable);
    auto tree = top_.find("model")
                    ? source_tree::read(out_.sources, c_.editable, c_.protected_paths)
                    : read_editable(out_.sources, c_.editable, c_.protected_paths);
    if (!tree) f->fail(tree.error().message);
    out_.editable = std::move(*tree);
  }

  void read_protected() {
    const auto listed = top_.find("protected");
    for (const field& f : listed ? listed->items() : std::vector<field>{}) {
      std::error_code code;
      const std::string& path = c_.protected_paths.emplace_back(f.as<std::string>());
      if (!std::filesystem::exists(out_.sources / path, code))
        f.fail(quote(path) + " does not exist");
    }
  }

  void read_confinement() {
    const sandbox_options asked = read_sandbox(top_, out_.folder);
    if (!asked.on.value_or(c_.edits)) return;
    c_.sandbox = asked;
    const auto refuse = [&](const std::string& why) {
      top_.fail("the sandbox " + why + R"(, or write "sandbox": false)");
    };
    if (home_folders().contains(out_.folder) || home_folders().contains(out_.sources))
      refuse("hides the home folder, so give the spec and its sources a folder of their own");
    const accuracy_spec scores = c_.accuracy.value_or(accuracy_spec{});
    for (const std::string& file :
         {c_.measure.file, c_.profile.file, scores.source.file, scores.held_out.file}) {
      const bool own = file.starts_with("{dir}") ||
                       (c_.copies() && !file.starts_with('/') && !file.starts_with("{spec_dir}"));
      if (!file.empty() && !own)
        refuse("lets only {dir} be written, so put " + quote(file) + " there");
    }
  }

  field top_;
  spec& out_;
  command_set& c_;
  std::set<std::string, std::less<>> used_;
};

}  // namespace pleach::detail
