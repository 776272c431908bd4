"""A study of feedback, as data frames, figures and LaTeX."""

import json
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._attribute import attribution_in
from ._exhibit import draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

TEXT_COLUMNS = ("trajectory", "kernel", "program", "coalition", "model", "planner", "coder", "plan")


class Study:
    """The results in a study's folder, whether `study` or the command line wrote them."""

    def __init__(self, dir: str | PathLike[str]) -> None:
        self._folder = Path(dir).absolute()
        self._found = self._read("study.json", "pleach-study")

    @property
    def method(self) -> str:
        """A paragraph with every setting."""
        return str(self._newer("method"))

    @property
    def exhibits(self) -> list[str]:
        """The names that `plot` and `latex` take."""
        return list(self._exhibits())

    def effects(self) -> "DataFrame":
        """Each tool's value over all kernels, and its change from early generations to late."""
        return frame_of(self._newer("effects"), "effect")

    def conditions(self) -> "DataFrame":
        """The share of programs that reach each rung, under each condition."""
        return frame_of(self._found["conditions"], "share")

    def terms(self) -> "DataFrame":
        """The terms of every game. `generation` is missing where a game is of all generations."""
        import pandas

        frames = [
            attribution_in(game, self._found["players"], "")
            .to_frame()
            .assign(**{key: game[key] for key in ("trajectory", "model", "metric", "generation")})
            for game in self._found["games"]
        ]
        return pandas.concat(frames, ignore_index=True).astype({"generation": "Int64"})

    def episodes(self) -> "DataFrame":
        """A row for each episode, from which every figure can be worked out again."""
        import pandas

        with tempfile.TemporaryDirectory() as folder:
            _core.write_episodes(self._folder, Path(folder))
            return pandas.read_csv(
                Path(folder, "episodes.csv"), converters=dict.fromkeys(TEXT_COLUMNS, str)
            )

    def plot(self, exhibit: str = "tools") -> "Figure":
        """A figure as wide as a journal's column, which reads in grey. Save it as a PDF."""
        return draw(self._exhibit(exhibit))

    def latex(self, exhibit: str = "tools") -> str:
        """A table, for the package booktabs."""
        self._exhibit(exhibit)
        return (self._folder / "paper" / f"{exhibit}.tex").read_text(encoding="utf-8")

    def _exhibit(self, name: str) -> Any:
        exhibits = self._exhibits()
        if name not in exhibits:
            raise _core.Error(f"no exhibit is named {name!r}; there are {list(exhibits)}")
        return exhibits[name]

    def _exhibits(self) -> Any:
        self._newer("method")
        return self._read("paper/exhibits.json", "pleach-exhibits")["exhibits"]

    def _newer(self, key: str) -> Any:
        if key not in self._found:
            raise _core.Error(
                f"{self._folder}: an earlier release wrote this study, without its {key}; "
                "run it again, which calls no model"
            )
        return self._found[key]

    def _read(self, name: str, expected: str) -> Any:
        path = self._folder / name
        try:
            document = json.loads(path.read_bytes())
        except (OSError, ValueError) as problem:
            raise _core.Error(f"{path}: no finished study is here: {problem}") from None
        if not isinstance(document, dict) or document.get("format") != expected:
            raise _core.Error(f"{path}: this is no result of a study; give the folder of its run")
        if document["version"] > 1:
            raise _core.Error(f"{path}: a later release of pleach wrote this")
        return document


def study(file: str | PathLike[str], dir: str | PathLike[str]) -> Study:
    """Runs a study's file in the folder `dir`, as `pleach study` does. The same call resumes it."""
    for line in dict.fromkeys(_core.run_study(Path(file), Path(dir))):
        warnings.warn(line, stacklevel=2)
    return Study(dir)


def frame_of(rows: Iterable[Mapping[str, Any]], estimate: str) -> "DataFrame":
    """The member `estimate` becomes the columns value, low and high."""
    import pandas

    frame = pandas.json_normalize([dict(row) for row in rows], sep="_")
    frame = frame.drop(columns="simultaneous_value", errors="ignore")
    frame = frame.rename(columns=lambda name: name.removeprefix(f"{estimate}_"))
    return frame.astype({name: float for name in frame if name.endswith(("low", "high"))})
