"""Reads the kinds of argument that several of IRON's classes take."""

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


def place_of(placement: Tile | str, kind: str) -> Place:
    if not isinstance(placement, Tile):
        raise DesignError(f"the stand-in places nothing: name a Tile in place of {placement}")
    place = (placement.col, placement.row)
    if kind_of(place) != kind:
        raise DesignError(f"{placement} is no {kind}")
    return place


def refuse_options(**options: object) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"IRON takes {name}, but the stand-in cannot replay it")
