#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstddef>
#include <cstdint>
#include <embedded/xdna2_skills.hpp>
#include <embedded/xdna2_work.hpp>
#include <filesystem>
#include <optional>
#include <pleach/agent/models/read_model.hpp>
#include <pleach/core/text.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/skill/audit.hpp>
#include <pleach/skill/digest.hpp>
#include <pleach/skill/pipeline.hpp>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "examples/xdna2/stages.hpp"
#include "frontends/cli/console.hpp"
#include "frontends/cli/output.hpp"
#include "kernels/decoder/hugging_face.hpp"
#include "kernels/xdna2/device_stages.hpp"

namespace xdna2 {
namespace {

namespace fs = std::filesystem;
using console::json;

bool is_seeded(const std::string& name) { return name.empty() || name.starts_with("seeded:"); }

pleach::result<port> open_port(const arguments& a, const fs::path& builds) {
  decoder::shape small{.vocabulary = 512,
                       .qkv_bias = a.model == "seeded:qwen2",
                       .qk_norm = a.model == "seeded:qwen3"};
  if (small.qk_norm) small.model_width = 192;
  if (a.model.starts_with("seeded:") && !small.qkv_bias && !small.qk_norm &&
      a.model != "seeded:llama")
    return pleach::error{"the seeded models are llama, qwen2 and qwen3"};
  auto loaded = is_seeded(a.model) ? decoder::seeded_model(small, 1) : decoder::load_model(a.model);
  if (!loaded) return loaded.error();
  if (const std::string broken = check_shape(loaded->shape); !broken.empty())
    return pleach::error{broken}.at(a.model);
  return port(std::move(*loaded), is_seeded(a.model) ? "" : a.model, a.context, builds);
}

std::vector<pleach::detail::debug_skill> built_in_skills() {
  std::vector<pleach::detail::debug_skill> all;
  for (const auto& [unused, text] : embedded::xdna2_skills())
    all.push_back(pleach::detail::parse_skill(text).value());
  return all;
}

/// Past the oracle, every figure comes from the functional model or the cost model.
stage_evidence modelled(stage_evidence e) {
  e.origin = pleach::origin::modelled;
  return e;
}

/// Evidence has one origin, so beside a device's figures the model's stand only in the notes.
stage_evidence after(const stage_evidence& on_model, stage_evidence on_device) {
  std::vector<std::string> notes;
  notes.reserve(on_model.notes.size());
  for (const std::string& note : on_model.notes) notes.push_back("on the model: " + note);
  on_device.notes.insert(on_device.notes.begin(), notes.begin(), notes.end());
  on_device.warnings.insert(on_device.warnings.begin(), on_model.warnings.begin(),
                            on_model.warnings.end());
  return on_device;
}

/// Four stages go on to the device when they have passed on the model.
void put_behind_gates(std::vector<pleach::stage>& stages, const device_stages& on, port& p) {
  const auto extend = [&](std::size_t index, auto on_device) {
    pleach::stage& s = stages.at(index);
    s.depends_on += on.device.digest;
    s.run = [on_model = std::move(s.run), on_device](const stage_input& in) {
      const stage_evidence first = on_model(in);
      return first.pass ? after(first, on_device(in, first)) : first;
    };
  };
  extend(1, [&](const stage_input& in, const stage_evidence& /*first*/) {
    return on.check_kernels(in);
  });
  for (const std::size_t index : {4U, 5U}) {
    extend(index, [&, index](const stage_input& in, const stage_evidence& first) {
      const stage_evidence tuned = on.optimise(in, first.settings, index == 4);
      const stage_evidence whole = p.all_layers(in.files, tuned.settings, p.usual());
      return whole.pass ? tuned : modelled(whole);
    });
    stages[index].depends_on += std::to_string(on.tries);
  }
  extend(7, [&](const stage_input& in, const stage_evidence& /*first*/) { return on.audit(in); });
}

/// A run's workspace is its own, but one that was begun before a file was built in lacks that file.
void add_missing_files(const fs::path& work) {
  if (!fs::is_directory(work)) return;
  for (const auto& [path, text] : embedded::xdna2_work()) {
    if (fs::exists(work / path)) continue;
    fs::create_directories((work / path).parent_path());
    console::write_file(work / path, text);
  }
}

std::vector<pleach::stage> stages_for(port& p, const arguments& a, const pleach::host& around) {
  using pleach::digest_of_path;
  const std::string self = fs::read_symlink("/proc/self/exe");
  const std::string model = is_seeded(a.model)
                                ? "seeded:" + (a.model.empty() ? "llama" : a.model.substr(7))
                                : fs::weakly_canonical(fs::absolute(a.model)).string();
  const std::string inputs =
      fmt::format("{} {} {} {}", digest_of_path(self), p.weights_digest(),
                  digest_of_path(fs::path(model) / "config.json"), digest_of_path(a.reference));
  return {{.name = "FP32 oracle",
           .run = [&](const stage_input& /*unused*/) { return check_oracle(p, a.reference); },
           .depends_on = inputs,
           .reads_workspace = false},
          {.name = "each kernel",
           .run = [&](const stage_input& in) { return modelled(check_kernels(p, in)); },
           .depends_on = toolchain() + std::to_string(a.context)},
          {.name = "one block",
           .run = [&](const stage_input& in) { return modelled(check_block(p, in)); }},
          {.name = "all layers",
           .run = [&](const stage_input& in) { return modelled(check_layers(p, in)); }},
          {.name = "prefill",
           .run = [&, around](
                      const stage_input& in) { return modelled(optimise(p, in, true, around)); }},
          {.name = "decode",
           .run = [&, around](
                      const stage_input& in) { return modelled(optimise(p, in, false, around)); }},
          {.name = "one runner",
           .run = [&](const stage_input& in) { return modelled(check_runner(p, in)); }},
          pleach::audit_stage(
              {.command = {self, "audit", "--context", std::to_string(a.context), model},
               .host = around})};
}

json plan_document(const port& p, const pleach::pipeline_record& record, std::size_t context) {
  const plan final = p.plan_for(record.stages.at(5).evidence.value().settings);
  json out{{"origin", "modelled"},
           {"context", context},
           {"prefill_ms", final.total_ms(true)},
           {"decode_ms", final.total_ms(false)}};
  for (const product& each : products_of(p.model.shape)) {
    const gemm_tiling t = final.tiling(each);
    const gemm_shape s = final.padded_shape(each);
    const gemv_tiling v = final.row_tiling(each);
    out["products"].push_back({{"name", each.name},
                               {"shape", {context, each.inputs, each.outputs}},
                               {"padded", {s.m, s.k, s.n}},
                               {"tiles", {t.m, t.k_l2, t.k_l1, t.n}},
                               {"herd", {t.herd_m, t.herd_n}},
                               {"method", t.method == gemm_method::drain ? "drain" : "fused-cast"},
                               {"gemv_tiles", {v.m, v.m_input}}});
  }
  for (const bool prefill : {true, false}) {
    for (const dispatch& d : final.block(prefill)) {
      json& names = out["dispatches"][prefill ? "prefill" : "decode"].emplace_back();
      for (const step& s : d) names.push_back(s.name);
    }
  }
  out["buffers_mb"] = {
      {"weights_by_rows", final.weight_mb()},
      {"weights_by_columns", 2e-6 * final.block_weights()},
      {"kv_cache", final.cache_mb()},
      {"activations", millions({2, context,
                                2 * p.model.shape.hidden + 2 * p.model.shape.stream_width() +
                                    2 * p.model.shape.width()})}};
  return out;
}

std::string plan_text(const json& plan) {
  std::vector<std::vector<std::string>> rows{
      {"product", "M, K, N", "padded", "m, k_l2, k_l1, n", "method", "GEMV m, m_input"}};
  for (const json& p : plan["products"])
    rows.push_back({p["name"], p["shape"].dump(), p["padded"].dump(), p["tiles"].dump(),
                    p["method"], p["gemv_tiles"].dump()});
  std::string out = "\nDeployment plan (modelled: the whole of it has not run on an NPU)\n" +
                    pleach::detail::text_table(rows);
  for (const json& d : plan["dispatches"]["prefill"])
    out +=
        "  dispatch: " + fmt::to_string(fmt::join(d.get<std::vector<std::string>>(), ", ")) + "\n";
  for (const auto& item : plan["buffers_mb"].items())
    out += fmt::format("  {}: {:.1f} MB\n", item.key(), item.value().get<double>());
  return out;
}

int show(const pleach::pipeline_record& record, const json& plan, const arguments& a) {
  const pleach::pipeline_record::stage_record* next = record.next();
  const bool failed = next != nullptr && next->evidence;
  json out = json::parse(json_text(record));
  out.update({{"pass", next == nullptr}, {"plan", plan}});
  fmt::print("{}", a.json ? console::json_line(out)
                          : pipeline_text(record) + (plan.is_null() ? "" : plan_text(plan)));
  if (failed)
    console::say(fmt::format(
        "stopped for a person: read {0}/issues.md, mend {0}/work, and deploy again", a.dir));
  return failed ? 1 : 0;
}

}  // namespace

pleach::result<int> deploy(const arguments& a) {
  const pleach::host around{.cancel = console::interrupt_flag()};
  auto p = open_port(a, fs::path(a.dir) / "build");
  if (!p) return p.error();
  const auto specialist =
      a.specialist.empty() ? pleach::model{} : pleach::detail::read_model(a.specialist, around);
  if (!specialist) return specialist.error();
  std::vector<pleach::stage> stages = stages_for(*p, a, around);
  std::optional<device_stages> on;
  if (!a.device.empty()) {
    auto commands = read_device(a.device);
    if (!commands) return commands.error();
    on = {std::move(*commands), p->model.shape, a.context, a.tries, a.dir, around};
    put_behind_gates(stages, *on, *p);
  }
  if (fs::exists(fs::path(a.dir) / "pipeline.json")) add_missing_files(fs::path(a.dir) / "work");
  const auto record = pleach::run_pipeline(
      stages, a.dir,
      {.workspace = embedded::xdna2_work(),
       .skills = built_in_skills(),
       .knowledge = a.knowledge,
       .key = {.workload = fs::path(a.model).filename(), .hardware = "XDNA2"},
       .specialist = *specialist,
       .last_stage = a.until,
       .say = [](const std::string& line) { console::say(pleach::detail::printable(line)); },
       .host = around,
       .sandbox = {.on = a.no_sandbox ? std::optional(false) : std::nullopt},
       .loads_code = true});
  if (!record && record.error().message.ends_with("accept that"))
    return pleach::error{record.error().message + " (--no-sandbox)"};
  if (!record) return record.error();
  const json plan = record->passed() ? plan_document(*p, *record, a.context) : json();
  pleach::detail::output_folder out(a.dir, console::say);
  if (plan.is_null())
    out.remove("deployment.json");
  else
    out.write("deployment.json", console::json_line(plan, 2)).value();
  return show(*record, plan, a);
}

pleach::result<int> status(const arguments& a) {
  const auto record = pleach::detail::read_pipeline(a.dir);
  if (!record) return record.error();
  return show(*record, {}, a);
}

pleach::result<int> audit(const arguments& a) {
  auto p = open_port(a, fs::path(a.dir) / "build");
  if (!p) return p.error();
  return pleach::audit_main(a.dir, [&](const stage_input& in, std::uint64_t seed) {
    return modelled(evaluate(*p, in, seed));
  });
}

pleach::result<int> skills(const arguments& a) {
  json names = json::array();
  for (const pleach::detail::debug_skill& s : built_in_skills()) {
    pleach::detail::write_skill(a.dir, s).value();
    names.push_back(s.name);
  }
  fmt::print("{}\n", a.json ? json{{"skills", names}}.dump()
                            : fmt::format("wrote {} skills to {}", names.size(), a.dir));
  return 0;
}

}  // namespace xdna2
