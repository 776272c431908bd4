"""After python/helpers/taplib/tap.py."""

from collections.abc import Sequence
from math import prod

from npu.module import DesignError, Pattern


class TensorAccessPattern:
    """Sizes and strides in elements, from the outermost to the innermost."""

    __slots__ = ("_offset", "_pattern")

    def __init__(
        self,
        tensor_dims: Sequence[int],
        offset: int,
        sizes: Sequence[int],
        strides: Sequence[int],
    ) -> None:
        if len(sizes) != len(strides):
            raise DesignError(f"a pattern has {len(sizes)} sizes, but {len(strides)} strides")
        if not 0 <= offset < prod(tensor_dims):
            raise DesignError(f"the offset {offset} is outside a tensor of {tuple(tensor_dims)}")
        self._offset = offset
        self._pattern: Pattern = list(zip(sizes, strides, strict=True))
