"""Runs the tuner's and the tree's benchmarks beside their peers, and prints the tables.

usage: search_tables.py BUILD_DIR [SPACES_DIR]

The plots go to BUILD_DIR/search. So do the peers' seeded runs, which are reused while the peers'
versions, their driver and the table stay the same. Times are always taken afresh.
"""

import hashlib
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from itertools import chain, cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import tuner_peers
from numpy.typing import NDArray

Curves = NDArray[np.float64]  # by run, then by evaluation
BUDGETS = (25, 50, 100, 200)


def lines_of(*command: str | Path) -> list[dict[str, Any]]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def print_table(head: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    titles = list(head)
    top: list[Iterable[object]] = [titles, ["---"] * len(titles)]
    print()
    for row in chain(top, rows):
        print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in row), "|")


def plot(path: Path, x: Curves, lines: dict[str, Curves], x_label: str, low: float) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "pleach"})
    figure, axes = plt.subplots(figsize=(8.5, 4), layout="constrained")
    for (name, y), mark in zip(lines.items(), cycle("os^vD<>PXh"), strict=False):
        width = 2.5 if not axes.lines else 1
        axes.plot(x, y, label=name, linewidth=width, marker=mark, markevery=0.15, markersize=4)
    axes.set(xlabel=x_label, ylabel="best possible time / best time found", ylim=(low, 1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def curves(space: Path, runs: list[list[int]]) -> Curves:
    """The fraction of the optimum after each evaluation. A run that ended early stays as it is."""
    times = np.array(tuner_peers.read(space).times)
    padded = [rows + rows[-1:] * (tuner_peers.BUDGET - len(rows)) for rows in runs]
    return np.asarray(times.min() / np.minimum.accumulate(times[padded], axis=1))


def peer_runs(folder: Path, peer: str, space: Path) -> list[list[int]]:
    key = hashlib.sha256(f"{peer} {version('optuna')} {version('kernel_tuner')}".encode())
    key.update(space.read_bytes() + Path(tuner_peers.__file__).read_bytes())
    kept = folder / f"{key.hexdigest()[:24]}.json"
    if not kept.exists():
        rows, runs = tuner_peers.PEERS[peer]
        kept.write_text(json.dumps([rows(space, seed) for seed in range(runs)]))
    return list(json.loads(kept.read_text()))


def means(by_space: list[Curves], budgets: Iterable[int]) -> list[float]:
    return [float(np.mean([c[:, b - 1].mean() for c in by_space])) for b in budgets]


def tuner(build: Path, spaces: list[Path]) -> None:
    ours: dict[str, list[Curves]] = defaultdict(list)
    for line in lines_of(build / "bench-tuner", *spaces):
        ours[line["start"]].append(curves(Path(line["space"]), line["runs"]))
        if line["start"] == "other vendor":
            ours["cold, on those spaces"].append(ours["cold"][-1])
    found = {"pleach": ours["cold"]}
    with ProcessPoolExecutor() as pool:
        for peer in tuner_peers.PEERS:
            runs = pool.map(partial(peer_runs, build / "search", peer), spaces)
            found[peer] = list(map(curves, spaces, runs))

    print_table(
        ["Evaluations", *BUDGETS, "Runs per space"],
        ([name, *means(each, BUDGETS), len(each[0])] for name, each in found.items()),
    )
    errors = np.sqrt(sum(c.var(axis=0, ddof=1) / len(c) for c in ours["cold"])) / len(spaces)
    print("\npleach's standard errors:", *(f"{errors[b - 1]:.3f}" for b in BUDGETS))

    def cell(i: int, budget: int) -> str:
        there = {name: round(each[i][:, budget - 1].mean(), 2) for name, each in found.items()}
        best = max(there, key=lambda name: there[name])
        return f"{there['pleach']:.2f}" + (best != "pleach") * f" ({best} {there[best]:.2f})"

    rows = ([s.stem, *(cell(i, b) for b in BUDGETS)] for i, s in enumerate(spaces))
    print_table(["pleach, and any peer ahead of it", *BUDGETS], rows)
    starts = ([start, *means(each, (10, 25, 50))] for start, each in ours.items())
    print_table(["Start", 10, 25, 50], starts)
    steps = range(1, tuner_peers.BUDGET + 1)
    lines = {name: np.array(means(each, steps)) for name, each in found.items()}
    plot(build / "search/tuner.svg", np.array(steps), lines, "evaluations (recorded)", 0.65)


def overhead(build: Path, space: Path) -> None:
    ours = lines_of(build / "bench-tuner", "--time", space)[0]
    tpe = min(tuner_peers.optuna_run("tpe", space, seed)[1] for seed in range(3)) * 1000
    print_table(
        ["ms per ask and tell", "Optuna TPE, 200 trials", "pleach, 200", "pleach, 2,000"],
        [[space.stem, tpe, ours["200"], ours["2000"]]],
    )


def tree(build: Path, name: str, bar: float, *arguments: str | Path) -> None:
    arms = defaultdict(list)
    for line in lines_of(build / "bench-tree", "20", "99", *arguments):
        arms[line["arm"]].append(line)
    budget = arms["Round robin"][0]["budget_s"]
    seconds = np.linspace(0, budget, 151)
    costs, rows, lines = {}, [], {}
    for arm, runs in arms.items():
        near = [[t for t, q in run["progress"] if q >= bar] for run in runs]
        costs[arm] = np.array([min([*times, budget]) for times in near])
    for arm, runs in arms.items():
        # The arms share their seeds, so each resample takes the same ones from both sides.
        mine, theirs = costs[arm], costs["Round robin"][: len(runs)]
        draws = np.random.default_rng(0).integers(len(runs), size=(2000, len(runs)))
        low, high = np.quantile(mine[draws].mean(1) / theirs[draws].mean(1), [0.025, 0.975])
        ratio = f"{mine.mean() / theirs.mean():.2f} ({low:.2f} to {high:.2f})"
        final = np.array([run["quality"] for run in runs])
        spread = f"{100 * final.mean():.1f} ± {100 * final.std(ddof=1):.1f}"
        reached, unsound = f"{(mine < budget).sum()} of {len(runs)}", (final == 0).sum()
        rows.append([arm, f"{mine.mean():.0f}", ratio, reached, spread, unsound])
        steps = (np.array(run["progress"]).T for run in runs)
        at = [q[np.searchsorted(t, seconds, side="right") - 1] for t, q in steps]
        lines[arm] = np.mean(at, axis=0)
    head = [f"Seconds to {bar:.2f}", "Over round robin's", "Runs that did", "Final %", "Unsound"]
    print_table([name, *head], rows)
    plot(build / f"search/{name}.svg", seconds, lines, f"seconds of search ({name})", 0.4)


def main(build: Path, data: Path | None = None) -> None:
    (build / "search").mkdir(exist_ok=True)
    tree(build, "modelled", 1 / 1.05)
    if data:
        spaces = sorted(data.glob("*_*.csv"))
        trace = data.parent / "formats/torch_trace/vllm_decode_graph.json.gz"
        tree(build, "recorded", 0.9, trace, *spaces)
        tuner(build, spaces)
        overhead(build, data / "convolution_mi250x.csv")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
