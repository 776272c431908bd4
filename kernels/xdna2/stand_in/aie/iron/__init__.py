"""Stands in for IRON, as Xilinx/mlir-aie has it at 0df98817251829be39a0f878e61157ad68bb47f6.

The names and signatures are IRON's, and each module says from which file. Any other name or
argument is refused, and so is an option of IRON's that the replay could not honour. A program
resolves to JSON where IRON's resolves to MLIR.
"""

from ._dataflow import ObjectFifo
from ._program import Program
from ._runtime import Runtime
from ._worker import Kernel, LocalBuffer, Worker

__all__ = ["Kernel", "LocalBuffer", "ObjectFifo", "Program", "Runtime", "Worker"]
