"""What `tune` returns."""

import html
import json
import os
import shutil
import tempfile
import weakref
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._attribute import Attribution, attribution_in
from ._estimate import Estimate, estimate_in
from ._space import Config, Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure
    from pandas import DataFrame


class Scratch:
    """The folder of a run that was given none. It lasts as long as this does."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="pleach-")
        weakref.finalize(self, remove_folder, self.path, os.getpid())

    def __getstate__(self) -> dict[str, bytes]:
        """A copy takes the files along, since the folder may be gone when it is loaded."""
        return {
            file.name: file.read_bytes() for file in Path(self.path).iterdir() if file.is_file()
        }

    def __setstate__(self, files: dict[str, bytes]) -> None:
        Scratch.__init__(self)
        for name, content in files.items():
            Path(self.path, name).write_bytes(content)


def remove_folder(path: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork that ends first
        shutil.rmtree(path, ignore_errors=True)


@dataclass(frozen=True)
class Trial:
    """One candidate. `status` is "kept", "reverted" or "crashed", and `cause` says why.

    `speedup` is over the baseline, by the search's own few runs, and None if it was not timed.
    `used` has the part of each allowance that it used: 1 is the limit.
    """

    number: int
    config: Config
    status: str
    cause: str
    finding: str
    speedup: float | None
    metrics: dict[str, float]
    used: dict[str, float]
    traceback: str = field(repr=False)


@dataclass(frozen=True)
class Credit:
    """What each changed parameter was worth.

    `game` is in logarithms of speed-up. `still_gives` has the speed-up that each gives in the best
    configuration, and `smallest` the fewest changes that are as fast.
    """

    game: Attribution
    still_gives: dict[str, Estimate | None]
    smallest: Config
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class TradeoffPoint:
    """A configuration that was checked, and measured afresh beside the baseline.

    `used` is the part of the tolerance or the limit that it takes. Above 1, it is beyond it.
    """

    config: Config
    speedup: Estimate
    used: float
    metrics: dict[str, float]
    is_best: bool


@dataclass(frozen=True)
class Result:
    """What a search found. A notebook shows it as its report.

    `best` is the baseline if nothing beat it, and None if every candidate crashed or none met the
    limits. `speedup` was measured afresh, and is above 1 when better; after Ctrl-C it has no
    interval. `confirmed` says whether `best` has passed that final measurement, in which it passed
    `checks` checks. Read `notes` too; `note` is all of them as one text.
    """

    best: Config | None
    speedup: Estimate | None
    baseline_figure: float | None
    best_figure: float | None
    metrics: dict[str, float]
    stop: str
    note: str | None
    notes: list[str]
    confirmed: bool
    checked: bool
    checks: int
    kept: int
    reverted: int
    crashed: int
    runs: int
    noise: float
    credit: Credit | None = field(repr=False)
    tradeoff: list[TradeoffPoint] = field(repr=False)
    trials: list[Trial] = field(repr=False)
    _text: str = field(repr=False)
    _folder: Path = field(repr=False)
    _scratch: Scratch | None = field(repr=False)

    def __str__(self) -> str:
        return self._text

    def to_frame(self) -> "DataFrame":
        """A row for each trial, with columns such as `config.tile` and `metrics.memory_mb`."""
        import pandas

        rows = []
        for trial in self.trials:
            row: dict[str, Any] = {}
            for name, value in vars(trial).items():
                is_group = isinstance(value, dict)
                row |= {f"{name}.{k}": v for k, v in value.items()} if is_group else {name: value}
            rows.append(row)
        return pandas.DataFrame(rows, index=[trial.number for trial in self.trials])

    def plot(self, ax: "Axes | None" = None) -> "Figure | SubFigure":
        """Each timed trial's speed-up, and a line through those that were kept."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        for status, style in (
            ("reverted", {"marker": "o", "linestyle": "", "fillstyle": "none"}),
            ("kept", {"marker": "o", "drawstyle": "steps-post"}),
        ):
            timed = [t for t in self.trials if t.status == status and t.speedup is not None]
            ax.plot(
                [t.number for t in timed], [t.speedup or 0 for t in timed], label=status, **style
            )
        ax.axhline(1, color="grey", linewidth=0.8)
        ax.set(xlabel="trial", ylabel="speed-up over the baseline")
        ax.legend()
        return ax.figure

    def report(self, file: str | PathLike[str] = "report.html") -> Path:
        """Writes the report, as one HTML file that needs nothing else."""
        return _core.write_report(
            Path(self._scratch.path) if self._scratch else self._folder, Path(file)
        )

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            page = self.report(Path(folder, "report.html")).read_text(encoding="utf-8")
        return (
            '<iframe sandbox="allow-scripts" style="width: 100%; height: 44em; border: 0" '
            f'srcdoc="{html.escape(page)}"></iframe>'
        )


def credit_in(document: str, text: str, points: Space) -> Credit:
    found = json.loads(document)
    return Credit(
        game=attribution_in(found, found["players"], text),
        still_gives={c["parameter"]: estimate_in(c["still_gives"]) for c in found["changes"]},
        smallest=points.decode(found["smallest"]),
        _text=text,
    )


def tradeoff_in(document: str, points: Space) -> list[TradeoffPoint]:
    return [
        TradeoffPoint(
            config=points.decode(each.pop("parameters")),
            speedup=Estimate(**each.pop("speedup")),
            **each,
        )
        for each in json.loads(document)["points"]
    ]


def result_in(
    summary: dict[str, Any],
    text: str,
    trials: list[dict[str, Any]],
    credit: Credit | None,
    tradeoff: list[TradeoffPoint],
    points: Space,
    folder: Path,
    scratch: Scratch | None,
) -> Result:
    as_they_are = (
        "baseline_figure",
        "best_figure",
        "metrics",
        "stop",
        "note",
        "notes",
        "confirmed",
        "checked",
        "checks",
        "kept",
        "reverted",
        "crashed",
        "runs",
        "noise",
    )
    return Result(
        best=None if summary["best"] is None else points.decode(summary["best"]),
        speedup=estimate_in(summary["speedup"]),
        credit=credit,
        tradeoff=tradeoff,
        trials=[Trial(config=points.decode(each.pop("config")), **each) for each in trials],
        _text=text,
        _folder=folder,
        _scratch=scratch,
        **{name: summary[name] for name in as_they_are},
    )
