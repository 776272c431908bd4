"""The user's functions, as the engine calls them."""

import traceback
from collections.abc import Callable, Mapping
from typing import Any

from . import _core
from ._child import Child, Died, NoAnswer
from ._gate import Accuracy
from ._space import Config

Functions = Mapping[str, Callable[[Config], Any]]


def writable(text: str) -> str:
    """As it may be stored."""
    return _core.redact(text.encode(errors="backslashreplace").decode())


class Target:
    """An exception becomes a failure. Only the baseline's is remembered, to be raised again.

    With a `timeout_s`, the functions run in a child process.
    """

    def __init__(
        self,
        functions: Functions,
        baseline: Config,
        accuracy: Accuracy | None,
        timeout_s: float | None,
    ) -> None:
        self._functions = functions
        self._baseline = baseline
        self._accuracy = accuracy
        self._timeout_s = timeout_s
        self._child = Child(functions)
        self._baseline_scores: dict[str, float] = {}
        self.baseline_error: Exception | None = None

    def close(self) -> None:
        self._child.stop()

    def measure(self, settings: Config, deadline_s: float | None) -> _core.Sample:
        run = _core.Sample()
        # A new child may first have to load what a warm one holds.
        if not (deadline_s and self._child.is_up and deadline_s < (self._timeout_s or 0)):
            deadline_s = None
        try:
            run.figure, run.metrics, run.parts = self._call("measure", settings, deadline_s)
            if self._accuracy and isinstance(self._accuracy.score, str):
                run.gate = self._judge("accuracy", settings, run.metrics[self._accuracy.score])
        except Exception as error:
            run.cut_off = deadline_s is not None and isinstance(error, NoAnswer)
            if not run.cut_off:
                run.failure = self._failure("measure", error)
        return run

    def check(self, settings: Config) -> _core.Verdict:
        found = _core.Verdict()
        step = "check"
        try:
            if "check" in self._functions:
                report = self._call("check", settings)
                gate = _core.Gate()
                gate.passed, gate.reason = report.passed, writable(report.reason)
                found.gate = gate
                if not report.passed:
                    return found
            if self._accuracy:
                step = "accuracy"
                found.gate = self._judge(
                    "accuracy", settings, self._score("accuracy", settings, found)
                )
        except Exception as error:
            found.failure = self._failure(step, error)
        return found

    def check_held_out(self, settings: Config) -> _core.Verdict:
        found = _core.Verdict()
        try:
            if "held_out" in self._functions:
                self._baseline_score("held_out")
                found.gate = self._judge(
                    "held_out", settings, self._score("held_out", settings, found)
                )
        except Exception as error:
            if "held_out" not in self._baseline_scores:
                raise  # the baseline's own, which would refuse every candidate
            found.failure = self._failure("held_out", error)
        return found

    def profile(self, settings: Config) -> Any:
        try:
            return self._call("profile", settings) if "profile" in self._functions else {}
        except Exception as error:
            return self._failure("profile", error)

    def _call(self, name: str, settings: Config, deadline_s: float | None = None) -> Any:
        try:
            if self._timeout_s is None:
                return self._functions[name](settings)
            return self._child.call(name, settings, deadline_s or self._timeout_s)
        except Exception as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise error.__context__ from None
            if settings == self._baseline:
                self.baseline_error = error
            raise

    def _baseline_score(self, name: str) -> float:
        if name not in self._baseline_scores:
            self._baseline_scores[name] = self._score(name, self._baseline, _core.Verdict())
        return self._baseline_scores[name]

    def _judge(self, name: str, settings: Config, score: float) -> _core.Gate:
        assert self._accuracy
        if settings == self._baseline:
            self._baseline_scores.setdefault(name, score)
        return _core.accuracy_gate(
            "on held-out data, accuracy" if name == "held_out" else name,
            self._accuracy.tolerance,
            self._accuracy.goal,
            score,
            self._baseline_score(name),
        )

    def _score(self, name: str, settings: Config, found: _core.Verdict) -> float:
        """If a run gives the score, that run is left in `found`, where it counts as a sample."""
        if name in self._functions:
            return float(self._call(name, settings))
        assert self._accuracy and isinstance(self._accuracy.score, str)
        run = _core.Sample()
        run.figure, run.metrics, run.parts = self._call("measure", settings)
        found.sample = run
        return float(run.metrics[self._accuracy.score])

    @staticmethod
    def _failure(step: str, error: Exception) -> _core.Failure:
        failed = _core.Failure()
        failed.timed_out = isinstance(error, NoAnswer)
        if isinstance(error, Died | NoAnswer):
            failed.message = f"{step}: {error}"
            failed.signal = getattr(error, "signal", 0)
            return failed
        first_line = str(error).strip().partition("\n")[0]
        failed.message = f"{step}: {type(error).__name__}: {writable(first_line):.500}"
        failed.log = writable("".join(traceback.format_exception(error)))[-12_000:]
        return failed
