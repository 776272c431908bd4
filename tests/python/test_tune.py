import enum
import json
import math
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pleach
import pytest

SPACE = {"tile": [8, 16, 32], "unroll": [1, 2, 4]}
COMMAND = Path(sys.executable).with_name("pleach")


def cost(config):
    return (1 + abs(math.log2(config["tile"] / 16))) * (1 + abs(math.log2(config["unroll"] / 2)))


def tune(measure=cost, space=SPACE, **keywords):
    return pleach.tune(measure, space, progress=False, **keywords)


def test_the_best_configuration_is_found_and_confirmed():
    seen = []
    found = tune(lambda c: seen.append(c) or cost(c), constraints=["tile * unroll <= 64"])
    assert found.best == {"tile": 16, "unroll": 2}
    assert found.speedup.low == pytest.approx(4) == found.speedup.high
    assert {"tile": 32, "unroll": 4} not in seen
    assert found.runs <= len(seen)
    assert "correctness was not checked" in str(found)


def test_a_rate_is_read_from_a_dict_and_held_to_its_limits():
    def measure(config):
        return {"speed": {"mean": np.float32(config["tile"])}, "mb": config["tile"] * 10, "on": "x"}

    found = tune(
        measure, {"tile": [8, 16, 32]}, metric="speed.mean", goal="max", limits={"mb": {"max": 200}}
    )
    assert (found.best, found.metrics) == ({"tile": 16}, {"mb": 160})


def test_a_dict_that_reports_a_failure_is_one():
    found = tune(lambda c: {"ms": 1 / c["n"], "ok": c["n"] < 4}, {"n": [1, 2, 4]}, metric="ms")
    assert (found.best, found.crashed) == ({"n": 2}, 1)


def test_values_may_be_any_objects():
    mode = enum.Enum("mode", "slow fast")
    space = {
        "shape": [(1, 2), (4, 4)],
        "mode": list(mode),
        "how": [max, min],
        "n": np.array([1, 2]),
        "k": range(3, 12, 4),
    }

    def measure(c):
        return c["how"](1, 2) * c["k"] / (c["shape"][0] * c["mode"].value * c["n"])

    found = tune(
        measure, space, baseline={"shape": (1, 2), "k": 7}, constraints="mode != 'slow' or n == 1"
    )
    assert found.best == {"shape": (4, 4), "mode": mode.fast, "how": min, "n": 2, "k": 3}


def test_an_exception_is_a_failed_candidate_with_its_traceback():
    def measure(config):
        if config["unroll"] == 2:
            raise KeyError("no such kernel")
        return cost(config)

    found = tune(measure)
    assert found.best["tile"] == 16
    failed = [t for t in found.trials if t.status == "crashed"]
    assert failed and all(t.config["unroll"] == 2 for t in failed)
    assert 'raise KeyError("no such kernel")' in failed[0].traceback


@pytest.mark.parametrize("isolate", [False, True])
@pytest.mark.parametrize("role", ["measure", "check", "profile", "score", "held_out"])
def test_the_baselines_own_exception_reaches_the_caller(role, isolate):
    def broken(config):
        raise ZeroDivisionError("mine")

    keywords = {
        "score": {"accuracy": pleach.Accuracy(broken, 0.1)},
        "held_out": {"accuracy": pleach.Accuracy(lambda c: 1, 0.1, held_out=broken)},
    }.get(role, {role: broken})
    with pytest.raises(ZeroDivisionError, match="mine"):
        tune(isolate=isolate, **keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"measure": lambda c: None}, "must return a number, not None"),
        ({"measure": lambda c: {"ms": 1}}, "metric= must name one of"),
        ({"measure": lambda c: -1}, "the baseline failed"),
        ({"check": lambda c: 0.3}, "check must return True, False"),
        ({"max_trails": 3}, "max_trails"),
        ({"goal": "fast"}, "goal"),
        ({"constraints": ["tlie < 3"]}, "tlie"),
        ({"constraints": [lambda c: True]}, "text of an expression"),
        ({"baseline": {"tile": 9}}, "baseline"),
        ({"space": {"tile": "abc"}}, "expected a list"),
        ({"measure": lambda c: {"t": 1}, "metric": "t", "limits": {"mb": {"max": 1}}}, "'mb'"),
        ({"parameters": {"x": [1]}}, "no keyword 'parameters'"),
        ({"timeout_s": 3}, "isolate"),
    ],
)
def test_a_mistake_is_named(keywords, message):
    with pytest.raises((pleach.Error, TypeError), match=message):
        tune(**keywords)


def test_a_wrong_candidate_is_never_kept():
    reference = np.linspace(1, 2, 50)
    found = tune(check=lambda c: pleach.gate(reference * (1 + (c["tile"] == 16)), reference))
    assert found.checked and found.best["tile"] != 16
    assert any("relative" in t.finding for t in found.trials if t.cause == "inaccurate")


@pytest.mark.parametrize("in_one_run", [False, True])
def test_accuracy_is_spent_and_held_out_data_have_the_last_word(in_one_run):
    losses = {"a": 0.1, "b": 0.2, "c": 0.6, "d": 3}

    def loss(config):
        return sum(losses[site] for site in losses if config[site] == 8)

    def measure(config):
        return {"ms": 10 - list(config.values()).count(8), "cosine": 1 - loss(config) / 1000}

    score = "cosine" if in_one_run else lambda c: measure(c)["cosine"]
    space = {site: [32, 8] for site in losses}
    found = tune(measure, space, metric="ms", accuracy=pleach.Accuracy(score, 0.001))
    assert found.best == {"a": 8, "b": 8, "c": 8, "d": 32}
    strict = pleach.Accuracy(score, 0.001, held_out=lambda c: 0.9 - 2 * loss(c) / 1000)
    assert tune(measure, space, metric="ms", accuracy=strict).best == {
        "a": 8,
        "b": 8,
        "c": 32,
        "d": 32,
    }


def test_groups_follow_a_profile_and_get_their_credit():
    def times(config):
        return {"attention": 80 / config["tile"], "gemm": 4 / config["unroll"]}

    groups = {"a": {"parameters": ["tile"], "bottlenecks": ["attention"]}}
    found = tune(lambda c: sum(times(c).values()), profile=times, groups=groups, credit=True)
    assert found.best == {"tile": 32, "unroll": 4}
    assert found.credit.still_gives["tile"].value == pytest.approx(11 / 3.5)


def test_groups_move_together_where_a_run_gives_its_parts():
    runs = []

    def measure(config):
        runs.append(config)
        parts = {"attention": 80 / config["tile"], "gemm": 4 / config["unroll"]}
        return {"ms": sum(parts.values()), "parts": parts}

    groups = {
        "a": {"parameters": ["tile"], "bottlenecks": ["attention"]},
        "b": {"parameters": ["unroll"], "bottlenecks": ["gemm"]},
    }
    assert tune(measure, metric="ms", groups=groups).best == {"tile": 32, "unroll": 4}
    first = next(config for config in runs if config != runs[0])
    assert first["tile"] != runs[0]["tile"] and first["unroll"] != runs[0]["unroll"]
    with pytest.raises(TypeError, match="each part"):
        tune(lambda config: {"ms": 1, "parts": {"gemm": "slow"}}, metric="ms")


def test_the_tradeoff_shows_what_a_wider_tolerance_would_buy(tmp_path):
    runs = []

    def measure(config):
        runs.append(config)
        return {"ms": config["bits"], "score": 1 - 0.1 / config["bits"]}

    def search():
        accuracy = pleach.Accuracy("score", tolerance=0.01)
        space = {"bits": [32, 16, 8, 4, 2]}
        return tune(measure, space, metric="ms", accuracy=accuracy, tradeoff=True, dir=tmp_path)

    found = search()
    assert [p.config["bits"] for p in found.tradeoff if p.is_best] == [8]
    assert [p.config["bits"] for p in found.tradeoff] == [32, 16, 8, 4, 2]
    for point in found.tradeoff:
        assert point.speedup.value == pytest.approx(32 / point.config["bits"])
        assert point.used == pytest.approx(10 / point.config["bits"] - 10 / 32)
    first = len(runs)
    assert search().tradeoff == found.tradeoff
    assert len(runs) - first < first / 10
    with pytest.raises(pleach.Error, match="needs 'accuracy' or 'limits'"):
        tune(tradeoff=True)


def test_the_knowledge_base_leads_a_second_search(tmp_path):
    space = {"tile": [2**i for i in range(1, 9)], "unroll": [1, 2, 4, 8, 16]}
    tune(space=space, knowledge_base=tmp_path)
    assert tune(space=space, knowledge_base=tmp_path, max_trials=6, seed=1).best == {
        "tile": 16,
        "unroll": 2,
    }


@pytest.mark.parametrize("isolate", [False, True])
def test_ctrl_c_returns_the_best_confirmed_configuration(isolate):
    lines = []

    def watch(line):
        lines.append(line)
        if " kept " in line:
            os.kill(os.getpid(), signal.SIGINT)

    found = pleach.tune(cost, SPACE, progress=watch, isolate=isolate)
    assert (found.stop, found.kept) == ("cancelled", 1)
    assert cost(found.best) < 4


def test_an_exit_inside_a_function_is_not_swallowed():
    with pytest.raises(SystemExit):
        tune(lambda c: cost(c) if c["tile"] == 8 else sys.exit(3))


def test_in_a_child_process_a_crash_or_a_hang_costs_one_trial():
    def measure(config):
        if config["n"] == 8:
            os.kill(os.getpid(), signal.SIGKILL)
        if config["n"] == 4:
            time.sleep(60)
        return 1 / config["n"]

    found = tune(measure, {"n": [1, 8, 4, 2]}, isolate=True, timeout_s=1)
    assert found.best == {"n": 2}
    findings = {t.config["n"]: t.finding for t in found.trials}
    assert "signal 9" in findings[8] and "within 1 s" in findings[4]


def test_other_threads_run_while_the_engine_thinks():
    turns = []
    stop = threading.Event()

    def count():
        while not stop.wait(0):
            turns.append(1)
            time.sleep(0)

    seen = set()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so only a released GIL lets the other thread run
    other = threading.Thread(target=count)
    other.start()
    try:
        space = {name: range(1, 99) for name in "abc"}
        tune(lambda c: seen.add(len(turns)) or sum(c.values()), space, max_trials=30)
    finally:
        stop.set()
        other.join()
        sys.setswitchinterval(interval)
    assert len(seen) > 1


def test_a_run_resumes_after_sigkill_and_the_command_reports_it(tmp_path):
    script = f"""
import os, sys, pleach
def measure(c):
    if sys.argv[1:] and c["tile"] == 32: os.kill(os.getpid(), 9)
    print(c)
    return abs(c["tile"] - 16) + c["unroll"]
print(pleach.tune(measure, {SPACE}, dir="run", seed=1).best)
"""

    def run(*arguments):
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)

    assert run(sys.executable, "-c", script, "die").returncode == -signal.SIGKILL
    begun = (tmp_path / "run/journal.jsonl").read_text()
    best = "{'tile': 16, 'unroll': 1}\n"
    assert run(sys.executable, "-c", script).stdout.endswith(best)
    assert (tmp_path / "run/journal.jsonl").read_text().startswith(begun)
    assert run(sys.executable, "-c", script).stdout.count("\n") == 4 + 1
    assert run(COMMAND, "report", "run").returncode == 0
    assert "9.00x faster" in (tmp_path / "run/report.html").read_text()
    assert json.loads((tmp_path / "run/best.json").read_text())["parameters"]["tile"] == 16


def test_a_run_is_not_resumed_under_another_tolerance(tmp_path):
    tune(dir=tmp_path, accuracy=pleach.Accuracy(lambda c: 1, 0.1))
    with pytest.raises(pleach.Error, match="begun with another"):
        tune(dir=tmp_path, accuracy=pleach.Accuracy(lambda c: 1, 0.01))


def test_noise_does_not_pass_for_a_gain():
    luck = random.Random(1)
    assert tune(lambda c: luck.lognormvariate(0, 0.05)).best == {"tile": 8, "unroll": 1}


def test_a_result_is_a_table_a_figure_and_a_page(tmp_path):
    found = tune(lambda c: len(c["name"]), {"name": ["</iframe><script>", "a"]})
    assert found.to_frame().loc[1, ["config.name", "status"]].tolist() == ["a", "kept"]
    assert found.plot().axes[0].lines[1].get_ydata()[-1] == pytest.approx(17)
    assert found._repr_html_().count("<") == 2
    assert "17.0x faster" in found.report(tmp_path / "r.html").read_text()


def test_the_readmes_example_runs(tmp_path):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    code = re.search(r"```python\n(.*?)```", readme, re.S)[1]
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "best " in ran.stdout


def test_the_baseline_is_best_if_every_candidate_is_too_inaccurate():
    accuracy = pleach.Accuracy(lambda c: c["bits"] / 32, 0.01)
    found = tune(lambda c: c["bits"], {"bits": [32, 8]}, accuracy=accuracy)
    assert (found.best, f"{found.speedup:.1f}") == ({"bits": 32}, "1.0")
    assert tune(lambda c: 1 / (c["bits"] - 8), {"bits": [32, 8]}).best is None


def test_ctrl_c_counts_even_if_a_framework_wraps_it():
    def measure(config):
        try:
            return cost(config) if config["tile"] == 8 else signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt as error:
            raise RuntimeError("the kernel was interrupted") from error

    assert tune(measure).stop == "cancelled"


def test_what_was_found_is_named_if_everything_begins_to_fail():
    lines = []

    def measure(config):
        return cost(config) / all(" kept " not in line for line in lines)

    with pytest.warns(UserWarning, match="the best was"), pytest.raises(ZeroDivisionError):
        pleach.tune(measure, SPACE, progress=lines.append)
