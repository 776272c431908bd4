"""Where the search of a model begins.

Blind trials learn slowly which of many layers are sensitive. So each layer's error is measured
alone, its saving is taken from its part of the time, and the cheapest steps are made while the
user's score allows. The campaign tests that, and goes on from it.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from .._space import Config
from .job import Job
from .scores import HUGE

TIMING_ROUNDS = 3
SAME_SPEED = 0.97  # a few timings cannot tell a smaller gain


@dataclass(frozen=True)
class Plan:
    space: dict[str, list[str]]
    start: list[Config]
    allowance: float
    """The squared error on the steering samples at which the user's tolerance is about spent."""


@dataclass(frozen=True)
class Uniform:
    """One form on every layer that has it."""

    config: Config
    ms: float
    error: float


class Planner:
    def __init__(
        self, job: Job, tolerance: float, seconds: float, say: Callable[[str], object]
    ) -> None:
        self._job, self._tolerance, self._say = job, tolerance, say
        self._space, self._layers = job.variants.space, job.variants.layers
        self._deadline = time.monotonic() + seconds
        self._probe = job.samples.steering[:1]

    def plan(self) -> Plan:
        self._say("timing the model in each form")
        base = self._fastest_layout()
        forms, base_ms = self._useful_forms(base)
        space = dict(self._space)
        for layer in self._layers:
            space[layer] = [f for f in space[layer] if f in forms or f == base[layer]]
        self._say("measuring each layer's error")
        path = cheapest_steps(base, self._savings(base, base_ms, forms), self._errors(base, forms))
        self._say("finding how many layers the tolerance allows")
        last = self._last_to_pass(path)
        passing = [path[last], *(u.config for u in forms.values() if self._may_pass(u, path, last))]
        errors = [self._job.run(config)[1] for config in [*passing, *path[last + 1 : last + 2]]]
        # Up to halfway to the first step that fails.
        allowance = max(1.02 * max(errors[: len(passing)]), (errors[0] + errors[-1]) / 2, 1e-8)
        if last + 1 == len(path):
            allowance *= 2
        return Plan(space, [*passing, path[last * 3 // 4], base], min(allowance, HUGE / 2))

    def _timed(self, configs: list[Config]) -> list[tuple[float, float]]:
        """The least time of a few turns, and the error. One that raises takes for ever."""
        found = [(math.inf, HUGE)] * len(configs)
        for _ in range(TIMING_ROUNDS):
            for i, config in enumerate(configs):
                try:
                    found[i] = min(found[i], self._job.run(config, self._probe))
                except Exception:  # this machine, or this model, does not have that form
                    continue
        return found

    def _fastest_layout(self) -> Config:
        config = self._job.plain
        for name, values in self._space.items():
            if name not in self._layers and len(values) > 1:
                options = [config | {name: value} for value in values]
                times = [ms if error < 1e-6 else math.inf for ms, error in self._timed(options)]
                config = options[times.index(min(times))]
        return config

    def _useful_forms(self, base: Config) -> tuple[dict[str, Uniform], float]:
        """The fastest first, less those that another beats in both time and error."""
        names = list(dict.fromkeys(f for layer in self._layers for f in self._space[layer][1:]))
        configs = [
            base | {layer: f for layer in self._layers if f in self._space[layer]} for f in names
        ]
        (base_ms, _), *timed = self._timed([base, *configs])
        every = {f: Uniform(c, *t) for f, c, t in zip(names, configs, timed, strict=True)}

        def layers_in(u: Uniform) -> set[str]:
            return {layer for layer in self._layers if u.config[layer] != base[layer]}

        def is_beaten(u: Uniform) -> bool:
            return u.ms >= base_ms or any(
                SAME_SPEED * v.ms <= u.ms and v.error < u.error and layers_in(v) >= layers_in(u)
                for v in every.values()
            )

        useful = sorted((f for f in every if not is_beaten(every[f])), key=lambda f: every[f].ms)
        return {f: every[f] for f in useful}, base_ms

    def _savings(
        self, base: Config, base_ms: float, forms: dict[str, Uniform]
    ) -> dict[tuple[str, str], float]:
        times = self._job.variants.layer_times(base, self._probe * TIMING_ROUNDS)
        savings = {}
        for form, uniform in forms.items():
            own = {x: max(times[x], 1e-6) for x in self._layers if uniform.config[x] == form}
            for layer, ms in own.items():
                savings[layer, form] = (base_ms - uniform.ms) * ms / sum(own.values())
        return savings

    def _errors(self, base: Config, forms: dict[str, Uniform]) -> dict[tuple[str, str], float]:
        """Once time is up, a layer is taken to have the same part of a form's error as before."""
        errors = {}
        shares = dict.fromkeys(self._layers, 1 / len(self._layers))
        for form, uniform in forms.items():
            for layer in (x for x in self._layers if uniform.config[x] == form):
                if time.monotonic() < self._deadline:
                    error = self._job.run(base | {layer: form}, self._probe)[1]
                    shares[layer] = error / max(uniform.error, 1e-12)
                errors[layer, form] = shares[layer] * max(uniform.error, 1e-12)
        return errors

    def _passes(self, config: Config) -> bool:
        return self._job.held_out_loss(config)[1] <= self._tolerance

    def _last_to_pass(self, path: list[Config]) -> int:
        """By bisection, with the boldest first."""
        low, high, tried = 0, len(path), len(path) - 1
        while high - low > 1:
            low, high = (tried, high) if self._passes(path[tried]) else (low, tried)
            tried = (low + high) // 2
        return low

    def _may_pass(self, uniform: Uniform, path: list[Config], last: int) -> bool:
        """A form may gain more on all layers together than the sum says, as chains of int8 do."""
        return uniform.config not in path[last:] and self._passes(uniform.config)


def cheapest_steps(
    base: Config, savings: dict[tuple[str, str], float], errors: dict[tuple[str, str], float]
) -> list[Config]:
    """From `base` to the fastest, each step the one that saves most for the error that it adds."""
    path = [base]

    def worth(step: tuple[str, str]) -> float:
        now = step[0], path[-1][step[0]]
        added = errors[step] - errors.get(now, 0)
        return (savings[step] - savings.get(now, 0)) / max(added, 1e-15)

    while savings and worth(step := max(savings, key=worth)) > 0:
        path.append(path[-1] | {step[0]: step[1]})
    return path
