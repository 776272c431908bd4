"""A model's sample inputs, in batches, of which a few steer and the rest are held out."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._outputs import output_of

LEAST_SAMPLES = 8
MOST_STEERING = 16  # a pass over them is one timed run


@dataclass(frozen=True)
class Batch:
    inputs: tuple[Any, ...] | dict[str, Any]
    rows: NDArray[np.intp]
    """The places of its samples among all."""


def as_inputs(given: Any) -> tuple[Any, ...] | dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    return given if isinstance(given, tuple) else (given,)


def arrays_of(inputs: tuple[Any, ...] | dict[str, Any]) -> list[Any]:
    return list(inputs.values() if isinstance(inputs, dict) else inputs)


def count_of(inputs: tuple[Any, ...] | dict[str, Any]) -> int:
    shapes = [tuple(getattr(array, "shape", ())) for array in arrays_of(inputs)]
    if len({shape[:1] for shape in shapes}) != 1 or not shapes[0]:
        raise _core.Error(
            f"samples: each input must be an array with a row for each sample; these have {shapes}"
        )
    return int(shapes[0][0])


def rows_of(inputs: tuple[Any, ...] | dict[str, Any], rows: NDArray[np.intp]) -> Batch:
    if isinstance(inputs, dict):
        return Batch({name: array[rows.tolist()] for name, array in inputs.items()}, rows)
    return Batch(tuple(array[rows.tolist()] for array in inputs), rows)


class Samples:
    """A list is of whole calls, which may differ in shape. All else is cut into batches."""

    def __init__(self, given: Any, batch: int, seed: int) -> None:
        if not isinstance(batch, int) or batch < 1:
            raise _core.Error(f"batch is {batch!r}, but must be a whole number from 1 up")
        if isinstance(given, str | PathLike):
            given = read_arrays(given)
        calls = [as_inputs(each) for each in (given if isinstance(given, list) else [given])]
        counts = [count_of(call) for call in calls]
        if sum(counts) < LEAST_SAMPLES:
            raise _core.Error(f"there are {sum(counts)} samples, and it takes {LEAST_SAMPLES}")
        random = np.random.default_rng(seed)
        if len(calls) > 1:
            places = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
            batches = [Batch(calls[i], places[i]) for i in random.permutation(len(calls))]
        else:
            order, size = random.permutation(counts[0]), min(batch, counts[0] // 2)
            batches = [rows_of(calls[0], order[i : i + size]) for i in range(0, len(order), size)]
        wanted = min(MOST_STEERING, sum(counts) // 4)
        steering = max(1, wanted // len(batches[0].rows))
        self.steering, self.held_out = batches[:steering], batches[steering:]

    def digest(self) -> str:
        whole = hashlib.sha256()
        for batch in self.steering + self.held_out:
            for array in arrays_of(batch.inputs):
                whole.update(output_of(array).values.tobytes())
        return whole.hexdigest()


def read_arrays(file: str | PathLike[str]) -> Any:
    try:
        stored = np.load(file)
        return stored if isinstance(stored, np.ndarray) else dict(stored)
    except (OSError, ValueError, EOFError) as problem:
        raise _core.Error(f"{file}: it is no .npz or .npy file of arrays: {problem}") from None
