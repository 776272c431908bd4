"""RMSNorm of each row, times a gain. One core in each column takes a share of the rows.

Written for the IRON API of Xilinx/mlir-aie at 0df98817251829be39a0f878e61157ad68bb47f6.
It has never been compiled by AMD's tools. Run it to print the MLIR module.
"""

from typing import Any

import numpy as np
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Kernel, ObjectFifo, Program, Runtime, Worker
from aie.iron.controlflow import range_
from aie.iron.device import NPU2, Tile
from aie.iron.placers import SequentialPlacer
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
    workers.append(Worker(on_core, [*fifos, kernel], placement=Tile(column, 2)))

runtime = Runtime()
with runtime.sequence(flat(SIZE), flat(WIDTH), flat(SIZE)) as (x, gain, y):
    runtime.start(*workers)
    group = runtime.task_group()
    for column in range(COLUMNS):
        shim = Tile(column, 0)
        part = share(SIZE, column)
        runtime.fill(gain_fifos[column].prod(), gain, task_group=group, placement=shim)
        runtime.fill(x_fifos[column].prod(), x, part, group, placement=shim)
        runtime.drain(y_fifos[column].cons(), y, part, group, wait=True, placement=shim)
    runtime.finish_task_group(group)

print(Program(NPU2(), runtime).resolve_program(SequentialPlacer()))
