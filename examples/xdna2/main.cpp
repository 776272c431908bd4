#include "commands.hpp"
#include "frontends/cli/program.hpp"

namespace {

void add_stages(console::program& p) {
  for (const bool audits : {false, true}) {
    auto [sub, a] =
        audits ? p.add("audit", "", xdna2::audit)
               : p.add("deploy", "Run the stages; the same command goes on", xdna2::deploy);
    sub.add_option("model", a.model,
                   "A Hugging Face folder, or seeded:llama, seeded:qwen2 or seeded:qwen3");
    sub.add_option(audits ? "dir" : "--dir", a.dir, "The run's folder");
    sub.add_option("--context", a.context, "Tokens in the prefill that the plan is for")
        ->transform(console::whole(2, 1U << 20U));
    if (audits) {
      sub.group("");  // only `deploy` starts it
      continue;
    }
    sub.add_option("--reference", a.reference, "The folder that reference.py wrote")
        ->check(CLI::ExistingDirectory);
    sub.add_option("--knowledge", a.knowledge, "A knowledge base, for lessons and learned skills");
    sub.add_flag("--no-sandbox", a.no_sandbox, "Let a specialist's code run in this process");
    sub.add_option("--specialist", a.specialist, "A JSON file with a model, as in a spec");
    sub.add_option("--until", a.until, "Stop after this stage")->transform(console::whole(0, 7));
    CLI::Option* device = sub.add_option(
        "--device", a.device, "A JSON file with the commands that build and run a design");
    sub.add_option("--tries", a.tries, "Tilings to time on the device, for each shape")
        ->transform(console::whole(1, 1000))
        ->capture_default_str()
        ->needs(device);
  }
  auto [status, shown] = p.add("status", "Show a run's stages and issues", xdna2::status);
  status.add_option("--dir", shown.dir, "The run's folder");
  auto [skills, written] =
      p.add("skills", "Write the debug skills as SKILL.md folders", xdna2::skills);
  skills.add_option("folder", written.dir)->required();
}

void add_designs(console::program& p) {
  auto [write, wanted] =
      p.add("export", "Write a kernel as an IRON design, with a test", xdna2::export_design);
  write.add_option("--kernel", wanted.kernel)
      ->check(CLI::IsMember({"gemm", "gemv", "rmsnorm", "swiglu"}))
      ->required();
  write.add_option("--shape", wanted.shape, "M,K,N for gemm; M,K for gemv; or else ROWS,WIDTH")
      ->delimiter(',')
      ->transform(console::whole(1, 1U << 28U))
      ->transform([](std::string size) { return size.erase(0, size.find_first_not_of(' ')); })
      ->required();
  write.add_option("--out", wanted.dir, "The design's folder")->required();
  write.add_option("--run", wanted.run, "Take the tiles and the kernels from this run's folder");
  auto [check, given] =
      p.add("check", "Build, run and gate an exported design", xdna2::check_design);
  check.add_option("folder", given.dir)->required();
  check.add_option("--device", given.device, "A JSON file with the commands that build and run it")
      ->required();
}

void add_costs(console::program& p) {
  auto [predict, asked] =
      p.add("predict", "Say whether kernels are legal, and model their times", xdna2::predict);
  predict.add_option("rows", asked.rows, "A CSV file")->required();
  auto [calibrate, timed] =
      p.add("calibrate", "Fit the cost model, and cross-validate it by shape", xdna2::calibrate);
  calibrate.add_option("rows", timed.rows, "A CSV file with latency_us")->required();
  p.add("table", "Model nine public models from their shapes", xdna2::table);
}

}  // namespace

int main(int argc, char** argv) {
  return console::run_program(
      "Takes a language model through eight gated stages onto XDNA2, or a model of it.",
      "pleach-xdna2", argc, argv, [](console::program& p) {
        for (const auto add : {add_stages, add_designs, add_costs}) add(p);
      });
}
