"""After python/iron/worker.py, kernel.py and localbuffer.py."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from npu.module import Array, Core, DesignError, Function, Step

from . import _trace
from ._arguments import array_of, place_of, refuse_options
from ._dataflow import ObjectFifoHandle
from .device import AnyComputeTile, Tile

_SCALARS = {np.int32: "int32", np.float32: "float32"}
_DEFAULT_STACK = 1024


class Kernel:
    """A function in an object file, for a core to call."""

    def __init__(self, name: str, bin_name: str, arg_types: Sequence[Any] = ()) -> None:
        self._name = name
        parameters = [_SCALARS.get(each) or array_of(each) for each in arg_types]
        self._function: Function = {"file": bin_name, "parameters": parameters}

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


class LocalBuffer(_trace.Memory):
    """Memory of one core's own. It is made inside the core's function."""

    def __init__(
        self, type: Any = None, initial_value: Any = None, name: str | None = None
    ) -> None:
        refuse_options(initial_value=initial_value)
        super().__init__(name or _trace.unique_name("buf"), array_of(type))
        _trace.record({"do": "allocate", "name": self._name, "array": self._array})


class Worker:
    """A function on a core, and what it is given."""

    def __init__(
        self,
        core_fn: Callable[..., None],
        fn_args: Sequence[Any] = (),
        placement: Tile | str = AnyComputeTile,
        while_true: bool = True,
        stack_size: int | None = None,
        allocation_scheme: str | None = None,
        trace: int | None = None,
        trace_events: list[Any] | None = None,
    ) -> None:
        refuse_options(allocation_scheme=allocation_scheme, trace=trace, trace_events=trace_events)
        self._function, self._arguments = core_fn, list(fn_args)
        self._tile = place_of(placement, "core")
        self._forever, self._stack = while_true, stack_size or _DEFAULT_STACK
        self._kernels = [each for each in fn_args if isinstance(each, Kernel)]
        self._handles = [each for each in fn_args if isinstance(each, ObjectFifoHandle)]
        files = {kernel._function["file"] for kernel in self._kernels}
        if len(files) != 1:
            raise DesignError(f"a Worker needs kernels from one object file, but has {len(files)}")
        (self._file,) = files
        for handle in self._handles:
            handle._place(self._tile)

    def _traced(self) -> Core:
        steps: list[Step] = []
        with _trace.into(steps):
            self._function(*self._arguments)
        return {
            "tile": self._tile,
            "file": self._file,
            "stack": self._stack,
            "forever": self._forever,
            "steps": steps,
        }
