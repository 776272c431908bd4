"""What each player of a game is worth."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._estimate import Estimate, estimate_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure
    from pandas import DataFrame

MOST_PLAYERS = 64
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
            one such row for each unit. Or a data frame with a row for each observation, and a 0/1
            or True/False column for each player. NaN is a missing observation.
        players: Their names. For a data frame, its columns; by default all but `value` and `unit`.
        value: The data frame's column of outcomes.
        unit: Its column that says what was observed, such as a program. Rows of one unit may
            depend on each other. By default "unit", if there is such a column.
        simultaneous: Widen the intervals, so that all terms of an index hold together.
    """
    players = None if players is None else list(players)
    if getattr(getattr(game, "index", None), "nlevels", 0) > 1 and not hasattr(game, "columns"):
        game = game.rename(value).reset_index()  # as groupby gives it
    if hasattr(game, "columns") or isinstance(game, Mapping):
        columns = list(game.columns if hasattr(game, "columns") else game)
        unit = unit or ("unit" if "unit" in columns else None)
        players = players or [name for name in columns if name not in (value, unit)]
        for name in [*players, value, unit or value]:
            if name not in columns:
                raise _core.Error(f"no column is named {name!r}; there are {columns}")
        coalitions = coalitions_in(game, players)
        values = np.asarray(game[value], dtype=np.float64)
        labels = np.asarray(game[unit]).astype(str) if unit else None
        units = None if labels is None else np.unique(labels, return_inverse=True)[1]
    else:
        table = np.ma.filled(np.ma.asarray(game, dtype=np.float64), np.nan)
        size = table.shape[-1] if table.ndim in (1, 2) else 0
        if size < 2 or size & (size - 1):
            raise _core.Error(f"a game of n players has 2^n values, and its shape is {table.shape}")
        count = size.bit_length() - 1
        players = [str(i) for i in range(count)] if players is None else players
        if len(players) != count:
            raise _core.Error(f"there are {len(players)} names for {count} players")
        values = table.ravel()
        coalitions = np.arange(values.size, dtype=np.uint64) % np.uint64(size)
        units = np.arange(values.size) // size if table.ndim == 2 else None

    seen = ~np.isnan(values)
    if not seen.all():
        warnings.warn(f"{np.sum(~seen)} of {seen.size} values are missing", stacklevel=2)
    names = [str(name) for name in players]
    document, text = _core.attribute(
        names,
        coalitions[seen],
        values[seen],
        [] if units is None else units[seen].tolist(),
        simultaneous,
    )
    found = json.loads(document)
    for line in found.get("warnings", []):
        warnings.warn(line, stacklevel=2)
    return attribution_in(found, names, text)


def coalitions_in(table: Any, players: Sequence[str]) -> NDArray[np.uint64]:
    if not 0 < len(players) <= MOST_PLAYERS:
        raise _core.Error(f"a game has 1 to {MOST_PLAYERS} players, not {len(players)}")
    coalitions = np.zeros(len(table[players[0]]), dtype=np.uint64)
    for bit, name in enumerate(players):
        column = np.asarray(table[name])
        if odd := {str(x) for x in column.tolist()} - {"0", "1", "0.0", "1.0", "False", "True"}:
            raise _core.Error(
                f"the column {name!r} holds {min(odd):.40}, not 0/1 or True/False; "
                "if it is no player, name the players' columns"
            )
        coalitions |= np.isin(column.astype(str), ("1", "1.0", "True")).astype(
            np.uint64
        ) << np.uint64(bit)
    return coalitions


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
