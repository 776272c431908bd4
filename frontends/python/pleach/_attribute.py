"""What each player of a game is worth."""

import json
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._estimate import Estimate, estimate_in
from ._frames import columns_of, csv_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure
    from pandas import DataFrame

Found = tuple[list[str], str, str, list[str]]  # the players, JSON, text and warnings
PAIR_TERMS = ("sigma", "banzhaf_interaction", "shapley_interaction")


@dataclass(frozen=True)
class Pair:
    """How players `i` and `j` help (above 0) or duplicate each other, by three indices."""

    i: int
    j: int
    sigma: Estimate | None
    banzhaf_interaction: Estimate | None
    shapley_interaction: Estimate | None


@dataclass(frozen=True)
class Attribution:
    """Each player's values, in the order of `players`. One that the data cannot give is None.

    `method` is "exact" if every coalition was observed, and otherwise "estimated". `assumes` is
    then "uniform_sample" or "no_triples".
    """

    players: list[str]
    method: str
    banzhaf: list[Estimate | None]
    shapley: list[Estimate | None]
    pairs: list[Pair]
    assumes: str
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text

    def to_frame(self) -> "DataFrame":
        """A row for each term, with the columns term, player, other, value, low and high."""
        import pandas

        rows: list[tuple[str, str, str | None, Estimate | None]] = [
            (term, player, None, each)
            for term in ("banzhaf", "shapley")
            for player, each in zip(self.players, getattr(self, term), strict=True)
        ]
        rows += [
            (term, self.players[pair.i], self.players[pair.j], getattr(pair, term))
            for term in PAIR_TERMS
            for pair in self.pairs
        ]
        return pandas.DataFrame(
            [(*names, e.value, e.low, e.high) for *names, e in rows if e],
            columns=["term", "player", "other", "value", "low", "high"],
        ).astype({"low": float, "high": float})

    def plot(self, ax: "Axes | None" = None) -> "Figure | SubFigure":
        """A bar for each player's Banzhaf value, with its interval."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        for row, each in enumerate(self.banzhaf):
            if each:
                ax.barh(row, each.value, color="C0")
            if each and each.low is not None and each.high is not None:
                ax.hlines(row, each.low, each.high, color="black")
        ax.set_yticks(range(len(self.players)), self.players, parse_math=False)
        ax.yaxis.set_inverted(True)
        ax.set_xlabel("Banzhaf value")
        return ax.figure


def attribute(
    game: Any,
    players: Sequence[str] | None = None,
    *,
    value: str = "value",
    unit: str | None = None,
    simultaneous: bool = False,
) -> Attribution:
    """Banzhaf and Shapley values and interactions, with intervals where there are repeats.

    Args:
        game: An array with one value for each coalition, where bit i of the index is player i; or
            one such row for each unit. Or a data frame, which is read as `pleach attribute` reads
            a file: with a column `coalition`, or a 0/1 column for each player. NaN is a
            missing observation.
        players: Their names. For a data frame, its columns; by default all but `value` and `unit`.
        value: The data frame's column of outcomes.
        unit: Its column that says what was observed, such as a program. Rows of one unit may
            depend on each other. By default "unit", if there is such a column.
        simultaneous: Widen the intervals, so that all terms of an index hold together.
    """
    names = None if players is None else [str(name) for name in players]
    if hasattr(game, "reset_index"):
        game = with_its_labels(game, value)
    if hasattr(game, "columns") or isinstance(game, Mapping):
        names, document, text, remarks = of_table(
            columns_of(game), names, value, unit, simultaneous
        )
    else:
        names, document, text, remarks = of_array(game, names, simultaneous)
    found = json.loads(document)
    for line in [*remarks, *found.get("warnings", [])]:
        warnings.warn(line, stacklevel=2)
    return attribution_in(found, names, text)


def with_its_labels(game: Any, value: str) -> Any:
    """pandas' index says which coalition or unit a row is, as after groupby."""
    if hasattr(game, "columns"):
        return game.reset_index() if list(game.columns) == [value] else game
    if game.index.nlevels > 1:
        return game.rename(value).reset_index()
    if game.index.dtype.kind in "iu" and sorted(game.index) == list(range(len(game))):
        return game.sort_index().to_numpy()
    return {"coalition": game.index, value: game}


def of_table(
    columns: dict[str, list[Any]],
    players: list[str] | None,
    value: str,
    unit: str | None,
    simultaneous: bool,
) -> Found:
    by_name = "coalition" in map(str.lower, columns) and not set(players or ()) & columns.keys()
    others = {str(value).lower(), str(unit or "unit").lower(), "group"}
    wide = [] if by_name else players or [name for name in columns if name.lower() not in others]
    if not by_name and not wide:
        raise _core.Error(f"game: it has no column for a player, only {list(columns)}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "game")
        file.write_text(csv_text(columns), encoding="utf-8")
        try:
            found = _core.attribute_table(file, wide, str(value), str(unit or ""), simultaneous)
        except _core.Error as error:
            raise _core.Error(str(error).replace(str(file), "game")) from None
    if by_name and players not in (None, found[0]):
        raise _core.Error(f"players is {players}, and the coalitions name {found[0]}; leave it out")
    return found


def of_array(game: Any, players: list[str] | None, simultaneous: bool) -> Found:
    try:
        table = np.ma.filled(np.ma.asarray(game, dtype=np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise _core.Error(f"game must be an array of numbers, or a data frame: {error}") from None
    size = table.shape[-1] if table.ndim in (1, 2) else 0
    if size < 2 or size & (size - 1):
        raise _core.Error(f"a game of n players has 2^n values, and its shape is {table.shape}")
    count = size.bit_length() - 1
    players = [str(i) for i in range(count)] if players is None else players
    if len(players) != count:
        raise _core.Error(f"there are {len(players)} names for {count} players")
    seen = np.flatnonzero(~np.isnan(table))
    units = (seen // size).tolist() if table.ndim == 2 else []
    coalitions = (seen % size).astype(np.uint64)
    document, text = _core.attribute(players, coalitions, table.ravel()[seen], units, simultaneous)
    missing = table.size - seen.size
    return (
        players,
        document,
        text,
        [f"{missing} of {table.size} values are missing"] * bool(missing),
    )


def attribution_in(found: Mapping[str, Any], players: list[str], text: str) -> Attribution:
    return Attribution(
        players=players,
        method=found["method"],
        banzhaf=[estimate_in(each) for each in found["banzhaf"]],
        shapley=[estimate_in(each) for each in found["shapley"]],
        pairs=[
            Pair(pair["i"], pair["j"], *(estimate_in(pair[term]) for term in PAIR_TERMS))
            for pair in found["pairs"]
        ],
        assumes=found.get("assumes", ""),  # the first release stored none
        _text=text,
    )
