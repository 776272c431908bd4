// The fresh process that audits the pipeline of stages.cpp. Its argument is the audit's folder.
#include <cstdint>
#include <pleach/skill/audit.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto evaluate = [](const pleach::stage_input& in, std::uint64_t /*seed*/) {
    return pleach::stage_evidence{.pass = in.files.at("k.txt") == "size = 4\n",
                                  .figures = {{"error", 0.5}}};
  };
  return pleach::audit_main(argv[1], evaluate).value();
}
