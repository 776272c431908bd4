"""What a listed object is, so that a resume can tell it from another of the same name."""

import enum
import functools
import hashlib
import sys
from types import CodeType, FunctionType
from typing import Any

import numpy as np

# Byte code differs between versions, so only fingerprints of one version are compared.
PYTHON = f"Python {sys.version_info.major}.{sys.version_info.minor}"
MAX_DEPTH = 4


def fingerprint(value: Any) -> str:
    return hashlib.sha256(repr(essence(value, MAX_DEPTH)).encode()).hexdigest()[:16]


def essence(value: Any, depth: int) -> Any:
    """Code and constants. Containers and private attributes may be caches, and are left out."""
    if value is None or isinstance(value, bool | int | float | complex | str | bytes):
        return value
    if isinstance(value, np.ndarray) and depth == MAX_DEPTH and not value.dtype.hasobject:
        return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()
    if depth == 0:
        return None
    if isinstance(value, tuple):
        parts: Any = value
    elif isinstance(value, enum.Enum):
        parts = [value.value]
    elif isinstance(value, functools.partial):
        parts = [value.func, value.args, *value.keywords.items()]
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, *value.co_consts]
    elif isinstance(value, FunctionType):
        cells = [
            cell.cell_contents
            for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
            if is_filled(cell) and not name.startswith("_")
        ]
        parts = [value.__code__, value.__defaults__, *cells]
    elif isinstance(value, list | dict | set) or not hasattr(value, "__dict__"):
        parts = []
    else:
        parts = [item for item in vars(value).items() if not str(item[0]).startswith("_")]
    return [essence(part, depth - 1) for part in parts]


def is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True
