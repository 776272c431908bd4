"""After the use of these names in programming_examples/basic/matrix_multiplication."""

from typing import NamedTuple


class NPU2:
    """The whole array: 8 columns, each of a shim, a memory tile and 4 cores."""

    __slots__ = ()


class Tile(NamedTuple):
    col: int
    row: int


AnyShimTile = "any shim"
AnyMemTile = "any memory tile"
AnyComputeTile = "any core"
