"""After python/iron/controlflow.py."""

from collections.abc import Iterator

from npu.module import Step

from . import _trace


def range_(count: int, /) -> Iterator[object]:
    """A loop on the core. Its body is traced once, so its index is no Python number."""
    body: list[Step] = []
    _trace.record({"do": "loop", "count": count, "body": body})
    with _trace.into(body):
        yield object()
