"""After python/iron/dataflow/objectfifo.py."""

from __future__ import annotations

from typing import Any

from npu.module import DesignError, End, Link, Pattern, Place

from ..helpers.taplib import TensorAccessPattern
from . import _trace
from ._arguments import array_of, place_of
from ._runtime import RuntimeData, TaskGroup, transfer
from .device import Tile


class ObjectFifo:
    """Objects of one type, from one producer to every consumer."""

    def __init__(
        self,
        obj_type: Any,
        *,
        depth: int = 2,
        name: str | None = None,
        dims_to_stream: Pattern | None = None,
        dims_from_stream_per_cons: Pattern | None = None,
    ) -> None:
        self._type, self._array, self._depth = obj_type, array_of(obj_type), depth
        self._name = name or _trace.unique_name("of")
        self._to_stream, self._from_stream = dims_to_stream, dims_from_stream_per_cons
        self._ends: dict[str, End] = {}
        self._links: list[Link] = []
        self._neighbours: list[ObjectFifo] = []

    def prod(self, depth: int | None = None, *, tile: Tile | None = None) -> ObjectFifoHandle:
        return ObjectFifoHandle(self, True, depth, self._to_stream, tile)

    def cons(
        self,
        depth: int | None = None,
        dims_from_stream: Pattern | None = None,
        *,
        tile: Tile | None = None,
    ) -> ObjectFifoHandle:
        return ObjectFifoHandle(self, False, depth, dims_from_stream or self._from_stream, tile)


class ObjectFifoHandle:
    """One end of a FIFO. It lies on the tile of whatever uses it; for a Runtime, on `shim`."""

    def __init__(
        self,
        fifo: ObjectFifo,
        sends: bool,
        depth: int | None,
        pattern: Pattern | None,
        shim: Tile | None,
    ) -> None:
        self._fifo, self._sends, self._pattern, self._shim = fifo, sends, pattern, shim
        self._depth = fifo._depth if depth is None else depth
        self._end = ""
        if self._depth < 1:
            raise DesignError(f"{fifo._name} needs a depth of at least 1")

    def acquire(self, num_elem: int) -> _trace.Memory | list[_trace.Memory]:
        if not 0 < num_elem <= self._depth:
            raise DesignError(f"{self._end} holds {self._depth}, so {num_elem} cannot be acquired")
        names = [_trace.unique_name("object") for _ in range(num_elem)]
        _trace.record({"do": "acquire", "end": self._placed(), "names": names})
        objects = [_trace.Memory(name, self._fifo._array) for name in names]
        return objects[0] if num_elem == 1 else objects

    def release(self, num_elem: int) -> None:
        _trace.record({"do": "release", "end": self._placed(), "count": num_elem})

    def fill(
        self,
        source: RuntimeData,
        tap: TensorAccessPattern | None = None,
        wait: bool = False,
        *,
        group: TaskGroup | None = None,
    ) -> None:
        if not self._sends:
            raise DesignError(f"only the producer's end of {self._fifo._name} can be filled")
        transfer(self._placed(), source, tap, wait, group)

    def drain(
        self,
        dest: RuntimeData,
        tap: TensorAccessPattern | None = None,
        wait: bool = False,
        *,
        group: TaskGroup | None = None,
    ) -> None:
        if self._sends:
            raise DesignError(f"only a consumer's end of {self._fifo._name} can be drained")
        transfer(self._placed(), dest, tap, wait, group)

    def join(
        self,
        offsets: list[int],
        tile: Tile,
        depths: list[int] | None = None,
        obj_types: list[Any] | None = None,
        names: list[str] | None = None,
        dims_to_stream: list[Pattern | None] | None = None,
        dims_from_stream: list[Pattern | None] | None = None,
    ) -> list[ObjectFifo]:
        if not self._sends:
            raise DesignError(f"only the producer's end of {self._fifo._name} can join")
        parts = self._parts(offsets, depths, obj_types, names, dims_to_stream, dims_from_stream)
        _link([part.cons() for part in parts], [self], offsets, tile)
        return parts

    def split(
        self,
        offsets: list[int],
        tile: Tile,
        depths: list[int] | None = None,
        obj_types: list[Any] | None = None,
        names: list[str] | None = None,
        dims_to_stream: list[Pattern | None] | None = None,
        dims_from_stream: list[Pattern | None] | None = None,
    ) -> list[ObjectFifo]:
        if self._sends:
            raise DesignError(f"only a consumer's end of {self._fifo._name} can split or forward")
        parts = self._parts(offsets, depths, obj_types, names, dims_to_stream, dims_from_stream)
        _link([self], [part.prod() for part in parts], offsets, tile)
        return parts

    def forward(
        self,
        tile: Tile,
        obj_type: Any = None,
        depth: int | None = None,
        name: str | None = None,
        dims_to_stream: Pattern | None = None,
        dims_from_stream: Pattern | None = None,
    ) -> ObjectFifo:
        return self.split(
            [0],
            tile,
            None if depth is None else [depth],
            None if obj_type is None else [obj_type],
            [name or f"{self._fifo._name}_fwd"],
            [dims_to_stream],
            [dims_from_stream],
        )[0]

    def _parts(self, offsets: list[int], *columns: list[Any] | None) -> list[ObjectFifo]:
        """The columns are depths, types, names and both patterns. Each may be left out."""
        defaults = (self._depth, self._fifo._type, None, None, None)
        filled = [c or [d] * len(offsets) for c, d in zip(columns, defaults, strict=True)]
        if any(len(column) != len(offsets) for column in filled):
            raise DesignError(f"each list for {self._fifo._name} needs an entry for each offset")
        return [
            ObjectFifo(
                kind, depth=depth, name=name, dims_to_stream=out, dims_from_stream_per_cons=into
            )
            for depth, kind, name, out, into in zip(*filled, strict=True)
        ]

    def _place_on_shim(self) -> None:
        self._place(place_of(self._shim, "shim"))

    def _place(self, tile: Place) -> str:
        """Returns the name of the end. Handles on one tile are one end."""
        fifo = self._fifo
        end = f"{fifo._name}.{'prod' if self._sends else 'cons'}() at {tile}"
        if self._end not in ("", end):
            raise DesignError(f"{self._end} is also used at {tile}")
        self._end = end
        fifo._ends[end] = {
            "fifo": fifo._name,
            "sends": self._sends,
            "tile": tile,
            "array": fifo._array,
            "depth": self._depth,
            "pattern": self._pattern,
        }
        return end

    def _placed(self) -> str:
        if not self._end:
            raise DesignError(f"an end of {self._fifo._name} is used, but is in no fn_args")
        return self._end


def _link(
    sources: list[ObjectFifoHandle],
    sinks: list[ObjectFifoHandle],
    offsets: list[int],
    tile: Tile,
) -> None:
    place = place_of(tile, "memory tile")
    sources[0]._fifo._links.append(
        {
            "sources": [handle._place(place) for handle in sources],
            "sinks": [handle._place(place) for handle in sinks],
            "offsets": offsets,
        }
    )
    linked = [handle._fifo for handle in sources + sinks]
    for fifo in linked:
        fifo._neighbours += linked
