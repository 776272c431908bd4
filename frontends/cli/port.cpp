#include <fmt/format.h>

#include <filesystem>
#include <pleach/agent/models/read_model.hpp>
#include <pleach/core/text.hpp>
#include <pleach/skill/port.hpp>
#include <string>

#include "commands.hpp"
#include "console.hpp"
#include "output.hpp"

namespace cli {

pleach::result<int> port(const port_arguments& a) {
  const pleach::host around{.cancel = console::interrupt_flag()};
  const auto specialist =
      a.specialist.empty() ? pleach::model{} : pleach::detail::read_model(a.specialist, around);
  if (!specialist) return specialist.error();
  const auto record = pleach::run_port(
      a.file, a.dir,
      {.knowledge = a.knowledge,
       .key = {.workload = std::filesystem::path(a.file).stem()},
       .specialist = *specialist,
       .last_stage = a.until,
       .say = [](const std::string& line) { console::say(pleach::detail::printable(line)); },
       .host = around});
  if (!record) return record.error();

  const pleach::pipeline_record::stage_record* next = record->next();
  console::json out = console::json::parse(json_text(*record));
  out["pass"] = next == nullptr;
  fmt::print("{}", a.json ? console::json_line(out) : pipeline_text(*record));
  if (next == nullptr || !next->evidence) return 0;
  console::say(fmt::format(
      "stopped for a person: read {0}/issues.md, mend {0}/work, and run this again", a.dir));
  return 1;
}

}  // namespace cli
