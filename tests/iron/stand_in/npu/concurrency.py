"""The array's parts run side by side. Here each is a generator, which yields what it waits for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .cores import Bytes
from .module import DesignError

_NOTHING: Bytes = np.empty(0, np.uint8)
_WAITS_SHOWN = 6


class Wait(NamedTuple):
    is_over: Callable[[], bool]
    reason: str = ""  # left empty by a DMA engine, whose wait is only a consequence


Process = Iterator[Wait]


def run_until_done(main: Process, others: list[Process]) -> None:
    """Gives each process its turn, in a fixed order, until `main` ends or none can go on."""
    waits = {process: Wait(lambda: True) for process in [main, *others]}
    while main in waits:
        ready = [process for process, wait in waits.items() if wait.is_over()]
        if not ready:
            reasons = [wait.reason for wait in waits.values() if wait.reason]
            raise DesignError("deadlock: " + "; ".join(reasons[:_WAITS_SHOWN]))
        for process in ready:
            if (wait := next(process, None)) is None:
                del waits[process]
            else:
                waits[process] = wait


@dataclass
class Ring:
    """Buffers that one party writes and another reads, in turn: what a pair of locks guards."""

    buffers: list[Bytes]
    written: int = 0
    read: int = 0

    def has_room(self, count: int = 1) -> bool:
        return self.written + count - self.read <= len(self.buffers)

    def has_objects(self, count: int = 1) -> bool:
        return self.written - self.read >= count

    def at(self, position: int) -> Bytes:
        return self.buffers[position % len(self.buffers)]


@dataclass
class Stream:
    """A wire from one sender to its receivers. It holds nothing, so the slowest sets the pace."""

    offered: Bytes = field(default_factory=lambda: _NOTHING)
    wanted: dict[str, Bytes] = field(default_factory=dict)

    def connect(self, receiver: str) -> None:
        self.wanted[receiver] = _NOTHING

    def send(self, data: Bytes) -> Process:
        self.offered = data
        self._move()
        yield Wait(lambda: self.offered.size == 0)

    def receive(self, receiver: str, room: Bytes) -> Process:
        self.wanted[receiver] = room
        self._move()
        yield Wait(lambda: self.wanted[receiver].size == 0)

    def _move(self) -> None:
        count = min(self.offered.size, *(room.size for room in self.wanted.values()))
        if count == 0:
            return
        for receiver, room in self.wanted.items():
            room[:count] = self.offered[:count]
            self.wanted[receiver] = room[count:]
        self.offered = self.offered[count:]
