"""Compares pleach with its peers where every run is noisy and paid for, and prints the tables.

The peers' seeded runs go to BUILD/charged. They are reused while the peer's version, the driver
(machine.py and peers.py), the space and the noise stay the same.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import machine
import numpy as np
import peers
from numpy.typing import NDArray
from peers import Setting

Scores = NDArray[np.float64]  # by space, then by seed, then by budget
Runs = list[dict[str, Any]]  # pleach's, at one budget

SEEDS = 20
# Each driver with the packages that decide its results, and its seeds for each space.
PEERS: list[tuple[peers.Driver, tuple[str, ...], int]] = [
    (peers.random_answers, (), SEEDS),
    (peers.tpe_answers, ("optuna",), 10),
    (peers.tpe_median_answers, ("optuna",), 10),
    (peers.smac_answers, ("smac", "ConfigSpace", "scikit-learn"), 2),
]
# SMAC iterates over sets, so its seed repeats a run only if Python's hashes are fixed too.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def settings(data: Path) -> Iterator[tuple[str, Setting]]:
    """Each with its folder of spaces."""
    yield "spaces", Setting(None, 0, (50, 100, 200))
    yield "spaces", Setting(None, 10, (500, 1000, 2000))
    yield "more_spaces", Setting(None, 0, (50, 100, 200))
    for noise in sorted(data.glob("noise/*.csv")):
        yield "spaces", Setting(noise, 0, (100,))


def peer_scores(folder: Path, setting: Setting, spaces: list[Path]) -> dict[str, Scores]:
    inputs = [Path(machine.__file__), Path(peers.__file__), *filter(None, [setting.noise])]
    shared = b"".join(path.read_bytes() for path in inputs)
    scores = defaultdict(list)
    for driver, packages, seeds in PEERS:
        peer = [driver.__name__, *map(version, packages), setting.build_cost, setting.budgets]
        for space in spaces:
            key = hashlib.sha256(f"{peer} {space.name}".encode() + shared + space.read_bytes())
            for seed in range(seeds):
                kept = folder / f"{key.hexdigest()[:24]}-{seed}.json"
                if not kept.exists():
                    kept.write_text(json.dumps(peers.campaign(driver, setting, space, seed)))
                for name, rows in json.loads(kept.read_text()).items():
                    scores[name].append(list(map(machine.read_space(space).fraction, rows)))
    shape = len(spaces), -1, len(setting.budgets)
    return {name: np.array(each).reshape(shape) for name, each in scores.items()}


def pleach_runs(build: Path, setting: Setting, budget: int, spaces: list[Path]) -> Runs:
    arguments = [setting.noise or "rough", setting.build_cost, budget, SEEDS, *spaces]
    command = [str(part) for part in (build.absolute() / "bench-charged", *arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def pleach_scores(by_budget: list[Runs], spaces: list[Path]) -> Scores:
    found = [{(Path(r["space"]), r["seed"]): r["fraction"] for r in runs} for runs in by_budget]
    return np.array([[[f[s, seed] for f in found] for seed in range(SEEDS)] for s in spaces])


def variances(scores: Scores) -> NDArray[np.float64]:
    """Of the mean over seeds, by space and then by budget."""
    return np.asarray(scores.var(axis=1, ddof=1) / scores.shape[1])


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_scores(budgets: peers.Budgets, scores: dict[str, Scores]) -> None:
    """The spaces are fixed, so a standard error counts only the spread over seeds."""
    print_row("Budget", *budgets, "Seeds")
    print_row(*["---"] * (len(budgets) + 2))
    for name, each in scores.items():
        errors = np.sqrt(variances(each).sum(axis=0)) / len(each)
        cells = zip(each.mean(axis=(0, 1)), errors, strict=True)
        print_row(name, *(f"{mean:.3f} ± {error:.3f}" for mean, error in cells), each.shape[1])


def print_costs(budgets: peers.Budgets, by_budget: list[Runs]) -> None:
    costs, coverage = [], []
    for budget, runs in zip(budgets, by_budget, strict=True):
        costs.append(f"{np.mean([run['cost'] for run in runs]) / budget:.3f}")
        covered = [run["covered"] for run in runs if run["covered"] is not None]
        coverage.append(f"{np.mean(covered):.1%} of {len(covered)}" if covered else "none given")
    print(f"\npleach's mean cost / budget: {', '.join(costs)}.")
    print(f"\nIts final intervals that cover the truth: {', '.join(coverage)}.")


def leads(budgets: peers.Budgets, spaces: list[Path], scores: dict[str, Scores]) -> Iterator[str]:
    ours = scores["pleach"].mean(axis=1)
    for name, each in scores.items():
        theirs = each.mean(axis=1)
        errors = np.sqrt(variances(each) + variances(scores["pleach"]))
        for s, b in np.argwhere(theirs - ours > 2 * errors + 1e-9):
            place = f"{spaces[s].name.split('.')[0]} at {budgets[b]}"
            yield f"{place}: {name}, {theirs[s, b]:.3f} against {ours[s, b]:.3f}"


def compare(build: Path, folder: Path, setting: Setting, peers_only: bool) -> None:
    spaces = sorted(path for path in folder.glob("*.csv*") if path.name != "peers.csv")
    if not spaces:
        sys.exit(f"no spaces in {folder}")
    noise = f"the noise of {setting.noise.stem}" if setting.noise else "rough noise"
    print(f"\n### {folder.name}, {noise}, a build costs {setting.build_cost}\n", flush=True)
    scores = peer_scores(build / "charged", setting, spaces)
    if peers_only:
        print_scores(setting.budgets, scores)
        return
    by_budget = [pleach_runs(build, setting, budget, spaces) for budget in setting.budgets]
    scores = {"pleach": pleach_scores(by_budget, spaces), **scores}
    print_scores(setting.budgets, scores)
    print_costs(setting.budgets, by_budget)
    ahead = "".join(f"\n- {lead}" for lead in sorted(leads(setting.budgets, spaces, scores)))
    print("\nPeers ahead on one space by more than two standard errors:" + (ahead or " none."))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds bench-charged")
    parser.add_argument("data", type=Path, help="the folder of spaces, more_spaces and noise")
    parser.add_argument("--peers-only", action="store_true", help="leave pleach out")
    arguments = parser.parse_args()
    if not (arguments.peers_only or (arguments.build / "bench-charged").exists()):
        parser.error(f"no bench-charged in {arguments.build}")
    if any(os.environ.get(name) != value for name, value in ENVIRONMENT.items()):
        os.execve(sys.executable, sys.orig_argv, {**os.environ, **ENVIRONMENT})
    (arguments.build / "charged").mkdir(parents=True, exist_ok=True)
    for folder, setting in settings(arguments.data):
        compare(arguments.build, arguments.data / folder, setting, arguments.peers_only)


if __name__ == "__main__":
    main()
