"""Reads the kinds of argument that several of IRON's classes take."""

from collections.abc import Iterable, Iterator
from math import prod
from typing import Any, get_args, get_origin

import numpy as np
from npu.module import ELEMENT_BYTES, Array, DesignError, Place, kind_of

from .device import Tile


def array_of(annotation: Any) -> Array:
    """From `np.ndarray[shape, np.dtype[element]]`."""
    if get_origin(annotation) is not np.ndarray:
        raise DesignError(f"{annotation} is not of the form np.ndarray[shape, np.dtype[element]]")
    shape, dtype = get_args(annotation)
    element = np.dtype(get_args(dtype)[0]).name
    if element not in ELEMENT_BYTES:
        raise DesignError(f"the stand-in has no arrays of {element}")
    return {"size": prod(shape), "element": element}


def place_of(tile: Tile | None, kind: str) -> Place:
    if tile is None:
        raise DesignError(f"the stand-in places nothing: name the Tile of each {kind}")
    place = (tile.col, tile.row)
    if kind_of(place) != kind:
        raise DesignError(f"{tile} is no {kind}")
    return place


def flattened(arguments: Iterable[Any]) -> Iterator[Any]:
    """IRON looks for handles, buffers and kernels inside lists too."""
    for each in arguments:
        yield from flattened(each) if isinstance(each, list | tuple) else [each]
