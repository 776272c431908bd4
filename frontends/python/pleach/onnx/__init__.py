"""The fastest form of an ONNX model on ONNX Runtime's CPU provider, at a fixed accuracy."""

import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

import onnx

from .. import _core
from .._model.samples import Samples
from .._model.scores import Score
from .._model.search import ModelResult, checked_tolerance, search_model
from ._sessions import Sessions
from ._variants import OnnxVariants

__all__ = ["ModelResult", "tune"]


def tune(
    model: onnx.ModelProto | str | PathLike[str],
    samples: Any,
    *,
    score: Score | None = None,
    tolerance: float | None = None,
    batch: int = 8,
    threads: int | None = None,
    **options: Any,
) -> ModelResult:
    """Chooses a precision for each layer, and the fusions. The result's `model` is a `ModelProto`.

    Args:
        model: In fp32. It is not changed.
        samples: A dict with an array for each input and a row for each sample; one such array; or
            a .npz file. Or a list of those, each one call. More samples leave a smaller margin.
        score: From a batch's output and the original model's, a number for each sample, of which
            more is better. With a third argument, it also gets those samples' places.
        tolerance: How far the mean score may fall. With no `score`, how large the outputs' error
            may be beside their spread over the samples; by default 0.05.
        batch: The samples in one call, unless the model fixes that. Use what you will deploy with.
        threads: Likewise; by default ONNX Runtime chooses.
        **options: Those of `pleach.tune`, such as `max_time_s` (300), `seed` and `dir`.
    """
    tolerance = checked_tolerance(score, tolerance)
    model = model if isinstance(model, onnx.ModelProto) else read_model(Path(model))
    sizes = model.graph.input[0].type.tensor_type.shape.dim
    fixed = sizes[0].dim_value if sizes else 0
    split = Samples(samples, fixed or batch, options.get("seed", 0))
    if fixed:
        split.held_out = [each for each in split.held_out if len(each.rows) == fixed]
    with tempfile.TemporaryDirectory(prefix="pleach-weights-") as folder:
        variants = OnnxVariants(model, Sessions(Path(folder), threads), split.steering)
        return search_model(variants, split, score, tolerance, **options)


def read_model(file: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(file)
    except Exception as problem:  # protobuf's errors have no common class
        raise _core.Error(f"{file}: it cannot be read as an ONNX model: {problem}") from None
    if not model.graph.input:
        raise _core.Error(f"{file}: it holds no graph with an input")
    return model
