"""pleach.onnx.tune and pleach.torch.tune beside a greedy rule and the best uniform precision.

Each search has one thread. pleach gets the time that the greedy rule took with the first seed, and
at least --seconds. All answers are then timed by turns, and scored on samples that no search saw.
"""

import argparse
import io
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pleach
import torch
from plain_rules import best_uniform, fastest_layout, greedy
from pleach._model.job import Job
from pleach._model.samples import Samples
from pleach._space import Config
from pleach.onnx._sessions import Sessions
from pleach.onnx._variants import OnnxVariants
from pleach.torch._variants import TorchVariants
from tasks import COUNT, TASKS, Task

GIVEN = 128
ROUNDS = 9


def exported(task: Task) -> onnx.ModelProto:
    names = list(task.inputs)
    torch.onnx.export(
        task.model,
        tuple(torch.as_tensor(x[:2]) for x in task.inputs.values()),
        file := io.BytesIO(),
        input_names=names,
        dynamic_axes={name: {0: "batch"} for name in names},
        opset_version=17,
        dynamo=False,
    )
    return onnx.load_from_string(file.getvalue())


class Contest:
    def __init__(self, task: Task, framework: str, folder: Path) -> None:
        self.task, self.framework, self.folder = task, framework, folder
        self.model = exported(task) if framework == "onnx" else task.model

    def split(self, seed: int) -> list[dict[str, Any]]:
        """The samples that a search is given, and the unseen ones."""
        parts = np.split(np.random.default_rng(seed).permutation(COUNT), [GIVEN])
        return [{name: x[rows] for name, x in self.task.inputs.items()} for rows in parts]

    def jobs(self, seed: int) -> tuple[Job, Samples]:
        """On the given samples, as pleach splits and calibrates them; and the unseen ones."""
        given, unseen = (Samples(each, 8, seed) for each in self.split(seed))
        if self.framework == "torch":
            return Job(TorchVariants(self.model, given.steering), given, self.task.score), unseen
        sessions = Sessions(Path(tempfile.mkdtemp(dir=self.folder)), 1)
        return Job(
            OnnxVariants(self.model, sessions, given.steering), given, self.task.score
        ), unseen

    def by_pleach(self, seed: int, seconds: float) -> Config:
        options: dict[str, Any] = {"threads": 1} if self.framework == "onnx" else {}
        found = getattr(pleach, self.framework).tune(
            self.model,
            self.split(seed)[0],
            score=self.task.score,
            tolerance=self.task.tolerance,
            max_time_s=seconds,
            seed=seed,
            progress=False,
            **options,
        )
        return dict(found.best)

    def unseen_loss(self, seed: int, config: Config) -> float:
        """As a part of the tolerance."""
        job, unseen = self.jobs(seed)
        on_unseen = Job(job.variants, unseen, self.task.score)
        return float(on_unseen.held_out_loss(config)[0] / self.task.tolerance)


def speeds(job: Job, configs: list[Config]) -> list[float]:
    """Over the best in fp32, by the lower quartile of their times."""
    configs = [fastest_layout(job), *configs]
    turns = []
    for _ in range(ROUNDS):
        turns.append([min(job.run(c)[0], job.run(c)[0]) for c in configs])  # the first may be cold
    base, *others = (statistics.quantiles(times)[0] for times in zip(*turns, strict=True))
    return [base / ms for ms in others]


def run(name: str, framework: str, seeds: int, least_s: float, folder: Path) -> None:
    contest = Contest(TASKS[name](), framework, folder)
    start = time.monotonic()
    job, _ = contest.jobs(0)
    peers = [greedy(job, contest.task.tolerance)]
    greedy_s = time.monotonic() - start
    peers.append(best_uniform(job, contest.task.tolerance))
    start = time.monotonic()
    answers = [contest.by_pleach(seed, max(greedy_s, least_s)) for seed in range(seeds)]
    pleach_s = (time.monotonic() - start) / seeds
    by_greedy, by_uniform, *own = speeds(job, peers + answers)
    losses = [contest.unseen_loss(seed, config) for seed, config in enumerate(answers)]
    print(
        f"{name}, {framework}: pleach {statistics.median(own):.2f} "
        f"({min(own):.2f} to {max(own):.2f}) in {pleach_s:.0f} s, within the limit in "
        f"{sum(x <= 1 for x in losses)} of {seeds} (at most {max(losses):.2f} of it); "
        f"greedy {by_greedy:.2f} in {greedy_s:.0f} s, at "
        f"{contest.unseen_loss(0, peers[0]):.2f} of the limit; uniform {by_uniform:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--frameworks", nargs="+", default=["onnx", "torch"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=0)
    asked = parser.parse_args()
    torch.set_num_threads(1)
    for name in asked.tasks:
        for framework in asked.frameworks:
            with tempfile.TemporaryDirectory() as folder:
                run(name, framework, asked.seeds, asked.seconds, Path(folder))


if __name__ == "__main__":
    main()
