"""The forms in which ONNX Runtime can multiply by a matrix of weights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Product:
    """One of ONNX Runtime's own operators, and its inputs after the activations."""

    operator: str
    constants: list[Array]
    attributes: dict[str, int] = field(default_factory=dict)


def scales_of(values: Array, axis: int, steps: int) -> Array:
    peaks: Array = np.abs(values).max(axis=axis, keepdims=True)
    return np.where(peaks > 0, peaks / steps, 1).astype(np.float32)


def per_channel(weights: Array, bits: int) -> Product:
    """A scale for each column, and at run time one for all the activations.

    Seven bits are for processors without VNNI, where sums of 8-bit products can saturate.
    """
    scales = scales_of(weights, 0, 2 ** (bits - 1) - 1)
    levels = np.rint(weights / scales).astype(np.int8)
    return Product("DynamicQuantizeMatMul", [levels, scales.ravel()])


def in_blocks(weights: Array, bits: int, size: int) -> Product:
    """A scale for every `size` weights of a column, and likewise for the activations.

    An outlier then coarsens only its own block.
    """
    rows, columns = weights.shape
    blocks = np.pad(weights.T, ((0, 0), (0, -rows % size))).reshape(columns, -1, size)
    zero = 2 ** (bits - 1)
    scales = scales_of(blocks, 2, zero - 1)
    levels = (np.rint(blocks / scales) + zero).astype(np.uint8)
    if bits == 4:
        levels = levels[..., 0::2] | levels[..., 1::2] << 4
    multiply_in_int8 = 4
    return Product(
        "MatMulNBits",
        [levels, scales.reshape(columns, -1)],
        {
            "K": rows,
            "N": columns,
            "bits": bits,
            "block_size": size,
            "accuracy_level": multiply_in_int8,
        },
    )


FORMS: dict[str, Callable[[Array], Product]] = {
    "int8": partial(per_channel, bits=8),
    "int7": partial(per_channel, bits=7),
    "block8": partial(in_blocks, bits=8, size=128),
    "block4": partial(in_blocks, bits=4, size=32),
}
