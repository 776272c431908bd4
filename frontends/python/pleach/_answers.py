"""Makes plain data of what the user's functions return, or says what is wrong with it."""

import json
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._gate import GateReport
from ._profile import read_profile

Named = dict[str, float]


def number(function: str, answer: Any) -> float:
    is_array = getattr(answer, "ndim", 0) > 0
    if isinstance(answer, bool | np.bool_) or is_array or not hasattr(type(answer), "__float__"):
        raise TypeError(f"{function} must return a number, not {answer!r:.80}")
    return float(answer)


def figures(answer: Any, metric: str | None, needed: list[str]) -> tuple[float, Named, Named]:
    """The main figure of a run, all others, and the times of its parts."""
    if not isinstance(answer, Mapping):
        if needed:
            raise TypeError(f"measure must return a dict, with the field {needed[0]!r}")
        return number("measure", answer), {}, {}
    if metric is None:
        raise TypeError(f"measure returned a dict, so metric= must name one of {list(answer)}")
    parts = {}
    if hasattr(answer.get("parts"), "items"):
        parts = {str(name): number("each part", time) for name, time in answer["parts"].items()}
        answer = {name: x for name, x in answer.items() if name != "parts"}
    text = json.dumps(
        dict(answer), default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x)
    )
    run = _core.read_sample(text, metric, needed)
    for name in needed:
        if name not in run.metrics:
            raise _core.Error(f"measure returned no number under {name!r}; it has {list(answer)}")
    others = {
        str(name): float(x)
        for name, x in answer.items()
        if isinstance(x, numbers.Real) and not isinstance(x, bool) and name != metric
    }
    return run.figure, others | run.metrics, parts


def verdict(answer: Any) -> GateReport:
    if isinstance(answer, GateReport):
        return answer
    if getattr(answer, "ndim", None) == 0:
        answer = answer.item()
    if not isinstance(answer, bool):
        raise TypeError(f"check must return True, False or a GateReport, not {answer!r:.80}")
    return GateReport(answer, "" if answer else "the check failed")


def times(answer: Any) -> dict[str, float]:
    if isinstance(answer, str | os.PathLike):
        answer = read_profile(answer)
    if isinstance(answer, list):
        return {kernel.name: kernel.share for kernel in answer}
    if not isinstance(answer, Mapping):
        raise TypeError(f"profile must return a dict of times or a file's path, not {answer!r:.80}")
    return {str(name): number("profile", time) for name, time in answer.items()}
