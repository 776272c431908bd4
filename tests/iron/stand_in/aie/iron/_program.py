"""After python/iron/program.py."""

import json

from npu.module import DesignError, Module

from ._dataflow import ObjectFifo, ObjectFifoHandle
from ._runtime import Runtime
from ._worker import Worker
from .device import NPU2


class Program:
    def __init__(self, device: NPU2, rt: Runtime, workers: list[Worker] | None = None) -> None:
        if not isinstance(device, NPU2):
            raise DesignError(f"the stand-in's one device is NPU2(), not {device}")
        self._runtime, self._workers = rt, workers or []
        self._on_shims = [each for each in rt._given() if isinstance(each, ObjectFifoHandle)]
        for handle in self._on_shims:
            handle._place_on_shim()

    def resolve_program(self, device_name: str = "main") -> str:
        fifos = self._fifos()
        kernels = [kernel for worker in self._workers for kernel in worker._kernels]
        module: Module = {
            "arrays": self._runtime._arrays,
            "kernels": {kernel._name: kernel._function for kernel in kernels},
            "ends": {name: end for fifo in fifos for name, end in fifo._ends.items()},
            "links": [link for fifo in fifos for link in fifo._links],
            "cores": [worker._traced() for worker in self._workers],
            "sequence": self._runtime._traced(),
        }
        return json.dumps(module)

    def _fifos(self) -> list[ObjectFifo]:
        """Those that the shims and the workers use, and all that are linked to them."""
        handles = self._on_shims + [each for worker in self._workers for each in worker._handles]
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
