// Faults are put into a real workspace, which the program really builds.
#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

using pleach::detail::json;

struct deployment {
  test::folder dir;
  std::string run = "run";

  [[nodiscard]] test::invocation xdna2(const std::vector<std::string>& arguments) const {
    return test::run_program(PLEACH_XDNA2, dir, arguments);
  }

  [[nodiscard]] json deploy(const char* until, std::vector<std::string> more = {}) const {
    more.insert(more.begin(),
                {"deploy", "--dir", run, "--until", until, "--knowledge", "known", "--json"});
    const test::invocation ran = xdna2(more);
    json out = ran.json();
    out["status"] = ran.status;
    return out;
  }

  void inject(const std::string& file, const std::string& right, const std::string& wrong) const {
    if (!exists(dir / run)) static_cast<void>(deploy("0"));
    std::string text = dir.read(run + "/work/" + file);
    dir.write(run + "/work/" + file, text.replace(text.find(right), right.size(), wrong));
  }

  static std::string symptom(const json& out) { return out["issues"].back()["symptom"]; }
};

}  // namespace

TEST_CASE_FIXTURE(deployment,
                  "other architectures and damaged files are refused before anything runs") {
  const auto refusal = [&](const std::string& patch) {
    json config = json::parse(
        R"({"model_type": "llama", "num_hidden_layers": 1, "num_attention_heads": 1, "hidden_size": 64, "intermediate_size": 64, "vocab_size": 2})");
    config.merge_patch(json::parse(patch));
    dir.write("m/config.json", config.dump());
    return xdna2({"deploy", "m", "--dir", run}).err;
  };
  const auto weights = [&](const std::string& header) {
    dir.write("m/model.safetensors",
              static_cast<char>(header.size()) + std::string(7, '\0') + header + "1234");
  };
  CHECK_HAS(refusal(R"({"model_type": "mixtral", "num_local_experts": 8})"), "mixture of experts");
  CHECK_HAS(refusal(R"({"sliding_window": 4096})"), "sliding-window");
  CHECK_HAS(refusal(R"({"rope_scaling": {"type": "yarn"}})"), "'yarn' is not supported");
  CHECK_HAS(refusal("{}"), "model.safetensors: No such file");
  weights(R"({"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}})");
  CHECK_HAS(refusal("{}"), "cut short");
  weights(
      R"({"model.embed_tokens.weight": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}})");
  CHECK_HAS(refusal("{}"), "config.json implies (2, 64)");
  CHECK(!exists(dir / run));
}

TEST_CASE_FIXTURE(deployment, "merging takes a Llama block from 15 kernels to 3 dispatches") {
  const json first = xdna2({"table", "--json"}).json()["models"][0];
  CHECK((first["kernels"] == 15 && first["dispatches"] == 3));
}

TEST_CASE_FIXTURE(deployment,
                  "the cost model is the fit to the recorded timings, all of which are legal" *
                      doctest::skip(test::data_folder() == nullptr)) {
  const std::string rows = std::string(test::data_folder()) + "/xdna2/strix.csv";
  const json fit = xdna2({"calibrate", rows, "--json"}).json(),
             predicted = xdna2({"predict", rows, "--json"}).json()["rows"];
  CHECK(fit["median_error"] <= 0.12);
  CHECK((fit["kernels"]["gemm"]["worst_error"] <= 0.4 &&
         fit["kernels"]["gemv"]["worst_error"] <= 0.4));
  CHECK(std::all_of(predicted.begin(), predicted.end(),
                    [](const json& r) { return r["legal"] == true; }));
  const auto gemv = fit["kernels"]["gemv"]["weights"].get<std::vector<double>>();
  const auto row = std::find_if(predicted.begin(), predicted.end(),
                                [](const json& r) { return r["id"] == "121"; });
  CHECK((*row)["modelled_us"].get<double>() ==
        doctest::Approx(gemv[0] + gemv[1] * 2e-6 * 2048 * 2048).epsilon(1e-3));
}

TEST_CASE_FIXTURE(
    deployment,
    "Qwen3 fails without a norm for heads, and a recorded specialist's patch takes it through" *
        doctest::test_suite("statistics")) {
  const std::string call = "    rms_norm(x, gain, epsilon, y);\n",
                    stub = "    backend::head_norm(x, gain, epsilon, y);\n";
  inject("dataflow.cpp", call, stub);
  CHECK(symptom(deploy("7", {"seeded:qwen3"})) ==
        "head_norm of rows: the back end has no such kernel");
  dir.write("recorded.jsonl", json{{"when", "no such kernel"},
                                   {"text", "dataflow.cpp\n<<<<<<< SEARCH\n" + stub + "=======\n" +
                                                call + ">>>>>>> REPLACE\n"}}
                                  .dump());
  dir.write("model.json", R"({"replies": "recorded.jsonl"})");
  const json out = deploy("7", {"seeded:qwen3", "--specialist", "model.json", "--no-sandbox"});
  CHECK(out["issues"][0]["fixed_by"] == "a specialist's patch");
  CHECK(out["pass"] == true);
  CHECK(out["plan"]["dispatches"]["prefill"].size() == 3);
}

TEST_CASE_FIXTURE(deployment,
                  "a run that was begun before a file was built in is given that file") {
  inject("dataflow.cpp", "#include", "// mine\n#include");
  remove_all(dir / "run/work/iron");
  CHECK(deploy("0")["status"] == 0);
  CHECK(exists(dir / "run/work/iron/gemm.py"));
  CHECK_HAS(dir.read("run/work/dataflow.cpp"), "// mine");
}

TEST_SUITE("kernels") {
  TEST_CASE_FIXTURE(deployment,
                    "the hardware's own exp2 fails attention, and so do sums that nothing zeroes") {
    for (int use = 0; use < 2; ++use)
      inject("row_kernels.cpp", "accurate_exp2(", "aie::exp2<bfloat16>(");
    CHECK(deploy("1")["issues"][0]["fixed_by"] == "the skill accurate-exp2");
    inject("dataflow.cpp", "mine.tile.run(zero_sums, mine.sums.data, narrow(mine.sums.size));", "");
    CHECK_HAS(symptom(deploy("1")), "gemm of one tile");
  }

  TEST_CASE_FIXTURE(deployment, "debug skills repair five faults that are there at once") {
    inject("dataflow.cpp", "stack_bytes = 1024", "stack_bytes = 1056");
    inject("row_kernels.cpp", "mean + epsilon", "mean + 1e-6F");
    inject("dataflow.cpp", "position + at / width", "at / width");
    inject("matrix_kernels.cpp", "aie::set_rounding(aie::rounding_mode::conv_even);", "");
    inject("dataflow.cpp", "name + \"@\" + std::to_string(layer)", "name");
    const json out = deploy("3");
    std::string skills;
    for (const json& issue : out["issues"])
      skills += issue["stage"].get<std::string>() + ": " + issue.value("fixed_by", "no one") + "\n";
    CHECK(skills ==
          "each kernel: the skill stack-alignment\neach kernel: the skill norm-epsilon\neach "
          "kernel: the skill decode-position\n"
          "each kernel: the skill rounding-mode\nall layers: the skill buffer-per-layer\n");
    const double error = out["stages"][1]["evidence"]["figures"]["gemm_error"];
    CHECK((error > 9.0e-3 && error < 9.8e-3));
  }

  TEST_CASE_FIXTURE(deployment,
                    "an unknown fault stops for a person, and once mended is repaired unaided") {
    inject("dataflow.cpp", "{{high, stride}, {wide, 1}}, all()",
           "{{high, wide}, {wide, 1}}, all()");
    const json stopped = deploy("1");
    CHECK(stopped["status"] == 1);
    CHECK_HAS(symptom(stopped), "gemm of one tile");
    CHECK_HAS(xdna2({"status", "--dir", run}).out, "each kernel: FAILED");
    inject("dataflow.cpp", "{{high, wide}, {wide, 1}}, all()",
           "{{high, stride}, {wide, 1}}, all()");
    CHECK(deploy("1")["issues"][0]["fixed_by"] == "a person");
    run = "next";
    inject("dataflow.cpp", "{{high, stride}, {wide, 1}}, all()",
           "{{high, wide}, {wide, 1}}, all()");
    CHECK_HAS(deploy("1")["issues"][0]["fixed_by"], "the skill learned-");
    inject("row_kernels.cpp", "= aie::invsqrt(mean", "= 1.02F * aie::invsqrt(mean");
    CHECK_HAS(symptom(deploy("1")), "rms_norm of rows");
  }

  TEST_CASE_FIXTURE(deployment,
                    "the audit fails forged claims, and a stale build that hides the wrong tile") {
    REQUIRE(deploy("6")["status"] == 0);
    const json honest = json::parse(dir.read("run/pipeline.json"));
    for (const std::string figure :
         {"limit_logit_cosine", "reference_digest", "weights_digest", "tokens", "logit_cosine"}) {
      json forged = honest;
      forged["stages"][6]["evidence"]["figures"][figure] = 0.5;
      dir.write("run/pipeline.json", forged.dump());
      CHECK_HAS(deploy("7")["stages"][7]["evidence"]["symptom"], figure + " was claimed as 0.5");
    }
    const auto libraries = [&] {
      std::vector<std::filesystem::path> found{
          std::filesystem::directory_iterator(dir / "run/build"), {}};
      std::erase_if(found, [](const auto& path) { return path.extension() != ".so"; });
      return found;
    };
    const std::filesystem::path good = libraries().at(0);
    inject("matrix_kernels.cpp", "tile_k = 32", "tile_k = 16");
    REQUIRE(deploy("1")["status"] == 1);
    for (const auto& path : libraries()) {
      if (path != good) copy(good, path, std::filesystem::copy_options::overwrite_existing);
    }
    const json out = deploy("7");
    CHECK(out["stages"][6]["evidence"]["pass"] == true);
    CHECK_HAS(out["stages"][7]["evidence"]["symptom"], "gemm");
    CHECK(out["status"] == 1);
  }

  TEST_CASE_FIXTURE(deployment, "a kernel that quietly runs on the CPU is caught") {
    inject("dataflow.cpp", "    const std::size_t m = a.size / k, n = b.size / k;\n",
           R"(const std::size_t m = a.size / k, n = b.size / k;
    for (std::size_t i = 0; i < m * n; ++i) {
      float sum = 0;
      for (std::size_t p = 0; p < k; ++p) sum += a.data[i / n * k + p] * b.data[p * n + i % n];
      c.data[i] = sum;
    }
    return;)");
    CHECK_HAS(symptom(deploy("3")), "the rest ran on the CPU");
  }
}
