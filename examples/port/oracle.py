"""Draws the inputs for a seed, and writes what is right for them: oracle.py product|block SEED."""

import sys

import numpy as np

random = np.random.default_rng(int(sys.argv[2]))
x, up, down = random.normal(size=(3, 256, 256)).astype(np.float32)
np.savez("inputs.npz", x=x, up=up, down=down)

product = x.astype(np.float64) @ up
np.save("reference.npy", product if sys.argv[1] == "product" else np.maximum(product, 0) @ down)
