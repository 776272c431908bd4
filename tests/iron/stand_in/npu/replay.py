"""Runs a design that is within the limits: each DMA as written, and each kernel on the model."""

from collections import defaultdict, deque
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from .concurrency import Process, Ring, Stream, Wait, run_until_done
from .cores import Bytes, ModelCore
from .module import (
    ELEMENT_BYTES,
    Array,
    Command,
    Core,
    DesignError,
    Link,
    Module,
    Pattern,
    Step,
    Transfer,
    bytes_of,
    kind_of,
    local_buffers,
    owner_of,
    segments_of,
)


class Work(NamedTuple):
    host_bytes: int
    products: int  # of the busiest core


def replay(module: Module, sequence: list[Command], folder: Path, arrays: list[Bytes]) -> Work:
    """Changes `arrays` as one run would. `folder` holds the object files."""
    sizes, wanted = [a.size for a in arrays], [bytes_of(a) for a in module["arrays"]]
    if sizes != wanted:
        raise DesignError(f"the sequence takes arrays of {wanted} bytes, but is given {sizes}")
    fabric = _Fabric(module)
    shims = _Shims(fabric, arrays)
    cores = [_RunningCore(fabric, core, folder) for core in module["cores"]]
    processes = [core.program() for core in cores] + shims.channels()
    processes += [engine for core in cores for engine in core.engines()]
    processes += [engine for link in module["links"] for engine in fabric.engines_of(link)]
    run_until_done(shims.control(sequence), processes)
    return Work(shims.bytes_moved, max((core.model.products() for core in cores), default=0))


def _walk(memory: Bytes, array: Array, pattern: Pattern | None, offset: int = 0) -> NDArray[Any]:
    """The elements in the order in which the pattern visits them, as a view."""
    width = ELEMENT_BYTES[array["element"]]
    elements = memory.view(f"u{width}")[offset:]
    if not pattern:
        return elements
    return as_strided(elements, [size for size, _ in pattern], [width * s for _, s in pattern])


class _Fabric:
    """The streams, and the DMA engines that stand between them and the tiles' memories."""

    def __init__(self, module: Module) -> None:
        self.module, self.ends = module, module["ends"]
        self._streams: dict[str, Stream] = defaultdict(Stream)
        for name, end in self.ends.items():
            if not end["sends"]:
                self._streams[end["fifo"]].connect(name)

    def move(self, name: str, elements: NDArray[Any]) -> Process:
        """Sends them or receives them, whichever the end does."""
        end = self.ends[name]
        stream = self._streams[end["fifo"]]
        if end["sends"]:
            yield from stream.send(elements.flatten().view(np.uint8))
        else:
            arrived = np.empty(elements.shape, elements.dtype)
            yield from stream.receive(name, arrived.ravel().view(np.uint8))
            elements[...] = arrived

    def engine(self, name: str, rings: list[Ring]) -> Process:
        end = self.ends[name]
        for ring in cycle(rings):
            yield Wait(ring.has_objects if end["sends"] else ring.has_room)
            buffer = ring.at(ring.read if end["sends"] else ring.written)
            yield from self.move(name, _walk(buffer, end["array"], end["pattern"]))
            if end["sends"]:
                ring.read += 1
            else:
                ring.written += 1

    def engines_of(self, link: Link) -> list[Process]:
        """Each segment of a link's buffers has locks of its own."""
        owner = owner_of(link, self.ends)
        width = ELEMENT_BYTES[owner["array"]["element"]]
        rings = [
            Ring([np.full(width * len(segment), 0xFF, np.uint8) for _ in range(owner["depth"])])
            for segment in segments_of(link, self.ends)
        ]
        return [
            self.engine(name, rings if len(side) == 1 else [rings[index]])
            for side in (link["sources"], link["sinks"])
            for index, name in enumerate(side)
        ]


class _RunningCore:
    def __init__(self, fabric: _Fabric, core: Core, folder: Path) -> None:
        self._fabric, self._core = fabric, core
        kernels = fabric.module["kernels"]
        file = core["file"]
        linked = {name: kernel for name, kernel in kernels.items() if kernel["file"] == file}
        self.model = ModelCore(folder / file, linked, core["stack"])

        ends = {name: end for name, end in fabric.ends.items() if end["tile"] == core["tile"]}
        wanted = [(bytes_of(b["array"]), b["name"]) for b in local_buffers(core["steps"])]
        wanted += [(bytes_of(e["array"]), n) for n, e in ends.items() for _ in range(e["depth"])]
        buffers: dict[str, list[Bytes]] = defaultdict(list)
        for size, name in sorted(wanted, reverse=True):  # as the sequential allocator lays them
            buffers[name].append(self.model.allocate(size))
        self._rings = {name: Ring(buffers.pop(name)) for name in ends}
        self._memory = {name: buffer for name, (buffer,) in buffers.items()}
        self._held: dict[str, int] = defaultdict(int)

    def engines(self) -> list[Process]:
        return [self._fabric.engine(name, [ring]) for name, ring in self._rings.items()]

    def program(self) -> Process:
        yield from self._run(self._core["steps"])
        while self._core["forever"] and self._held:  # a core that uses no FIFO is never seen again
            yield from self._run(self._core["steps"])

    def _run(self, steps: list[Step]) -> Process:
        for step in steps:
            if step["do"] == "loop":
                for _ in range(step["count"]):
                    yield from self._run(step["body"])
            elif step["do"] == "acquire":
                yield from self._acquire(step["end"], step["names"])
            elif step["do"] == "release":
                self._release(step["end"], step["count"])
            elif step["do"] == "call":
                given = [self._memory[a] if isinstance(a, str) else a for a in step["arguments"]]
                self.model.call(step["kernel"], given)

    def _acquire(self, end: str, names: list[str]) -> Process:
        """Objects that the core holds already count, as in IRON."""
        ring, sends = self._rings[end], self._fabric.ends[end]["sends"]
        is_over = partial(ring.has_room if sends else ring.has_objects, len(names))
        yield Wait(is_over, f"{end} waits for {'room' if sends else 'an object'}")
        first = ring.written if sends else ring.read
        self._memory.update({name: ring.at(first + i) for i, name in enumerate(names)})
        self._held[end] = max(self._held[end], len(names))

    def _release(self, end: str, count: int) -> None:
        if count > self._held[end]:
            raise DesignError(f"{end} releases {count}, but holds {self._held[end]}")
        self._held[end] -= count
        if self._fabric.ends[end]["sends"]:
            self._rings[end].written += count
        else:
            self._rings[end].read += count


class _Shims:
    """The controller that follows the sequence, and a queue of transfers for each channel."""

    def __init__(self, fabric: _Fabric, arrays: list[Bytes]) -> None:
        self._fabric, self._arrays = fabric, arrays
        self._queues: dict[str, deque[Transfer]] = {
            name: deque() for name, end in fabric.ends.items() if kind_of(end["tile"]) == "shim"
        }
        self.bytes_moved = 0

    def channels(self) -> list[Process]:
        return [self._channel(name, queue) for name, queue in self._queues.items()]

    def control(self, sequence: list[Command]) -> Process:
        for command in sequence:
            if command["do"] == "transfer":
                self._queues[command["end"]].append(command)
                continue
            running = partial(self._running, command["group"])
            while awaited := running(only_awaited=True):
                reason = f"the sequence waits for {awaited[0]}"
                yield Wait(partial(self._has_ended, command["group"], awaited[0]), reason)
            if left := running(only_awaited=False):
                raise DesignError(f"a transfer of {left[0]} is freed while it runs; wait for it")

    def _running(self, group: int, only_awaited: bool) -> list[str]:
        transfers = (t for queue in self._queues.values() for t in queue if t["group"] == group)
        return [t["end"] for t in transfers if t["wait"] or not only_awaited]

    def _has_ended(self, group: int, end: str) -> bool:
        return not any(t["group"] == group and t["wait"] for t in self._queues[end])

    def _channel(self, name: str, queue: deque[Transfer]) -> Process:
        while True:
            yield Wait(lambda: bool(queue))
            transfer = queue[0]
            memory = self._arrays[transfer["array"]]
            array = self._fabric.module["arrays"][transfer["array"]]
            elements = _walk(memory, array, transfer["pattern"], transfer["offset"])
            yield from self._fabric.move(name, elements)
            self.bytes_moved += elements.nbytes
            queue.popleft()
