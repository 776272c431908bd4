"""After python/iron/device."""

from dataclasses import dataclass


class NPU2:
    """The whole array: 8 columns, each of a shim, a memory tile and 4 cores."""

    __slots__ = ()


@dataclass
class Tile:
    col: int
    row: int
