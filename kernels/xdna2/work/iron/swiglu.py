"""y = silu(gate) up, element by element. One core in each column takes a share.

Written for the IRON API of Xilinx/mlir-aie at 3ca0193cea9e2c39ec670a65f93e1dd43c969f22.
It has never been compiled by AMD's tools. Run it to print the MLIR module.
"""

from typing import Any

import numpy as np
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Kernel, ObjectFifo, Program, Runtime, TaskGroup, Worker
from aie.iron.device import NPU2, Tile
from ml_dtypes import bfloat16

SIZE = 786432
LENGTH = 1536

COLUMNS = 8  # two inputs take both of a shim's channels


def flat(size: int, element: Any = bfloat16) -> Any:
    return np.ndarray[(size,), np.dtype[element]]  # type: ignore[misc]


def share(size: int, column: int) -> TensorAccessPattern:
    """One column's part of an array, in one run."""
    part = size // COLUMNS
    return TensorAccessPattern((1, size), column * part, [1, 1, 1, part], [0, 0, 0, 1])


piece = flat(LENGTH)
kernel = Kernel("silu_mul_row", "kernel.o", [piece, piece, piece, np.int32])
gate_fifos = [ObjectFifo(piece, name=f"gate_{c}") for c in range(COLUMNS)]
up_fifos = [ObjectFifo(piece, name=f"up_{c}") for c in range(COLUMNS)]
y_fifos = [ObjectFifo(piece, name=f"y_{c}") for c in range(COLUMNS)]


def on_core(gate_in: Any, up_in: Any, y_out: Any, silu_mul: Any) -> None:
    silu_mul(gate_in.acquire(1), up_in.acquire(1), y_out.acquire(1), LENGTH)
    gate_in.release(1)
    up_in.release(1)
    y_out.release(1)


workers = []
for column in range(COLUMNS):
    fifos = [gate_fifos[column].cons(), up_fifos[column].cons(), y_fifos[column].prod()]
    workers.append(Worker(on_core, [*fifos, kernel], tile=Tile(column, 2)))


def sequence(gate: Any, up: Any, y: Any, columns: list[Any]) -> None:
    group = TaskGroup()
    for column, (gate_in, up_in, y_out) in enumerate(columns):
        gate_in.fill(gate, share(SIZE, column), group=group)
        up_in.fill(up, share(SIZE, column), group=group)
        y_out.drain(y, share(SIZE, column), wait=True, group=group)
    group.finish()


on_shims = []
for column in range(COLUMNS):
    shim = Tile(column, 0)
    inputs = [gate_fifos[column].prod(tile=shim), up_fifos[column].prod(tile=shim)]
    on_shims.append([*inputs, y_fifos[column].cons(tile=shim)])

runtime = Runtime(sequence, [flat(SIZE), flat(SIZE), flat(SIZE), on_shims])
print(Program(NPU2(), runtime, workers).resolve_program())
