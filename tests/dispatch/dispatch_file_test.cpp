#include <pleach/exec/process.hpp>
#include <pleach/memory/dispatch_file.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/tiled_kernel.hpp"

namespace {

pleach::result<pleach::dispatch_table> kept_in(const test::folder& dir, test::tiled_kernel& kernel,
                                               std::size_t trials,
                                               const std::string& context = "") {
  pleach::shapes_options options{.max_trials = trials};
  PLEACH_DETAIL_TRY(keep_journal(dir.path(), options, context));
  return tune_shapes(kernel, test::tiled_kernel::space(), test::tiled_kernel::shapes(), options);
}

pleach::dispatch_table awkward_table() {
  return {.kernels = {{{"tile", 1}, {"class", "a\"b"}, {"x", 1}, {"on", true}},
                      {{"tile", {}}, {"class", "=1+1"}, {"x", 0.5}, {"on", false}},
                      {{"tile", 3}, {"class", 7}, {"x", 2}, {"on", true}}},
          .entries = {{.shape = {{{"m", 8}, {"layout", "nn"}}}, .kernel = 1, .votes = {1, -0.6}},
                      {.shape = {{{"m", 512}, {"layout", "nn"}}, 3},
                       .kernel = 2,
                       .speedup = {{.value = 2, .low = 1.5, .high = 2.5}},
                       .votes = {-0.5, 1}},
                      {.shape = {{{"m", 0}, {"layout", "nt"}}}, .votes = {0.2, 0.3}}},
          .general = {1, 2},
          .provenance = "a GPU \\\n#error no"};
}

}  // namespace

TEST_CASE("a journal of shapes repeats no trial, wherever it is cut, and a larger budget goes on") {
  const test::folder dir;
  test::tiled_kernel kernel{.noise = 0.02};
  const pleach::dispatch_table first = kept_in(dir, kernel, 30).value();
  const std::string journal = dir.read("runs.jsonl");
  const std::size_t all_runs = std::exchange(kernel.runs, 0);
  CHECK(pleach::detail::dispatch_json(*kept_in(dir, kernel, 30)) ==
        pleach::detail::dispatch_json(first));
  CHECK(kernel.runs <= 4 * first.entries.size());  // a block of two pairs for each choice

  for (const std::size_t tenths : {1U, 3U, 9U}) {
    dir.write("runs.jsonl", journal.substr(0, journal.size() * tenths / 10));
    kernel.runs = 0;
    CHECK(kept_in(dir, kernel, 30)->speedup.value().above(2));
    CHECK(kernel.runs < all_runs * (tenths < 9 ? 11 : 3) / 10);
  }
  std::size_t trials = 0;
  const pleach::dispatch_table longer = kept_in(dir, kernel, 40).value();
  for (const pleach::dispatch_table::entry& e : longer.entries) trials += e.trials;
  CHECK(trials == 40);
  CHECK_HAS(test::problem(kept_in(dir, kernel, 40, "a new source")), "another context");
}

TEST_CASE("a resume on a faster machine keeps an earlier winner that is still the best") {
  const test::folder dir;
  const auto winner = [&](const pleach::space& tiles, double speed) {
    pleach::shapes_options options;
    keep_journal(dir.path(), options).value();
    const auto time = [&](const pleach::state& s) {
      return (s["tile"] == 1 ? 100 : s["tile"] == 2 ? 50 : 60) / speed;
    };
    return tune_shapes(time, tiles, {{{{"m", 1}}}}, options)->at({{"m", 1}})["tile"].as<int>();
  };
  CHECK(winner({{"tile", {1, 2}}}, 1) == 2);
  CHECK(winner({{"tile", {1, 2, 3, 4, 5, 6}}}, 1.5) == 2);
}

TEST_CASE("an exported type and column name do not depend on what won") {
  const test::folder dir;
  pleach::space s{{"kernel", {1, 2}}, {"layout", {"row", "col"}}};
  s.activate("layout", "kernel == 2");
  const auto time = [](const pleach::state& at) { return at["kernel"].as<double>(); };
  REQUIRE(write_dispatch(dir.path(), *tune_shapes(time, s, {{{{"m", 1}}}})));
  CHECK_HAS(dir.read("dispatch.hpp"), "std::string_view k_layout;");
  CHECK_HAS(dir.read("dispatch.csv"), R"("kernel","layout",kernel_,weight)");
}

TEST_CASE("a journal of shapes has one writer, and a write that fails ends the search") {
  const test::folder dir;
  pleach::shapes_options options;
  REQUIRE(keep_journal(dir.path(), options));
  test::tiled_kernel kernel;
  CHECK_HAS(test::problem(kept_in(dir, kernel, 1)), "another process is writing");
  std::filesystem::remove(dir / "runs.jsonl");
  CHECK_HAS(test::problem(tune_shapes(kernel, kernel.space(), kernel.shapes(), options)),
            "runs.jsonl: it was removed");
}

TEST_CASE("a table reads back from its JSON, and its CSV keeps text as text") {
  const test::folder dir;
  REQUIRE(write_dispatch(dir.path(), awkward_table()));
  const auto read = pleach::read_dispatch(dir / "dispatch.json");
  CHECK(pleach::detail::dispatch_json(read.value()) == dir.read("dispatch.json"));
  CHECK(read->at({{"layout", "nn"}, {"m", 8}}) == awkward_table().kernels[1]);
  const std::string csv = dir.read("dispatch.csv");
  CHECK_HAS(csv, R"("m","layout","tile","class","x","on",kernel,weight,speedup,)");
  CHECK_HAS(csv, "\n8,\"nn\",,\"'=1+1\",0.5,false,1,1,1,,,measured,\"a GPU");
  CHECK_HAS(csv, "\n512,\"nn\",3,7,2,true,2,3,2,1.5,2.5,measured,");
  CHECK_HAS(csv, "\n,,1,\"a\"\"b\",1,true,0,,,,,measured,");

  std::string edited = dir.read("dispatch.json");
  pleach::detail::replace_all(edited, "\"kernel\": 2", "\"kernel\": 3");
  CHECK_HAS(test::problem(pleach::read_dispatch(dir.write("edited.json", edited))),
            "edited.json: the shape 'm=512 layout=nn': its kernel is not there");
  CHECK_HAS(test::problem(write_dispatch(dir.path(), pleach::dispatch_table{})),
            "it has no kernels");
}

TEST_CASE("the exported header compiles alone, and answers as the table does") {
  const test::folder dir;
  const pleach::dispatch_table table = awkward_table();
  REQUIRE(write_dispatch(dir.path(), table, "my gemm"));
  dir.write("use.cpp", R"(#include "dispatch.hpp"
    #include <cstdio>
    #include <initializer_list>
    static_assert(tuned::k_my_gemm(8, "nn").k_class == "=1+1" && tuned::k_my_gemm(9, "nn").k_tile == 1);
    int main() {
      for (const char* layout : {"nn", "nt", "tt"})
        for (int m = 0; m < 600; m += 4) std::printf("%g ", tuned::k_my_gemm_nearest(m, layout).k_x);
    })");
  const auto built = pleach::run_process({"c++", "-std=c++17", "-Wall", "-Wextra", "-Wshadow",
                                          "-Wconversion", "-Werror", "use.cpp", "-o", "use"},
                                         {.dir = dir.path()});
  REQUIRE_MESSAGE(!built.failure, built.err);
  std::string expected;
  for (const char* layout : {"nn", "nt", "tt"}) {
    for (int m = 0; m < 600; m += 4)
      expected +=
          pleach::detail::short_text(table.nearest({{"m", m}, {"layout", layout}})["x"]) + " ";
  }
  CHECK(pleach::run_process({(dir / "use").string()}).out == expected);
  CHECK_HAS(expected, "0.5 0.5 2 2");
}

TEST_CASE("an untuned shape gets a kernel that the constraints allow, in the header too") {
  const test::folder dir;
  pleach::dispatch_table table = awkward_table();
  std::string source = "#include <cstdio>\n#include <initializer_list>\n";
  std::string calls;
  std::string expected;
  std::size_t number = 0;
  for (const char* constraint :
       {"m % tile == 0", "m // 100 != tile", "not (m > 300 and tile == 3)",
        "layout == 'nn' or not on", "layout in ['nn', 'tt'] and m not in [4, 12]",
        "8 < m * x <= 2 ** 9", "64 / (m - 8) > 0.2", "(m & 7) == 0 if on else m >> 2 < 9",
        "max(m, 100) - abs(x - m) < min([50, m])", "tile is None or m > 400"}) {
    table.constraints = {constraint};
    const std::string name = "t" + std::to_string(number++);
    REQUIRE(write_dispatch(dir / name, table, name));
    source += "#include \"" + name + "/dispatch.hpp\"\n";
    calls +=
        R"(for (const char* layout : {"nn", "nt", "tt"}) for (int m = 4; m < 600; m += 4) std::printf("%g ", tuned::k_)" +
        name + "_nearest(m, layout).k_x);\n";
    const pleach::dispatch_table read = pleach::read_dispatch(dir / name / "dispatch.json").value();
    std::size_t moved = 0;
    for (const char* layout : {"nn", "nt", "tt"}) {
      for (int m = 4; m < 600; m += 4) {
        const pleach::configuration sizes{{"m", m}, {"layout", layout}};
        expected += pleach::detail::short_text(read.nearest(sizes)["x"]) + " ";
        moved += read.nearest(sizes) != awkward_table().nearest(sizes) ? 1U : 0U;
      }
    }
    CHECK_MESSAGE(moved > 0, std::string(constraint));
  }
  dir.write("use.cpp", source + "int main() {\n" + calls + "}\n");
  const auto built = pleach::run_process({"c++", "-std=c++17", "-Wall", "-Wextra", "-Wshadow",
                                          "-Wconversion", "-Werror", "use.cpp", "-o", "use"},
                                         {.dir = dir.path()});
  REQUIRE_MESSAGE(!built.failure, built.err);
  CHECK(pleach::run_process({(dir / "use").string()}).out == expected);

  table.constraints.clear();
  table.allows = [](const auto& sizes, const auto& /*any*/) { return sizes["m"] != 500; };
  CHECK(table.nearest({{"m", 500}, {"layout", "nn"}}) == table.kernels[0]);
  CHECK(table.nearest({{"m", 504}, {"layout", "nn"}}) == table.kernels[2]);
  REQUIRE(write_dispatch(dir.path(), table));
  CHECK(pleach::read_dispatch(dir / "dispatch.json")->nearest({{"m", 500}, {"layout", "nn"}}) ==
        table.kernels[0]);
}

TEST_CASE(
    "a shape's cheap runs go on until its interval is of use, and a critic can veto its choice") {
  pleach::random_source random(1);
  double now = 0;
  const auto time = [&](const pleach::state& s) {
    now += 0.003;
    return std::exp(0.2 * random.normal()) / s["tile"];
  };
  const pleach::space tiles{{"tile", {1, 4, 16}}};
  const pleach::shapes_options options{.host = {.now = [&] { return now; }}};
  const pleach::dispatch_table::entry row =
      tune_shapes(time, tiles, {{{{"m", 1}}}}, options)->entries[0];
  CHECK(row.confirmed);
  CHECK(row.speedup.value().high.value() / row.speedup->value < 1.06);

  struct no_large_tiles {
    static pleach::ruling review(const pleach::trial_evidence& e) {
      return e.trial.action().payload["tile"] > 4 ? pleach::ruling::reject("too large")
                                                  : pleach::ruling::approve();
    }
  };
  CHECK(
      tune_shapes(time, tiles, {{{{"m", 1}}}}, options, no_large_tiles{})->at({{"m", 1}})["tile"] ==
      4);
}
