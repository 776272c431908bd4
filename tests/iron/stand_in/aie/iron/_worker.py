"""After python/iron/worker.py, kernel.py and buffer.py."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from npu.module import Array, Core, DesignError, Function, Step

from . import _trace
from ._arguments import array_of, flattened, place_of
from ._dataflow import ObjectFifoHandle
from .device import Tile

_SCALARS = {np.int32: "int32", np.float32: "float32"}
_DEFAULT_STACK = 1024


class Kernel:
    """A function in an object file, for a core to call."""

    def __init__(self, name: str, object_file_name: str, arg_types: Sequence[Any]) -> None:
        self._name = name
        parameters = [_SCALARS.get(each) or array_of(each) for each in arg_types]
        self._function: Function = {"file": object_file_name, "parameters": parameters}

    def __call__(self, *arguments: Any) -> None:
        parameters = self._function["parameters"]
        if len(arguments) != len(parameters):
            raise DesignError(f"{self._name} takes {len(parameters)}, not {len(arguments)}")
        passed = [self._pass(*pair) for pair in zip(arguments, parameters, strict=True)]
        _trace.record({"do": "call", "kernel": self._name, "arguments": passed})

    def _pass(self, argument: Any, parameter: Array | str) -> str | float:
        if isinstance(argument, _trace.Memory):
            if argument._array == parameter:
                return argument._name
            argument = argument._array
        elif (type(argument), parameter) in ((int, "int32"), (float, "float32")):
            number: float = argument
            return number
        raise DesignError(f"{self._name} takes {parameter}, but is given {argument}")


class Buffer(_trace.Memory):
    """Memory of one core's own: of the Worker that is given it."""

    def __init__(self, type: Any, *, name: str | None = None) -> None:
        super().__init__(name or _trace.unique_name("buf"), array_of(type))


class Worker:
    """A function on a core, and what it is given."""

    def __init__(
        self,
        core_fn: Callable[..., None],
        fn_args: Sequence[Any],
        tile: Tile,
        while_true: bool = True,
        stack_size: int | None = None,
    ) -> None:
        self._function, self._arguments = core_fn, list(fn_args)
        self._tile = place_of(tile, "core")
        self._forever, self._stack = while_true, stack_size or _DEFAULT_STACK
        given = list(flattened(fn_args))
        self._kernels = [each for each in given if isinstance(each, Kernel)]
        self._handles = [each for each in given if isinstance(each, ObjectFifoHandle)]
        self._buffers = [each for each in given if isinstance(each, Buffer)]
        files = {kernel._function["file"] for kernel in self._kernels}
        if len(files) != 1:
            raise DesignError(f"a Worker needs kernels from one object file, but has {len(files)}")
        (self._file,) = files
        for handle in self._handles:
            handle._place(self._tile)

    def _traced(self) -> Core:
        steps: list[Step] = []
        with _trace.into(steps):
            for buffer in self._buffers:
                _trace.record({"do": "allocate", "name": buffer._name, "array": buffer._array})
            self._function(*self._arguments)
        return {
            "tile": self._tile,
            "file": self._file,
            "stack": self._stack,
            "forever": self._forever,
            "steps": steps,
        }
