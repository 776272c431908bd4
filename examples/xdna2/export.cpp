#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <embedded/xdna2_work.hpp>
#include <filesystem>
#include <optional>
#include <pleach/agent/source_tree.hpp>
#include <pleach/core/text.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "commands.hpp"
#include "frontends/cli/console.hpp"
#include "frontends/cli/output.hpp"
#include "kernels/xdna2/device.hpp"
#include "kernels/xdna2/export_folder.hpp"
#include "kernels/xdna2/plan.hpp"

namespace xdna2 {
namespace {

/// What a design is made from: the built-in kernels and the cost model, or else a run's.
struct tuned {
  pleach::source_files workspace = embedded::xdna2_work();
  std::optional<pleach::configuration> settings{};
};

tuned tuned_by(const std::filesystem::path& run) {
  tuned t{.settings = pleach::configuration{}};
  const pleach::pipeline_record record = or_throw(pleach::detail::read_pipeline(run));
  for (const pleach::pipeline_record::stage_record& stage : record.stages) {
    if (!stage.evidence || !stage.evidence->pass) break;
    for (const pleach::setting& s : stage.evidence->settings) t.settings->set(s.name, s.value);
  }
  const auto work = or_throw(pleach::source_tree::read(run / "work", {"*"}));
  for (const auto& [path, text] : work.original()) t.workspace[path] = text;
  return t;
}

gemm_tiling tiling_in(const pleach::configuration& settings, const product& p) {
  if (settings.find(p.key()) != nullptr) return gemm_tiling_from(settings[p.key()].text());
  std::vector<std::string> known;
  for (const pleach::setting& s : settings) {
    if (s.name.starts_with("tiles ")) known.push_back(s.name.substr(s.name.find(' ') + 1));
  }
  throw std::runtime_error(known.empty()
                               ? "the run has tuned no GEMM; take it through stage 4"
                               : fmt::format("the run has no tiles for K x N = {}x{}, only for {}",
                                             p.inputs, p.outputs, fmt::join(known, ", ")));
}

/// The arrays and the reference are made on the host, which must not take hours.
void require_modest(const extents& shape, bool is_gemm) {
  constexpr double max_elements = 0x1p28, max_products = 0x1p38;
  const auto m = static_cast<double>(shape[0]), k = static_cast<double>(shape[1]);
  const double n = is_gemm ? static_cast<double>(shape[2]) : 1;
  require(std::max({m * k, k * n, m * n}) <= max_elements
              ? ""
              : "an array may have up to 2^28 elements");
  require(m * k * n <= max_products ? "" : "a GEMM may have up to 2^38 products");
}

design design_for(const std::string& kernel, extents shape, const tuned& from) {
  if (kernel == "gemm") {
    require(shape.size() == 3 ? "" : "a GEMM's shape is M,K,N");
    require_modest(shape, true);
    const gemm_shape s{shape[0], shape[1], shape[2]};
    return gemm_design(
        s, from.settings ? tiling_in(*from.settings, {"", s.k, s.n}) : best_exported_tiling(s));
  }
  // As a matrix product, a GEMV is W x, or x W with W stored by its outputs.
  if (shape.size() == 3 && shape[2] == 1) shape.pop_back();
  if (shape.size() == 3 && shape[0] == 1 && kernel == "gemv") shape = {shape[2], shape[1]};
  require(shape.size() == 2  ? ""
          : kernel == "gemv" ? "a GEMV's shape is M,K, or M,K,1, or 1,K,N"
                             : "the shape is ROWS,WIDTH");
  require_modest(shape, false);
  if (kernel == "rmsnorm") return rmsnorm_design(shape[0], shape[1]);
  if (kernel == "swiglu") return swiglu_design(shape[0], shape[1]);
  const plan laid({}, 1, from.settings.value_or(pleach::configuration{}));
  return gemv_design(shape[0], shape[1], laid.row_tiling({"", shape[1], shape[0]}));
}

}  // namespace

pleach::result<int> export_design(const arguments& a) try {
  const tuned from = a.run.empty() ? tuned{} : tuned_by(a.run);
  const design d = design_for(a.kernel, a.shape, from);
  const std::vector<std::string> written = export_to(a.dir, d, from.workspace);
  if (constexpr std::size_t enough = 128; d.output.size() < enough)
    console::say("warning: the gate judges mean errors, so this few outputs can fail it by chance");
  console::json out = plan_of(d);
  out.update({{"origin", "modelled"}, {"out", a.dir}, {"files", written}});
  fmt::print("{}",
             a.json ? console::json_line(out)
                    : fmt::format("wrote {} to {}: {} output, {:.1f} us modelled\ntiles: {}\n"
                                  "It has never been compiled by AMD's tools, or run on an NPU.\n",
                                  d.name(), pleach::detail::printable(a.dir),
                                  d.bf16_output ? "bf16" : "FP32", modelled_us(d.work),
                                  out["tiles"].dump()));
  return 0;
} catch (const std::runtime_error& refused) {
  return pleach::error{refused.what()};
}

pleach::result<int> check_design(const arguments& a) {
  const auto on = read_device(a.device);
  if (!on) return on.error();
  auto job = job_in(a.dir);
  if (!job) return job.error();
  const pleach::result<double> us =
      time_on(*on, std::move(*job), {.cancel = console::interrupt_flag()});
  if (a.json) {
    console::json out{
        {"pass", static_cast<bool>(us)}, {"device", on->name}, {"origin", name(on->origin)}};
    out.update(us ? console::json{{"us", *us}} : console::json{{"reason", us.error().message}});
    fmt::print("{}", console::json_line(out));
  } else if (us) {
    fmt::print("pass on {}: {:.1f} us, {}\n", pleach::detail::printable(on->name), *us,
               name(on->origin));
  } else {
    std::istringstream lines("FAIL: " + us.error().message);
    for (std::string line; std::getline(lines, line);)
      fmt::print("{}\n", pleach::detail::printable(line));
  }
  return us ? 0 : 1;
}

}  // namespace xdna2
