"""Running the variants of a model on its samples."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from .._space import Config
from .samples import Batch, Samples
from .scores import Judge, Score


class Variants(Protocol):
    """What a framework supplies."""

    space: dict[str, list[str]]
    """Each first value leaves the model as it is."""
    layers: list[str]
    """The parameters whose values are a layer's forms."""

    def runner(self, config: Config) -> Callable[[Batch], Any]:
        """Builds a variant, or takes it from a cache. The result waits for the device."""

    def layer_times(self, config: Config, batches: Sequence[Batch]) -> dict[str, float]:
        """The milliseconds of each layer, and of any other node, by name."""

    def model(self, config: Config) -> Any: ...

    def digest(self) -> str: ...


class Job:
    def __init__(self, variants: Variants, samples: Samples, score: Score | None) -> None:
        self.variants, self.samples = variants, samples
        self.plain: Config = {name: values[0] for name, values in variants.space.items()}
        batches = samples.steering + samples.held_out
        self._judge = Judge(batches, list(map(variants.runner(self.plain), batches)), score)
        self._losses = {repr(sorted(self.plain.items())): (0.0, 0.0)}

    def run(self, config: Config, batches: Sequence[Batch] | None = None) -> tuple[float, float]:
        """The milliseconds and the mean squared error of one pass. Building is not timed."""
        batches = batches or self.samples.steering
        runner = self.variants.runner(config)
        start = time.perf_counter()
        outputs = [runner(batch) for batch in batches]
        ms = 1000 * (time.perf_counter() - start)
        errors = map(self._judge.squared_errors, batches, outputs)
        return ms, float(np.concatenate(list(errors)).mean())

    def held_out_loss(self, config: Config) -> tuple[float, float]:
        """Its mean, and its bound."""
        if (key := repr(sorted(config.items()))) not in self._losses:
            batches = self.samples.held_out
            outputs = list(map(self.variants.runner(config), batches))
            self._losses[key] = self._judge.loss(batches, outputs)
        return self._losses[key]
