"""The forms of a Linear or a Conv2d. Each has only PyTorch's classes, so it needs no pleach."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import fx, nn

Range = tuple[float, float]
CASTS = {"bf16": torch.bfloat16, "fp16": torch.float16}
INTEGER_BITS = {"int8": 8, "int7": 7}


def forms_of(layer: nn.Module) -> list[str]:
    if layer.weight.device.type != "cpu":
        return ["fp32", *CASTS]
    has_integers = type(layer) is nn.Linear or (
        layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
    )
    return ["fp32", *(INTEGER_BITS if has_integers else []), "bf16"]


def in_form(layer: nn.Module, form: str, inputs: Range, outputs: Range) -> nn.Module:
    """The ranges are those that calibration has seen."""
    if form in CASTS:
        return cast(layer, CASTS[form])
    with quiet_quantisation():
        bits = INTEGER_BITS[form]
        if type(layer) is nn.Linear:
            return integer_linear(layer, bits)
        return integer_convolution(layer, bits, inputs, outputs)


@contextmanager
def quiet_quantisation() -> Iterator[None]:
    """PyTorch says at each layer that these classes will move to another package."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*deprecated")
        yield


def cast(layer: nn.Module, dtype: torch.dtype) -> nn.Module:
    graph = fx.Graph()
    narrow = graph.call_method("to", (graph.placeholder("input"), dtype))
    graph.output(graph.call_method("float", (graph.call_module("layer", (narrow,)),)))
    return fx.GraphModule({"layer": copy.deepcopy(layer).to(dtype)}, graph)


def by_channel(weights: torch.Tensor, bits: int) -> torch.Tensor:
    """Seven bits are for processors without VNNI, where sums of 8-bit products can saturate."""
    peaks = weights.detach().flatten(1).abs().amax(dim=1).double()
    steps = torch.where(peaks > 0, peaks / (2 ** (bits - 1) - 1), 1)
    zeros = torch.zeros(len(steps), dtype=torch.int64)
    return torch.quantize_per_channel(weights.detach(), steps, zeros, 0, torch.qint8)


def integer_linear(layer: nn.Linear, bits: int) -> nn.Module:
    from torch.ao.nn.quantized import dynamic

    made = dynamic.Linear(layer.in_features, layer.out_features, layer.bias is not None)
    made.set_weight_bias(by_channel(layer.weight, bits), layer.bias)
    return made


def step_and_zero(low: float, high: float) -> tuple[float, int]:
    step = (max(high, 0) - min(low, 0)) / 255 or 1
    return step, round(-min(low, 0) / step)


def integer_convolution(layer: nn.Conv2d, bits: int, inputs: Range, outputs: Range) -> nn.Module:
    """By the operators themselves, since PyTorch's own module for this cannot be unpickled."""
    operators = torch.ops.quantized
    weights = by_channel(layer.weight, bits)
    terms = (layer.bias, layer.stride, layer.padding, layer.dilation, layer.groups)
    graph = fx.Graph()
    reals = (graph.placeholder("input"), *step_and_zero(*inputs), torch.quint8)
    given = (graph.call_function(torch.quantize_per_tensor, reals), graph.get_attr("packed"))
    levels = graph.call_function(operators.conv2d.new, (*given, *step_and_zero(*outputs)))
    graph.output(graph.call_method("dequantize", (levels,)))
    return fx.GraphModule({"packed": operators.conv2d_prepack(weights, *terms)}, graph)
