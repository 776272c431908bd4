"""Triton's `autotune`, with a guided search, checked outputs and a stored answer."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

from triton import Config

from ._autotuner import Autotuner
from ._configs import configs_in

__all__ = ["Autotuner", "Config", "autotune"]


def autotune(
    configs: Sequence[Config] | Mapping[str, Sequence[Any]],
    key: Sequence[str],
    prune_configs_by: Mapping[str, Any] | None = None,
    reset_to_zero: Sequence[str] | None = None,
    restore_value: Sequence[str] | None = None,
    pre_hook: Callable[..., Any] | None = None,
    post_hook: Callable[..., Any] | None = None,
    warmup: int | None = None,
    rep: int | None = None,
    use_cuda_graph: bool = False,
    do_bench: Callable[..., Any] | None = None,
    cache_results: bool = True,
    *,
    constraints: Sequence[str] | str | None = None,
    reference: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    precision: str | None = None,
    table: str | PathLike[str] | None = None,
) -> Callable[[Any], Autotuner]:
    """Takes the arguments of `triton.autotune`, and these.

    Args:
        configs: A list of `Config`, or a space such as `{"BLOCK": [64, 128], "num_warps": [4, 8]}`.
        cache_results: False stores nothing under Triton's cache folder, and reads nothing there.
        constraints: For a space: expressions such as `"BLOCK_M * BLOCK_N <= 16384"`.
        reference: From a dict of the kernel's arguments, a dict of what its outputs should be
            after one launch. With none, that is what most of the first configurations agree on.
        precision: Whose limits the outputs must meet, as for `pleach.gate`; by default, their own
            types'. A `tl.dot` of fp32 needs "bf16" beside an exact reference, since it uses TF32.
        table: A file that the kernel's `save` wrote. With it, nothing is ever timed.
    """
    listed = configs_in(configs, constraints)

    def decorator(fn: Any) -> Autotuner:
        tuner = Autotuner(
            fn,
            fn.arg_names,
            listed,
            key,
            reset_to_zero,
            restore_value,
            pre_hook=pre_hook,
            post_hook=post_hook,
            prune_configs_by=prune_configs_by,
            warmup=warmup,
            rep=rep,
            use_cuda_graph=use_cuda_graph,
            do_bench=do_bench,
        )
        tuner.set_terms(cache_results, reference, precision, table)
        return tuner

    return decorator
