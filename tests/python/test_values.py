"""A user's values come back as they were given, and an error names the argument."""

import dataclasses
import multiprocessing
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pleach
import pytest


def tune(measure, space, **options):
    return pleach.tune(measure, space, progress=False, **options)


def test_a_value_that_measure_changes_is_whole_on_the_next_call():
    given = [{"tile": [1]}, {"tile": [4]}]
    found = tune(lambda c: 8 / c["options"]["tile"].pop(), {"options": given})
    assert found.best == {"options": {"tile": [4]}}
    assert given == [{"tile": [1]}, {"tile": [4]}]


def test_objects_with_no_name_of_their_own_are_told_apart():
    class Block:
        def __init__(self, size):
            self.size = size

    blocks, steps = [Block(1), Block(2), Block(4)], [lambda: 2, lambda: 1]
    space = {"block": blocks, "step": steps}
    found = tune(lambda c: c["step"]() / c["block"].size, space, baseline={"block": blocks[1]})
    assert found.best["block"] is blocks[2] and found.best["step"] is steps[1]
    assert found.baseline_figure == pytest.approx(1)


def test_equal_values_ordered_keys_and_onnx_names_are_taken():
    space = {"/a/MatMul": [(np.int64(1), 2), (np.int64(4), 2)], "0.kind": {"x": 1, "y": 2}.keys()}
    found = tune(lambda c: 8 / c["/a/MatMul"][0], space, baseline={"/a/MatMul": (1, 2)})
    assert found.best["/a/MatMul"] == (4, 2)


def test_a_range_may_be_widened_and_may_descend(tmp_path):
    for values in (range(2, 4), range(2, 6), range(1, 9)):
        found = tune(lambda c: 100 / c["n"], {"n": values}, baseline={"n": 2}, dir=tmp_path)
        assert found.best == {"n": values[-1]}
    found = tune(lambda c: c["n"], {"n": range(10**12, 0, -1)}, max_trials=2)
    assert found.baseline_figure == pytest.approx(10**12)


@pytest.mark.parametrize(
    "wrong",
    [
        {"constraints": lambda c: True},
        {"constraints": 3},
        {"baseline": [1]},
        {"start": 1},
        {"limits": [1]},
        {"dir": 3},
        {"max_time_s": float("nan")},
        {"max_trials": object()},
        {"timeout_s": "3"},
    ],
)
def test_an_error_names_the_argument(wrong):
    with pytest.raises((TypeError, pleach.Error), match=next(iter(wrong)).removesuffix("s")):
        tune(lambda c: 1, {"x": [1, 2]}, **wrong)


def test_shapes_keep_their_objects_in_a_list_and_in_a_frame():
    given = [{"m": m, "block": (8, m), "dtype": np.float16, "mode": "1"} for m in (1, 2)]
    for shapes in (given, pd.DataFrame(given).assign(count=[9, 1])):
        table = pleach.tune_shapes(
            lambda c, s: s["block"][0] / c["t"], {"t": [1, 2]}, shapes, progress=False
        )
        assert [choice.shape for choice in table.choices] == given
        assert table.at(**given[1]) == {"t": 2}
    assert [choice.weight for choice in table.choices] == [9, 1]


def test_results_tables_and_searches_can_be_pickled(tmp_path):
    found = pickle.loads(pickle.dumps(tune(lambda c: 4 / c["x"], {"x": [1, 2]}, credit=True)))
    assert found.best == {"x": 2} and found.report(tmp_path / "report.html").exists()

    table = pleach.tune_shapes(
        lambda c, s: 4 / c["t"], {"t": [1, 2]}, [{"m": 4}], constraints="m % t == 0", progress=False
    )
    table = pickle.loads(pickle.dumps(table))
    assert (table.nearest(m=6), table.nearest(m=5)) == ({"t": 2}, {"t": 1})
    assert (table.dir / "dispatch.hpp").exists()

    search = pleach.Search({"x": [1, 2, 4]})
    for x, figure in [(1, 3), (2, 1), (2, None)]:
        search.tell({"x": x}, figure)
    search = pickle.loads(pickle.dumps(search))
    assert (search.best, search.ask()) == ({"x": 1}, {"x": 4})


def test_a_frame_is_read_as_its_file_is():
    game = pd.Series({"b": 1, "a+b": 7, "none": 0, "a": 5})
    found = pleach.attribute(game)
    assert dict(zip(found.players, (e.value for e in found.banzhaf), strict=True)) == {
        "a": 5.5,
        "b": 1.5,
    }
    assert pleach.attribute(pd.Series([7, 5, 1, 0], [3, 1, 2, 0])).banzhaf[0].value == 5.5
    merged = pd.DataFrame({"unit": ["p", None, "q", None], "a": [0, 1] * 2, "value": [1, 2, 3, 5]})
    with pytest.raises(pleach.Error, match="'unit': the cell is empty"):
        pleach.attribute(merged)


def test_a_gate_follows_the_structure_of_its_outputs():
    @dataclasses.dataclass
    class Outputs:
        logits: np.ndarray
        more: dict

    def outputs(small=0.01, checksum=2**63 + 1, word="OK"):
        more = {"scales": [np.full(3, small, np.float32)], "sum": [checksum, -1], "word": word}
        return Outputs(np.arange(500.0), more | {"cache": None})

    assert pleach.gate(outputs(), outputs())
    assert "output['more']['scales'][0]" in pleach.gate(outputs(small=0), outputs()).reason
    assert not pleach.gate(outputs(checksum=2**63 + 2), outputs(), relative=0.1)
    assert not pleach.gate(outputs(word="FAIL"), outputs())
    assert not pleach.gate((1.0,), (1.0, 2.0))


def test_a_tensor_of_bf16_is_taken_as_it_is():
    class Tensor:
        dtype = "torch.bfloat16"
        detach = cpu = float = lambda self: self

        def numpy(self):
            return np.float32([1.003, 2, 3])

    assert pleach.gate(Tensor(), np.float32([1, 2, 3]))
    assert not pleach.gate(Tensor().numpy(), np.float32([1, 2, 3]))


def test_no_candidate_loosens_its_own_gate(tmp_path):
    truth = np.random.default_rng(0).normal(size=64)
    cost = {np.float32: 2, np.float16: 1}
    for trials in (0, 5):  # the second is a resume
        found = tune(
            lambda c: cost[c["type"]],
            {"type": cost.keys()},
            check=lambda c: pleach.gate(truth.astype(c["type"]), truth),
            max_trials=trials,
            dir=tmp_path,
        )
    assert found.best == {"type": np.float32}
    assert "fp32's limits" in found.trials[-1].finding


def test_a_loss_with_no_goal_may_not_rise():
    loss = pleach.Accuracy(lambda c: {1: 2.0, 2: 2.05, 4: 9.0}[c["x"]], tolerance=0.1)
    assert tune(lambda c: 8 / c["x"], {"x": [1, 2, 4]}, accuracy=loss).best == {"x": 2}


def test_paths_stay_where_they_were_named_and_keys_are_not_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SERVICE_TOKEN", "MARKER-inherited")

    def measure(config):
        os.chdir("/")
        assert config["x"] < 4, os.environ["SERVICE_TOKEN"]
        return 4 / config["x"]

    tune(measure, {"x": [1, 2, 4]}, knowledge_base="known", dir="run")
    assert list((tmp_path / "known").glob("*.json"))
    assert "AssertionError: [secret]" in (tmp_path / "run/journal.jsonl").read_text()
    assert "MARKER" not in (tmp_path / "run/journal.jsonl").read_text()


def test_what_an_isolated_call_has_started_ends_with_it(tmp_path):
    os.mkfifo(tmp_path / "held")
    reader = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)

    def measure(config):
        if config["x"] == 2:
            with Path(tmp_path / "held").open("w") as held:
                subprocess.Popen(["sleep", "600"], stdout=held)
            raise RuntimeError("gives up")
        return 1

    assert tune(measure, {"x": [1, 2]}, isolate=True).crashed == 1
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""  # no writer is left


def isolated_best(top):
    return tune(lambda c: 8 / c["x"], {"x": [1, top]}, isolate=True).best


def test_isolate_works_in_a_pools_worker():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(isolated_best, [4]) == {"x": 4}
