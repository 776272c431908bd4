"""A recorded space, replayed as a noisy machine that charges for every build and every run."""

import csv
import gzip
import math
import random
import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RESULT_COLUMNS = ("status", "time_ms", "time_std_ms", "cost_ms")


@dataclass(frozen=True)
class Parameter:
    name: str
    size: int
    ordered: bool  # numbers are, words are not
    indices: NDArray[np.int16]  # of each row's value, among the sorted values


@dataclass(frozen=True)
class Space:
    parameters: list[Parameter]
    times: list[float]  # infinite for a failure
    baseline: int  # the median working row

    def point(self, row: int) -> dict[str, int]:
        return {p.name: int(p.indices[row]) for p in self.parameters}

    def fraction(self, row: int) -> float:
        """The score of recommending a row: the optimum's time over its true time."""
        return min(self.times) / self.times[row]


def read_records(path: Path) -> list[dict[str, str]]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        return list(csv.DictReader(file))


def read_parameter(name: str, cells: list[str]) -> Parameter:
    try:
        column = np.array(cells, dtype=float)
    except ValueError:
        column = np.array(cells)
    values, indices = np.unique(column, return_inverse=True)
    return Parameter(name, len(values), column.dtype == float, indices.astype(np.int16))


@cache
def read_space(path: Path) -> Space:
    records = read_records(path)
    names = [name for name in records[0] if name not in RESULT_COLUMNS]
    parameters = [read_parameter(name, [r[name] for r in records]) for name in names]
    times = [float(r["time_ms"]) if r["status"] == "ok" else math.inf for r in records]
    working = sorted((time, row) for row, time in enumerate(times) if math.isfinite(time))
    return Space(parameters, times, baseline=working[len(working) // 2][1])


@cache
def read_factors(path: Path) -> tuple[tuple[float, ...], ...]:
    """Each series of real runs as factors on its median time. A failed run's is infinite."""
    series = defaultdict(list)
    for record in read_records(path):
        series[record["series"]].append(float(record["value"]))

    def factors(name: str, values: list[float]) -> tuple[float, ...]:
        median = statistics.median([v for v in values if v] or [0])  # some series only fail
        times = path.stem == "mi300x_gemm" or name.split(".")[0].endswith(("_ns", "_us"))
        return tuple((v / median if times else median / v) if v else math.inf for v in values)

    return tuple(factors(name, values) for name, values in series.items())


class RoughNoise:
    """Steady noise, an Ornstein-Uhlenbeck drift, and now and then a slow run."""

    STEADY, DRIFT, DECAY_COST = 0.05, 0.05, 100
    SLOW_SHARE, SLOW_FACTORS = 0.03, (1.2, 2.0)

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.drift = self.random.gauss(0, self.DRIFT)
        self.then = 0

    def factor(self, now: int) -> float:
        kept = math.exp((self.then - now) / self.DECAY_COST)
        self.drift = self.random.gauss(kept * self.drift, self.DRIFT * math.sqrt(1 - kept**2))
        self.then = now
        factor = math.exp(self.random.gauss(self.drift, self.STEADY))
        if self.random.random() < self.SLOW_SHARE:
            factor *= self.random.uniform(*self.SLOW_FACTORS)
        return factor


class RealNoise:
    """A file's series end to end, from the start of one that the seed picks."""

    def __init__(self, path: Path, seed: int) -> None:
        series = read_factors(path)
        self.factors = sum(series, ())
        self.position = sum(map(len, series[: seed * 7919 % len(series)]))

    def factor(self, now: int) -> float:
        factor = self.factors[self.position % len(self.factors)]
        self.position += 1
        return factor


@dataclass
class Machine:
    space: Space
    noise: RoughNoise | RealNoise
    build_cost: int
    spent: int = 0
    built: set[int] = field(default_factory=set)

    def price(self, row: int) -> int:
        if row in self.built:
            return 1
        works = math.isfinite(self.space.times[row])
        return self.build_cost + 1 if works else max(self.build_cost, 1)

    def run(self, row: int) -> float:
        """One noisy time, or infinity for a failure. A row that always fails draws no noise."""
        self.spent += self.price(row)
        self.built.add(row)
        time = self.space.times[row]
        return time * self.noise.factor(self.spent) if math.isfinite(time) else time
