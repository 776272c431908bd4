"""A core's function runs once on the host, as in IRON, and what it does is written down."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from npu.module import Array, DesignError, Step

_open_bodies: list[list[Step]] = []
_serial = count()


@dataclass(frozen=True)
class Memory:
    """A local buffer, or an object that was acquired. Only a kernel can look inside."""

    _name: str
    _array: Array


def unique_name(prefix: str) -> str:
    return f"{prefix}{next(_serial)}"


@contextmanager
def into(body: list[Step]) -> Iterator[None]:
    _open_bodies.append(body)
    try:
        yield
    finally:
        _open_bodies.pop()


def record(step: Step) -> None:
    if not _open_bodies:
        raise DesignError(f"only a Worker's function can {step['do']}")
    _open_bodies[-1].append(step)
