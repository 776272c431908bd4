import math
import statistics
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _answers, _core
from ._space import Config, Space


class Search:
    """The tuner alone, by ask and tell, for a loop of your own.

    It confirms nothing, so `best` is a guess. `tune` also tests its answer on fresh runs.

    Args:
        space: As for `tune`.
        noise: The relative standard deviation of one result, such as 0.05. With it, a lucky result
            is weighed against those of similar configurations.
    """

    def __init__(
        self,
        space: Mapping[str, Any],
        *,
        constraints: Sequence[str] | str | None = None,
        goal: Literal["min", "max"] = "min",
        noise: float = 0,
        seed: int = 0,
    ) -> None:
        if not 0 <= noise < math.inf:
            raise _core.Error(f"noise is {noise}, but must be a number from 0 up")
        self._space = Space(space)
        self._spec = self._space.spec(
            constraints=constraints, metric={"name": "figure", "goal": goal}, seed=seed
        )
        self._asking = _core.Asking(self._spec)
        self._sign = 1 if goal == "max" else -1
        self._noise = noise
        self._levels: dict[tuple[tuple[str, Any], ...], list[float]] = {}  # NaN for a failure
        self._telling = threading.Lock()
        for line in self._asking.warnings():
            warnings.warn(line, stacklevel=2)

    def ask(self) -> Config | None:
        """A new configuration, or None once all have been asked for. Several may be under way."""
        settings = self._asking.ask()
        return None if settings is None else self._space.decode(settings)

    def tell(self, config: Mapping[str, Any], figure: float | None) -> None:
        """Takes a positive result, or None or NaN for a failure. Repeats are averaged.

        A configuration that has ever failed counts as failed.
        """
        settings = self._asking.complete(self._space.encode(config))
        result = math.nan if figure is None else _answers.number("a run", figure)
        if result <= 0:
            raise _core.Error(
                f"the result is {result}, but must be positive; tell None for a failure"
            )
        with self._telling:
            level = self._sign * math.log(result) if math.isfinite(result) else math.nan
            self._levels.setdefault(tuple(settings.items()), []).append(level)
            self._pass_on(settings)

    def _pass_on(self, settings: Config) -> None:
        levels = self._levels[tuple(settings.items())]
        mean = statistics.fmean(levels)
        performance = None if math.isnan(mean) else math.exp(mean)
        self._asking.tell(settings, performance, self._noise / math.sqrt(len(levels)))

    def __getstate__(self) -> dict[str, Any]:
        """What was asked for and not yet told is forgotten, so the copy may ask for it again."""
        with self._telling:
            state = {k: x for k, x in vars(self).items() if k not in ("_asking", "_telling")}
            return state | {"_levels": {key: list(levels) for key, levels in self._levels.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _asking=_core.Asking(state["_spec"]), _telling=threading.Lock())
        for settings in self._levels:
            self._pass_on(dict(settings))

    @property
    def best(self) -> Config | None:
        """The configuration that is believed best; None until one has worked."""
        with self._telling:
            worked = [
                dict(settings)
                for settings, levels in self._levels.items()
                if not math.isnan(sum(levels))
            ]
        found = max(worked, key=lambda c: self._asking.believed(c) or 0, default=None)
        return None if found is None else self._space.decode(found)
