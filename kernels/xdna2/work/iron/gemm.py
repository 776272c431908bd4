"""C = A B, all by rows, on 8 columns of 4 cores.

A column shares a band of A, and a row of cores a band of B. Each band waits in a memory tile, which
cuts it into the 8 by 8 blocks that `aie::mmul` takes.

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

M = 512
K = 576
N = 1536
TILE_M = 64
TILE_N = 96
TILE_K_L2 = 192
TILE_K_L1 = 32
BF16_OUTPUT = True

COLUMNS, ROWS = 8, 4
MAX_ITERATIONS = 64  # of a shim's descriptor
OUTPUT = bfloat16 if BF16_OUTPUT else np.float32

assert TILE_K_L1 == 32, "TILE_K_L1 must be the tile_k of matrix_kernels.cpp"
assert TILE_M % 16 == 0 and TILE_N % 16 == 0, "TILE_M and TILE_N must be multiples of 16"
assert M % (COLUMNS * TILE_M) == 0, "COLUMNS x TILE_M must divide M"
assert N % (ROWS * TILE_N) == 0, "ROWS x TILE_N must divide N"
assert K % TILE_K_L2 == 0, "TILE_K_L2 must divide K"
assert TILE_K_L2 % TILE_K_L1 == 0, "TILE_K_L1 must divide TILE_K_L2"


def flat(size: int, element: Any = bfloat16) -> Any:
    return np.ndarray[(size,), np.dtype[element]]  # type: ignore[misc]


def blocks(height: int, width: int) -> list[tuple[int, int]]:
    """Reads a matrix by rows as 8 by 8 blocks. Each pair is a size and a stride."""
    return [(height // 8, 8 * width), (width // 8, 8), (8, width), (8, 1)]


a_tile, b_tile = flat(TILE_M * TILE_K_L1), flat(TILE_K_L1 * TILE_N)
sums_tile, c_tile = flat(TILE_M * TILE_N, np.float32), flat(TILE_M * TILE_N, OUTPUT)
kernels = [
    Kernel("zero_sums", "kernel.o", [sums_tile, np.int32]),
    Kernel("gemm_tile", "kernel.o", [a_tile, b_tile, sums_tile, np.int32, np.int32]),
]

a_bands, a_tiles, c_bands, c_tiles = [], [], [], []
for column in range(COLUMNS):
    a_bands.append(ObjectFifo(flat(TILE_M * TILE_K_L2), name=f"a_band_{column}"))
    # The band arrives by rows, and is stored as one tile after another.
    as_tiles = [(TILE_M, TILE_K_L1), (TILE_K_L2 // TILE_K_L1, TILE_M * TILE_K_L1), (TILE_K_L1, 1)]
    a_tiles.append(
        a_bands[column]
        .cons(dims_from_stream=as_tiles)
        .forward(
            tile=Tile(column, 1),
            obj_type=a_tile,
            name=f"a_tile_{column}",
            dims_to_stream=blocks(TILE_M * TILE_K_L2 // TILE_K_L1, TILE_K_L1),
        )
    )
    c_bands.append(
        ObjectFifo(
            flat(ROWS * TILE_M * TILE_N, OUTPUT),
            depth=2 if BF16_OUTPUT else 1,
            name=f"c_band_{column}",
            dims_to_stream=[(TILE_M // 8, 8 * TILE_N), (8, 8), (TILE_N // 8, 64), (8, 1)],
        )
    )
    c_tiles.append(
        c_bands[column]
        .prod()
        .join(
            [row * TILE_M * TILE_N for row in range(ROWS)],
            tile=Tile(column, 1),
            depths=[1] * ROWS,
            obj_types=[c_tile] * ROWS,
            names=[f"c_tile_{column}_{row}" for row in range(ROWS)],
        )
    )

b_bands, b_tiles = [], []
for row in range(ROWS):
    b_bands.append(ObjectFifo(flat(TILE_K_L2 * TILE_N), name=f"b_band_{row}"))
    b_tiles.append(
        b_bands[row]
        .cons()
        .forward(
            tile=Tile(2 * row, 1),
            obj_type=b_tile,
            name=f"b_tile_{row}",
            dims_to_stream=blocks(TILE_K_L2, TILE_N),
        )
    )


def accumulate(a_in: Any, b_in: Any, sums: Any, zero: Any, multiply: Any) -> None:
    zero(sums, TILE_M * TILE_N)
    for _ in range_(K // TILE_K_L1):
        multiply(a_in.acquire(1), b_in.acquire(1), sums, TILE_M, TILE_N)
        a_in.release(1)
        b_in.release(1)


def in_fp32(a_in: Any, b_in: Any, c_out: Any, zero: Any, multiply: Any) -> None:
    accumulate(a_in, b_in, c_out.acquire(1), zero, multiply)
    c_out.release(1)


def in_bf16(
    a_in: Any, b_in: Any, c_out: Any, zero: Any, multiply: Any, drain: Any, sums: Any
) -> None:
    accumulate(a_in, b_in, sums, zero, multiply)
    drain(sums, 1.0, c_out.acquire(1), TILE_M * TILE_N)
    c_out.release(1)


if BF16_OUTPUT:
    kernels.append(Kernel("drain", "kernel.o", [sums_tile, np.float32, c_tile, np.int32]))

workers = []
for column in range(COLUMNS):
    for row in range(ROWS):
        fifos = [a_tiles[column].cons(), b_tiles[row].cons(), c_tiles[column][row].prod()]
        workers.append(
            Worker(
                in_bf16 if BF16_OUTPUT else in_fp32,
                [*fifos, *kernels, *([Buffer(sums_tile)] if BF16_OUTPUT else [])],
                tile=Tile(column, 2 + row),
                stack_size=4096,
            )
        )


def a_pattern(top: int, steps: int) -> TensorAccessPattern:
    """The same rows, again for each step along N."""
    sizes = [steps, K // TILE_K_L2, TILE_M, TILE_K_L2]
    return TensorAccessPattern((M, K), top * K, sizes, [0, TILE_K_L2, K, 1])


def b_pattern(left: int, steps: int) -> TensorAccessPattern:
    sizes = [steps, K // TILE_K_L2, TILE_K_L2, TILE_N]
    return TensorAccessPattern((K, N), left, sizes, [ROWS * TILE_N, TILE_K_L2 * N, N, 1])


def c_pattern(top: int, left: int, steps: int) -> TensorAccessPattern:
    sizes = [steps, ROWS, TILE_M, TILE_N]
    return TensorAccessPattern((M, N), top * N + left, sizes, [ROWS * TILE_N, TILE_N, N, 1])


def sequence(a: Any, b: Any, c: Any, a_in: list[Any], b_in: list[Any], c_out: list[Any]) -> None:
    # A group is finished after the next is queued, so the shims never stand idle.
    groups = []
    for top in range(0, M, COLUMNS * TILE_M):
        for left in range(0, N, MAX_ITERATIONS * ROWS * TILE_N):
            steps = min(MAX_ITERATIONS, (N - left) // (ROWS * TILE_N))
            group = TaskGroup()
            groups.append(group)
            for column in range(COLUMNS):
                band = top + column * TILE_M
                c_out[column].drain(c, c_pattern(band, left, steps), wait=True, group=group)
                a_in[column].fill(a, a_pattern(band, steps), group=group)
            for row in range(ROWS):
                b_in[row].fill(b, b_pattern(left + row * TILE_N, steps), group=group)
            if len(groups) == 2:
                groups.pop(0).finish()
    groups.pop().finish()


on_shims = [
    [band.prod(tile=Tile(column, 0)) for column, band in enumerate(a_bands)],
    [band.prod(tile=Tile(2 * row, 0)) for row, band in enumerate(b_bands)],
    [band.cons(tile=Tile(column, 0)) for column, band in enumerate(c_bands)],
]
runtime = Runtime(sequence, [flat(M * K), flat(K * N), flat(M * N, OUTPUT), *on_shims])
print(Program(NPU2(), runtime, workers).resolve_program())
