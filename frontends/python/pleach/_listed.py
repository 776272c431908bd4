"""The search of a list of configurations for one key, with what other keys have shown.

A campaign's tests would take more timings than a whole key may have. So this is the tuner alone,
and then a short race of its leaders on fresh timings.
"""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Row = Mapping[str, Any]
Times = dict[int, float]
"""By a row's place in the list. One that failed, or was wrong, takes for ever."""

LEAST_TIMINGS = 30  # a shorter list is timed whole
MOST_TIMINGS = 300  # on recorded spaces, more buy under 1%
LATER_SHARE = 0.45  # of the first key's timings, for a key that can draw on others
FINALISTS = 3
NOISE = 0.01  # of one timing, which is itself a median of many launches


@dataclass(frozen=True)
class Lesson:
    """What another key has shown, and how much that counts here."""

    times: Times
    weight: float


def budget_for(rows: int, has_lessons: bool) -> int:
    first = min(max(rows // 10, LEAST_TIMINGS), MOST_TIMINGS)
    return max(int(first * LATER_SHARE), LEAST_TIMINGS // 2) if has_lessons else first


def features_of(rows: Sequence[Row]) -> NDArray[np.float64]:
    """Each number by its rank, from 0 to 1, and a column for each other value."""
    columns = []
    for name in rows[0]:
        cells = [row[name] for row in rows]
        values = list(dict.fromkeys(cells))
        if all(isinstance(x, int | float) for x in values):
            ranks = {x: i / max(len(values) - 1, 1) for i, x in enumerate(sorted(values))}
            columns.append([ranks[x] for x in cells])
        else:
            columns += [[0.5 * (x == value) for x in cells] for value in values]
    return np.array(columns, dtype=np.float64).T


def expected_shares(rows: Sequence[Row], lessons: Sequence[Lesson]) -> NDArray[np.float64]:
    """Each row's part of the best speed, by a Gaussian process for each of the other keys."""
    x = features_of(rows)
    weighted, weights = np.zeros(len(rows)), np.zeros(len(rows))
    for lesson in lessons:
        tried = list(lesson.times)
        times = np.array([lesson.times[i] for i in tried])
        shares = times.min() / times
        distances = np.stack([np.abs(x - x[i]).sum(axis=1) for i in tried], axis=1)
        likeness = np.exp(-distances / (0.3 * x.shape[1]))
        inverse = np.linalg.inv(likeness[tried] + 0.01 * np.eye(len(tried)))
        # A search tries the good rows, so those that it left alone are taken to be poor.
        usual = np.quantile(shares, 0.2)
        weighted += lesson.weight * (usual + likeness @ (inverse @ (shares - usual)))
        weights += lesson.weight
    mean: NDArray[np.float64] = np.clip(weighted / weights, 0, None)
    return mean / max(float(mean.max()), 1e-9)


def search(
    rows: Sequence[Row],
    time: Callable[[int], float],
    is_right: Callable[[int], bool],
    lessons: Sequence[Lesson] = (),
    starts: Sequence[int] = (),
    refused: Sequence[int] = (),
) -> tuple[int | None, Times]:
    """The winner, if any row works, and all times. Only a row that may win is checked."""
    lessons = [each for each in lessons if any(map(math.isfinite, each.times.values()))]
    hint = expected_shares(rows, lessons).tolist() if lessons else []
    tuner = _core.Listed([dict(row) for row in rows], hint)
    budget = budget_for(len(rows), bool(lessons))
    rounds = 2 if lessons else 3
    times: Times = {}

    def record(row: int, ms: float) -> None:
        times[row] = ms
        tuner.tell(row, 1 / ms if math.isfinite(ms) else None, NOISE)

    for row in refused:
        record(row, math.inf)
    waiting = [row for row in dict.fromkeys(starts) if row not in times]
    while True:
        best = min(times.values(), default=math.inf)
        is_spent = len(times) - len(refused) >= budget - FINALISTS * rounds
        if is_spent and len(rows) > budget and math.isfinite(best):
            break
        if (chosen := waiting.pop(0) if waiting else tuner.ask(0)) is None:
            break
        ms = time(chosen)
        record(chosen, ms if ms >= best or is_right(chosen) else math.inf)

    finalists: list[int] = []
    for row in sorted(times, key=times.__getitem__):
        if len(finalists) == FINALISTS or not math.isfinite(times[row]):
            break
        if is_right(row):
            finalists.append(row)
        else:
            times[row] = math.inf
    return race(finalists, times, time, rounds), times


def race(
    finalists: list[int], times: Times, time: Callable[[int], float], rounds: int
) -> int | None:
    """By turns, and on fresh timings alone, since the least of many is partly luck."""
    if len(finalists) < 2:
        return next(iter(finalists), None)
    fresh: dict[int, list[float]] = {row: [] for row in finalists}
    for turn in range(rounds):
        for row in finalists[:: -1 if turn % 2 else 1]:
            fresh[row].append(time(row))
    for row, again in fresh.items():
        times[row] = statistics.median(again) if math.isfinite(sum(again)) else math.inf
    winner = min(finalists, key=times.__getitem__)
    return winner if math.isfinite(times[winner]) else None
