"""Checks of correctness: an array against its reference, and a score against the baseline's."""

import math
import numbers
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._outputs import PRECISIONS, Mismatch, Output, coarser, pairs_in
from ._space import Config

LIMITS = ("absolute", "of_scale", "relative", "mean_rel_l1", "bias", "pearson", "cosine")


@dataclass(frozen=True)
class GateReport:
    """What a gate found. It is true if the output passed, so a `check` can return it."""

    passed: bool
    reason: str = ""
    agreement: dict[str, float] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.passed


@dataclass
class InSearch:
    """The types of the outputs that one call of a search's `check` has gated, in their order."""

    baseline: list[str] | None  # None for the baseline itself, and while they are unknown
    seen: list[str] = field(default_factory=list)
    loosened: bool = False

    def held_in(self, actual: str, reference: str) -> str:
        self.seen.append(actual)
        if self.baseline is not None:
            # Beyond what the baseline has shown, the finest of its types will have to do.
            known = self.baseline[len(self.seen) - 1 :] or sorted(
                self.baseline, key=PRECISIONS.index
            )
            actual = min(actual, known[0] if known else reference, key=PRECISIONS.index)
        self.loosened |= coarser(actual, reference) != reference
        return coarser(actual, reference)


IN_SEARCH: ContextVar[InSearch | None] = ContextVar("in_search", default=None)


def with_baseline_types(
    check: Callable[[Config], Any], baseline_for: Callable[[Config], Config]
) -> Callable[[Config], Any]:
    """So that no candidate loosens its own gate by returning a coarser type than the baseline."""
    types: dict[str, list[str]] = {}

    def run(settings: Config, known: list[str] | None) -> tuple[Any, InSearch]:
        token = IN_SEARCH.set(watch := InSearch(known))
        try:
            return check(settings), watch
        finally:
            IN_SEARCH.reset(token)

    def held(settings: Config) -> Any:
        baseline = baseline_for(settings)
        key = repr(sorted(baseline.items()))
        found, watch = run(settings, None if settings == baseline else types.get(key))
        if settings == baseline:
            types[key] = watch.seen
        elif key not in types and watch.loosened:  # as after a resume
            types[key] = run(baseline, None)[1].seen
            found = run(settings, types[key])[0]
        return found

    return held


def gate(
    actual: Any,
    reference: Any,
    *,
    precision: Literal["fp64", "fp32", "fp16", "bf16"] | None = None,
    fp32: bool = False,
    **limits: float,
) -> GateReport:
    """Whether `actual` is close to `reference` by every measure. NaN and another shape fail.

    They are arrays, tensors or numbers; or tuples, lists, dicts or dataclasses of those, whose
    parts are each gated alone. Integers and texts must be equal.

    Args:
        precision: Whose limits apply. By default, those of the coarser of the two types; within a
            search's `check`, the baseline's output counts in place of a candidate's coarser one.
        fp32: Short for `precision="fp32"`.
        **limits: Any of absolute, of_scale, relative, mean_rel_l1, bias, pearson and cosine. An
            element may be off by absolute + of_scale * mean|reference| + relative * |its own|.
            If there are only integers, these three apply to them.
    """
    if precision not in (None, *PRECISIONS[1:]) or (fp32 and precision not in (None, "fp32")):
        raise _core.Error(
            f"precision is {precision!r}, but must be one of {PRECISIONS[1:]}, and not beside fp32"
        )
    for name, limit in limits.items():
        if name not in LIMITS:
            raise TypeError(f"no limit is named {name!r}; there are {', '.join(LIMITS)}")
        if not isinstance(limit, numbers.Real) or not float(limit) >= 0:
            raise _core.Error(f"{name} is {limit!r}, but must be a number from 0 up")
    try:
        pairs = list(pairs_in(actual, reference))
    except Mismatch as mismatch:
        return GateReport(False, str(mismatch))
    # An output may be absent or empty on both sides, so long as another is there.
    pairs = [
        p
        for p in pairs
        if not (is_nothing(p[1]) and is_nothing(p[2]) and p[1].values.shape == p[2].values.shape)
    ]
    if not pairs:
        return GateReport(False, "the reference is empty")
    only_integers = all(theirs.precision == "exact" for _, _, theirs in pairs)
    search, reports = IN_SEARCH.get(), []
    for path, ours, theirs in pairs:
        held_in = (search.held_in if search else coarser)(ours.precision, theirs.precision)
        own = limits if held_in != "exact" or only_integers else {}
        report = gate_one(ours.values, theirs.values, held_in, "fp32" if fp32 else precision, own)
        reports.append(
            replace(report, reason=f"output{path}: {report.reason}")
            if path and not report
            else report
        )
    return next((report for report in reports if not report), reports[0])


def is_nothing(output: Output) -> bool:
    return output.values.size == 0 or (output.values.ndim == 0 and output.values.item() is None)


def gate_one(
    ours: NDArray[Any],
    theirs: NDArray[Any],
    held_in: str,
    precision: str | None,
    limits: dict[str, float],
) -> GateReport:
    if ours.shape != theirs.shape:
        return GateReport(False, f"the shape is {ours.shape}, and the reference's {theirs.shape}")
    are_numbers = all(
        a.dtype.kind in "biufc" or all(isinstance(x, numbers.Real) for x in a.flat)
        for a in (ours, theirs)
    )
    if not are_numbers or (held_in == "exact" and not limits.keys() & set(LIMITS[:3])):
        if ours.dtype != theirs.dtype:  # NumPy would compare some integers as floats
            ours, theirs = ours.astype(object), theirs.astype(object)
        for i in np.flatnonzero(ours != theirs)[:1]:
            return GateReport(
                False, f"element {i} is {ours.flat[i]}, and should be {theirs.flat[i]}"
            )
        if not are_numbers:
            return GateReport(True)
    wide = np.complex128 if np.iscomplexobj(ours) or np.iscomplexobj(theirs) else np.float64
    a, r = (x.astype(wide).ravel().view(np.float64) for x in (ours, theirs))
    found = _core.numerical_gate(a, r, held_in, precision, {k: float(x) for k, x in limits.items()})
    return GateReport(found.passed, found.reason, found.agreement())


@dataclass(frozen=True)
class Accuracy:
    """A score that may be worse than the baseline's by at most `tolerance`.

    `score` takes a configuration, or names a field of the dict that `measure` returns. The search
    learns what each parameter costs, and spends the tolerance where it buys most speed.

    `held_out` is the same score on other data. A configuration must pass it too before it is kept.
    `goal` is "min" for a loss, such as a perplexity. With none, the score may move by the tolerance
    either way, unless its name, such as "accuracy", says that more is better.
    """

    score: Callable[[dict[str, Any]], float] | str
    tolerance: float
    goal: Literal["max", "min"] | None = None
    held_out: Callable[[dict[str, Any]], float] | None = None

    def __post_init__(self) -> None:
        if not callable(self.score) and not isinstance(self.score, str):
            raise TypeError("score must be a function, or the name of a field that measure returns")
        if not isinstance(self.tolerance, numbers.Real) or not 0 <= self.tolerance < math.inf:
            raise _core.Error(f"tolerance is {self.tolerance}, but must be a number from 0 up")
        if self.goal not in ("max", "min", None):
            raise _core.Error(f"goal is {self.goal!r}, but must be 'max' or 'min'")
        name = self.score if isinstance(self.score, str) else getattr(self.score, "__name__", "")
        if self.goal is None and _core.says_more_is_better(name):
            object.__setattr__(self, "goal", "max")
