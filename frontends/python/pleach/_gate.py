"""Checks of correctness: an array against its reference, and a score against the baseline's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core

LIMITS = ("absolute", "of_scale", "relative", "mean_rel_l1", "bias", "pearson", "cosine")


@dataclass(frozen=True)
class GateReport:
    """What a gate found. It is true if the output passed, so a `check` can return it."""

    passed: bool
    reason: str = ""
    agreement: dict[str, float] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.passed


def gate(
    actual: ArrayLike, reference: ArrayLike, *, fp32: bool = False, **limits: float
) -> GateReport:
    """Whether `actual` is close to `reference` by every measure. NaN and another shape fail.

    The limits suit bf16 or, with `fp32`, changes that only reorder sums. Further keywords replace
    them: absolute, of_scale, relative, mean_rel_l1, bias, pearson and cosine. The first three add
    up: an element may be off by absolute + of_scale * mean|reference| + relative * |its reference|.
    With no such keyword, two arrays of integers must be equal.
    """
    judge = _core.NumericalGate.fp32() if fp32 else _core.NumericalGate()
    for name, limit in limits.items():
        if name not in LIMITS:
            raise TypeError(f"no limit is named {name!r}; there are {', '.join(LIMITS)}")
        if not limit >= 0:
            raise _core.Error(f"{name} is {limit}, but must be a number from 0 up")
        setattr(judge, name, limit)
    ours, theirs = np.asarray(actual), np.asarray(reference)
    if ours.shape != theirs.shape:
        return GateReport(False, f"the shape is {ours.shape}, and the reference's {theirs.shape}")
    if not limits and {ours.dtype.kind, theirs.dtype.kind} <= set("iub") and np.any(ours != theirs):
        i = np.flatnonzero(ours != theirs)[0]
        return GateReport(False, f"element {i} is {ours.flat[i]}, and should be {theirs.flat[i]}")
    wide = np.complex128 if np.iscomplexobj(ours) or np.iscomplexobj(theirs) else np.float64
    found = judge(*(a.astype(wide).ravel().view(np.float64) for a in (ours, theirs)))
    return GateReport(found.passed, found.reason, found.agreement())


@dataclass(frozen=True)
class Accuracy:
    """A score that may be worse than the baseline's by at most `tolerance`.

    `score` takes a configuration, or names a field of the dict that `measure` returns. The search
    learns what each parameter costs, and spends the tolerance where it buys most speed.

    `held_out` is the same score on other data. A configuration must pass it too before it is kept.
    `goal` is "min" for a loss, such as a perplexity.
    """

    score: Callable[[dict[str, Any]], float] | str
    tolerance: float
    goal: Literal["max", "min"] = "max"
    held_out: Callable[[dict[str, Any]], float] | None = None

    def __post_init__(self) -> None:
        if not callable(self.score) and not isinstance(self.score, str):
            raise TypeError("score must be a function, or the name of a field that measure returns")
        if not 0 <= self.tolerance < math.inf:
            raise _core.Error(f"tolerance is {self.tolerance}, but must be a number from 0 up")
        if self.goal not in ("max", "min"):
            raise _core.Error(f"goal is {self.goal!r}, but must be 'max' or 'min'")
