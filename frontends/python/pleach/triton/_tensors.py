"""The tensors of one call of a kernel, which tuning must leave as it found them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch


def tensors_in(name: str, value: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """Also those in tuples, and behind Triton's descriptors and wrappers."""
    if isinstance(value, torch.Tensor):
        yield name, value.data  # so that autograd does not count a restore as a change
    elif isinstance(value, tuple | list):
        for i, item in enumerate(value):
            yield from tensors_in(f"{name}[{i}]", item)
    elif isinstance(getattr(value, "base", None), torch.Tensor):
        yield name, value.base.data


def bytes_under(tensor: torch.Tensor) -> torch.Tensor:
    """From its first element to its last, whatever its type and its strides."""
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.as_strided((last + 1,), (1,)).view(torch.uint8)


class Snapshot:
    """Holds a copy of each tensor, on its own device."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        found = (pair for name, value in arguments.items() for pair in tensors_in(name, value))
        self.tensors = {name: tensor for name, tensor in found if tensor.numel() > 0}
        self._live = {name: bytes_under(tensor) for name, tensor in self.tensors.items()}
        self._saved = {name: live.clone() for name, live in self._live.items()}

    def changed(self) -> list[str]:
        return [name for name, live in self._live.items() if not live.equal(self._saved[name])]

    def restore(self, names: Iterable[str] | None = None) -> None:
        for name in self.changed() if names is None else names:
            self._live[name].copy_(self._saved[name])

    def scramble(self, names: Iterable[str]) -> None:
        """Moves real numbers on by one place, so that a right answer that is already there is gone.

        They stay plausible inputs for a kernel that works in place. Integers may be indices.
        """
        names = [name for name in names if self.tensors[name].is_floating_point()]
        for name in names:
            self._live[name].copy_(self._saved[name].roll(self.tensors[name].element_size()))
