// Studies a new feedback tool: first with a workload and a model in C++, then beside the tools of a
// study's file. Its arguments are the run's folder and that file.
#include <filesystem>
#include <iostream>
#include <pleach/report/html.hpp>
#include <pleach/study/study_run.hpp>
#include <string>

namespace {

/// A stand-in. It plans a pool only if it hears of allocations, and codes what the plan says.
pleach::reply agent(const pleach::prompt& p) {
  const auto hears = [&](const char* text) { return p.user.find(text) != std::string::npos; };
  if (p.role == pleach::prompt_role::planner) return {hears("in a loop") ? "Use a pool." : "Tidy."};
  return {hears("Use a pool.") ? "```\npool\n```" : "```\nmalloc, tidied\n```"};
}

pleach::feedback_tool allocation_tool() {
  return {"allocations", [](const pleach::source_files& files) {
            const bool allocates = files.begin()->second.find("malloc") != std::string::npos;
            return std::string(allocates ? "It allocates in a loop." : "It allocates once.");
          }};
}

void in_cpp(const std::filesystem::path& dir) {
  pleach::workload work{.task = "Make it fast.", .baseline = {{"kernel.c", "malloc\n"}}};
  work.tools = {allocation_tool(), {"linter", [](const auto&) { return std::string("Clean."); }}};
  work.evaluate = [](const pleach::source_files& program, const pleach::source_files&) {
    const bool pooled = program.at("kernel.c") == "pool\n";
    return pleach::evaluation{pleach::rung::pass, pooled ? 1.5 : 1, pleach::origin::modelled};
  };
  pleach::checkpoint frozen{.name = "by-hand", .workload = work};
  for (int i = 0; i < 12; ++i) {
    const std::string id = std::to_string(i);
    frozen.programs.push_back({.id = id, .files = {{"kernel.c", "malloc " + id + "\n"}}});
  }

  const pleach::study_result found = pleach::run_study({frozen}, {{"rules", agent}}).value();
  std::cout << "allocations: " << found.worth("allocations")->value << '\n' << study_text(found);
  write_study(dir, found).value();
  pleach::write_report(dir).value();
}

void from_file(const std::filesystem::path& dir, const std::filesystem::path& file) {
  pleach::study_spec spec = pleach::read_study(file).value();
  spec.added_tools.push_back(allocation_tool());
  const pleach::study_result found = pleach::study_run::open(spec, dir)->run().value();
  std::cout << "tools: " << found.players.size() << ", the last " << found.players.back() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  in_cpp(std::filesystem::path(argv[1]) / "in-cpp");
  from_file(std::filesystem::path(argv[1]) / "from-file", argv[2]);
  return 0;
}
