"""A space with any Python objects as values, in the terms of a spec."""

import collections
import enum
import itertools
import json
import math
import os
import re
from collections.abc import ItemsView, Iterable, KeysView, Mapping, Set
from typing import Any

import numpy as np

from . import _core
from ._fingerprint import PYTHON, fingerprint

Config = dict[str, Any]
MOST_LISTED = 100_000


def plain(value: Any) -> Any:
    """`value` if a spec can hold it, and otherwise a label that is the same in every process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, enum.Enum):
        return value.name or str(value.value)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int) and abs(value) < 2**63:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    name = getattr(value, "__name__", None)
    if isinstance(name, str) and name:
        return name
    has_no_repr = not any("__repr__" in vars(kind) for kind in type(value).__mro__[:-1])
    return re.sub(r" at 0x[0-9a-f]+", "", str(value) if has_no_repr else repr(value))


def same(one: Any, other: Any) -> bool:
    try:
        if isinstance(one, np.ndarray):
            return one is other or np.array_equal(one, other)
        return one is other or bool(one == other)
    except Exception:  # as from tensors, whose == gives no truth value
        return False


def fresh(value: Any) -> Any:
    """Plain containers are copied, so that a call which changes one cannot spoil the next."""
    if type(value) in (list, tuple):
        return type(value)(fresh(item) for item in value)
    if type(value) in (dict, collections.OrderedDict, collections.defaultdict):
        copied = value.copy()
        copied.update({key: fresh(item) for key, item in value.items()})
        return copied
    return value.copy() if type(value) in (set, bytearray) else value


class Labels:
    """The values of one parameter or size, each with what stands for it in a spec."""

    def __init__(self) -> None:
        self.values: dict[Any, Any] = {}

    def add(self, value: Any) -> Any:
        """Objects that would be called alike are told apart by their place."""
        label = plain(value)
        if isinstance(label, str) and label in self.values and not same(self.values[label], value):
            for known, listed in self.values.items():
                if type(listed) is type(value) and same(listed, value):
                    return known
            label = f"{plain(value)} #{len(self.values) + 1}"
        self.values.setdefault(self._key(label), fresh(value))
        return label

    def label_of(self, value: Any) -> Any:
        label = plain(value)
        if not isinstance(label, str) or same(self.values.get(label, label), value):
            return label
        found = (
            key
            for key, listed in self.values.items()
            if isinstance(key, str) and same(listed, value)
        )
        return next(found, label)

    def value_of(self, label: Any) -> Any:
        return fresh(self.values.get(self._key(label), label))

    @staticmethod
    def _key(label: Any) -> Any:
        return ("bool", label) if isinstance(label, bool) else label  # True is not 1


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
        if odd := [name for name in parameters if not isinstance(name, str)]:
            raise TypeError(f"space: a parameter's name is text, not {odd[0]!r:.80}")
        self._labels: dict[str, Labels] = {}
        self._firsts: Config = {}
        self._parameters = {name: self._form(name, given) for name, given in parameters.items()}

    def spec(self, **keys: Any) -> str:
        """The text of a spec. Keys that are None are left out."""
        keys = {key: given for key, given in keys.items() if given is not None}
        if isinstance(given := keys.get("constraints"), str) or callable(given):
            keys["constraints"] = [given]
        elif isinstance(given, Iterable):
            keys["constraints"] = list(given)
        if isinstance(keys.get("constraints"), list) and any(map(callable, keys["constraints"])):
            raise TypeError('a constraint is the text of an expression, such as "m * n <= 64"')
        if "baseline" in keys or self._firsts:
            keys["baseline"] = self._firsts | self.encode(keys.get("baseline", {}), "baseline")
        if "start" in keys:
            starts = keys["start"] if isinstance(keys["start"], Iterable) else [keys["start"]]
            starts = [starts] if isinstance(starts, Mapping) else starts
            keys["start"] = [self.encode(each, "start") for each in starts]
        keys["depends_on"] = keys.get("depends_on", {}) | {
            f"{name}={label}, in {PYTHON}": fingerprint(value)
            for name, labels in self._labels.items()
            for label, value in labels.values.items()
            if isinstance(label, str) and not isinstance(value, str)
        }
        keys = {"parameters": self._parameters, **keys}
        for key, each in keys.items():
            try:
                json.dumps(each, default=as_json, allow_nan=False)
            except (TypeError, ValueError) as error:
                raise (TypeError if isinstance(error, TypeError) else _core.Error)(
                    f"{'space' if key == 'parameters' else key}: {error}"
                ) from None
        return json.dumps(keys, default=as_json)

    def add_size(self, name: str, value: Any) -> Any:
        """The label of a shape's size, which `decode` turns back."""
        return self._labels.setdefault(name, Labels()).add(value)

    def encode(self, config: Mapping[str, Any], argument: str = "config") -> Config:
        if not isinstance(config, Mapping):
            raise TypeError(f"{argument} must be a dict of settings, not {config!r:.80}")
        return {name: self._labels.get(name, Labels()).label_of(x) for name, x in config.items()}

    def decode(self, settings: Mapping[str, Any]) -> Config:
        return {name: self._labels.get(name, Labels()).value_of(x) for name, x in settings.items()}

    def _form(self, name: str, given: Any) -> Any:
        if isinstance(given, range) and given.step < 0 and given[MOST_LISTED:]:
            self._firsts[name], given = given[0], given[::-1]
        if isinstance(given, range) and given[2:] and given.step > 0:
            return {"min": given[0], "max": given[-1], "step": given.step}
        if not isinstance(given, Mapping):
            return self._listed(name, given)
        if "values" in given and not isinstance(given["values"], Mapping):
            return {**given, "values": self._listed(name, given["values"])}
        return given

    def _listed(self, name: str, values: Any) -> list[Any]:
        unordered = isinstance(values, Set) and not isinstance(values, KeysView | ItemsView)
        if unordered or isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise _core.Error(
                f"{name}: expected a list of values, a range or a dict, not {values!r:.200}"
            )
        listed = list(itertools.islice(values, MOST_LISTED + 1))
        if len(listed) > MOST_LISTED:
            raise _core.Error(f"{name}: more than {MOST_LISTED} values are listed; give a range")
        labels = self._labels[name] = Labels()
        return [labels.add(value) for value in listed]
