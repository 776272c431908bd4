import math

import numpy as np
import pandas as pd
import pleach
import pytest

SPACE = {"tile": [1, 2, 4, 8, 16], "dtype": [np.float64, np.float32]}
SHAPES = [{"m": 8}, {"m": 32, "weight": 3}, {"m": 128}]


def time_of(config, shape):
    misfit = abs(math.log2(8 * config["tile"] / shape["m"]))
    return shape["m"] * (1 + misfit / 4) * np.dtype(config["dtype"]).itemsize


def test_each_shape_gets_its_best_and_the_same_call_only_checks_it(tmp_path):
    calls = []

    def measure(config, shape):
        calls.append(shape)
        return time_of(config, shape)

    table = pleach.tune_shapes(measure, SPACE, SHAPES, dir=tmp_path, progress=False)
    assert [c.config for c in table.choices] == [
        {"tile": tile, "dtype": np.float32} for tile in (1, 4, 16)
    ]
    assert table.speedup.value == pytest.approx(2 * (8 + 96 * 1.5 + 128 * 2) / (8 + 96 + 128))
    assert table.at(m=np.int64(32))["tile"] == 4
    assert table.at(m=100) == table.fallback == {"tile": 1, "dtype": np.float64}
    assert table.nearest(m=100)["tile"] == 16
    assert "m=128" in str(table)
    assert "A table for 3 shapes" in table.report(tmp_path / "page.html").read_text()
    assert list(pd.read_csv(tmp_path / "dispatch.csv")["tile"]) == [1, 4, 16, 1]
    with pytest.raises(TypeError, match="a shape has the sizes m"):
        table.at(n=8)

    calls.clear()
    assert pleach.tune_shapes(measure, SPACE, SHAPES, dir=tmp_path).choices == table.choices
    assert len(calls) == 3 * 4


def test_shapes_come_from_a_frame_or_a_file_and_constraints_and_checks_see_them(tmp_path):
    frame = pd.DataFrame({"m": [32, 128], "weight": [0.5, 2.0]})
    frame.to_csv(tmp_path / "shapes.csv")
    for shapes, sizes in [(frame, None), (tmp_path / "shapes.csv", ["m"])]:
        table = pleach.tune_shapes(
            time_of,
            SPACE,
            shapes,
            sizes=sizes,
            constraints="tile * m <= 1024",
            check=lambda config, shape: shape["m"] != 32 or config["dtype"] is np.float64,
            progress=False,
        )
        assert table.checked
        assert [(c.shape, c.weight, c.config) for c in table.choices] == [
            ({"m": 32}, 0.5, {"tile": 4, "dtype": np.float64}),
            ({"m": 128}, 2.0, {"tile": 8, "dtype": np.float32}),
        ]


def test_a_limit_on_kernels_says_what_it_costs():
    table = pleach.tune_shapes(time_of, SPACE, SHAPES, max_kernels=1, progress=False)
    assert table.at(m=32) == table.at(m=128) == {"tile": 16, "dtype": np.float32}
    assert table.limit_cost.value > 1.2


def test_bad_shapes_and_a_failing_baseline_are_named():
    with pytest.raises(TypeError, match="shapes must be like"):
        pleach.tune_shapes(time_of, SPACE, [(8, 8)])
    with pytest.raises(pleach.Error, match="the first shape has no size 'n'"):
        pleach.tune_shapes(time_of, SPACE, [{"m": 8}, {"n": 8}])
    with pytest.raises(pleach.Error, match="failed on m=32: measure: ZeroDivisionError"):
        pleach.tune_shapes(lambda c, s: 1 / abs(s["m"] - 32), SPACE, SHAPES, progress=False)


def test_a_stored_table_loads(tmp_path):
    def measure(config, shape):
        return 1 + abs(config["tile"] - shape["m"])

    shapes = [{"m": 8}, {"m": 32}]
    pleach.tune_shapes(measure, {"tile": [16, 8, 32]}, shapes, dir=tmp_path, progress=False)
    for path in (tmp_path, tmp_path / "dispatch.json"):
        table = pleach.read_dispatch(path)
        assert [table.at(m=m)["tile"] for m in (8, 32, 9)] == [8, 32, 16]
    with pytest.raises(pleach.Error, match="missing.json"):
        pleach.read_dispatch(tmp_path / "missing.json")
