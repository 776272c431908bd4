// Fills a dispatch table for one of the GEMMs.
#include <fmt/format.h>

#include <embedded/hip_source.hpp>
#include <filesystem>
#include <pleach/io/gzip.hpp>
#include <pleach/io/tables/read_shapes.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/report/dispatch_text.hpp>
#include <pleach/report/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "any_device.hpp"
#include "decoder_target.hpp"
#include "kernels/hip/gemm_devices.hpp"
#include "modelled_target.hpp"

namespace hip_kernels {
namespace {

/// SmolLM2-135M's products, weighed by their number in a layer, at some batch sizes.
std::vector<pleach::weighted_shape> small_model_shapes() {
  std::vector<pleach::weighted_shape> all;
  for (const int m : {1, 32, 1024}) {
    for (const auto& [n, k, weight] :
         {std::array{576, 576, 2}, {192, 576, 2}, {1536, 576, 2}, {576, 1536, 1}})
      all.push_back(
          {.sizes = {{"m", m}, {"n", n}, {"k", k}}, .weight = static_cast<double>(weight)});
  }
  return all;
}

pleach::result<std::vector<pleach::weighted_shape>> shapes_to_tune(const arguments& a,
                                                                   any_device& on) {
  if (a.shapes.empty() && a.kernel == "gemm")
    return decoder_target(on, embedded::hip_source(), on.is_host())
        .run({}, 0, false)
        .kernels.shapes["gemm"];
  if (a.shapes.empty()) return small_model_shapes();
  auto read =
      pleach::read_file(a.shapes, [](std::istream& in) { return pleach::detail::read_shapes(in); });
  for (const pleach::weighted_shape& shape : read ? *read : std::vector<pleach::weighted_shape>{}) {
    for (const pleach::setting& size : shape.sizes) {
      if (!size.value.is_whole() || size.value < 1 || size.value >= 0x1p31)
        return pleach::error{"in " + shape.sizes.text() +
                             ", a size is no whole number from 1 to 2^31"}
            .at(a.shapes);
    }
  }
  return read;
}

pleach::result<pleach::dispatch_table> fill_table(const arguments& a, any_device& on,
                                                  pleach::hip::kernel_spec spec,
                                                  std::string& timed_by) {
  pleach::shapes_options options{.max_trials = a.trials,
                                 .max_kernels = a.max_kernels,
                                 .seed = 1,
                                 .metric = "us",
                                 .host = {.cancel = console::interrupt_flag()},
                                 .say = console::say};
  const std::string context =
      fmt::format("{} {} {}", spec.source.hash(), on.architecture(), on.is_host());
  if (const auto kept = keep_journal(a.dir, options, context); !kept) return kept.error();
  const auto device = model_of(on.architecture(), "bf16");  // halves are as fast
  if (device && a.kernel == "matrix_gemm") {
    options.prior = [&device](const configuration& sizes, const configuration& settings) {
      return device->model.microseconds({.m = sizes["m"], .n = sizes["n"], .k = sizes["k"]},
                                        matrix_tiling(settings));
    };
  }
  if (!on.is_host() || a.kernel == "gemm") {
    timed_by = on.is_host() ? "the host's counts, which are not calibrated" : "the device";
    return pleach::hip::kernel_target(std::move(spec), on).tune_shapes(options);
  }
  if (!device) return device.error();
  timed_by = device->calibrated
                 ? "the GEMM model, which is calibrated on libraries' kernels and not on this one"
                 : "the GEMM model, which is not calibrated for this GPU";
  return tune_shapes(modelled_target(on, spec.source.text, device->model), spec.space, spec.shapes,
                     options);
}

/// Each choice has passed on its own shape. This is the whole decoder with them.
bool decoder_passes(any_device& on, const pleach::dispatch_table& table) {
  decoder_target whole(on, embedded::hip_source(), on.is_host());
  whole.tables["gemm"] = table;
  const pleach::gate_report report = whole.run({}, 0).report;
  console::say(report.pass ? "with this table, the decoder's logits pass their gate"
                           : "with this table, the decoder fails: " + report.reason);
  return report.pass;
}

}  // namespace

pleach::result<int> shapes(const arguments& a) try {
  any_device on = open_device(a, std::filesystem::path(a.dir) / "code");
  if (a.kernel == "matrix_gemm" && !has_matrix_cores(on.architecture()))
    return pleach::error{on.architecture() + " has no MFMA instructions; try --kernel gemm"};
  const pleach::source_files sources = embedded::hip_source();
  pleach::hip::kernel_spec spec =
      a.kernel == "gemm" ? gemm_spec(sources)
                         : matrix_spec(sources.at("matrix_gemm.hip"), on.architecture());
  const auto wanted = shapes_to_tune(a, on);
  if (!wanted) return wanted.error();
  spec.shapes = *wanted;
  std::string timed_by;
  auto table = fill_table(a, on, std::move(spec), timed_by);
  if (!table) return table.error();
  table->provenance = fmt::format("{} for {}, with {}. Times are by {}.", a.kernel,
                                  on.architecture(), pleach::hip::compiler::version(), timed_by);
  fmt::print("{}", a.json ? json_text(*table) + "\n" : dispatch_text(*table));
  console::say(table->provenance);
  if (pleach::detail::is_abrupt(table->stop))
    return table->stop == pleach::stop_reason::baseline_failed ? 1 : 0;
  if (a.kernel == "gemm" && !decoder_passes(on, *table)) return 1;
  if (const auto written = write_dispatch(a.dir, *table, a.kernel); !written)
    return written.error();
  console::say("the table is in " + (std::filesystem::path(a.dir) / "dispatch.hpp").string());
  return 0;
} catch (const launch_failed& thrown) {
  console::say("the decoder fails: " + thrown.failure.message);
  return 1;
}

}  // namespace hip_kernels
