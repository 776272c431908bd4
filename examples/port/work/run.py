"""What would run on an accelerator, with numpy in its place: run.py product|block TILE."""

import json
import sys
import time

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
WHAT, TILE = sys.argv[1], int(sys.argv[2])


def product(a: Matrix, b: Matrix) -> Matrix:
    c = np.empty((a.shape[0], b.shape[1]), np.float32)
    for i in range(0, c.shape[0], TILE):
        for j in range(0, c.shape[1], TILE):
            c[i : i + TILE, j : j + TILE] = a[i : i + TILE] @ b[:, j : j + TILE]
    return c


def block(x: Matrix, up: Matrix, down: Matrix) -> Matrix:
    return product(np.maximum(product(x, up), 0), down)


inputs = dict(np.load("inputs.npz"))
times_us = []
for _ in range(15):
    start = time.perf_counter()
    output = product(inputs["x"], inputs["up"]) if WHAT == "product" else block(**inputs)
    times_us.append(1e6 * (time.perf_counter() - start))
np.save("output.npy", output)
print(json.dumps({"times_us": times_us}))
