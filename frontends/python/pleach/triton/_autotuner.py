"""Triton's own autotuner, with another way to choose for a new key."""

import hashlib
import inspect
import math
import os
import time
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import triton
from triton import Config
from triton.runtime import autotuner

from .. import _core
from .._listed import Lesson, search
from ._configs import rows_of, settings_of
from ._table import Entry, add_to_cache, distance, read_cached, read_table, stored_key, write_table
from ._tensors import tensors_in
from ._trials import Trials

NEAREST_KEYS = 8  # that a new one learns from
NEAREST_WINNERS = 3  # that it tries first


class Autotuner(autotuner.Autotuner):  # type: ignore[misc]
    """What `autotune` makes of a kernel. Its `cache` and `best_config` are as in Triton."""

    def set_terms(
        self,
        stores: bool,
        reference: Callable[[dict[str, Any]], Mapping[str, Any]] | None,
        precision: Any,
        table: str | os.PathLike[str] | None,
    ) -> None:
        if precision not in (None, "fp64", "fp32", "fp16", "bf16"):
            raise _core.Error(f"precision is {precision!r}, but must be fp64, fp32, fp16 or bf16")
        self.reference, self.precision = reference, precision
        self._name: str = self.base_fn.__name__
        self._stores, self._tunes = stores, table is None
        self._entries = {} if table is None else read_table(Path(table).expanduser(), self._name)

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes the choice for every key so far, for the `table` of a deployment."""
        if not self._entries:
            raise _core.Error(f"{self._name} has not been tuned for any key yet")
        write_table(Path(file).expanduser(), self._name, list(self._entries.values()))

    def run(self, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(self.arg_names, args, strict=False)) | kwargs
        config = self.configs[0]
        if len(self.configs) > 1:
            given = [arguments[name] for name in self.arg_names if name in arguments]
            key = tuple(arguments[name] for name in self.keys if name in arguments)
            key += tuple(str(value.dtype) for value in given if hasattr(value, "dtype"))
            if key not in self.cache:
                self.cache[key] = self._choose(stored_key(key), args, kwargs)
            config = self.cache[key]
        self.best_config = config
        if config.pre_hook is not None:
            config.pre_hook(arguments | config.all_kwargs())
        return self.fn.run(*args, **kwargs, **config.all_kwargs())

    def _choose(self, key: tuple[Any, ...], args: Any, kwargs: dict[str, Any]) -> Config:
        self.nargs = dict(zip(self.arg_names, args, strict=False))
        arguments = self.nargs | kwargs
        configs = list(self.prune_configs(kwargs))
        if len(configs) == 1:
            return configs[0]
        if both := kwargs.keys() & configs[0].kwargs.keys():
            raise ValueError(f"the call gives {', '.join(both)}, which the configurations set")
        file = self._cache_file(arguments) if self._stores and self._tunes else None
        self._entries |= read_cached(file, self._name) if file else {}
        nearest = sorted(self._entries.values(), key=lambda entry: distance(entry.key, key))
        settings = [settings_of(config) for config in configs]
        usable = [entry for entry in nearest if entry.config in settings]
        if usable and (usable[0].key == key or not self._tunes):
            return configs[settings.index(self._safest(usable, key).config)]
        if not self._tunes:
            return configs[0]

        start = time.perf_counter()
        winner, entry = self._tune(key, configs, nearest[:NEAREST_KEYS], args, kwargs)
        self.bench_time = time.perf_counter() - start
        self._entries[key] = entry
        try:
            if file:
                add_to_cache(file, self._name, entry)
        except OSError as problem:
            warnings.warn(f"{self._name} will be tuned again: {problem}", stacklevel=2)
        if os.environ.get("TRITON_PRINT_AUTOTUNING") == "1":
            print(f"pleach tuned {self._name} for {key} in {self.bench_time:.2f} s: {winner}")
        self.pre_hook(arguments | winner.all_kwargs(), reset_only=True)
        return winner

    def _safest(self, usable: list[Entry], key: tuple[Any, ...]) -> Entry:
        """For a key that is not in the table: the nearest winner that has failed on no key."""
        failed = [
            settings_of(self.configs[i])
            for entry in self._entries.values()
            for i, ms in entry.times.items()
            if math.isinf(ms) and i < len(self.configs)
        ]
        return next((e for e in usable if e.key == key or e.config not in failed), usable[0])

    def _tune(
        self,
        key: tuple[Any, ...],
        configs: list[Config],
        others: list[Entry],
        args: Any,
        kwargs: dict[str, Any],
    ) -> tuple[Config, Entry]:
        # Pruning may return configurations that it has made or changed, which the list lacks.
        places = [self._places.get(str(settings_of(config))) for config in configs]
        row_at = {place: row for row, place in enumerate(places)}
        lessons = [
            Lesson(
                {row_at[place]: ms for place, ms in entry.times.items() if place in row_at},
                weight=1 / (1 + distance(entry.key, key)) ** 2,
            )
            for entry in others
        ]
        winners = [row_at.get(self._places.get(str(entry.config), -1)) for entry in others]
        starts = [row for row in dict.fromkeys(winners) if row is not None][:NEAREST_WINNERS]
        with Trials(self, configs, args, kwargs) as trials:
            trials.settle_what_is_right()
            right = [row for row, verdict in trials.verdicts.items() if verdict]
            refused = [row for row, verdict in trials.verdicts.items() if not verdict]
            won, times = search(
                rows_of(configs), trials.time, trials.is_right, lessons, starts or right, refused
            )
        if won is None:
            raise trials.first_error or _core.Error(f"no configuration of {self._name} works")
        self.configs_timings = {configs[row]: [ms] * 3 for row, ms in times.items()}
        listed = {place: ms for row, ms in times.items() if (place := places[row]) is not None}
        return configs[won], Entry(key, settings_of(configs[won]), listed)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {str(settings_of(config)): i for i, config in enumerate(self.configs)}

    def _cache_file(self, arguments: Mapping[str, Any]) -> Path:
        """Named for all that a time or a verdict depends on."""
        kernel = self.fn
        while not hasattr(kernel, "cache_key") and hasattr(kernel, "fn"):
            kernel = kernel.fn
        code = kernel.cache_key if hasattr(kernel, "cache_key") else inspect.getsource(kernel)
        tensors = (t for name, value in arguments.items() for _, t in tensors_in(name, value))
        gpus = {torch.cuda.get_device_name(t.device) for t in tensors if t.is_cuda}
        interprets = os.environ.get("TRITON_INTERPRET") == "1"
        checks = (self.reference is not None, self.precision)
        facts = (
            triton.__version__,
            code,
            sorted(gpus),
            interprets,
            self.keys,
            checks,
            *self._places,
        )
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        return Path(triton.knobs.cache.dir, "pleach", f"{self._name[:100]}-{digest}.json")
