"""Other tuners on a recorded space. Each gives the rows that it evaluates, in order."""

import csv
import json
import math
import random
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import kernel_tuner
import numpy as np
import optuna

BUDGET = 200
RESULT_COLUMNS = ("status", "time_ms", "time_std_ms", "cost_ms")


@dataclass
class Table:
    values: dict[str, list[int]]  # of each parameter, in rising order
    rows: dict[tuple[int, ...], int]  # from a configuration to its row
    times: list[float]  # infinite for a failure


@cache
def read(path: Path) -> Table:
    with path.open() as file:
        records = list(csv.DictReader(file))
    names = [name for name in records[0] if name not in RESULT_COLUMNS]
    return Table(
        {name: sorted({int(r[name]) for r in records}) for name in names},
        {tuple(int(r[name]) for name in names): i for i, r in enumerate(records)},
        [float(r["time_ms"]) if r["status"] == "ok" else math.inf for r in records],
    )


def random_rows(path: Path, seed: int) -> list[int]:
    return random.Random(seed).sample(range(len(read(path).times)), BUDGET)


@cache
def kernel_tuner_cache(path: Path) -> str:
    table = read(path)
    unused = dict.fromkeys(("compile_time", "verification_time", "benchmark_time"), 0)
    entries = {}
    for point, row in table.rows.items():
        ms = table.times[row] if math.isfinite(table.times[row]) else "RuntimeFailedConfig"
        entries[",".join(map(str, point))] = {
            **dict(zip(table.values, point, strict=True)),
            **unused,
            "time": ms,
        }
    head = {"device_name": "recorded", "kernel_name": "k", "tune_params_keys": list(table.values)}
    return json.dumps({**head, "cache": entries}, indent="")


def kernel_tuner_rows(strategy: str, path: Path, seed: int) -> list[int]:
    """In its own simulation mode, where it knows the valid rows and repeats cost nothing."""
    table = read(path)
    random.seed(seed)
    np.random.seed(seed)

    def valid(*point: int | dict[str, int]) -> bool:
        named = point[0]
        return (tuple(named[n] for n in table.values) if isinstance(named, dict) else point) in (
            table.rows
        )

    with tempfile.NamedTemporaryFile("w", suffix=".json") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        file.write(kernel_tuner_cache(path))
        file.flush()
        results, _ = kernel_tuner.tune_kernel(
            "k",
            "__global__ void k() {}",
            1,
            [],
            table.values,
            restrictions=valid,
            cache=file.name,
            simulation_mode=True,
            strategy=strategy,
            # Dual annealing counts its repeats too, and would stop early.
            strategy_options={"max_fevals": BUDGET * (10 if strategy == "dual_annealing" else 1)},
            quiet=True,
        )
    points = (tuple(r[name] for name in table.values) for r in results if r)
    return list(dict.fromkeys(table.rows[p] for p in points if p in table.rows))[:BUDGET]


def optuna_run(sampler: str, path: Path, seed: int) -> tuple[list[int], float]:
    """Also gives the mean seconds of one ask and one tell.

    Optuna cannot be told which rows exist. So that it wastes nothing, an invalid or repeated
    suggestion is replaced by the nearest new row. It sees ordered indices and the logarithm of the
    time, with a failure as the worst so far.
    """
    table = read(path)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True)
        if sampler == "tpe"
        else optuna.samplers.GPSampler(seed=seed, deterministic_objective=True)
    )
    ranges: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.IntDistribution(0, len(values) - 1)
        for name, values in table.values.items()
    }
    columns = zip(table.values.values(), np.array(list(table.rows)).T, strict=True)
    indices = np.column_stack([np.searchsorted(values, column) for values, column in columns])
    ties = np.random.default_rng(seed).random(len(indices)) / 2
    rows: list[int] = []
    worst = seconds = 0.0
    while len(rows) < BUDGET:
        start = time.process_time()
        trial = study.ask(ranges)
        seconds += time.process_time() - start
        distances = np.abs(indices - [trial.params[name] for name in ranges]).sum(axis=1) + ties
        distances[rows] = math.inf
        rows.append(row := int(distances.argmin()))
        value = math.log(table.times[row]) if math.isfinite(table.times[row]) else worst
        worst = max(worst, value)
        start = time.process_time()
        if distances[row] < 1:
            study.tell(trial, value)
        else:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
        seconds += time.process_time() - start
        if distances[row] >= 1:
            taken = dict(zip(ranges, indices[row].tolist(), strict=True))
            study.add_trial(optuna.create_trial(params=taken, distributions=ranges, value=value))
    return rows, seconds / BUDGET


def optuna_rows(sampler: str, path: Path, seed: int) -> list[int]:
    return optuna_run(sampler, path, seed)[0]


# Each peer with its number of runs per space. Those that fit a Gaussian process are slow.
PEERS: dict[str, tuple[Callable[[Path, int], list[int]], int]] = {
    "Random": (random_rows, 20),
    "Kernel Tuner, genetic": (partial(kernel_tuner_rows, "genetic_algorithm"), 20),
    "Kernel Tuner, particle swarm": (partial(kernel_tuner_rows, "pso"), 20),
    "Kernel Tuner, dual annealing": (partial(kernel_tuner_rows, "dual_annealing"), 20),
    "Kernel Tuner, hybrid VNDX": (partial(kernel_tuner_rows, "hybrid_vndx"), 20),
    "Kernel Tuner, Bayesian": (partial(kernel_tuner_rows, "bayes_opt"), 3),
    "Optuna TPE": (partial(optuna_rows, "tpe"), 20),
    "Optuna GP": (partial(optuna_rows, "gp"), 2),
}
