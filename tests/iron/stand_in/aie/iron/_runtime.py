"""After python/iron/runtime."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_origin

import numpy as np
from npu.module import Array, Command, DesignError

from ..helpers.taplib import TensorAccessPattern
from ._arguments import array_of, flattened


@dataclass(frozen=True)
class RuntimeData:
    """One of the host's arrays."""

    _index: int
    _array: Array


class TaskGroup:
    """Transfers that are waited for, and freed, together."""

    def __init__(self) -> None:
        sequence = _current()
        self._index = len(sequence.finished)
        sequence.finished.append(False)

    def finish(self) -> None:
        _current().finish(self._index)


class _Sequence:
    """The commands so far. Group 0 holds the transfers that name no group."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.finished = [False]

    def finish(self, group: int) -> None:
        self.commands.append({"do": "finish", "group": group})
        self.finished[group] = True

    def close(self) -> None:
        groups = {command["group"] for command in self.commands if command["do"] == "transfer"}
        if 0 in groups and len(groups) > 1:
            raise DesignError("either every transfer names a task group, or none does")
        self.finish(0)
        if not all(self.finished):
            raise DesignError("the sequence ends with a task group that was never finished")


_running: list[_Sequence] = []


def _current() -> _Sequence:
    if not _running:
        raise DesignError("only a Runtime's function can fill, drain or make a TaskGroup")
    return _running[-1]


def transfer(
    end: str,
    data: RuntimeData,
    tap: TensorAccessPattern | None,
    wait: bool,
    group: TaskGroup | None,
) -> None:
    sequence, index = _current(), group._index if group else 0
    if sequence.finished[index]:
        raise DesignError("a task group is used after it was finished")
    sequence.commands.append(
        {
            "do": "transfer",
            "end": end,
            "array": data._index,
            "offset": tap._offset if tap else 0,
            "pattern": tap._pattern if tap else [(data._array["size"], 1)],
            "group": index,
            "wait": wait,
        }
    )


class Runtime:
    """What the shims do for one run. Each array type in `fn_args` is an array of the host's."""

    def __init__(self, seq_fn: Callable[..., None], fn_args: Sequence[Any] | None = None) -> None:
        self._function = seq_fn
        self._arrays: list[Array] = []
        self._arguments = [self._declared(each) for each in fn_args or ()]

    def _declared(self, argument: Any) -> Any:
        if get_origin(argument) is not np.ndarray:
            return argument
        self._arrays.append(array_of(argument))
        return RuntimeData(len(self._arrays) - 1, self._arrays[-1])

    def _given(self) -> Iterator[Any]:
        return flattened(self._arguments)

    def _traced(self) -> list[Command]:
        _running.append(sequence := _Sequence())
        try:
            self._function(*self._arguments)
        finally:
            _running.pop()
        sequence.close()
        return sequence.commands
