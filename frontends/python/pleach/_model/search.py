"""The search itself: a plan, and then a campaign like any other."""

import dataclasses
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import _core
from .._estimate import Estimate
from .._files import write_json
from .._gate import Accuracy
from .._result import Result
from .._space import Config
from .._tune import to_stderr, tune
from .job import Job, Variants
from .plan import Plan, Planner
from .samples import Samples
from .scores import Score

DEFAULT_TOLERANCE = 0.05
DEFAULT_SECONDS = 300
PLAN_SHARE = 0.4  # of the time, after which no further layer's error is measured
PLAN_FORMAT = {"format": "pleach-model-plan", "version": 1}


@dataclass(frozen=True)
class ModelResult(Result):
    """The result of `tune`, with the `model` in the form `best`, which needs no pleach to run.

    `loss` is how far its mean score fell on the held-out samples. Its `high` is the bound that had
    to be within the tolerance.
    """

    model: Any = field(repr=False)
    loss: Estimate

    def __str__(self) -> str:
        return f"{self._text}loss      {self.loss.value:.3g}, and at most {self.loss.high:.3g}\n"


def checked_tolerance(score: Score | None, tolerance: float | None) -> float:
    if score is not None and not callable(score):
        raise TypeError("score must be a function of a batch's output and the original's")
    if score is not None and tolerance is None:
        raise TypeError("a score of your own needs a tolerance: how far its mean may fall")
    tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    if not 0 < tolerance < math.inf:
        raise _core.Error(f"tolerance is {tolerance}, but must be above 0")
    return tolerance


def stored_plan(folder: Any, subject: Callable[[], str], make: Callable[[], Plan]) -> Plan:
    """A resume must have the same space and allowance, though a plan rests on noisy times."""
    if folder is None:
        return make()
    file = Path(folder).expanduser() / "model-plan.json"
    if not file.exists():
        plan = make()
        file.parent.mkdir(parents=True, exist_ok=True)
        write_json(file, PLAN_FORMAT | {"subject": subject(), "plan": dataclasses.asdict(plan)})
        return plan
    try:
        document = json.loads(file.read_bytes())
        plan = Plan(**document["plan"])
        is_same = PLAN_FORMAT.items() <= document.items() and document["subject"] == subject()
    except (ValueError, KeyError, TypeError):
        raise _core.Error(f"{file}: it is damaged, or pleach did not write it") from None
    if not is_same:
        raise _core.Error(
            f"{folder} was begun with another model, other samples, or another score, tolerance, "
            "batch or seed; name a new dir"
        )
    return plan


def search_model(
    variants: Variants, samples: Samples, score: Score | None, tolerance: float, **options: Any
) -> ModelResult:
    """`options` are those of `tune`."""
    started = time.monotonic()
    progress = options.get("progress", True)
    say = progress if callable(progress) else to_stderr if progress else lambda line: None
    seconds = options.pop("max_time_s", None)
    if seconds is None and options.get("max_trials") is None:
        seconds = DEFAULT_SECONDS
    if seconds is not None and not seconds > 0:
        raise _core.Error(f"max_time_s is {seconds}, but must be positive")
    job = Job(variants, samples, score)
    name = getattr(score, "__qualname__", type(score).__name__)
    plan = stored_plan(
        options.get("dir"),
        lambda: repr((variants.digest(), samples.digest(), name, tolerance)),
        Planner(job, tolerance, PLAN_SHARE * (seconds or math.inf), say).plan,
    )

    def measure(config: Config) -> dict[str, Any]:
        ms, error = job.run(config)
        return {"ms": ms, "error": error / plan.allowance}

    # Both are parts of an allowance, so 1 is the limit.
    accuracy = Accuracy("error", 1, "min", lambda config: job.held_out_loss(config)[1] / tolerance)
    found = tune(
        measure,
        plan.space,
        metric="ms",
        accuracy=accuracy,
        profile=lambda config: variants.layer_times(config, samples.steering[:1]),
        start=plan.start + list(options.pop("start", [])),
        max_time_s=seconds and max(seconds - (time.monotonic() - started), seconds / 4),
        **options,
    )
    best = found.best or job.plain
    mean, bound = job.held_out_loss(best)
    return ModelResult(**vars(found), model=variants.model(best), loss=Estimate(mean, None, bound))
