"""How much a variant of a model loses on each sample, and a bound on its loss on others."""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._outputs import output_of, parts_of
from .samples import Batch

Numbers = NDArray[np.float64]
Score = Callable[..., Any]

# In standard errors. A search looks at the held-out samples several times and takes the boldest
# variant that passes, and unseen samples have their own luck, so 1.65 would hold far less than 95%.
MARGIN = 2.5
HUGE = 1e6  # stands for NaN, from which no search could learn
UNCHANGED = 1e-8  # a squared error that is only rounding


def arrays_in(output: Any) -> Iterator[NDArray[Any]]:
    """Whatever holds numbers, however it is nested."""
    if (parts := parts_of(output)) is not None:
        for part in parts.values():
            yield from arrays_in(part)
    elif hasattr(output, "shape") and (values := output_of(output).values).size > 0:
        yield values


def by_sample(array: NDArray[Any], count: int) -> NDArray[Any]:
    """An output that has no row for each sample is shared by all."""
    has_rows = array.shape[:1] == (count,)
    return (
        array.reshape(count, -1)
        if has_rows
        else np.broadcast_to(array.ravel(), (count, array.size))
    )


def spread_of(batches: list[NDArray[Any]]) -> float:
    """The mean square of what tells one sample's output from another's.

    A large offset that all share must not hide an error.
    """
    if batches[0].dtype.kind != "f":
        return 1
    # Of a mask's huge values, only their equality counts.
    rows = [np.where(np.abs(x) < 1e8, x, 0).astype(np.float64) for x in batches]
    if len({x.shape[1] for x in rows}) > 1:
        rows = [x.reshape(-1, 1) for x in rows]
    values = np.concatenate(rows)
    return float(values.var(axis=0).mean()) or float(np.mean(values**2)) or 1


class Judge:
    """`references` are the original model's outputs on `batches`."""

    def __init__(
        self, batches: Sequence[Batch], references: Sequence[Any], score: Score | None
    ) -> None:
        self._references = {id(b): r for b, r in zip(batches, references, strict=True)}
        self._arrays = {
            id(b): [by_sample(x, len(b.rows)) for x in arrays_in(self._references[id(b)])]
            for b in batches
        }
        self._spreads = [spread_of(list(each)) for each in zip(*self._arrays.values(), strict=True)]
        if not self._spreads:
            raise _core.Error("the model's output holds no array")
        self._score = score
        self._due = {id(b): self._scores(b, self._references[id(b)]) for b in batches if score}
        if not all(np.isfinite(due).all() for due in self._due.values()):
            raise _core.Error("score must be finite for the original model's own outputs")

    def squared_errors(self, batch: Batch, output: Any) -> Numbers:
        """Relative to the spread, for the worst output. Those of several layers about add up."""
        worst = np.zeros(len(batch.rows))
        pairs = zip(arrays_in(output), self._arrays[id(batch)], self._spreads, strict=True)
        for array, due, spread in pairs:
            ours = by_sample(array, len(batch.rows))
            differs = ours != due
            with np.errstate(all="ignore"):
                gaps = np.where(differs, ours - due, 0) if due.dtype.kind == "f" else differs
                errors = np.square(gaps, dtype=np.float64).mean(axis=1) / spread
            worst = np.maximum(worst, np.nan_to_num(errors, nan=HUGE, posinf=HUGE))
        return worst

    def loss(self, batches: Sequence[Batch], outputs: Sequence[Any]) -> tuple[float, float]:
        """Its mean on these batches, and a bound on that of unseen samples."""
        pairs = list(zip(batches, outputs, strict=True))
        errors = np.concatenate([self.squared_errors(*pair) for pair in pairs])
        if self._score is None:
            return math.sqrt(errors.mean()), math.sqrt(bound_of(errors))
        due = np.concatenate([self._due[id(batch)] for batch in batches])
        losses = due - np.concatenate([self._scores(*pair) for pair in pairs])
        losses = np.nan_to_num(losses, nan=HUGE, posinf=HUGE, neginf=HUGE)
        mean = float(losses.mean())
        # A score such as right or wrong seldom moves, and that none did here shows little.
        if errors.max() > UNCHANGED and np.count_nonzero(losses) < len(losses) / 2:
            losses = np.append(losses, max(np.abs(losses).max(), np.ptp(due)) or abs(due[0]))
        return mean, bound_of(losses)

    def _scores(self, batch: Batch, output: Any) -> Numbers:
        assert self._score is not None
        arguments = (output, self._references[id(batch)], batch.rows)
        given = self._score(*arguments[: 3 if wants_rows(self._score) else 2])
        scores = np.asarray(output_of(given).values, dtype=np.float64)
        if scores.size != len(batch.rows):
            raise _core.Error(
                f"score must give one number for each sample: for {len(batch.rows)}, it gave the "
                f"shape {scores.shape}"
            )
        return scores.ravel()


def wants_rows(score: Score) -> bool:
    parameters = inspect.signature(score).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) > 2


def bound_of(losses: Numbers) -> float:
    count = len(losses)
    student = MARGIN * (1 + (MARGIN**2 + 1) / (4 * max(count - 1, 1)))  # its first correction
    return float(losses.mean() + student * losses.std(ddof=int(count > 1)) / math.sqrt(count))
