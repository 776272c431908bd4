"""A design as JSON: what `aie.iron` writes, the compiler checks and the replay runs."""

from collections.abc import Iterator
from typing import Literal, TypedDict

Place = tuple[int, int]  # column, row
Pattern = list[tuple[int, int]]  # size and stride in elements, the outermost first

ELEMENT_BYTES = {"bfloat16": 2, "float32": 4, "int32": 4}


class DesignError(Exception):
    """The design breaks a rule of IRON or of the array."""


class Array(TypedDict):
    size: int
    element: str


class Function(TypedDict):
    file: str
    parameters: list[Array | str]  # or the name of a scalar type


class End(TypedDict):
    """A FIFO's producer or one of its consumers: a DMA channel and, off the shims, its buffers."""

    fifo: str
    sends: bool
    tile: Place
    array: Array
    depth: int
    pattern: Pattern | None


class Link(TypedDict):
    """Ends that share their buffers in a memory tile. One side has a single end."""

    sources: list[str]
    sinks: list[str]
    offsets: list[int]


class Loop(TypedDict):
    do: Literal["loop"]
    count: int
    body: list["Step"]


class Allocate(TypedDict):
    do: Literal["allocate"]
    name: str
    array: Array


class Acquire(TypedDict):
    do: Literal["acquire"]
    end: str
    names: list[str]


class Release(TypedDict):
    do: Literal["release"]
    end: str
    count: int


class Call(TypedDict):
    do: Literal["call"]
    kernel: str
    arguments: list[str | float]  # the name of an object or a buffer, or a scalar


Step = Loop | Allocate | Acquire | Release | Call


class Core(TypedDict):
    tile: Place
    file: str  # the object file that it is linked with
    stack: int
    forever: bool
    steps: list[Step]


class Transfer(TypedDict):
    do: Literal["transfer"]
    end: str
    array: int
    offset: int
    pattern: Pattern
    group: int
    wait: bool


class Finish(TypedDict):
    do: Literal["finish"]
    group: int


Command = Transfer | Finish


class Module(TypedDict):
    arrays: list[Array]
    kernels: dict[str, Function]
    ends: dict[str, End]
    links: list[Link]
    cores: list[Core]
    sequence: list[Command]


def kind_of(tile: Place) -> str:
    column, row = tile
    if not (0 <= column < 8 and 0 <= row < 6):
        raise DesignError(f"the array has no tile ({column}, {row})")
    return ("shim", "memory tile", "core")[min(row, 2)]


def bytes_of(array: Array) -> int:
    return array["size"] * ELEMENT_BYTES[array["element"]]


def local_buffers(steps: list[Step]) -> Iterator[Allocate]:
    for step in steps:
        if step["do"] == "allocate":
            yield step
        elif step["do"] == "loop":
            yield from local_buffers(step["body"])


def owner_of(link: Link, ends: dict[str, End]) -> End:
    """The end whose buffers the link uses: that with the largest objects."""
    linked = (ends[name] for name in link["sources"] + link["sinks"])
    return max(linked, key=lambda end: bytes_of(end["array"]))


def segments_of(link: Link, ends: dict[str, End]) -> list[range]:
    """The elements of a buffer that each end on the side of many has to itself."""
    starts = link["offsets"]
    stops = [*starts[1:], owner_of(link, ends)["array"]["size"]]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True)]
