"""y = silu(gate) up, element by element. One core in each column takes a share.

Written for the IRON API of Xilinx/mlir-aie at 0df98817251829be39a0f878e61157ad68bb47f6.
It has never been compiled by AMD's tools. Run it to print the MLIR module.
"""

from typing import Any

import numpy as np
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Kernel, ObjectFifo, Program, Runtime, Worker
from aie.iron.device import NPU2, Tile
from aie.iron.placers import SequentialPlacer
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
    workers.append(Worker(on_core, [*fifos, kernel], placement=Tile(column, 2)))

runtime = Runtime()
with runtime.sequence(flat(SIZE), flat(SIZE), flat(SIZE)) as (gate, up, y):
    runtime.start(*workers)
    group = runtime.task_group()
    for column in range(COLUMNS):
        shim = Tile(column, 0)
        part = share(SIZE, column)
        runtime.fill(gate_fifos[column].prod(), gate, part, group, placement=shim)
        runtime.fill(up_fifos[column].prod(), up, part, group, placement=shim)
        runtime.drain(y_fifos[column].cons(), y, part, group, wait=True, placement=shim)
    runtime.finish_task_group(group)

print(Program(NPU2(), runtime).resolve_program(SequentialPlacer()))
