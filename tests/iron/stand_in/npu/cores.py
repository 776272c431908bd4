"""The functional model's cores, through the functions of cores.hpp."""

import ctypes
from ctypes import c_float, c_int32, c_size_t, c_uint64, c_void_p
from pathlib import Path
from weakref import finalize

import numpy as np
from numpy.typing import NDArray

from .module import Function

Bytes = NDArray[np.uint8]

_SCALARS = {"int32": c_int32, "float32": c_float}


class ModelCore:
    """One core's L1, and the kernels of one object file."""

    def __init__(self, object_file: Path, kernels: dict[str, Function], stack: int) -> None:
        self._code = code = ctypes.CDLL(str(object_file))
        code.core_new.restype = code.core_allocate.restype = c_void_p
        code.core_products.restype = c_uint64
        for name, kernel in kernels.items():
            getattr(code, name).argtypes = [
                _SCALARS[each] if isinstance(each, str) else c_void_p
                for each in kernel["parameters"]
            ]
        self._core = c_void_p(code.core_new(c_size_t(stack)))
        finalize(self, code.core_delete, self._core)

    def allocate(self, size: int) -> Bytes:
        """It holds NaN, until something is written."""
        start = self._code.core_allocate(self._core, c_size_t(size))
        return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(start))

    def call(self, kernel: str, arguments: list[Bytes | float]) -> None:
        self._code.core_enter(self._core)
        passed = [each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments]
        getattr(self._code, kernel)(*passed)

    def products(self) -> int:
        return int(self._code.core_products(self._core))
