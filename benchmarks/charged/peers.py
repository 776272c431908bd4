"""Other tuners on the charged machine.

Each searches once, to the largest budget. Its answer for a smaller budget is what it would have
recommended before the first run that passed it. None pays for a final measurement, or for
suggesting a configuration that is invalid or not new.
"""

import copy
import logging
import math
import random
import statistics
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ConfigSpace
import numpy as np
import optuna
import smac
from machine import Machine, RealNoise, RoughNoise, Space, read_space
from smac import HyperparameterOptimizationFacade as Facade
from smac.main.config_selector import ConfigSelector
from smac.model.random_forest import RandomForest
from smac.runhistory import TrialValue

Budgets = tuple[int, ...]  # in rising order
Answers = dict[str, list[int]]  # from a peer's name to the row that it recommends at each budget


class Bench:
    """The machine as a peer sees it: logarithms of times, and its own record of them."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.logs: dict[int, list[float]] = defaultdict(list)  # of each row's successful runs

    def affords(self, row: int, budget: int) -> bool:
        return self.machine.spent + self.machine.price(row) <= budget

    def run(self, row: int) -> float:
        value = math.log(self.machine.run(row))
        if math.isfinite(value):
            self.logs[row].append(value)
        return value

    def value(self, row: int) -> float:
        return statistics.median(self.logs.get(row, [math.inf]))

    def leaders(self, runs: int = 1) -> list[int]:
        """Best first, but those with too few runs last. The baseline if nothing has worked."""
        ranked = sorted(self.logs, key=lambda row: (len(self.logs[row]) < runs, self.value(row)))
        return ranked or [self.machine.space.baseline]

    def fork(self) -> "Bench":
        old = self.machine
        fork = Bench(replace(old, noise=copy.deepcopy(old.noise), built=set(old.built)))
        fork.logs = copy.deepcopy(self.logs)
        return fork


# A search yields each row that it wants to run, and runs it when it is resumed. So whoever drives
# it can stop it at a budget, look at its state, and let it go on.
Search = Iterator[int]


def at_budgets(bench: Bench, search: Search, budgets: Budgets) -> Iterator[int]:
    """Advances a search as far as each budget allows, and yields that budget."""
    row = next(search)
    for budget in budgets:
        while bench.affords(row, budget):
            row = next(search)
        yield budget


class NewRows:
    """Turns each suggestion into the nearest row that it has not given before."""

    def __init__(self, space: Space, seed: int) -> None:
        self.space = space
        self.ties = np.random.default_rng(seed).random(len(space.times)) / 2

    def take(self, point: Mapping[str, Any]) -> int:
        steps = sum(
            np.abs(p.indices - int(point[p.name])) if p.ordered else p.indices != point[p.name]
            for p in self.space.parameters
        )
        row = int((steps + self.ties).argmin())
        self.ties[row] = math.inf
        return row


def random_search(bench: Bench, seed: int) -> Search:
    rows = list(range(len(bench.machine.space.times)))
    random.Random(seed).shuffle(rows)
    for row in rows:
        yield row
        bench.run(row)


def tpe_search(bench: Bench, seed: int, runs: int) -> Search:
    """TPE uses only the order of values, so a failure is told as infinite. It is not repeated."""
    space = bench.machine.space
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    ranges: dict[str, optuna.distributions.BaseDistribution] = {
        p.name: optuna.distributions.IntDistribution(0, p.size - 1)
        if p.ordered
        else optuna.distributions.CategoricalDistribution(range(p.size))
        for p in space.parameters
    }
    new_rows = NewRows(space, seed)
    while True:
        trial = study.ask(ranges)
        row = new_rows.take(trial.params)
        for _ in range(runs):
            yield row
            bench.run(row)
            if row not in bench.logs:
                break
        point, value = space.point(row), bench.value(row)
        if point == trial.params:
            study.tell(trial, value)
        else:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            study.add_trial(optuna.create_trial(params=point, distributions=ranges, value=value))


def race_runs(budget: int) -> int:
    return min(budget // 5, 100)


def race(bench: Bench, runs: int, seed: int) -> int:
    """Successive halving of the leaders in shuffled rounds, by the median of all their runs."""
    entrants = max(n for n in (4, 8, 16) if n == 4 or n * math.log2(n) <= runs)
    alive = bench.leaders()[:entrants]
    order = random.Random(seed)
    while len(alive) > 1:
        stages = math.ceil(math.log2(len(alive)))
        rounds = max(1, runs // (stages * len(alive)))
        for _ in range(rounds):
            for row in order.sample(alive, len(alive)):
                bench.run(row)
        runs -= rounds * len(alive)
        alive = sorted(alive, key=bench.value)[: math.ceil(len(alive) / 2)]
    assert runs >= 0, "the budget is too small for a race"
    return alive[0]


def random_answers(bench: Bench, budgets: Budgets, seed: int) -> Answers:
    stops = at_budgets(bench, random_search(bench, seed), budgets)
    return {"Random, one run": [bench.leaders()[0] for _ in stops]}


def tpe_answers(bench: Bench, budgets: Budgets, seed: int) -> Answers:
    """With and without a closing race, which branches off on a copy of the machine."""
    races = {budget - race_runs(budget): race_runs(budget) for budget in budgets}
    plain, raced = [], []
    for stop in at_budgets(bench, tpe_search(bench, seed, 1), tuple(sorted({*budgets, *races}))):
        if stop in budgets:
            plain.append(bench.leaders()[0])
        if stop in races:
            raced.append(race(bench.fork(), races[stop], seed))
    return {"Optuna TPE, one run": plain, "Optuna TPE, one run and a race": raced}


def tpe_median_answers(bench: Bench, budgets: Budgets, seed: int) -> Answers:
    stops = at_budgets(bench, tpe_search(bench, seed, 3), budgets)
    return {"Optuna TPE, median of three": [bench.leaders(runs=3)[0] for _ in stops]}


class RowSelector(ConfigSelector):  # type: ignore[misc, unused-ignore]
    """Makes SMAC's challengers valid and new before its intensifier or its model sees them."""

    def __init__(self, scenario: smac.Scenario, space: Space) -> None:
        super().__init__(scenario)
        self.space = space
        self.rows: dict[ConfigSpace.Configuration, int] = {}

    def __iter__(self) -> Iterator[ConfigSpace.Configuration]:
        new_rows = NewRows(self.space, self._scenario.seed)
        for suggestion in super().__iter__():
            row = new_rows.take(suggestion)
            config = ConfigSpace.Configuration(self._scenario.configspace, self.space.point(row))
            self.rows[config] = row
            self._processed_configs.append(config)
            yield config


def smac_search(bench: Bench, tuner: Facade, selector: RowSelector) -> Search:
    """Its forest needs finite values: a failure is told as the row's other runs, or the worst."""
    slowest = math.log(max(filter(math.isfinite, bench.machine.space.times)))
    while True:
        trial = tuner.ask()
        row = selector.rows[trial.config]
        yield row
        value = bench.run(row)
        if math.isinf(value):
            worst = max(map(max, bench.logs.values()), default=slowest)
            value = bench.value(row) if row in bench.logs else worst
        tuner.tell(trial, TrialValue(value), save=False)


def smac_forest(scenario: smac.Scenario) -> RandomForest:
    """The facade's own, but on one thread, and without reserving a million leaves for each tree."""
    return RandomForest(
        scenario.configspace,
        log_y=True,
        n_trees=10,
        ratio_features=1.0,
        min_samples_split=2,
        min_samples_leaf=1,
        max_leaf_nodes=scenario.n_trials,
        n_jobs=1,
        seed=scenario.seed,
    )


def smac_answers(bench: Bench, budgets: Budgets, seed: int) -> Answers:
    """Its initial design takes a quarter of the trials: here, of the smallest budget's."""
    space = bench.machine.space
    ranges = ConfigSpace.ConfigurationSpace(
        {p.name: (0, p.size - 1) if p.ordered else list(range(p.size)) for p in space.parameters}
    )
    initial = budgets[0] // (bench.machine.build_cost + 1) // 4
    logging.getLogger("smac").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        scenario = smac.Scenario(
            ranges,
            output_directory=Path(folder),
            deterministic=False,
            n_trials=budgets[-1],
            seed=seed,
        )
        selector = RowSelector(scenario, space)
        tuner = Facade(
            scenario,
            model=smac_forest(scenario),
            initial_design=Facade.get_initial_design(scenario, n_configs=initial),
            config_selector=selector,
            logging_level=False,
        )
        stops = at_budgets(bench, smac_search(bench, tuner, selector), budgets)
        incumbents = [tuner.intensifier.get_incumbent() for _ in stops]
    return {"SMAC": [space.baseline if c is None else selector.rows[c] for c in incumbents]}


Driver = Callable[[Bench, Budgets, int], Answers]


@dataclass(frozen=True)
class Setting:
    noise: Path | None  # rough if there is no file
    build_cost: int
    budgets: Budgets


def campaign(driver: Driver, setting: Setting, path: Path, seed: int) -> Answers:
    """Spaces that share their rows would share their luck, so the name goes into the seed."""
    mixed = zlib.crc32(f"{path.name} {seed}".encode()) >> 1
    noise = RealNoise(setting.noise, seed) if setting.noise else RoughNoise(f"noise {mixed}")
    machine = Machine(read_space(path), noise, setting.build_cost)
    return driver(Bench(machine), setting.budgets, mixed)
