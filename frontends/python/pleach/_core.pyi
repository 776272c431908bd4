from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Error(ValueError): ...

class Failure:
    message: str
    log: str
    signal: int
    timed_out: bool

class Sample:
    figure: float
    metrics: dict[str, float]
    failure: Failure | None
    cut_off: bool
    gate: Gate | None

class Gate:
    passed: bool
    reason: str
    def agreement(self) -> dict[str, float]: ...

class Verdict:
    gate: Gate | None
    failure: Failure | None
    sample: Sample | None

class NumericalGate:
    @staticmethod
    def fp32() -> NumericalGate: ...
    def __call__(self, actual: NDArray[np.float64], reference: NDArray[np.float64], /) -> Gate: ...

class Campaign:
    def __init__(
        self,
        spec: str,
        dir: Path,
        knowledge_dir: Path | None,
        lasting: bool,
        say: Callable[[str], object],
    ) -> None: ...
    def baseline(self) -> dict[str, Any]: ...
    def baseline_meets_limits(self) -> bool: ...
    def take_warnings(self) -> list[str]: ...
    def run(self, target: object, /) -> tuple[str, str]: ...
    def credit(self, target: object, /) -> tuple[str, str]: ...
    def tradeoff(self, target: object, /) -> str: ...
    def trials(self) -> list[dict[str, Any]]: ...
    def close(self) -> None: ...

class Asking:
    def __init__(self, spec: str, /) -> None: ...
    def warnings(self) -> list[str]: ...
    def ask(self) -> dict[str, Any] | None: ...
    def complete(self, settings: dict[str, Any], /) -> dict[str, Any]: ...
    def tell(self, settings: dict[str, Any], performance: float | None, error: float) -> None: ...
    def believed(self, settings: dict[str, Any], /) -> float | None: ...

class Table:
    def json(self) -> str: ...
    def text(self) -> str: ...
    def at(self, sizes: dict[str, Any], /) -> dict[str, Any]: ...
    def nearest(self, sizes: dict[str, Any], /) -> dict[str, Any]: ...

def tune_shapes(
    spec: str,
    dir: Path,
    target: object,
    say: Callable[[str], object],
    warn: Callable[[str], object],
    /,
) -> Table: ...
def read_sample(json: str, name: str, metrics: list[str], /) -> Sample: ...
def write_report(dir: Path, to: Path, /) -> Path: ...
def run_study(file: Path, dir: Path, /) -> list[str]: ...
def write_episodes(dir: Path, into: Path, /) -> None: ...
def accuracy_gate(
    name: str, tolerance: float, more_is_better: bool, score: float, baseline: float, /
) -> Gate: ...
def attribute(
    players: list[str],
    coalitions: NDArray[np.uint64],
    values: NDArray[np.float64],
    units: list[int],
    simultaneous: bool,
    /,
) -> tuple[str, str]: ...
def read_profile(
    file: str | PathLike[str], /
) -> tuple[list[tuple[str, int | None, int | None, float]], list[str]]: ...
def score(
    gain: float,
    cost: float,
    accuracy_risk: float,
    crash_risk: float,
    urgency: float,
    total_trials: int,
    category_trials: int,
    exploration: float,
    /,
) -> float: ...
