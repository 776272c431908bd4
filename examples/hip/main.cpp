#include <CLI/CLI.hpp>
#include <exception>
#include <string>

#include "commands.hpp"
#include "frontends/cli/console.hpp"
#include "frontends/cli/program.hpp"

int main(int argc, char** argv) try {
  hip_kernels::arguments a;
  auto* chosen = hip_kernels::port;
  CLI::App app{"Tunes a decoder's HIP kernels, on a GPU if there is one.", "pleach-hip"};
  app.require_subcommand(0, 1)->fallthrough();
  app.add_option("--dir", a.dir, "The run's folder; the same command resumes it")->take_last();
  app.add_option("--trials", a.trials, "Candidates")->check(CLI::Range(1, 1'000'000));
  app.add_option("--architecture", a.architecture, "What to compile for on the host, or to model")
      ->capture_default_str();
  app.add_option("--audit", a.audit)->group("");
  app.add_flag("--host", a.host, "Run on the host even if there is a GPU");
  app.add_flag("--json", a.json, "Print one JSON document, and nothing else");
  const auto add = [&](const char* name, const char* what, auto* run) {
    return app.add_subcommand(name, what)->callback([&chosen, run] { chosen = run; });
  };

  CLI::App& table =
      *add("shapes", "Choose a GEMM's settings for each of its shapes", hip_kernels::shapes);
  table.add_option("--kernel", a.kernel, "The one for the matrix cores, or the decoder's")
      ->capture_default_str()
      ->check(CLI::IsMember({"matrix_gemm", "gemm"}));
  table.add_option("--shapes", a.shapes, "A table of M, N and K, or a PyTorch trace");
  table.add_option("--max-kernels", a.max_kernels, "The most kernels that the table may have")
      ->transform(console::whole(1, 1'000'000));
  for (CLI::App* sub :
       {add("predict", "Model the times of matrix products with a library's best kernel",
            hip_kernels::predict),
        add("calibrate", "Fit that model to measured times, and cross-validate it",
            hip_kernels::calibrate)}) {
    sub->add_option("rows", a.rows, "A table of M, N and K; also batch, cu_num and us")->required();
    sub->add_option("--type", a.type, "bf16, a8w8 or f32")->capture_default_str();
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& e) {
    return app.exit(e) == 0 ? 0 : 2;
  }
  const pleach::result<int> status = chosen(a);
  if (!status) console::say("pleach-hip: " + pleach::detail::printable(status.error().message));
  return status ? *status : 2;
} catch (const std::exception& e) {
  console::say(std::string("pleach-hip: ") + e.what());
  return 2;
}
