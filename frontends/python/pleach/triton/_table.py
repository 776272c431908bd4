"""What is known of one kernel on one device: for each key its winner, and the times behind that."""

import fcntl
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _core
from .._files import write_json
from .._space import plain

FORMAT = {"format": "pleach-triton", "version": 1}
MOST_BYTES = 64 << 20


@dataclass(frozen=True)
class Entry:
    key: tuple[Any, ...]
    config: dict[str, Any]
    times: dict[int, float]
    """By a configuration's place in the kernel's list. One that failed takes for ever."""


def stored_key(key: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(map(plain, key))


def distance(one: Sequence[Any], other: Sequence[Any]) -> float:
    """In doublings of the sizes. Any other difference, such as a type's, counts as four."""

    def apart(a: Any, b: Any) -> float:
        are_sizes = all(type(x) in (int, float) and x >= 0 for x in (a, b))
        return abs(math.log2((1 + a) / (1 + b))) if are_sizes else 4.0 * (a != b)

    return sum(map(apart, one, other)) + 4 * abs(len(one) - len(other))


def read_table(file: Path, kernel: str) -> dict[tuple[Any, ...], Entry]:
    try:
        if file.stat().st_size > MOST_BYTES:
            raise ValueError("it is larger than the limit of 64 MiB")
        document = json.loads(file.read_bytes())
        if document["format"] != FORMAT["format"] or document["kernel"] != kernel:
            raise ValueError(f"it is no table of the kernel {kernel}")
        if document["version"] != FORMAT["version"]:
            raise ValueError("a later release of pleach wrote it")
        entries = [
            Entry(
                tuple(each["key"]),
                dict(each["config"]),
                {int(i): math.inf if ms is None else float(ms) for i, ms in each["ms"].items()},
            )
            for each in document["entries"]
        ]
        return {entry.key: entry for entry in entries}
    except (OSError, ValueError) as problem:
        raise _core.Error(f"{file}: {problem}") from None
    except (KeyError, TypeError, AttributeError):
        raise _core.Error(f"{file}: it is no table of the kernel {kernel}") from None


def write_table(file: Path, kernel: str, entries: Sequence[Entry]) -> None:
    listed = [
        {
            "key": entry.key,
            "config": entry.config,
            "ms": {i: ms if math.isfinite(ms) else None for i, ms in entry.times.items()},
        }
        for entry in entries
    ]
    write_json(file, FORMAT | {"kernel": kernel, "entries": listed})


def read_cached(file: Path, kernel: str) -> dict[tuple[Any, ...], Entry]:
    """A cache that is missing or damaged is an empty one."""
    try:
        return read_table(file, kernel)
    except _core.Error:
        return {}


def add_to_cache(file: Path, kernel: str, entry: Entry) -> None:
    """Other processes may be adding keys of their own."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write_table(file, kernel, list((read_cached(file, kernel) | {entry.key: entry}).values()))
