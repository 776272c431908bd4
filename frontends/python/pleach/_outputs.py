"""A program's outputs, of any nesting and any array library, as pairs of NumPy arrays."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

PRECISIONS = ("exact", "fp64", "fp32", "fp16", "bf16")  # from the finest to the coarsest


class Mismatch(Exception):
    """The two are not built alike."""


class Output(NamedTuple):
    values: NDArray[Any]
    precision: str


def pairs_in(actual: Any, reference: Any, path: str = "") -> Iterator[tuple[str, Output, Output]]:
    """Each output with its reference, and its place, such as `[1]['logits']`."""
    ours, theirs = parts_of(actual), parts_of(reference)
    if ours is None or theirs is None:
        try:
            yield path, output_of(actual), output_of(reference)
        except ValueError:
            raise Mismatch(f"output{path} is not built like its reference") from None
    elif ours.keys() != theirs.keys():
        raise Mismatch(
            f"output{path} has {list(ours)!r:.200}, and should have {list(theirs)!r:.200}"
        )
    else:
        for key, part in theirs.items():
            yield from pairs_in(ours[key], part, f"{path}[{key!r}]")


def parts_of(value: Any) -> dict[Any, Any] | None:
    """None for one array. A tuple is several, and so is a list, unless of one kind of number."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if hasattr(value, "columns"):
        return {name: value[name] for name in value.columns}
    if isinstance(value, list):
        kinds = {type(item) for item in value}
        if len(kinds) <= 1 and all(
            issubclass(k, int | float | complex | np.generic) for k in kinds
        ):
            return None
    return dict(enumerate(value)) if isinstance(value, tuple | list) else None


def output_of(value: Any) -> Output:
    if hasattr(
        value, "detach"
    ):  # PyTorch's, which NumPy takes only from the host and in its own types
        value = value.detach().cpu()
        if "bfloat16" in str(value.dtype) or "float8" in str(value.dtype):
            return Output(value.float().numpy(), "bf16")
    if isinstance(value, list) and value and all(type(item) is int for item in value):
        return Output(np.array(value, dtype=object), "exact")  # NumPy would round the largest
    values = np.asarray(value)
    if "bfloat16" in values.dtype.name or "float8" in values.dtype.name:
        return Output(values.astype(np.float32), "bf16")
    if values.dtype.kind not in "fc":
        return Output(values, "exact")
    bits = np.finfo(values.dtype).bits
    return Output(values, "fp64" if bits >= 64 else f"fp{bits}")


def coarser(one: str, other: str) -> str:
    return max(one, other, key=PRECISIONS.index)
