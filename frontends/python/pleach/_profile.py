import warnings
from dataclasses import dataclass
from os import PathLike

from . import _core


@dataclass(frozen=True)
class Kernel:
    """One row of a profile. `calls` and `total_ns` are None if the profiler gives only shares."""

    name: str
    calls: int | None
    total_ns: int | None
    share: float


def read_profile(file: str | PathLike[str]) -> list[Kernel]:
    """The kernels in a file of PyTorch, rocprof, nsys, ncu or perf, largest first.

    Their shares sum to 1. Whatever was skipped gets a warning.
    """
    kernels, doubts = _core.read_profile(file)
    for line in doubts:
        warnings.warn(line, stacklevel=2)
    return [Kernel(*row) for row in kernels]
