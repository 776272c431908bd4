"""Uses each documented subcommand, flag and key of a release.

usage: command_line.py BUILD [TEST...], where BUILD holds pleach and pleach-xdna2
"""

import gzip
import json
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1]).resolve()
BEST = {"tile": 32, "mode": "fused"}
ESTIMATE = "value low high"
TIMINGS = "tile,status,time_ms,time_std_ms,cost_ms\n8,ok,3,0,1\n16,ok,2,0,1\n64,runtime_error,,,1\n"


class Case(unittest.TestCase):
    """Works in a copy of stored/v1, for its bench.sh, its spec and its study."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name) / "inputs"
        shutil.copytree(HERE / "stored" / "v1", self.dir)

    def write(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (self.dir / name).write_text(text)

    def load(self, name):
        return json.loads((self.dir / name).read_text())

    def command(self, line, status=0):
        program, *arguments = line.split()
        ran = subprocess.run(
            [BUILD / program, *arguments], cwd=self.dir, capture_output=True, text=True, timeout=600
        )
        self.assertEqual(ran.returncode, status, f"{line}\n{ran.stdout}\n{ran.stderr}")
        return ran

    def output(self, line, status=0):
        ran = self.command(f"{line} --json", status)
        return json.loads(ran.stdout, parse_constant=self.fail)

    def has(self, document, fields):
        self.assertEqual([name for name in fields.split() if name not in document], [])

    def exist(self, folder, names):
        missing = [name for name in names.split() if not (self.dir / folder / name).exists()]
        self.assertEqual(missing, [])

    def write_spec(self, **keys):
        """The stored spec with these keys. None takes a key out."""
        spec = self.load("spec.json") | {"max_trials": 40} | keys
        self.write("changed.json", {k: v for k, v in spec.items() if v is not None})

    def tune(self, status=0, **keys):
        self.write_spec(**keys)
        return self.output("pleach tune changed.json --dir run", status)

    def dry_run(self, **keys):
        self.write_spec(**keys)
        out = self.output("pleach tune changed.json --dry-run")
        self.assertIsNone(out["failure"])
        return out


class Tune(Case):
    def test_a_campaign_gives_every_field_and_file(self):
        credit = {"budget": 8, "pairs": 2, "tolerance": 0.02}
        self.write_spec(build=["true", "{dir}"], credit=credit)
        out = self.output("pleach tune changed.json --dir run --knowledge known")
        self.has(out, "kept reverted crashed note metrics front")
        self.has(out["speedup"], ESTIMATE)
        self.assertEqual(out["best"], BEST)
        self.assertAlmostEqual(out["speedup"]["value"], 4)
        self.assertEqual((out["baseline_figure"], out["best_figure"]), (60, 15))
        self.assertEqual((out["stop"], out["origin"]), ("exhausted", "modelled"))
        self.assertTrue(out["checked"])
        self.has(out["credit"], "players banzhaf shapley pairs method")
        self.has(out["credit"], "smallest smallest_speedup subsets failed_subsets")
        self.has(out["credit"]["changes"][0], "parameter still_gives pays in_smallest")
        self.exist("run", "journal.jsonl credit.json credit.jsonl best.json best.sh best.hpp")
        self.has(self.load("run/best.json"), "parameters speedup origin env build run")
        self.assertIn("k_tile", (self.dir / "run/best.hpp").read_text())
        self.assertTrue(list((self.dir / "known").glob("*.json")))
        self.has(self.load("run/credit.json"), "best smallest changes failed_subsets_count_as")
        script = ". run/best.sh && pleach_build && pleach_run"
        sourced = subprocess.check_output(["sh", "-c", script], cwd=self.dir)
        self.assertEqual(json.loads(sourced), {"ms": 15})
        self.assertEqual(self.output("pleach tune changed.json --dir run")["best"], BEST)

    def test_limits_hold_a_faster_state_back(self):
        out = self.tune(
            parameters={"size": [1, 2, 3]},
            check=None,
            measure=["sh", "-c", 'echo "{\\"rate\\": $0, \\"memory\\": $0}"', "{size}"],
            metric={"name": "rate", "goal": "max", "origin": "recorded"},
            limits={"memory": {"min": 0.5, "max": 2.5}},
            credit=False,
        )
        self.assertEqual(out["best"], {"size": 2})
        self.assertEqual(out["metrics"], {"memory": 2})
        self.has(out["front"][0], "parameters speedup metrics within_limits")
        self.assertFalse(out["checked"])
        self.assertIsNone(out["credit"])

    def test_budgets_stop_a_campaign_by_name(self):
        for stop, keys in {
            "trials": {"max_trials": 1},
            "time": {"max_time_s": 1e-6},
            "target": {"target": 50},
            "plateau": {"plateau": 1, "baseline": BEST},
        }.items():
            with self.subTest(stop):
                shutil.rmtree(self.dir / "run", ignore_errors=True)
                self.assertEqual(self.tune(credit=False, **keys)["stop"], stop)

    def test_exit_statuses(self):
        out = self.tune(status=1, check=["false"])
        self.assertEqual((out["best"], out["stop"]), (None, "baseline_failed"))
        self.write_spec(no_such_key=1)
        refusal = self.command("pleach tune changed.json --dry-run", status=2).stderr
        self.assertIn("changed.json", refusal)
        self.assertIn("no_such_key", refusal)
        self.command("pleach no-such-command", status=2)
        self.command("pleach --help")
        self.command("pleach --version")

    def test_a_run_goes_on_under_new_budgets_but_not_a_new_seed(self):
        self.tune(credit=False, max_trials=1)
        self.assertEqual(self.tune(credit=False)["best"], BEST)
        self.write_spec(credit=False, seed=2)
        self.command("pleach tune changed.json --dir run", status=2)


class Spec(Case):
    def test_a_dry_run_gives_every_field(self):
        self.write("shares.json", {"gemm_kernel": 3, "other": 1})
        gemm = {"parameters": ["tile"], "bottlenecks": ["gemm"], "kind": "kernel"}
        out = self.dry_run(groups={"gemm": gemm}, profile=["cat", "shares.json"])
        self.has(out, "noise metrics build_s check_s sample_s")
        self.has(out["modelled_s"], "least most")
        self.assertEqual(out["baseline_figure"], 60)
        self.assertAlmostEqual(out["shares"]["gemm"], 0.75)

    def test_only_two_keys_are_required_and_comments_are_allowed(self):
        self.write("least.json", '// one\n{"parameters": {"a": [1, 2]}, "measure": ["true"]}')
        self.assertEqual(self.output("pleach tune least.json --dry-run")["configurations"], 2)

    def test_forms_of_parameters_and_constraints(self):
        self.dry_run(
            parameters={
                "tile": {"min": 8, "max": 64, "step": 8, "log": True},
                "mode": ["plain", 2, True],
                "flags": [None, "", "-O3", ["-O3", "-flto"]],
                "named": {"values": {"off": [], "fast": ["-a", "-b"]}},
                "damping": {"min": 0.1, "max": 2.0, "when": "tile > 8"},
                "real": {"min": 1, "max": 2, "type": "real"},
                "unroll": {"values": [1, 2], "when": "mode == 'plain'"},
            },
            baseline={"tile": 16},
            constraints=[
                "0 < (tile + 1 - 1) * 2 / 2 // 1 % 1000 <= 2 ** 6",
                "((tile & 255 | 0) ^ 0) << 1 >> 1 == tile",
                "tile in [8, 16] and tile not in [24] or not flags is None",
                "(min(tile, 1) if tile > 0 else max(abs(tile), 1)) != 0",
            ],
        )

    def test_a_t1_file_and_warm_tables(self):
        tile = {"Name": "tile", "Type": "int", "Values": "[8, 16]", "Default": 16}
        self.write("t1.json", {"ConfigurationSpace": {"TuningParameters": [tile]}})
        self.write("other.csv", TIMINGS)
        measure = ["sh", "bench.sh", "{tile}", "plain"]
        out = self.dry_run(parameters="t1.json", warm=["other.csv"], check=None, measure=measure)
        self.assertEqual(out["baseline_figure"], 40)

    def test_commands_and_placeholders(self):
        self.write("score.json", {"results": {"acc": 0.9}})
        self.write("shares.json", {"gemm": 1})
        row = {"name": "gemm", "run_name": "gemm", "real_time": 7, "time_unit": "ns", "size": 2}
        self.write("rows.json", {"context": {}, "benchmarks": [row]})
        tolerance = dict.fromkeys(["absolute", "of_scale", "relative", "mean_rel_l1", "bias"], 0.1)
        out = self.dry_run(
            launcher=["env"],
            env={"TILE": "{tile}"},
            slots=[{"env": {"DEVICE": "0"}, "port": 8001}, {"env": {"DEVICE": "1"}, "port": 8002}],
            workers=3,
            build=["cp", "{spec_dir}/rows.json", "{dir}/built.json"],
            check=["sh", "-c", "test $TILE$DEVICE = 80", ["{port}", "{{tile}}"]],
            outputs=["echo", "1", "2", "3"],
            tolerance=tolerance | {"pearson": 0.9, "cosine": 0.9},
            accuracy={
                "command": ["cp", "score.json", "score{slot}.json"],
                "file": "score{slot}.json",
                "name": "results.acc",
                "goal": "max",
                "tolerance": 0.01,
            },
            profile={"command": ["cp", "shares.json", "p{slot}.json"], "file": "p{slot}.json"},
            measure=["sh", "-c", "cp $0 $1", "{dir}/built.json", "out{slot}.json", "{seed}"],
            metric={
                "name": "real_time",
                "row": "gem*",
                "goal": "min",
                "file": "out{slot}.json",
                "workload": ["size"],
                "origin": "measured",
            },
        )
        self.assertAlmostEqual(out["baseline_figure"], 7)

    def test_budgets_and_machines(self):
        pairs = {"warmup": 1, "min_pairs": 4, "max_pairs": 8, "final_pairs": 4, "retries": 1}
        gains = {"min_gain": 0.01, "alpha": 0.02, "screen_gain": 0.05, "max_speedup": 20}
        names = dict.fromkeys(["workload", "family", "hardware", "instruction_set"], "none")
        self.dry_run(
            timeout_s=60,
            build_timeout_s=120,
            memory_mb=512,
            protected=["bench.sh", "source"],
            measurement=pairs | gains,
            knowledge=names | {"versions": {"formula": "1"}},
            credit={"failed_subsets": "leave_out"},
            slurm={"jobs": 2, "sbatch": ["--gres=gpu:1"], "poll_s": 1, "program": "/bin/true"},
        )

    def test_a_server_and_its_tokens(self):
        server = [sys.executable, str(HERE.parent / "support" / "stand_in.py"), "{port}", "plain"]
        serve = {"command": server, "timeout_s": 60, "grace_s": 1, "warmup": 0, "runs": 1}
        request = {"prompts": ["a"], "model": "m", "path": "/v1/completions", "max_tokens": 3}
        gate = {"top": 2, "sure": 0.6, "max_logprob_error": 0.4, "mean_logprob_error": 0.1}
        self.dry_run(serve=serve | {"ready": "/health"}, tokens=request | gate)
        self.dry_run(serve=serve | {"ready": ["true"]})


class Agents(Case):
    def setUp(self):
        super().setUp()
        self.study = self.load("study.json")
        self.workload = self.study["trajectories"]["recorded"]["workload"]
        self.workload["source"]["task"] = "Make the number small."
        roles = ["specialist", "planner", "coder", "summariser", "dummy_plan", "patch_form"]
        self.prompts = dict.fromkeys([*roles, "advisor"], "Be brief.")

    def test_a_model_changes_code(self):
        agents = {
            "domains": [
                *["kernel", "framework", "compiler", "communication", "dispatch"],
                {"name": "numbers", "mandate": "Numbers.", "bottlenecks": ["*"]},
            ],
            "at_once": 1,
            "rounds": 1,
            "repairs": 1,
            "max_tokens": 100_000,
            "advise": True,
            "tools": {"useful": {"command": ["echo", "a hint"]}},
            "policy": "study/policy.json",
            "planner": {"replies": "answers.jsonl"},
            "prompts": self.prompts,
        }
        model = {"command": ["sh", "-c", "echo 50 > k.txt"]}
        self.write("agents.json", self.workload | {"model": model, "agents": agents})
        out = self.output("pleach tune agents.json --dir run")
        self.assertAlmostEqual(out["speedup"]["value"], 2)
        self.exist("run", "best.patch replies.jsonl")
        self.assertEqual((self.dir / "source/k.txt").read_text(), "100\n")

    def test_every_key_of_a_study_is_read(self):
        self.write("workload.json", self.workload)
        patience = {"key_variable": "PLEACH_UNSET_KEY", "timeout_s": 5, "patience_s": 1}
        # A dry run calls no model, so nothing connects.
        chat = {"url": "http://127.0.0.1:8080/v1", "name": "m"}
        sampling = {"max_tokens": 64, "temperature": 0.5, "extra": {"top_p": 1}}
        imported = {"from": "programs.json", "file": "k.txt", "bucket": 2}
        grown = {"generate": {"generations": 1, "children": 2, "population": 2}}
        frozen = {"workload": "workload.json", "programs": 2, "generations": [0, 1]}
        study = {
            "trajectories": {"imported": imported | frozen, "grown": grown | frozen},
            "models": {
                "a": chat | sampling | patience | {"api": "openai"},
                "b": chat | {"api": "anthropic"},
                "c": patience | {"command": ["cat", "{spec_dir}/answers.jsonl"]},
            },
            "tools": {
                "debugger": {"form": "raw"},
                "analyzer": {"form": "formatted", "compiler": ["c++", "-O2"], "keep": ["loop"]},
                "profiler": {"form": "summarised"},
                "mine": {"form": "off", "command": ["true"]},
            },
            "samples": 2,
            "repeats": 2,
            "fast": 1.2,
            "against_parent": True,
            "exclusive": True,
            "max_coalitions": 32,
            "conditions": ["P+F", "P+S", "P+NF", "NP+F", "NP+S", "NP+NF", "DP", "P+RF"],
            "transfers": [{"planner": "a", "coder": "b"}],
            "summariser": "c",
            "prompts": self.prompts,
            "max_tokens": 1000,
            "seed": 1,
            "workers": 2,
        }
        self.write("every.json", study)
        self.output("pleach study every.json --dry-run")

    def test_a_study_gives_every_field_and_file(self):
        self.write("more.json", self.study | {"conditions": ["DP"]})
        out = self.output("pleach study more.json --dir run")
        self.has(out, "origin fast differences calls")
        self.assertEqual(out["players"], ["useful", "idle"])
        self.has(out["games"][0], "trajectory model metric generation banzhaf shapley pairs")
        self.has(out["conditions"][0]["share"], ESTIMATE)
        self.exist("run", "study.json episodes.jsonl tables policy.json replies.jsonl frozen.jsonl")

    def test_trajectory(self):
        out = self.output("pleach trajectory programs.json --bucket 2")
        self.assertEqual(out["programs"], 3)
        self.assertEqual((out["best"]["id"], out["best"]["score"]), ("1", -90))
        self.has(out["generations"][0], "generation programs failed with_code")
        self.assertAlmostEqual(self.output("pleach trajectory campaign")["best"]["score"], 4)


class Files(Case):
    def test_report(self):
        for run in ["campaign", "pipeline", "study"]:
            out = self.output(f"pleach report {run}")
            self.assertEqual((out["csv"], out["dot"]), (None, None))
            self.exist(run, "report.html")
        out = self.output("pleach report campaign --out page.html --csv rows.csv --dot tree.dot")
        self.assertEqual(Path(out["report"]).name, "page.html")
        self.exist(".", "page.html rows.csv tree.dot")

    def test_replay(self):
        self.write("space.csv", TIMINGS)
        (self.dir / "other.gz").write_bytes(gzip.compress(TIMINGS.encode()))
        warm = "--warm other.gz --warm space.csv"
        out = self.output(f"pleach replay space.csv --budget 3 --seed 5 --runs 2 {warm}")
        self.assertEqual([run["seed"] for run in out["runs"]], [5, 6])
        self.has(out["runs"][0], "rows best_time_ms")
        self.assertEqual(out["runs"][0]["best"], {"tile": 16})
        self.assertEqual((out["optimum_time_ms"], out["mean_fraction"]), (2, 1))
        self.has(out["importance"][0], "parameters share")

    def test_attribute(self):
        worths = {"00": 0, "10": 1, "01": 2, "11": 4}
        rows = [
            f"{bits},{worth * unit},{unit},{group}"
            for bits, worth in worths.items()
            for unit in (1, 2, 3)
            for group in ("early", "late")
        ]
        self.write("game.csv", "\n".join(["coalition,value,unit,group", *rows]))
        flags = "--out plots --players a,b --simultaneous --width 0.5 --mobius 2"
        out = self.output(f"pleach attribute game.csv {flags}")
        game = out["games"][0]
        self.assertEqual(out["players"], ["a", "b"])
        self.assertEqual((game["group"], game["method"]), ("early", "exact"))
        self.assertAlmostEqual(game["banzhaf"][0]["value"], 3)
        self.has(game, "mobius more_units")
        self.has(game["shapley"][0], ESTIMATE)
        self.has(game["pairs"][0], "i j sigma banzhaf_interaction shapley_interaction")
        self.exist("plots", "attribution.json attribution.csv groups.svg")

    def test_attribute_with_a_coalition_missing(self):
        self.write("game.csv", "coalition,value\nnone,fail\na,pass\nb,fail\na+b,pass\nc,fail\n")
        for estimator in ["regression", "sample_reuse"]:
            out = self.output(f"pleach attribute game.csv --estimator {estimator} --out plots")
            self.assertEqual(out["games"][0]["method"], "estimated")
        self.exist("plots", "banzhaf.svg pairs.svg")

    def test_profile(self):
        header = "Name,Calls,TotalDurationNs,AverageNs,Percentage"
        self.write("stats.csv", f"{header}\nnorm,1,100,100,25\ngemm,3,300,100,75\n")
        largest = self.output("pleach profile stats.csv --top 1")["kernels"][0]
        expected = {"name": "gemm", "calls": 3, "total_ns": 300, "share": 0.75}
        self.assertEqual({key: largest[key] for key in expected}, expected)

    def test_metric(self):
        self.write("result.json", {"time": {"ms": 2}})
        row = self.output("pleach metric result.json --name time.ms")["rows"][0]
        self.has(row, "row failure")
        self.assertEqual(row["figure"], 2)

    def write_array(self, name, numbers):
        header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({len(numbers)},), }}\n"
        start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()
        (self.dir / name).write_bytes(start + struct.pack(f"<{len(numbers)}d", *numbers))

    def test_gate(self):
        self.write_array("reference.npy", [1, 2, 3])
        self.write_array("near.npy", [1.002, 2.004, 3.006])
        gate = "pleach gate near.npy reference.npy"
        out = self.output(gate)
        self.has(out, "reason max_abs max_rel mean_rel_l1 bias scale_bias pearson cosine")
        self.assertTrue(out["pass"])
        self.assertFalse(self.output(f"{gate} --fp32", status=1)["pass"])
        limits = "--absolute 1 --of-scale 1 --relative 1 --mean-rel-l1 1 --bias 1"
        self.command(f"{gate} --fp32 {limits} --pearson 0.5 --cosine 0.5")
        self.command("pleach gate missing.npy reference.npy", status=2)


class Xdna2(Case):
    def test_deploy_and_status(self):
        self.write("model.json", {"replies": "answers.jsonl"})
        flags = "--context 256 --knowledge known --specialist model.json"
        out = self.output(f"pleach-xdna2 deploy --dir run --until 0 {flags}")
        self.assertTrue(out["stages"][0]["evidence"]["pass"])
        self.exist("run", "work pipeline.json plan.md issues.md performance.md lessons.md")
        self.has(self.output("pleach-xdna2 status --dir run")["stages"][0], "name evidence")

        self.output("pleach-xdna2 deploy --dir run --context 256")
        self.assertEqual(self.load("run/deployment.json")["origin"], "modelled")

    def test_a_model_and_its_reference_are_asked_for(self):
        ran = self.command("pleach-xdna2 deploy source --reference source --dir run", status=2)
        self.assertIn("config.json", ran.stderr)

    def test_skills(self):
        self.output("pleach-xdna2 skills exported")
        self.exist("exported", "norm-epsilon/SKILL.md")

    def test_the_cost_model(self):
        columns = "id,kernel,method,dtype_out,M,K,N,tile_m,tile_k_l2,tile_k_l1,tile_n,herd_x,herd_y"
        rows = [
            f"{i},gemm,drain,bf16,{256 * i},512,512,32,64,32,64,4,4,{100 * i}" for i in range(1, 9)
        ]
        self.write("rows.csv", "\n".join([f"{columns},latency_us", *rows]))
        row = self.output("pleach-xdna2 predict rows.csv")["rows"][0]
        self.has(row, "id legal rule")
        self.assertGreater(row["modelled_us"], 0)
        self.has(self.output("pleach-xdna2 calibrate rows.csv"), "kernels median_error")
        self.assertGreaterEqual(len(self.output("pleach-xdna2 table")["models"]), 9)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
