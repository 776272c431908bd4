"""Stands in for IRON, as Xilinx/mlir-aie has it at 3ca0193cea9e2c39ec670a65f93e1dd43c969f22.

A call that is accepted here means the same to IRON: tests/iron/test_real_iron.py compares the
signatures. Options that the replay could not honour are left out, and so refused. A program
resolves to JSON where IRON's resolves to MLIR.
"""

from ._dataflow import ObjectFifo
from ._program import Program
from ._runtime import Runtime, TaskGroup
from ._worker import Buffer, Kernel, Worker

__all__ = ["Buffer", "Kernel", "ObjectFifo", "Program", "Runtime", "TaskGroup", "Worker"]
