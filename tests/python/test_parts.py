import contextlib
import itertools
import json
import math
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pleach
import pytest


def test_ask_and_tell_go_through_a_space_once():
    search = pleach.Search(
        {"a": [1, 2, 3], "b": [(0, 1), (0, 2)]}, constraints=["a != 3"], goal="max"
    )
    assert search.best is None
    batch = list(iter(search.ask, None))
    assert len(batch) == len({str(c) for c in batch}) == 4
    for config in batch:
        score = config["a"] * 3 + config["b"][1]
        search.tell(config, None if score == 8 else score)
    assert search.best == {"a": 2, "b": (0, 1)}
    with pytest.raises(pleach.Error, match="7"):
        search.tell({"a": 7}, 1)
    with pytest.raises(pleach.Error, match="positive"):
        search.tell(batch[0], 0)


def test_ask_and_tell_home_in_on_a_minimum():
    search = pleach.Search({"x": {"min": -5.0, "max": 5.0}}, seed=1)
    for _ in range(25):
        config = search.ask()
        search.tell(config, 1 + (config["x"] - 2) ** 2)
    assert search.best["x"] == pytest.approx(2, abs=0.1)


def test_a_game_is_an_array():
    game = pleach.attribute([0.0, 1.0, 2.0, 4.0], ["debugger", "profiler"])
    assert [e.value for e in game.banzhaf] == [1.5, 2.5]
    assert game.pairs[0].banzhaf_interaction == pleach.Estimate(1)
    assert game.to_frame().query("term == 'shapley'").value.sum() == 4
    assert [bar.get_width() for bar in game.plot().axes[0].patches] == [1.5, 2.5]


@pytest.mark.parametrize("seed", range(5))
def test_a_frame_in_any_order_gives_what_its_array_does(seed):
    table = np.random.default_rng(seed).normal(size=(6, 8))
    rows = [
        {"a": bool(k & 1), "b": k >> 1 & 1, "c": float(k >> 2), "y": table[u, k], "unit": f"u{u}"}
        for u, k in itertools.product(range(6), range(8))
    ]
    frame = pd.DataFrame(rows).sample(frac=1, random_state=seed)
    from_frame = pleach.attribute(frame, value="y").to_frame()
    pd.testing.assert_frame_equal(from_frame, pleach.attribute(table, "abc").to_frame())
    assert (from_frame.low < from_frame.high).all()


def test_grouped_means_and_masks_keep_their_meaning():
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 2, 1, 3]})
    for game in (frame.groupby(["a", "b"]).y.mean(), frame.rename(columns={"y": "value"})):
        assert [e.value for e in pleach.attribute(game, frame.columns[:2]).banzhaf] == [1, 2]
    with pytest.warns(UserWarning, match="1 of 8"):
        masked = pleach.attribute(np.ma.masked_equal([[0, 1, 2, 3], [0, 1, 2, 999]], 999))
    assert masked.banzhaf[0].value == pytest.approx(1)


def test_a_bad_game_is_named():
    with pytest.raises(pleach.Error, match=r"2\^n"):
        pleach.attribute([1, 2, 3])
    with pytest.raises(pleach.Error, match="'note'"):
        pleach.attribute(pd.DataFrame({"a": [0, 1], "note": ["x", "y"], "value": [1, 2]}))
    with pytest.warns(UserWarning, match="1 of 8"):
        pleach.attribute([[0, 1, 2, 4], [0, 1, math.nan, 4]])


def test_the_gate_takes_any_layout_and_type():
    reference = np.arange(1.0, 13).reshape(3, 4)
    assert pleach.gate(np.asfortranarray(reference, np.float16), reference, fp32=True)
    assert pleach.gate(reference * 1.002, reference, precision="bf16")
    assert not pleach.gate(reference * 1.002, reference, fp32=True)
    assert not pleach.gate(reference * 1.002, reference, precision="bf16", bias=0)
    assert not pleach.gate(reference + 5j, reference)
    assert pleach.gate([101, 2004], [101, 2003]).reason == "element 1 is 2004, and should be 2003"
    assert "shape" in pleach.gate(reference.T, reference).reason
    assert "NaN" in pleach.gate(reference * math.nan, reference).reason
    assert pleach.gate(reference + 1, reference).agreement["max_abs"] == pytest.approx(1)


def test_a_profile_is_read(tmp_path):
    events = [
        {"ph": "X", "cat": "kernel", "name": name, "ts": 10 * i, "dur": time}
        for i, (name, time) in enumerate([("norm", 2), ("gemm", 3), ("gemm", 3)])
    ]
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events}))
    assert pleach.read_profile(tmp_path / "trace.json")[0] == pleach.Kernel("gemm", 2, 6000, 0.75)
    with pytest.raises(pleach.Error, match="absent.json"):
        pleach.read_profile(tmp_path / "absent.json")


def test_a_rocpd_database_is_read(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "results.db")) as database:
        database.executescript(
            """CREATE TABLE kernels(name, start, "end");
            INSERT INTO kernels VALUES ('gemm', 0, 300), ('norm', 400, 600), ('gemm', 700, 1000);"""
        )
    assert pleach.read_profile(tmp_path / "results.db")[0] == pleach.Kernel("gemm", 2, 600, 0.75)


def test_the_score_is_the_headers():
    found = pleach.score(
        12, 4, accuracy_risk=0.15, crash_risk=0.05, urgency=1.3, total_trials=20, category_trials=3
    )
    assert found == pytest.approx(3.668495)
    assert Path(pleach.get_include(), "pleach", "score.hpp").exists()


def test_the_command_talks_to_a_server(tmp_path):
    server = [sys.executable, str(Path(__file__).parents[1] / "support/stand_in.py")]
    spec = {
        "parameters": {"mode": ["lists"]},
        "serve": {"command": [*server, "{port}", "{mode}"], "ready": "/health"},
        "tokens": {"prompts": ["p"]},
        "measure": ["true"],
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    command = [Path(sys.executable).with_name("pleach"), "tune", "spec.json", "--dry-run", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["checked"]
