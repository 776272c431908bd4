"""One kernel, tuned for many shapes."""

import json
import math
import os
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from . import _answers, _core
from ._estimate import Estimate, estimate_in
from ._frames import columns_of, csv_text
from ._gate import with_baseline_types
from ._result import Scratch
from ._space import Config, Labels, Space
from ._target import Target
from ._tune import check_arguments, to_stderr

Shape = dict[str, Any]
WEIGHTS = ("weight", "count", "calls")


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
        self._folder, self._text = folder, table.text().rstrip()
        self.fallback = points.decode(document["kernels"][0])
        self.choices = [
            Choice(
                shape=points.decode(entry["sizes"]),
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

    @property
    def dir(self) -> Path:
        return Path(self._scratch.path) if self._scratch else self._folder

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
        return self._text

    def __getstate__(self) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            self._table.write(Path(folder))
            return vars(self) | {"_table": Path(folder, "dispatch.json").read_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "dispatch.json")).write_bytes(state["_table"])
            vars(self).update(state, _table=_core.read_table(file))

    def _encoded(self, sizes: Shape) -> Shape:
        if sizes.keys() != self.choices[0].shape.keys():
            raise TypeError(f"a shape has the sizes {', '.join(self.choices[0].shape)}")
        return self._points.encode(sizes)


def read_dispatch(path: str | os.PathLike[str]) -> DispatchTable:
    """A stored table, from its dispatch.json or its run's folder.

    A value that was an object, such as a function, comes back as its name.
    """
    file = Path(path).expanduser().resolve()
    file = file / "dispatch.json" if file.is_dir() else file
    return DispatchTable(_core.read_table(file), Space({}), file.parent, None)


def tune_shapes(
    measure: Callable[[Config, Shape], Any],
    space: Mapping[str, Any],
    shapes: Iterable[Mapping[str, Any]] | str | os.PathLike[str],
    *,
    sizes: Sequence[str] | None = None,
    baseline: Mapping[str, Any] | None = None,
    constraints: Sequence[str] | str | None = None,
    start: Sequence[Mapping[str, Any]] | None = None,
    goal: Literal["min", "max"] | None = None,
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
        shapes: Dicts of sizes, each with an optional "weight". Or a table, as a data frame or a
            file; or a PyTorch trace that was taken with `record_shapes=True`.
        sizes: The columns that are sizes. By default m, n and k for a file, and for a data frame
            all but its weights.
        baseline: The fallback, which must work on every shape.
        constraints: They may name sizes too, as in `"n % tile == 0"`.
        max_trials: On all shapes together; by default 25 for each, unless there is a
            `max_time_s`.
        max_kernels: The most configurations that the table may have, beside the fallback.
    """
    check_arguments(limits, isolate, timeout_s, dir=dir)
    points = Space(space)
    spec = points.spec(
        shapes=as_in_a_spec(shapes, sizes, points),
        baseline=baseline,
        constraints=constraints,
        start=start,
        metric={"name": metric or "figure"} | ({"goal": goal} if goal else {}),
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
            return read(function(points.decode(config), points.decode(shape)))

        return call

    needed = list(limits or {})
    functions = {"measure": wrap("measure", measure, lambda x: _answers.figures(x, metric, needed))}
    if check is not None:
        fallback = _core.fallback_of(spec)
        functions["check"] = with_baseline_types(
            wrap("check", check, _answers.verdict), lambda settings: settings | fallback
        )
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


def as_in_a_spec(shapes: Any, sizes: Sequence[str] | None, points: Space) -> Any:
    if isinstance(shapes, str | os.PathLike):
        file = {"file": str(Path(shapes).expanduser().resolve())}
        return file if sizes is None else {**file, "sizes": sizes}
    if hasattr(shapes, "columns"):
        return shapes_in_frame(shapes, sizes, points)
    if sizes is not None:
        raise TypeError("sizes= names the columns of a file, and these shapes are in none")
    rows: list[Any] = list(shapes) if isinstance(shapes, Iterable) else [None]
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError('shapes must be like [{"m": 8, "n": 4096, "weight": 32}, ...]')
    return [{name: points.add_size(name, x) for name, x in row.items()} for row in rows]


def shapes_in_frame(frame: Any, sizes: Sequence[str] | None, points: Space) -> list[Shape]:
    """It goes through the reader of files. A cell that is no number travels as a ticket."""
    cells: dict[str, Any] = {}
    tickets = Labels()

    def ticket_for(cell: Any) -> Any:
        if cell is None or isinstance(cell, Real) or str(cell) == "<NA>":
            return cell if isinstance(cell, Real) and not math.isnan(cell) else ""
        cells[ticket := f"value {str(tickets.add(cell)).encode().hex()}"] = cell
        return ticket

    columns = {
        name: column if name.lower() in WEIGHTS else [ticket_for(cell) for cell in column]
        for name, column in columns_of(frame).items()
    }
    names = sizes or [name for name in columns if name and name.lower() not in WEIGHTS]
    try:
        rows = _core.read_shapes(csv_text(columns), list(names))
    except _core.Error as error:
        raise _core.Error(f"shapes: {error}") from None
    return [
        {name: points.add_size(name, cells.get(x, x)) for name, x in row.items()}
        | {"weight": weight}
        for row, weight in rows
    ]
