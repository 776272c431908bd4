import inspect
import json
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from . import _answers, _core
from ._gate import Accuracy, with_baseline_types
from ._result import Credit, Result, Scratch, TradeoffPoint, credit_in, result_in, tradeoff_in
from ._space import Config, Space
from ._target import Target

# Those that end a search at once, and leave no time or no state for the credit.
ABRUPT_STOPS = ("cancelled", "critic", "machine_fault", "baseline_failed")
SPEC_KEYS = ("groups", "start", "warm", "target", "plateau", "measurement", "knowledge", "critic")


def tune(
    measure: Callable[[Config], Any],
    space: Mapping[str, Any],
    *,
    baseline: Mapping[str, Any] | None = None,
    constraints: Sequence[str] | str | None = None,
    goal: Literal["min", "max"] | None = None,
    metric: str | Mapping[str, str] | None = None,
    check: Callable[[Config], Any] | None = None,
    accuracy: Accuracy | None = None,
    limits: Mapping[str, Mapping[str, float]] | None = None,
    profile: Callable[[Config], Any] | None = None,
    max_trials: int | None = None,
    max_time_s: float | None = None,
    seed: int = 0,
    dir: str | PathLike[str] | None = None,
    knowledge_base: str | PathLike[str] | None = None,
    credit: bool | Mapping[str, Any] = False,
    tradeoff: bool | str | Mapping[str, Any] = False,
    isolate: bool = False,
    timeout_s: float | None = None,
    progress: bool | Callable[[str], object] = True,
    **spec_keys: Any,
) -> Result:
    """Searches `space` for the best configuration, and confirms it on fresh runs.

    Each function gets a configuration as a dict. An exception is a failed candidate; if the
    baseline raises, so does this. Ctrl-C returns the best configuration that has passed its test.

    Args:
        measure: One run. It returns a positive number, or a dict with the field `metric`. It is
            called again for the same configuration as the noise demands, so do not cache it.
            A dict of names and times under "parts" lets all `groups` learn from every run.
        space: For each name a list of values, a `range`, or a dict such as
            `{"min": 0.1, "max": 2.0, "log": True}` or `{"values": [...], "when": "mode == 'a'"}`.
        baseline: The configuration to beat; by default, each parameter's first value.
        constraints: Expressions, such as `"tile * unroll <= 64"`.
        goal: "min" by default, and "max" for a rate.
        check: Returns True, False or a `GateReport`.
        accuracy: A score that may worsen by a tolerance.
        limits: Bounds on further fields of `measure`, such as `{"memory_mb": {"max": 900}}`.
        profile: Returns a dict of names and times, or a profiler's file. It steers `groups`.
        max_trials: Candidates, not runs. By default 100, or with `max_time_s` as many as fit.
        max_time_s: The time for all of it, the final measurement included. The baseline, one
            candidate and their tests always run, which takes about 16 runs.
        dir: A folder for the journal. The same call resumes it, and `pleach report` reads it.
        knowledge_base: A folder of earlier results to start from, and to add to.
        credit: Also measure what each changed parameter was worth.
        tradeoff: Also measure what speed other tolerances would buy: True for `accuracy`, or the
            name of one of the `limits`. That comes on top of `max_time_s`.
        isolate: Call the functions in a forked child, so that a crash costs one trial. A far slower
            candidate is then cut off, and any call is ended after `timeout_s` (600).
        progress: False for silence, or a function that gets each line.
        **spec_keys: groups, start, warm, target, plateau, measurement, knowledge and critic.
    """
    if unknown := [key for key in spec_keys if key not in SPEC_KEYS]:
        known = [*list(inspect.signature(tune).parameters)[2:-1], *SPEC_KEYS]
        raise TypeError(f"tune() has no keyword {unknown[0]!r}; it has {', '.join(known)}")
    check_arguments(limits, isolate, timeout_s, dir=dir, knowledge_base=knowledge_base)
    if accuracy is not None and not isinstance(accuracy, Accuracy):
        raise TypeError("accuracy must be a pleach.Accuracy(score, tolerance)")
    if max_trials is None and max_time_s is not None:
        max_trials = sys.maxsize
    named = dict(metric) if isinstance(metric, Mapping) else {"name": metric} if metric else {}
    points = Space(space)
    spec = points.spec(
        baseline=baseline,
        constraints=constraints,
        metric={"name": "figure"} | named | ({"goal": goal} if goal else {}),
        limits=limits,
        checks={
            "check": check is not None,
            "accuracy": accuracy
            and [accuracy.tolerance, accuracy.goal or "max", bool(accuracy.held_out)],
        },
        depends_on={"the score": score_name(accuracy)} if accuracy else None,
        max_trials=max_trials,
        max_time_s=max_time_s,
        seed=seed,
        credit=credit,
        tradeoff=tradeoff,
        **spec_keys,
    )
    functions = wrapped(
        points, measure, named.get("name"), list(limits or {}), check, accuracy, profile
    )

    scratch = None if dir is not None else Scratch()
    folder = Path(scratch.path if scratch else dir or ".").expanduser().resolve()
    shared = None if knowledge_base is None else Path(knowledge_base).expanduser().resolve()
    say = progress if callable(progress) else to_stderr if progress else lambda line: None
    campaign = _core.Campaign(spec, folder, shared, scratch is None, say)
    first = campaign.baseline()
    if "check" in functions:
        functions["check"] = with_baseline_types(functions["check"], lambda _: first)
    target = Target(functions, first, accuracy, (timeout_s or 600) if isolate else None)
    try:
        pass_on_warnings(campaign)
        document, text = campaign.run(target)
        summary = json.loads(document)
        trials = campaign.trials()
        raise_if_the_baseline_failed(summary, trials, target)
        has_changes = summary["best"] not in (None, campaign.baseline())
        earned = None
        if credit is not False and has_changes and summary["stop"] not in ABRUPT_STOPS:
            say("measuring what each change was worth")
            earned = measure_credit(campaign, target, points)
        traded = []
        if tradeoff not in (False, None) and summary["stop"] not in ABRUPT_STOPS:
            say("measuring the trade-off")
            traded = measure_tradeoff(campaign, target, points)
        pass_on_warnings(campaign)
        return result_in(summary, text, trials, earned, traded, points, folder, scratch)
    finally:
        target.close()
        campaign.close()


def check_arguments(limits: Any, isolate: bool, timeout_s: Any, **paths: Any) -> None:
    if limits is not None and not (
        isinstance(limits, Mapping) and all(isinstance(b, Mapping) for b in limits.values())
    ):
        raise TypeError('limits must be like {"memory_mb": {"max": 900}}')
    if timeout_s is not None and not (
        isolate and isinstance(timeout_s, Real) and float(timeout_s) > 0
    ):
        raise _core.Error("timeout_s must be positive, and needs isolate=True to end a call")
    for name, path in paths.items():
        if not isinstance(path, str | PathLike | None):
            raise TypeError(f"{name} must be a folder's path, not {path!r:.80}")


def score_name(accuracy: Accuracy) -> str:
    return f"the field {accuracy.score}" if isinstance(accuracy.score, str) else "a function"


def wrapped(
    points: Space,
    measure: Callable[[Config], Any],
    metric: str | None,
    needed: list[str],
    check: Callable[[Config], Any] | None,
    accuracy: Accuracy | None,
    profile: Callable[[Config], Any] | None,
) -> dict[str, Callable[[Config], Any]]:
    """The functions that were given, each from a spec's settings to plain data."""
    score = accuracy.score if accuracy else None
    if isinstance(score, str):
        needed, score = [*needed, score], None
    readers: dict[str, tuple[Any, Callable[[Any], Any]]] = {
        "measure": (measure, lambda answer: _answers.figures(answer, metric, needed)),
        "check": (check, _answers.verdict),
        "accuracy": (score, lambda answer: _answers.number("score", answer)),
        "held_out": (accuracy and accuracy.held_out, lambda x: _answers.number("held_out", x)),
        "profile": (profile, _answers.times),
    }

    def wrap(name: str, function: Any, read: Callable[[Any], Any]) -> Callable[[Config], Any]:
        if not callable(function):
            raise TypeError(f"{name} must be a function of a configuration, not {function!r:.80}")
        return lambda settings: read(function(points.decode(settings)))

    return {
        name: wrap(name, function, read)
        for name, (function, read) in readers.items()
        if function is not None or name == "measure"
    }


def raise_if_the_baseline_failed(
    summary: dict[str, Any], trials: list[dict[str, Any]], target: Target
) -> None:
    never_ran = summary["stop"] == "machine_fault" and summary["baseline_figure"] is None
    if summary["stop"] != "baseline_failed" and not never_ran:
        return
    if kept := [t for t in trials if t["status"] == "kept" or t["cause"] == "unstable"]:
        best = max(kept, key=lambda trial: trial["speedup"] or 0)["config"]
        warnings.warn(f"until the baseline began to fail, the best was {best}", stacklevel=3)
    raise target.baseline_error or _core.Error(f"the baseline failed: {summary['note']}")


def measure_credit(campaign: _core.Campaign, target: Target, points: Space) -> Credit | None:
    """The search's own result stands whatever happens here, so a failure is only a warning."""
    try:
        return credit_in(*campaign.credit(target), points)
    except _core.Error as error:
        warnings.warn(f"no credit: {error}", stacklevel=3)
        return None


def measure_tradeoff(
    campaign: _core.Campaign, target: Target, points: Space
) -> list[TradeoffPoint]:
    try:
        return tradeoff_in(campaign.tradeoff(target), points)
    except _core.Error as error:
        warnings.warn(f"no trade-off: {error}", stacklevel=3)
        return []


def pass_on_warnings(campaign: _core.Campaign) -> None:
    for line in campaign.take_warnings():
        warnings.warn(line, stacklevel=3)


def to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
