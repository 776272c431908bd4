"""A PyTorch module, and each variant of it that a configuration describes."""

import copy
import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn

from .. import _core
from .._model.samples import Batch
from .._outputs import output_of
from .._space import Config
from ._forms import Range, forms_of, in_form, quiet_quantisation

Hook = Callable[[str, Any], object]


class TorchVariants:
    """A layer is a Linear or a Conv2d in fp32 that the samples reach, by its name in the module."""

    def __init__(self, model: nn.Module, calibration: Sequence[Batch]) -> None:
        # In a holder, so that the model itself may be a layer.
        self._holder = nn.ModuleDict({"model": copy.deepcopy(model).eval()})
        self._device = next((p.device for p in model.parameters()), torch.device("cpu"))
        self._plain = {
            name or "model": (f"model.{name}".rstrip("."), layer)
            for name, layer in self._holder["model"].named_modules()
            if type(layer) in (nn.Linear, nn.Conv2d) and layer.weight.dtype == torch.float32
        }
        self._made = {(name, "fp32"): layer for name, (_, layer) in self._plain.items()}
        self._inputs: dict[str, Range] = {}
        self._outputs: dict[str, Range] = {}
        with self._hooks(widening(self._inputs), widening(self._outputs)):
            for batch in calibration:
                self._run(batch)
        self.layers = list(self._inputs)
        if not self.layers:
            raise _core.Error("the model calls no Linear or Conv2d in fp32")
        self.space = {name: forms_of(self._plain[name][1]) for name in self.layers}

    def runner(self, config: Config) -> Callable[[Batch], Any]:
        """There is one module, so this holds until the next call."""
        for name in self.layers:
            place, layer = self._plain[name]
            if (key := (name, config[name])) not in self._made:
                self._made[key] = in_form(layer, key[1], self._inputs[name], self._outputs[name])
            parent, _, child = place.rpartition(".")
            setattr(self._holder.get_submodule(parent), child, self._made[key])
        return self._run

    def layer_times(self, config: Config, batches: Sequence[Batch]) -> dict[str, float]:
        self.runner(config)
        least: dict[str, float] = {}
        for batch in batches:
            least = {x: min(ms, least.get(x, math.inf)) for x, ms in self._times_on(batch).items()}
        return least

    def model(self, config: Config) -> nn.Module:
        self.runner(config)
        with quiet_quantisation():
            return copy.deepcopy(self._holder["model"]).eval()

    def digest(self) -> str:
        whole = hashlib.sha256(repr(self.space).encode())
        for name in self.layers:
            whole.update(output_of(self._plain[name][1].weight).values.tobytes())
        return whole.hexdigest()

    def _now_ms(self) -> float:
        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)
        return 1000 * time.perf_counter()

    def _run(self, batch: Batch) -> Any:
        def placed(array: Any) -> torch.Tensor:
            return torch.as_tensor(array, device=self._device)

        model, given = self._holder["model"], batch.inputs
        with torch.no_grad():
            if isinstance(given, dict):
                output = model(**{name: placed(array) for name, array in given.items()})
            else:
                output = model(*map(placed, given))
        self._now_ms()
        return output

    def _times_on(self, batch: Batch) -> dict[str, float]:
        times = dict.fromkeys(self.layers, 0.0)

        def count(sign: int) -> Hook:
            return lambda name, _: times.update({name: times[name] + sign * self._now_ms()})

        with self._hooks(count(-1), count(1)):
            start = self._now_ms()
            self._run(batch)
            return times | {"the rest": max(self._now_ms() - start - sum(times.values()), 0)}

    @contextmanager
    def _hooks(self, before: Hook, after: Hook) -> Iterator[None]:
        """Each gets a layer's name, and its input or its output."""
        with ExitStack() as stack:
            for name, (place, _) in self._plain.items():
                layer = self._holder.get_submodule(place)

                def entering(_: Any, args: Any, name: str = name) -> None:
                    if args:
                        before(name, args[0])

                def leaving(_: Any, args: Any, output: Any, name: str = name) -> None:
                    if args:
                        after(name, output)

                stack.enter_context(layer.register_forward_pre_hook(entering))
                stack.enter_context(layer.register_forward_hook(leaving))
            yield


def widening(ranges: dict[str, Range]) -> Hook:
    def widen(name: str, values: torch.Tensor) -> None:
        low, high = ranges.get(name, (0.0, 0.0))
        ranges[name] = min(low, float(values.min())), max(high, float(values.max()))

    return widen
