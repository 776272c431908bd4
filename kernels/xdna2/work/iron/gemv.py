"""y = W x, with W by rows. One core in each column keeps x, while its share of the rows passes.

Written for the IRON API of Xilinx/mlir-aie at 3ca0193cea9e2c39ec670a65f93e1dd43c969f22.
It has never been compiled by AMD's tools. Run it to print the MLIR module.
"""

from typing import Any

import numpy as np
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Buffer, Kernel, ObjectFifo, Program, Runtime, TaskGroup, Worker
from aie.iron.controlflow import range_
from aie.iron.device import NPU2, Tile
from ml_dtypes import bfloat16

M = 1536
K = 576
M_INPUT = 16
COLUMNS = 8
DEPTH = 2

OUTPUTS = 32  # a vector's worth

assert OUTPUTS % M_INPUT == 0, "M_INPUT must divide OUTPUTS"
assert M % (COLUMNS * OUTPUTS) == 0, "COLUMNS x OUTPUTS must divide M"


def flat(size: int, element: Any = bfloat16) -> Any:
    return np.ndarray[(size,), np.dtype[element]]  # type: ignore[misc]


def share(size: int, column: int) -> TensorAccessPattern:
    """One column's part of an array, in one run."""
    part = size // COLUMNS
    return TensorAccessPattern((1, size), column * part, [1, 1, 1, part], [0, 0, 0, 1])


rows_type, x_type, y_type = flat(M_INPUT * K), flat(K), flat(OUTPUTS)
sums_type = flat(OUTPUTS, np.float32)
kernels = [
    Kernel("gemv_rows_from", "kernel.o", [rows_type, x_type, sums_type, *[np.int32] * 3]),
    Kernel("drain", "kernel.o", [sums_type, np.float32, y_type, np.int32]),
]
w_fifos = [ObjectFifo(rows_type, depth=DEPTH, name=f"w_{c}") for c in range(COLUMNS)]
x_fifos = [ObjectFifo(x_type, depth=1, name=f"x_{c}") for c in range(COLUMNS)]
y_fifos = [ObjectFifo(y_type, depth=1, name=f"y_{c}") for c in range(COLUMNS)]


def on_core(w_in: Any, x_in: Any, y_out: Any, multiply: Any, drain: Any, sums: Any) -> None:
    vector = x_in.acquire(1)
    for _ in range_(M // COLUMNS // OUTPUTS):
        for first in range(0, OUTPUTS, M_INPUT):
            multiply(w_in.acquire(1), vector, sums, first, M_INPUT, K)
            w_in.release(1)
        drain(sums, 1.0, y_out.acquire(1), OUTPUTS)
        y_out.release(1)
    x_in.release(1)


workers = []
for column in range(COLUMNS):
    fifos = [w_fifos[column].cons(), x_fifos[column].cons(), y_fifos[column].prod()]
    workers.append(Worker(on_core, [*fifos, *kernels, Buffer(sums_type)], tile=Tile(column, 2)))


def sequence(w: Any, x: Any, y: Any, columns: list[Any]) -> None:
    group = TaskGroup()
    for column, (w_in, x_in, y_out) in enumerate(columns):
        x_in.fill(x, group=group)
        w_in.fill(w, share(M * K, column), group=group)
        y_out.drain(y, share(M, column), wait=True, group=group)
    group.finish()


on_shims = []
for column in range(COLUMNS):
    shim = Tile(column, 0)
    inputs = [w_fifos[column].prod(tile=shim), x_fifos[column].prod(tile=shim)]
    on_shims.append([*inputs, y_fifos[column].cons(tile=shim)])

runtime = Runtime(sequence, [flat(M * K), flat(K), flat(M), on_shims])
print(Program(NPU2(), runtime, workers).resolve_program())
