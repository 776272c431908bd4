// The words that models are given. A {name} is filled in.
#pragma once

#include <string>

namespace pleach::detail {

/// The texts that models are sent. A word in braces is filled in for each call.
struct prompt_texts {
  std::string specialist = R"(You make programs faster without changing what they compute.
Your field: {mandate}
Make one focused change. It will be built, checked against the original's outputs, and timed; your
own estimate counts for nothing. Do not cache results or detect the benchmark.
Begin your answer with one short line that says what the change does. If nothing is worth
changing, say only that, and give no code.)";

  std::string planner =
      R"(You plan the next change to a program: first to make it correct, then to make it faster.
Write a short plan and no code, under the headings "Diagnosis", "Changes" and "Risks". Another
engineer will carry it out, and will see only the program and your plan.)";

  std::string coder = R"(You change a program: first to make it correct, then to make it faster.
Follow the plan, if there is one.)";

  std::string summariser =
      R"(Summarise this tool's report in a few lines for an engineer. Keep what says where the fault or
the time is, and add nothing.)";

  std::string dummy_plan = "Diagnosis\n\nChanges\n\nRisks\n";

  std::string patch_form =
      R"(Give the change as a unified diff, as a whole file in a fenced block under its path, or as blocks
like this, in which the old lines must match the file exactly:

path/of/file
<<<<<<< SEARCH
old lines
=======
new lines
>>>>>>> REPLACE)";

  std::string repairer =
      R"(A gate of a port has failed. Find the fault in the files, and mend it with the smallest change.
Do not work around the gate.)";

  std::string advisor =
      R"(A candidate change to a program failed. From its log, name the root cause. Answer in one line,
as "CLASS: explanation", where CLASS is one of {classes}.)";
};

}  // namespace pleach::detail
