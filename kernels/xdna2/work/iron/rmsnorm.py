"""RMSNorm of each row, times a gain. One core in each column takes a share of the rows.

Written for the IRON API of Xilinx/mlir-aie at 3ca0193cea9e2c39ec670a65f93e1dd43c969f22.
It has never been compiled by AMD's tools. Run it to print the MLIR module.
"""

from typing import Any

import numpy as np
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Kernel, ObjectFifo, Program, Runtime, TaskGroup, Worker
from aie.iron.controlflow import range_
from aie.iron.device import NPU2, Tile
from ml_dtypes import bfloat16

ROWS = 512
WIDTH = 576
EPSILON = 1e-5
DEPTH = 2

COLUMNS = 8  # two inputs take both of a shim's channels
SIZE = ROWS * WIDTH


def flat(size: int, element: Any = bfloat16) -> Any:
    return np.ndarray[(size,), np.dtype[element]]  # type: ignore[misc]


def share(size: int, column: int) -> TensorAccessPattern:
    """One column's part of an array, in one run."""
    part = size // COLUMNS
    return TensorAccessPattern((1, size), column * part, [1, 1, 1, part], [0, 0, 0, 1])


row = flat(WIDTH)
kernel = Kernel("rms_norm_row", "kernel.o", [row, row, np.float32, row, np.int32])
x_fifos = [ObjectFifo(row, depth=DEPTH, name=f"x_{c}") for c in range(COLUMNS)]
gain_fifos = [ObjectFifo(row, depth=1, name=f"gain_{c}") for c in range(COLUMNS)]
y_fifos = [ObjectFifo(row, depth=DEPTH, name=f"y_{c}") for c in range(COLUMNS)]


def on_core(x_in: Any, gain_in: Any, y_out: Any, normalise: Any) -> None:
    gains = gain_in.acquire(1)
    for _ in range_(ROWS // COLUMNS):
        normalise(x_in.acquire(1), gains, EPSILON, y_out.acquire(1), WIDTH)
        x_in.release(1)
        y_out.release(1)
    gain_in.release(1)


workers = []
for column in range(COLUMNS):
    fifos = [x_fifos[column].cons(), gain_fifos[column].cons(), y_fifos[column].prod()]
    workers.append(Worker(on_core, [*fifos, kernel], tile=Tile(column, 2)))


def sequence(x: Any, gain: Any, y: Any, columns: list[Any]) -> None:
    group = TaskGroup()
    for column, (x_in, gain_in, y_out) in enumerate(columns):
        gain_in.fill(gain, group=group)
        x_in.fill(x, share(SIZE, column), group=group)
        y_out.drain(y, share(SIZE, column), wait=True, group=group)
    group.finish()


on_shims = []
for column in range(COLUMNS):
    shim = Tile(column, 0)
    inputs = [x_fifos[column].prod(tile=shim), gain_fifos[column].prod(tile=shim)]
    on_shims.append([*inputs, y_fifos[column].cons(tile=shim)])

runtime = Runtime(sequence, [flat(SIZE), flat(WIDTH), flat(SIZE), on_shims])
print(Program(NPU2(), runtime, workers).resolve_program())
