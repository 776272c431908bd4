"""After python/iron/program.py."""

import json

from npu.module import DesignError, Module

from ._dataflow import ObjectFifo
from ._runtime import Runtime
from .device import NPU2
from .placers import SequentialPlacer


class Program:
    def __init__(self, device: NPU2, rt: Runtime) -> None:
        if not isinstance(device, NPU2):
            raise DesignError(f"the stand-in's one device is NPU2(), not {device}")
        self._runtime = rt

    def resolve_program(
        self, placer: SequentialPlacer | None = None, device_name: str = "main"
    ) -> str:
        runtime, fifos = self._runtime, self._fifos()
        kernels = [kernel for worker in runtime._workers for kernel in worker._kernels]
        module: Module = {
            "arrays": runtime._arrays,
            "kernels": {kernel._name: kernel._function for kernel in kernels},
            "ends": {name: end for fifo in fifos for name, end in fifo._ends.items()},
            "links": [link for fifo in fifos for link in fifo._links],
            "cores": [worker._traced() for worker in runtime._workers],
            "sequence": runtime._commands,
        }
        return json.dumps(module)

    def _fifos(self) -> list[ObjectFifo]:
        """Those that the shims and the started workers use, and all that are linked to them."""
        runtime = self._runtime
        handles = runtime._handles + [each for w in runtime._workers for each in w._handles]
        pending = [handle._fifo for handle in handles]
        found: dict[str, ObjectFifo] = {}
        while pending:
            fifo = pending.pop()
            if fifo._name not in found:
                found[fifo._name] = fifo
                pending += fifo._neighbours
            elif found[fifo._name] is not fifo:
                raise DesignError(f"two FIFOs are named {fifo._name}")
        return list(found.values())
