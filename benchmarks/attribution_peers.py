"""Runs pleach's attribution beside shapiq and numpy, in one run, on the same data, one thread each.

usage: attribution_peers.py BUILD_DIR [GAMES_DIR]
"""

import csv
import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapiq
from numpy.typing import NDArray
from shapiq import approximator

Table = NDArray[np.float64]
SEEDS = 50


def as_game(table: Table) -> Callable[[NDArray[np.bool_]], Table]:
    bits = 1 << np.arange(players_of(table))
    return lambda coalitions: table[np.atleast_2d(coalitions) @ bits]


def players_of(table: Table) -> int:
    return len(table).bit_length() - 1


def halving(table: Table) -> Table:
    """Banzhaf values on the diagonal, and pair terms below it, in O(2^n)."""
    n = players_of(table)
    terms = np.zeros((n, n))
    for i in reversed(range(n)):
        low, high = table.reshape(2, -1)
        difference, table = high - low, high + low
        for j in reversed(range(i)):
            low, high = difference.reshape(2, -1)
            terms[i, j] = (high.sum() - low.sum()) / 2 ** (n - 2)
            difference = high + low
        terms[i, i] = difference[0] / 2 ** (n - 1)
    return terms


def best_seconds(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def compare_speed(build: Path) -> None:
    report = subprocess.check_output([build / "bench-banzhaf", "--benchmark_format=json"])
    ours = {int(b["name"].split("/")[1]): b for b in json.loads(report)["benchmarks"]}
    random = np.random.default_rng(1)
    small, large = random.random(2**14), random.random(2**24)

    def exact() -> object:
        return shapiq.ExactComputer(as_game(small), 14)("BII", 2)

    print("| Players | pleach, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    for n, name, seconds in (
        (14, "shapiq ExactComputer", best_seconds(exact, 3)),
        (24, "numpy, halving", best_seconds(partial(halving, large), 7)),
    ):
        ms = ours[n]["real_time"]
        print(f"| {n} | {ms:.3g} | {name} | {1e3 * seconds:.4g} | {1e3 * seconds / ms:,.1f} |")
    print(
        f"\nAt 24 players: {ours[24]['over_plain_read']:.2f} times one plain read, "
        f"and {ours[24]['extra_memory_percent']:.2f}% extra memory.\n"
    )


def peers(n: int) -> dict[str, Callable[..., Any]]:
    """Each of shapiq's Banzhaf estimators that runs at this budget, with and without pairing."""
    makers: dict[str, Callable[..., Any]] = {
        "RegressionFBII order 1": partial(approximator.RegressionFBII, n, 1),
        "RegressionFBII order 2": partial(approximator.RegressionFBII, n, 2),
        "RegressionFBII order 3": partial(approximator.RegressionFBII, n, 3),
        "SHAPIQ": partial(approximator.SHAPIQ, n, 1, "BV"),
        "SVARM": partial(approximator.SVARM, n, index="BV"),
    }
    return {"ProxySPEX": partial(approximator.ProxySPEX, n=n, max_order=1, index="FBII")} | {
        name + suffix: partial(make, pairing_trick=paired)
        for name, make in makers.items()
        for suffix, paired in (("", False), (", paired", True))
    }


def values_of(result: Any, n: int) -> Table:
    """A faithful Banzhaf fit of any order is a game in Möbius form; these are its values."""
    values = np.zeros(n)
    for players, index in result.interaction_lookup.items():
        for i in players:
            values[i] += result.values[index] / 2 ** (len(players) - 1)
    return values


def peer_error(table: Table, ours: float, name: str) -> float:
    warnings.simplefilter("ignore")
    n = players_of(table)
    exact = np.diag(halving(table))
    errors: list[float] = []
    for seed in range(SEEDS):
        # ProxySPEX takes seconds a run. Ten seeds are enough to see that it is far behind.
        if name == "ProxySPEX" and seed == 10 and np.mean(errors) > 1.5 * ours:
            break
        result = peers(n)[name](random_state=seed).approximate(len(table) // 4, as_game(table))
        errors.append(float(np.mean((values_of(result, n) - exact) ** 2)))
    return float(np.mean(errors))


def read_game(path: Path) -> Table:
    with path.open() as file:
        rows = {int(r["coalition"][::-1], 2): float(r["value"]) for r in csv.DictReader(file)}
    return np.array([rows[c] - rows[0] for c in range(len(rows))])


def compare_errors(build: Path, games: Path) -> None:
    print("| Game | pleach | Coverage: 1/8, 1/4, 1/2 | shapiq's best | Its error | Ratio |")
    print("|---" * 6 + "|")
    with ProcessPoolExecutor() as pool:
        for path in sorted(games.glob("*.csv")):
            found = json.loads(subprocess.check_output([build / "bench-estimators", path]))
            ours = found["regression"]["values"]
            budgets = ("regression_eighth", "regression", "regression_half")
            covered = ", ".join(f"{found[b]['values']['coverage']:.1%}" for b in budgets)
            table = read_game(path)
            names = list(peers(players_of(table)))
            errors = pool.map(partial(peer_error, table, ours["mse"]), names)
            error, name = min(zip(errors, names, strict=True))
            print(
                f"| {path.stem} | {ours['mse']:.2e} | {covered} | {name} "
                f"| {error:.2e} | {ours['mse'] / error:.2f} |",
                flush=True,
            )


def main() -> None:
    if os.environ.get("OMP_NUM_THREADS") != "1":
        sys.exit("set OMP_NUM_THREADS=1, so that every peer runs on one thread")
    compare_speed(Path(sys.argv[1]))
    if len(sys.argv) > 2:
        compare_errors(Path(sys.argv[1]), Path(sys.argv[2]))


if __name__ == "__main__":
    main()
