"""The eight stages with the stand-in's commands behind their gates.

PLEACH_MODEL may name a Hugging Face folder, in place of the seeded model.
"""

import json
import os
import subprocess
import time

import pytest
from conftest import PROGRAM, STAND_IN, xdna2

pytestmark = pytest.mark.slow

MODEL = os.environ.get("PLEACH_MODEL", "seeded:llama")
FAILING_BUILD = "grep -q '^TILE_M = 32' design.py && { echo 'out of locks' >&2; exit 3; }; make"
HANGING_RUN = "grep -q '^M_INPUT = 8' design.py && exec sleep 600; python3 test.py --runs 1"


def device(folder, **changes):
    text = (STAND_IN / "device.json").read_text().replace("{spec_dir}", str(STAND_IN))
    (folder / "device.json").write_text(json.dumps(json.loads(text) | changes))
    return folder / "device.json"


def deploy(folder, commands, *more, model="seeded:llama"):
    options = ["--dir", folder / "run", "--context", 256, "--tries", 2, "--device", commands]
    return ["deploy", model, *map(str, options), *more]


def evidence(run):
    return [stage["evidence"] for stage in run["stages"] if "evidence" in stage]


def passed(folder):
    _, run = xdna2("status", "--dir", folder / "run")
    return sum(each.get("pass", False) for each in evidence(run))


def test_the_pipeline_passes_and_resumes_after_a_kill(tmp_path, export):
    command = deploy(tmp_path, STAND_IN / "device.json", model=MODEL)
    with subprocess.Popen([PROGRAM, *command], stderr=subprocess.DEVNULL) as first:
        while not (tmp_path / "run/gemm_timings.csv").exists():
            assert first.poll() is None
            time.sleep(0.2)
        first.kill()
    assert passed(tmp_path) == 4

    again = subprocess.run(
        [PROGRAM, *command, "--json"], capture_output=True, text=True, check=True
    )
    assert "stage 3" not in again.stderr
    assert "stage 4" in again.stderr
    run = json.loads(again.stdout)
    assert run["pass"]
    prefill, audit = evidence(run)[4], evidence(run)[7]
    assert prefill["figures"]["prefill_gemm_ms"] < prefill["figures"]["before_prefill_gemm_ms"]
    assert audit["figures"]["prefill_gemm_ms"] == pytest.approx(
        prefill["figures"]["prefill_gemm_ms"]
    )
    assert {stage["origin"] for stage in evidence(run)[1:]} == {"modelled"}

    product = run["plan"]["products"][-1]
    design = export("gemm", ",".join(map(str, product["shape"])), "--run", tmp_path / "run")
    tiles = [design.plan["tiles"][name] for name in ("tile_m", "tile_k_l2", "tile_k_l1", "tile_n")]
    assert tiles == product["tiles"]
    assert xdna2("calibrate", tmp_path / "run/gemm_timings.csv")[0] == 0


def test_a_candidate_that_fails_to_build_or_hangs_drops_out(tmp_path):
    commands = device(
        tmp_path,
        build=["sh", "-c", FAILING_BUILD],
        run=["sh", "-c", HANGING_RUN],
        timeout_s=20,
        origin="measured",
    )
    status, run = xdna2(*deploy(tmp_path, commands))
    assert status == 0
    assert any("dropped" in note and "build" in note for note in evidence(run)[4]["notes"])
    assert any("dropped" in note and "20 s" in note for note in evidence(run)[5]["notes"])
    assert all(product["tiles"][0] != 32 for product in run["plan"]["products"])
    on_device = [
        index for index, stage in enumerate(evidence(run)) if stage["origin"] == "measured"
    ]
    assert on_device == [0, 1, 4, 5, 7]


@pytest.mark.parametrize(
    ("changes", "symptom"),
    [
        ({"build": ["sh", "-c", "echo 'out of locks' >&2; exit 3"]}, "out of locks"),
        ({"build": ["true"], "run": ["sleep", "600"], "timeout_s": 1}, "1 s"),
    ],
)
def test_a_device_that_fails_stops_the_run_for_a_person(tmp_path, changes, symptom):
    status, run = xdna2(*deploy(tmp_path, device(tmp_path, **changes)))
    assert status == 1
    assert symptom in evidence(run)[1]["symptom"]
    assert symptom in (tmp_path / "run/issues.md").read_text()
    assert passed(tmp_path) == 1
