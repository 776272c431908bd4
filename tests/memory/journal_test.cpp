#include <sys/resource.h>

#include <csignal>
#include <pleach/io/text/json.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/memory/journal.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/rough_campaign.hpp"

using namespace pleach;

namespace {

/// A journal's events, without the records of single runs.
std::string without_runs(const std::string& journal_text) {
  std::string events;
  for (const std::string_view line : detail::split(journal_text, '\n')) {
    if (!line.empty() && !line.starts_with(R"({"record":"bench")"))
      events += std::string(line) + "\n";
  }
  return events;
}

struct journalled : test::folder {
  /// Runs the rough campaign from whatever the journal holds; gives its tree, or the error.
  [[nodiscard]] std::string resume() const {
    test::simulation sim = test::rough_target();
    auto search = test::rough_campaign(sim);
    const auto log = journal::open(*this / "j", search, {.sync = false});
    if (!log) return log.error().message;
    const auto outcome = search.run(sim);
    return outcome ? test::portrait(search.tree()) + detail::dump(detail::to_json(outcome->speedup))
                   : outcome.error().message;
  }

  void cut_everywhere(std::size_t stride) const {
    const std::string expected = resume();
    const std::string whole = read("j");
    random_source random(1);
    std::size_t records = 0;
    for (std::size_t from = 0, to = 0; from < whole.size(); from = to) {
      to = whole.find('\n', from) + 1;
      if (records++ % stride != 0) continue;
      for (const std::size_t cut : {from, from + 1 + random.below(to - from - 2), to - 1}) {
        CAPTURE(cut);
        write("j", whole.substr(0, cut));
        REQUIRE(resume() == expected);
        REQUIRE(read("j").starts_with(whole.substr(0, cut == to - 1 ? to : from)));
      }
    }
    MESSAGE(records, " records");
  }
};

}  // namespace

TEST_CASE_FIXTURE(journalled,
                  "cut at every record and inside it, a journal resumes to the same tree" *
                      doctest::test_suite("statistics")) {
  cut_everywhere(1);
}

TEST_CASE_FIXTURE(journalled, "cut here and there, a journal resumes to the same tree") {
  cut_everywhere(60);
}

TEST_CASE_FIXTURE(journalled, "every kind of event is stored readably, and reads back as it was") {
  const std::string expected = resume();
  REQUIRE(resume() == expected);
  std::string again = "{\"format\":\"pleach-journal\",\"version\":3}\n";
  std::set<std::size_t> kinds;
  REQUIRE(journal::read(*this / "j", [&](const event& e) {
    kinds.insert(e.body.index());
    again += detail::dump(detail::encode_event(e)) + "\n";
    return result<>();
  }));
  CHECK(again == without_runs(read("j")));
  CHECK(kinds.size() == detail::event_names.size());
  for (const char* word : {R"("outcome":"retried")", R"("remedy":"pause")", R"("remedy":"revive")",
                           R"("cause":"resources")", R"("at_least")"}) {
    CHECK(again.find(word) != std::string::npos);
  }
}

TEST_CASE_FIXTURE(journalled, "replay calls no specialist and repeats no finished job") {
  int asked = 0;
  const auto counting = [&](const brief& /*b*/) {
    ++asked;
    return test::switches({"a", "b"});
  };
  for (const bool again : {false, true}) {
    test::simulation sim{{{"a", 2}}};
    campaign_options options = sim.options();
    options.max_trials = 2;
    campaign search{counting, options};
    asked = 0;
    REQUIRE(journal::open(*this / "j", search));
    CHECK(search.run(sim)->speedup.above(1.9));
    CHECK((asked == 0) == again);
    CHECK((sim.runs == 4) == again);  // the winner and the baseline run twice more
  }
}

TEST_CASE_FIXTURE(journalled, "a second writer is refused, and a reader is not") {
  test::simulation sim = test::rough_target();
  auto first = test::rough_campaign(sim);
  REQUIRE(journal::open(*this / "j", first));
  CHECK_HAS(resume(), "another process is writing to it");
  CHECK(journal::read(*this / "j", [](const event& /*e*/) { return result<>(); }));
}

TEST_CASE_FIXTURE(journalled, "damage is named by its line, and the file is left as it is") {
  static_cast<void>(resume());
  const std::string whole = without_runs(read("j"));
  const auto lines = detail::split(whole, '\n');
  const auto line = [&](std::size_t i) { return std::string(lines[i]) + "\n"; };
  const std::vector<std::pair<std::string, std::string>> cases{
      {line(0) + line(1) + "{\"record\": \"to\n" + line(2), "line 3: parse error"},
      {line(0) + line(1) + line(2) + line(2), "line 4: the event does not follow"},
      {line(0) + line(2), "line 2: a campaign starts once"},
      {line(0) + R"({"record":"exploded","at_s":0})" + "\n", "line 2: record: no event is named"},
      {R"({"format":"pleach-journal","version":4})", "format version 4"},
      {"my notes, with no newline", "not a pleach-journal file"},
      {"{\"a\": 1}\n", "not a pleach-journal file"}};
  for (const auto& each : cases) {
    write("j", each.first);
    CHECK_HAS(resume(), each.second);
    CHECK(read("j") == each.first);
  }
}

TEST_CASE_FIXTURE(journalled, "another seed is refused") {
  static_cast<void>(resume());
  campaign other{test::switches({"a"}), {.seed = 6}};
  REQUIRE(journal::open(*this / "j", other));
  CHECK(test::problem(other.ask()) == "the stored campaign has seed 5, not 6");
}

TEST_CASE_FIXTURE(journalled, "a full disk loses nothing that was recorded") {
  const std::string expected = resume();
  const std::string whole = read("j");
  write("j", "");
  rlimit usual{};
  REQUIRE(::getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{whole.size() / 2, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const std::string failed = resume();
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK_HAS(failed, "File too large");
  CHECK(read("j").starts_with(whole.substr(0, whole.rfind('\n', whole.size() / 2 - 1) + 1)));
  CHECK(read("j").ends_with('\n'));
  CHECK(resume() == expected);
}

TEST_CASE("a campaign does not resume in a space that has lost its result") {
  const test::folder dir;
  const auto run_over = [&](const space& tiles) {
    campaign search{tuner{"tiles", tiles}};
    journal::open(dir / "journal.jsonl", search).value();
    return test::problem(search.run([](const state& s) { return 64 / s["m"].as<double>(); }));
  };
  CHECK(run_over({{"m", {1, 2, 4}}}) == "<no error>");
  CHECK_HAS(run_over({{"m", {1, 2}}}), "the stored campaign kept tiles: m=4, which is now refused");
  CHECK(run_over({{"m", {1, 2, 4, 8}}}) == "<no error>");
}
