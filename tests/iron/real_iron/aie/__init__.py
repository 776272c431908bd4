"""IRON itself, from the copy of Xilinx/mlir-aie that MLIR_AIE names, on mocks of its bindings.

`aie.iron`, `aie.helpers` and `aie.utils` are that copy's, unedited. What they would build as MLIR
is written down as the stand-in's JSON, so the stand-in's compiler and replay can go on from there.
"""

import os
import sys
from pathlib import Path

from ._mocks import Bindings

__path__.append(str(Path(os.environ["MLIR_AIE"], "python")))
sys.meta_path.insert(0, Bindings())
