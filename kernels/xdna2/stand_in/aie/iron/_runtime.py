"""After python/iron/runtime/runtime.py."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from npu.module import Array, Command, DesignError

from ..helpers.taplib import TensorAccessPattern
from ._arguments import array_of, place_of
from ._dataflow import ObjectFifoHandle
from ._worker import Worker
from .device import AnyShimTile, Tile


@dataclass(frozen=True)
class RuntimeData:
    """One of the host's arrays."""

    _index: int


@dataclass(frozen=True)
class RuntimeTaskGroup:
    _index: int


_UNGROUPED = RuntimeTaskGroup(0)


class Runtime:
    """What the shims do for one run: the transfers between the host's arrays and the FIFOs."""

    def __init__(self) -> None:
        self._arrays: list[Array] = []
        self._commands: list[Command] = []
        self._workers: list[Worker] = []
        self._handles: list[ObjectFifoHandle] = []
        self._groups = [_UNGROUPED]
        self._open = {_UNGROUPED}

    @contextmanager
    def sequence(self, *input_types: Any) -> Iterator[Any]:
        self._arrays = [array_of(each) for each in input_types]
        data = tuple(RuntimeData(i) for i in range(len(input_types)))
        yield data[0] if len(data) == 1 else data
        self.finish_task_group(_UNGROUPED)
        if self._open:
            raise DesignError("the sequence ends with a task group that was never finished")

    def start(self, *workers: Worker) -> None:
        self._workers += workers

    def task_group(self) -> RuntimeTaskGroup:
        group = RuntimeTaskGroup(len(self._groups))
        self._groups.append(group)
        self._open.add(group)
        return group

    def finish_task_group(self, task_group: RuntimeTaskGroup) -> None:
        self._commands.append({"do": "finish", "group": self._index_of(task_group)})
        self._open.remove(task_group)

    def fill(
        self,
        in_fifo: ObjectFifoHandle,
        source: RuntimeData,
        tap: TensorAccessPattern | None = None,
        task_group: RuntimeTaskGroup | None = None,
        wait: bool = False,
        placement: Tile | str = AnyShimTile,
    ) -> None:
        if not in_fifo._sends:
            raise DesignError(f"only the producer's end of {in_fifo._fifo._name} can be filled")
        self._transfer(in_fifo, source, tap, task_group, wait, placement)

    def drain(
        self,
        out_fifo: ObjectFifoHandle,
        dest: RuntimeData,
        tap: TensorAccessPattern | None = None,
        task_group: RuntimeTaskGroup | None = None,
        wait: bool = False,
        placement: Tile | str = AnyShimTile,
    ) -> None:
        if out_fifo._sends:
            raise DesignError(f"only a consumer's end of {out_fifo._fifo._name} can be drained")
        self._transfer(out_fifo, dest, tap, task_group, wait, placement)

    def _transfer(
        self,
        handle: ObjectFifoHandle,
        data: RuntimeData,
        tap: TensorAccessPattern | None,
        group: RuntimeTaskGroup | None,
        wait: bool,
        placement: Tile | str,
    ) -> None:
        self._handles.append(handle)
        self._commands.append(
            {
                "do": "transfer",
                "end": handle._place(place_of(placement, "shim")),
                "array": data._index,
                "offset": tap._offset if tap else 0,
                "pattern": tap._pattern if tap else [(self._arrays[data._index]["size"], 1)],
                "group": self._index_of(group or _UNGROUPED),
                "wait": wait,
            }
        )

    def _index_of(self, group: RuntimeTaskGroup) -> int:
        if group not in self._open:
            raise DesignError("a task group is used after it was finished")
        return group._index
