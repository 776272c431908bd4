"""Triton's configurations, from a space and as rows for the search."""

import collections
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from triton import Config

from .. import _core
from .._space import Space, plain

MOST_POINTS = 200_000
LAUNCH_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def configs_in(given: Any, constraints: Sequence[str] | str | None) -> list[Config]:
    if not isinstance(given, Mapping):
        if constraints is not None:
            raise TypeError("constraints are for a space; to prune a list, use prune_configs_by")
        return list(given or [])
    space = Space(given)
    admits = _core.Asking(space.spec(constraints=constraints))
    if any(isinstance(values, Mapping) for values in given.values()):
        raise TypeError("each parameter of a kernel's space is a list or a range")
    if math.prod(map(len, given.values())) > MOST_POINTS:
        raise _core.Error(f"the space has more than {MOST_POINTS} points")
    configs = []
    for values in itertools.product(*given.values()):
        point = dict(zip(given, values, strict=True))
        try:
            admits.complete(space.encode(point))
        except _core.Error:
            continue
        options = {name: point.pop(name) for name in LAUNCH_OPTIONS if name in point}
        configs.append(Config(point, **options))
    return configs


def settings_of(config: Config) -> dict[str, Any]:
    """As plain values, which are the same in every process."""
    settings = {name: plain(value) for name, value in config.all_kwargs().items()}
    return settings | ({"pre_hook": plain(config.pre_hook)} if config.pre_hook else {})


def rows_of(configs: Sequence[Config]) -> list[dict[str, Any]]:
    """All have the same names, and no two are equal."""
    settings = [settings_of(config) for config in configs]
    names = sorted({name for each in settings for name in each})
    seen: collections.Counter[str] = collections.Counter()
    rows = []
    for each in settings:
        row = {name: each.get(name) for name in names}
        seen[repr(row)] += 1
        rows.append(row | {"(twin)": seen[repr(row)]})
    return rows
