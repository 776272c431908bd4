"""pleach.triton.autotune on real kernels in Triton's interpreter, with recorded times.

A configuration is a row of a recorded table. The kernel really runs and its outputs are checked,
but `do_bench` answers with the row's time and 1% of noise. One row in twenty leaves out part of the
work, and takes half the time of the best. Triton's own autotuner would time every row once.
"""

import argparse
import csv
import math
import os
import random
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["TRITON_INTERPRET"] = "1"

import pleach
import torch
import triton
import triton.language as tl

Row = tuple[int, ...]
Shape = tuple[int, ...]
SIDE = 32


def add(out: Any, x: Any, y: Any, BLOCK: tl.constexpr, LEFT_OUT: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK * 32 + tl.arange(0, BLOCK * 32)
    tl.store(out + at, tl.load(out + at) + tl.load(x + at), at < 32 * 32 - LEFT_OUT)


def softmax(out: Any, x: Any, y: Any, BLOCK: tl.constexpr, LEFT_OUT: tl.constexpr) -> None:
    columns = tl.arange(0, 32)[None, :]
    at = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))[:, None] * 32 + columns
    powers = tl.exp(tl.load(x + at))
    total = tl.sum(tl.where(columns < 32 - LEFT_OUT, powers, 0), axis=1)
    tl.store(out + at, powers / total[:, None])


def matmul(out: Any, x: Any, y: Any, BLOCK: tl.constexpr, LEFT_OUT: tl.constexpr) -> None:
    columns = tl.arange(0, 32)
    at = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))[:, None] * 32 + columns
    left = tl.load(x + at, columns[None, :] < 32 - LEFT_OUT, other=0)
    tl.store(out + at, tl.dot(left, tl.load(y + columns[:, None] * 32 + columns)))


KERNELS: list[tuple[Callable[..., None], Callable[[Any, Any, Any], Any]]] = [
    (matmul, lambda out, x, y: x @ y),
    (softmax, lambda out, x, y: x.softmax(1)),
    (add, lambda out, x, y: out + x),
]


def read(file: Path) -> tuple[list[str], dict[Shape, dict[Row, float]]]:
    """The parameters' names, and for each shape the rows' times."""
    lines = list(csv.DictReader(file.read_text().splitlines()))
    columns = list(lines[0])
    sizes = [name for name in columns if name.startswith("shape_")]
    names = columns[len(sizes) : columns.index("status")]
    times: dict[Shape, dict[Row, float]] = {}
    for line in lines:
        ms = float(line["time_ms"]) if line["status"] == "ok" else math.inf
        shape = tuple(int(line[name]) for name in sizes)
        times.setdefault(shape, {})[tuple(int(line[name]) for name in names)] = ms
    return names, times


class Replay:
    """Stands between the autotuner and a kernel, as `triton.heuristics` does."""

    def __init__(self, names: list[str], rows: list[Row], seed: int) -> None:
        kernel, self.due = KERNELS[seed % len(KERNELS)]
        self.fn = triton.jit(kernel)
        self.arg_names, self.names = ["out", "x", "y", "m", "n", "k"], names
        self.random = random.Random(seed)
        self.wrong = set(self.random.sample(rows, len(rows) // 20))
        self.rows = rows
        configs = [triton.Config(dict(zip(names, row, strict=True))) for row in rows]
        self.tuned = pleach.triton.autotune(
            configs, ["m", "n", "k"], do_bench=self.do_bench, cache_results=False
        )(self)

    def run(self, *tensors: Any, **given: Any) -> None:
        self.row = tuple(given[name] for name in self.names)
        if math.isinf(self.times.get(self.row, math.inf)):
            raise triton.OutOfResources(1, 0, "shared memory")
        block = 16 if self.row[0] % 32 else 32
        self.fn[(SIDE // block,)](*tensors[:3], block, int(self.row in self.wrong))

    def do_bench(self, launch: Callable[[], None], quantiles: Any) -> list[float]:
        self.timings += 1
        launch()
        ms = self.least / 2 if self.row in self.wrong else self.times[self.row]
        return [ms * self.random.lognormvariate(0, 0.01)] * len(quantiles)

    def call(self, shape: Shape, times: dict[Row, float]) -> tuple[float, int]:
        """The winner's part of the best speed, and the timings that it took."""
        self.times, self.timings = times, 0
        self.least = min(times.get(row, math.inf) for row in set(self.rows) - self.wrong)
        out, x, y = (torch.randn(SIDE, SIDE) for _ in range(3))
        due = self.due(out, x, y)
        self.tuned.run(out, x, y, *shape, grid=None, warmup=False)
        if self.row in self.wrong or not pleach.gate(out, due):
            raise SystemExit(f"{self.fn} is wrong with {self.row}")
        return self.least / times[self.row], self.timings


def means(results: list[tuple[float, int]]) -> str:
    shares, timings = zip(*results, strict=True)
    return f"{statistics.mean(shares):.3f} of the optimum, {statistics.mean(timings):.0f} timings"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--rows", type=int, default=1000, help="the most that a list has")
    asked = parser.parse_args()
    torch.manual_seed(0)
    for file in asked.tables:
        names, times = read(file)
        all_rows = sorted({row for each in times.values() for row in each})
        first, later = [], []
        for seed in range(asked.seeds):
            draw = random.Random(seed)
            rows = sorted(draw.sample(all_rows, min(asked.rows, len(all_rows))))
            replay = Replay(names, rows, seed)
            results = [replay.call(s, times[s]) for s in draw.sample(list(times), len(times))]
            first.append(results[0])
            later += results[1:]
        line = f"{file.stem}, {len(rows)} rows: {means(first)}"
        print(line + (f"; later keys {means(later)}" if later else ""), flush=True)


if __name__ == "__main__":
    main()
