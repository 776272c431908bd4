"""What only a target in the caller's own process can do to a run."""

import subprocess
import sys
import textwrap

import pleach
import pytest


def test_the_score_of_every_run_counts():
    runs = []

    def measure(c):
        runs.append(c["cache"])
        return {
            "t": 5 if c["cache"] else 10,
            "acc": 0.1 if runs.count(True) == 4 and c["cache"] else 0.9,
        }

    accuracy = pleach.Accuracy("acc", 0.01)
    found = pleach.tune(
        measure, {"cache": [False, True]}, metric="t", accuracy=accuracy, progress=False
    )
    assert (found.best, found.confirmed) == ({"cache": False}, False)
    assert found.trials[0].finding == "accuracy is 0.1, and the baseline's 0.9"


def test_a_result_says_whether_it_is_confirmed():
    found = pleach.tune(lambda c: c["x"], {"x": [2, 1]}, check=lambda c: True, progress=False)
    assert (found.confirmed, found.notes, found.note) == (True, [], None)
    assert found.checks > 1


def test_a_resume_with_another_score_is_refused(tmp_path):
    def tune(field):
        return pleach.tune(
            lambda c: {"ms": c["bits"], "top5": 1, "top1": c["bits"] / 32},
            {"bits": [32, 8]},
            metric="ms",
            accuracy=pleach.Accuracy(field, 0.01),
            dir=tmp_path,
            progress=False,
        )

    assert tune("top5").best == {"bits": 8}
    with pytest.raises(pleach.Error, match="'the score' has changed"):
        tune("top1")


def test_a_resume_with_another_object_of_the_same_name_is_refused(tmp_path):
    def tune(cost, *more):
        def plain():
            return 10

        def fused():
            return cost

        kernels = {"kernel": [plain, fused, *more]}
        return pleach.tune(lambda c: c["kernel"](), kernels, dir=tmp_path, progress=False)

    def tiled():
        return 2

    assert tune(5).best["kernel"].__name__ == "fused"
    assert tune(5, tiled).best["kernel"] is tiled
    with pytest.raises(pleach.Error, match="kernel=fused.* has changed"):
        tune(1, tiled)


CALLS = {
    "tune": 'pleach.tune(measure, SPACE, start=[{"tile": 3}], dir="run", progress=False).best',
    "tune_shapes": 'pleach.tune_shapes(measure, SPACE, [{"m": 1}, {"m": 2}], start=[{"tile": 3}],'
    ' dir="run", progress=False).at(m=2)',
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("harm", ["os._exit(70)", "spoiled.append(1)"])
def test_a_resume_gets_past_a_candidate_that_ends_or_spoils_the_process(tmp_path, call, harm):
    script = textwrap.dedent(f"""
        import os, pleach
        SPACE, spoiled = {{"tile": [1, 2, 3, 4, 6]}}, []
        def measure(config, shape=None):
            if config["tile"] == 3:
                {harm}
            if spoiled:
                raise RuntimeError("an illegal memory access")
            return 100 / config["tile"]
        print({CALLS[call]})
    """)
    ran = [
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
        for _ in range(3)
    ]
    assert [each.stdout for each in ran] == ["", "", "{'tile': 6}\n"]


def test_an_outage_blames_no_candidate_however_often_it_is_resumed(tmp_path):
    down = []

    def measure(config):
        if config["tile"] == 6 and down == []:
            down.append(True)
        if down == [True]:
            raise ConnectionError("the device is gone")
        return 100 / config["tile"]

    def tune():
        return pleach.tune(measure, {"tile": [1, 2, 6]}, dir=tmp_path, progress=False)

    for _ in range(4):
        with pytest.raises(ConnectionError):
            tune()
    down[0] = False
    assert tune().best == {"tile": 6}


def test_a_table_heeds_limits_and_constraints():
    table = pleach.tune_shapes(
        lambda config, shape: {"us": 100 / config["tile"], "mb": config["tile"]},
        {"tile": [1, 4, 8]},
        [{"m": 8}, {"m": 16}],
        metric="us",
        limits={"mb": {"max": 4}},
        constraints="m % tile == 0",
        progress=False,
    )
    assert table.confirmed and all(choice.confirmed for choice in table.choices)
    assert [table.nearest(m=m)["tile"] for m in (8, 12, 13)] == [4, 4, 1]
