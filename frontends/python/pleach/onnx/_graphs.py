"""Rewritings of a graph that change no weight."""

import copy
import logging

import onnx
from onnx import helper, numpy_helper, version_converter
from onnxruntime.transformers import optimizer
from onnxruntime.transformers.fusion_options import FusionOptions

RUNTIME_DOMAIN = "com.microsoft"
LEAST_OPSET = 13  # for a scale on each channel


def fused(model: onnx.ModelProto, attention: bool) -> onnx.ModelProto:
    """After ONNX Runtime's optimiser for transformers, which leaves what it does not recognise."""
    options = FusionOptions("bert")
    options.enable_attention = attention
    options.use_multi_head_attention = True  # which leaves the projections as they are
    options.enable_shape_inference = False
    logging.disable(logging.WARNING)
    try:
        found = optimizer.optimize_by_fusion(copy.deepcopy(model), optimization_options=options)
    finally:
        logging.disable(logging.NOTSET)
    result: onnx.ModelProto = found.model
    return result


def split_gemms(graph: onnx.GraphProto) -> None:
    """Writes each plain Gemm by a constant as a MatMul and an Add."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        given = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        transposed = given.pop("transB", 0)
        is_plain = given.items() <= {"alpha": 1, "beta": 1, "transA": 0}.items()
        if node.op_type != "Gemm" or node.input[1] not in constants or not is_plain:
            nodes.append(node)
            continue
        activations, weights, *bias = filter(None, node.input)
        out = node.output[0]
        if transposed:
            turned = numpy_helper.to_array(constants[weights]).T
            weights = f"{out}.weights"
            graph.initializer.append(numpy_helper.from_array(turned, weights))
        product = f"{out}.product" if bias else out
        nodes.append(helper.make_node("MatMul", [activations, weights], [product], node.name))
        if bias:
            nodes.append(helper.make_node("Add", [product, *bias], [out], f"{out}.add"))
    graph.ClearField("node")
    graph.node.extend(nodes)


def prepared(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy in which every product by weights is a MatMul that can be replaced."""
    opset = max(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    is_old = opset < LEAST_OPSET and any(node.op_type == "Conv" for node in model.graph.node)
    model = (
        version_converter.convert_version(model, LEAST_OPSET) if is_old else copy.deepcopy(model)
    )
    graph = model.graph
    # Old exporters list the weights as inputs too, and a runtime may then take them to vary.
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [each for each in graph.input if each.name not in weights]
    graph.ClearField("input")
    graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)
    split_gemms(graph)
    if all(each.domain != RUNTIME_DOMAIN for each in model.opset_import):
        model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
    return model
