"""A space with any Python objects as values, in the terms of a spec."""

import enum
import json
import math
import os
import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from . import _core
from ._fingerprint import PYTHON, fingerprint

Config = dict[str, Any]


def plain(value: Any) -> Any:
    """`value` if a spec can hold it, and otherwise a label that is the same in every process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int) and abs(value) < 2**63:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    return getattr(value, "__name__", None) or re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def as_json(value: Any) -> Any:
    """What `json.dumps` cannot write by itself."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{value!r} cannot be part of a spec")


class Space:
    def __init__(self, parameters: Mapping[str, Any]) -> None:
        if not isinstance(parameters, Mapping):
            raise TypeError('a space is a dict such as {"tile": [8, 16, 32]}')
        self._objects: dict[str, dict[str, Any]] = {}
        self._parameters = {name: self._form(name, given) for name, given in parameters.items()}

    def spec(self, **keys: Any) -> str:
        """The text of a spec. Keys that are None are left out."""
        keys = {key: given for key, given in keys.items() if given is not None}
        if isinstance(keys.get("constraints"), str):
            keys["constraints"] = [keys["constraints"]]
        if any(callable(each) for each in keys.get("constraints", [])):
            raise TypeError('a constraint is the text of an expression, such as "m * n <= 64"')
        if "baseline" in keys:
            keys["baseline"] = self.encode(keys["baseline"])
        if isinstance(keys.get("start"), Mapping):
            keys["start"] = [keys["start"]]
        if "start" in keys:
            keys["start"] = [self.encode(each) for each in keys["start"]]
        keys["depends_on"] = keys.get("depends_on", {}) | {
            f"{name}={label}, in {PYTHON}": fingerprint(value)
            for name, objects in self._objects.items()
            for label, value in objects.items()
            if not isinstance(value, str)
        }
        return json.dumps({"parameters": self._parameters, **keys}, default=as_json)

    @staticmethod
    def encode(config: Mapping[str, Any]) -> Config:
        return {name: plain(value) for name, value in config.items()}

    def decode(self, settings: Mapping[str, Any]) -> Config:
        return {
            name: self._objects.get(name, {}).get(value, value) for name, value in settings.items()
        }

    def _form(self, name: str, given: Any) -> Any:
        if isinstance(given, range) and len(given) > 2 and given.step > 0:
            return {"min": given[0], "max": given[-1], "step": given.step}
        if not isinstance(given, Mapping):
            return self._listed(name, given)
        if "values" in given and not isinstance(given["values"], Mapping):
            return {**given, "values": self._listed(name, given["values"])}
        return given

    def _listed(self, name: str, values: Any) -> list[Any]:
        if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
            raise _core.Error(
                f"{name}: expected a list of values, a range or a dict, not {values!r}"
            )
        objects = self._objects[name] = {}
        labels = []
        for value in values:
            labels.append(label := plain(value))
            if isinstance(label, str) and type(value) is not np.str_:
                if label in objects and objects[label] is not value and not isinstance(value, str):
                    raise _core.Error(
                        f"{name}: two values are both called {label!r}; list names for them instead"
                    )
                objects[label] = value
        return labels
