"""Convolutions in 8 bits, as the pairs of QuantizeLinear and DequantizeLinear that a runtime fuses.

An activation that is quantised is so for all that read it. So a chain of such layers, with the sums
and the pools between them, stays in integers.
"""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ._products import Array, scales_of

CONVOLUTION_BITS = {"int8": 8, "int7": 7}
Ranges = Mapping[str, tuple[float, float]]


class Flow:
    """Which node writes each tensor of a graph, and which read it."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.writer = {name: node for node in graph.node for name in node.output}
        self.readers: dict[str, list[onnx.NodeProto]] = {}
        for node in graph.node:
            for name in node.input:
                self.readers.setdefault(name, []).append(node)
        self.outputs = {each.name for each in graph.output}

    def result_of(self, node: onnx.NodeProto) -> str:
        """After the activation that follows it, if a quantiser's own limits can stand for that."""
        out: str = node.output[0]
        after = self.readers.get(out, [])
        is_clipped = len(after) == 1 and after[0].op_type in ("Relu", "Clip")
        return after[0].output[0] if is_clipped and out not in self.outputs else out

    def activations_of(self, convolutions: list[onnx.NodeProto]) -> dict[str, str]:
        """Each tensor to quantise for them, and the one whose range it takes."""
        own = [name for node in convolutions for name in (node.input[0], self.result_of(node))]
        ranged = {name: name for name in own}
        for name in own:
            pool = self.writer.get(name)
            if pool is not None and pool.op_type == "MaxPool" and pool.input[0] in ranged:
                ranged[name] = pool.input[0]
        return ranged


def step_and_zero(low: float, high: float) -> tuple[np.float32, np.uint8]:
    low, high = min(low, 0), max(high, 0)
    step = (high - low) / 255 or 1
    return np.float32(step), np.uint8(round(-low / step))


def quantise_convolutions(
    graph: onnx.GraphProto, forms: Mapping[str, str], weights: Mapping[str, Array], ranges: Ranges
) -> None:
    """`forms` are by the convolutions' outputs, and `weights` has their constants by name."""
    flow = Flow(graph)
    chosen = [node for node in graph.node if node.op_type == "Conv" and node.output[0] in forms]
    ranged = flow.activations_of(chosen)
    added: list[onnx.NodeProto] = []

    def constants(name: str, *arrays: Array) -> list[str]:
        names = [f"{name}.int8.{i}" for i in range(len(arrays))]
        graph.initializer.extend(map(numpy_helper.from_array, map(np.asarray, arrays), names))
        return names

    for node in chosen:
        kernel = weights[node.input[1]]
        flat = kernel.reshape(len(kernel), -1)
        steps = scales_of(flat, 1, 2 ** (CONVOLUTION_BITS[forms[node.output[0]]] - 1) - 1)
        parts = [(np.rint(flat / steps).astype(np.int8).reshape(kernel.shape), steps.ravel())]
        if len(node.input) > 2 and node.input[2]:
            steps = steps.ravel() * step_and_zero(*ranges[ranged[node.input[0]]])[0]
            levels = np.rint(weights[node.input[2]].astype(np.float64) / steps).clip(-2e9, 2e9)
            parts.append((levels.astype(np.int32), steps))
        for i, (levels, steps) in enumerate(parts, 1):
            node.input[i] = name = f"{node.output[0]}.constant{i}"
            given = constants(name, levels, steps, np.zeros(len(steps), levels.dtype))
            added.append(helper.make_node("DequantizeLinear", given, [name], axis=0))

    for name, source in ranged.items():
        terms = constants(name, *map(np.asarray, step_and_zero(*ranges[source])))
        added.append(helper.make_node("QuantizeLinear", [name, *terms], [f"{name}.levels"]))
        added.append(
            helper.make_node("DequantizeLinear", [f"{name}.levels", *terms], [f"{name}.8"])
        )
        for reader in flow.readers.get(name, []):
            reader.input[:] = [f"{name}.8" if each == name else each for each in reader.input]
    graph.node.extend(added)
