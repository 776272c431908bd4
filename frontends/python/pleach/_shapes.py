"""One kernel, tuned for many shapes."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import _answers, _core
from ._estimate import Estimate, estimate_in
from ._result import Scratch
from ._space import Config, Space
from ._target import Target
from ._tune import to_stderr

Shape = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    """One shape's row of a `DispatchTable`."""

    shape: Shape
    weight: float
    config: Config
    speedup: Estimate | None
    """Over the fallback; None if that is the choice."""
    trials: int
    note: str
    """Why it keeps the fallback, or what else to know of it."""
    confirmed: bool
    """Whether its final measurement shows a gain."""


class DispatchTable:
    """What `tune_shapes` found. Unless it was cut short, `dir` has dispatch.hpp, .json and .csv."""

    def __init__(
        self, table: _core.Table, points: Space, folder: Path, scratch: Scratch | None
    ) -> None:
        document = json.loads(table.json())
        self._table, self._points, self._scratch = table, points, scratch
        self.dir = folder
        self.fallback = points.decode(document["kernels"][0])
        self.choices = [
            Choice(
                shape=entry["sizes"],
                weight=entry["weight"],
                config=points.decode(entry["settings"]),
                speedup=estimate_in(entry["speedup"]),
                trials=entry["trials"],
                note=entry.get("note", ""),
                confirmed=entry["confirmed"],
            )
            for entry in document["entries"]
        ]
        self.speedup = estimate_in(document["speedup"])
        self.limit_cost = estimate_in(document.get("limit_cost"))
        self.unseen_fraction: float | None = document.get("unseen_fraction")
        self.checked: bool = document["checked"]
        self.confirmed: bool = document["confirmed"]
        self.notes: list[str] = document["notes"]
        self.origin: str = document["origin"]
        self.stop: str = document["stop"]

    def at(self, **sizes: Any) -> Config:
        """The choice for a shape that was tuned, and the fallback for any other."""
        return self._points.decode(self._table.at(self._encoded(sizes)))

    def nearest(self, **sizes: Any) -> Config:
        """The same, but another shape gets what does best on the tuned shapes around it.

        That configuration meets the constraints there, but has not been checked on it.
        """
        return self._points.decode(self._table.nearest(self._encoded(sizes)))

    def report(self, file: str | os.PathLike[str] = "report.html") -> Path:
        """Writes the report, as one HTML file that needs nothing else."""
        return _core.write_report(self.dir, Path(file))

    def __str__(self) -> str:
        return self._table.text().rstrip()

    def _encoded(self, sizes: Shape) -> Shape:
        if sizes.keys() != self.choices[0].shape.keys():
            raise TypeError(f"a shape has the sizes {', '.join(self.choices[0].shape)}")
        return Space.encode(sizes)


def tune_shapes(
    measure: Callable[[Config, Shape], Any],
    space: Mapping[str, Any],
    shapes: Iterable[Mapping[str, Any]] | str | os.PathLike[str],
    *,
    sizes: Sequence[str] | None = None,
    baseline: Mapping[str, Any] | None = None,
    constraints: Sequence[str] | str | None = None,
    start: Sequence[Mapping[str, Any]] | None = None,
    goal: Literal["min", "max"] = "min",
    metric: str | None = None,
    check: Callable[[Config, Shape], Any] | None = None,
    limits: Mapping[str, Mapping[str, float]] | None = None,
    critic: Mapping[str, Any] | None = None,
    max_trials: int | None = None,
    max_time_s: float | None = None,
    max_kernels: int | None = None,
    measurement: Mapping[str, Any] | None = None,
    seed: int = 0,
    dir: str | os.PathLike[str] | None = None,
    isolate: bool = False,
    timeout_s: float | None = None,
    progress: bool | Callable[[str], object] = True,
) -> DispatchTable:
    """Finds a configuration for each shape, and confirms it there on fresh runs.

    `measure` and `check` get a configuration and a shape. Other arguments are as for `tune`.

    Args:
        shapes: Dicts of sizes, each with an optional "weight", or a data frame of those. Or a file:
            a table, or a PyTorch trace that was taken with `record_shapes=True`.
        sizes: For a file, the names of the sizes; by default m, n and k.
        baseline: The fallback, which must work on every shape.
        constraints: They may name sizes too, as in `"n % tile == 0"`.
        max_trials: On all shapes together; by default 25 for each.
        max_kernels: The most configurations that the table may have, beside the fallback.
    """
    if timeout_s is not None and not (isolate and timeout_s > 0):
        raise _core.Error("timeout_s must be positive, and needs isolate=True to end a call")
    points = Space(space)
    spec = points.spec(
        shapes=as_in_a_spec(shapes, sizes),
        baseline=baseline,
        constraints=constraints,
        start=start,
        metric={"name": metric or "figure", "goal": goal},
        checks={"check": check is not None},
        limits=limits,
        critic=critic,
        max_trials=max_trials,
        max_time_s=max_time_s,
        max_kernels=max_kernels,
        measurement=measurement,
        seed=seed,
    )

    def wrap(name: str, function: Any, read: Callable[[Any], Any]) -> Callable[[Config], Any]:
        if not callable(function):
            raise TypeError(f"{name} must be a function of a configuration and a shape")

        def call(settings: Config) -> Any:
            config = {key: value for key, value in settings.items() if key in space}
            shape = {key: value for key, value in settings.items() if key not in space}
            return read(function(points.decode(config), shape))

        return call

    needed = list(limits or {})
    functions = {"measure": wrap("measure", measure, lambda x: _answers.figures(x, metric, needed))}
    if check is not None:
        functions["check"] = wrap("check", check, _answers.verdict)
    scratch = None if dir is not None else Scratch()
    folder = Path(scratch.path if scratch else dir or ".").expanduser().resolve()
    say = progress if callable(progress) else to_stderr if progress else lambda line: None
    target = Target(functions, {}, None, (timeout_s or 600) if isolate else None)
    try:
        table = _core.tune_shapes(spec, folder, target, say, warnings.warn)
    finally:
        target.close()
    found = json.loads(table.json())
    if found["stop"] == "baseline_failed":
        raise _core.Error(f"the baseline failed on {found['note']}")
    return DispatchTable(table, points, folder, scratch)


def as_in_a_spec(shapes: Any, sizes: Sequence[str] | None) -> Any:
    if isinstance(shapes, str | os.PathLike):
        return {"file": str(Path(shapes).expanduser().resolve()), "sizes": sizes}
    if sizes is not None:
        raise TypeError("sizes= names the columns of a file, and these shapes are in none")
    rows = shapes.to_dict("records") if hasattr(shapes, "to_dict") else list(shapes)
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError('shapes must be like [{"m": 8, "n": 4096, "weight": 32}, ...]')
    return [Space.encode(row) for row in rows]
