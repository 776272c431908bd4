"""Sample inputs of a model: how they are batched, and what is compared."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from forms import Array
from onnxruntime import InferenceSession

MASK = "attention_mask"


class Samples:
    """An .npz file, with an array for each of the model's inputs and a row for each sample.

    With an `attention_mask`, rows are sorted by length, and a batch is padded to its longest.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        with np.load(file) as stored:
            arrays: dict[str, Array] = dict(stored)
        counts = {len(array) if array.ndim else 0 for array in arrays.values()}
        if len(counts) != 1 or 0 in counts:
            raise ValueError(f"{file}: every array must have a row for each sample")
        (self.count,) = counts
        order = np.argsort(arrays[MASK].sum(axis=1)) if MASK in arrays else slice(None)
        self._arrays = {name: array[order] for name, array in arrays.items()}

    def embed(self, session: InferenceSession, batch: int) -> Array:
        """The model's first output, a row for each sample. Tokens' vectors are added up."""
        needed = [each.name for each in session.get_inputs()]
        if missing := [name for name in needed if name not in self._arrays]:
            raise ValueError(f"{self._file} has no array for the input {missing[0]!r}")
        first = [session.get_outputs()[0].name]
        rows = []
        for arrays in self.batches(batch):
            (out,) = session.run(first, {name: arrays[name] for name in needed})
            if MASK in arrays and out.ndim == 3 and out.shape[:2] == arrays[MASK].shape:
                out = (arrays[MASK][:, None].astype(out.dtype) @ out)[:, 0]
            rows.append(out.reshape(len(out), -1))
        return np.vstack(rows)

    def batches(self, size: int) -> Iterator[dict[str, Array]]:
        for start in range(0, self.count, size):
            arrays = {name: array[start : start + size] for name, array in self._arrays.items()}
            if (mask := arrays.get(MASK)) is not None:
                used = mask.any(axis=0)
                arrays = {
                    name: array[:, used] if array.shape[:2] == mask.shape else array
                    for name, array in arrays.items()
                }
            yield arrays


def mean_cosine(ours: Array, theirs: Array) -> float:
    a, b = ours.astype(np.float64), theirs.astype(np.float64)
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return float(np.mean((a * b).sum(axis=1) / lengths))
