"""The fastest form of a PyTorch module, at a fixed accuracy."""

from typing import Any

from torch import nn

from .._model.samples import Samples
from .._model.scores import Score
from .._model.search import ModelResult, checked_tolerance, search_model
from ._variants import TorchVariants

__all__ = ["ModelResult", "tune"]


def tune(
    model: nn.Module,
    samples: Any,
    *,
    score: Score | None = None,
    tolerance: float | None = None,
    batch: int = 8,
    **options: Any,
) -> ModelResult:
    """Chooses a precision for each Linear and Conv2d. The result's `model` is a new module.

    Args:
        model: In fp32. It is not changed.
        samples: A tensor with a row for each sample; or a tuple or a dict of such, for the model's
            arguments. Or a list of those, each one call. More samples leave a smaller margin.
        score: From a batch's output and the original model's, a number for each sample, of which
            more is better. With a third argument, it also gets those samples' places.
        tolerance: How far the mean score may fall. With no `score`, how large the outputs' error
            may be beside their spread over the samples; by default 0.05.
        batch: The samples in one call. Use what you will deploy with.
        **options: Those of `pleach.tune`, such as `max_time_s` (300), `seed` and `dir`.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {model!r:.80}")
    tolerance = checked_tolerance(score, tolerance)
    split = Samples(samples, batch, options.get("seed", 0))
    return search_model(TorchVariants(model, split.steering), split, score, tolerance, **options)
