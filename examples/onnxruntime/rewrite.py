"""An ONNX model, and each variant of it that a configuration describes."""

import copy
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
from forms import FORMS, Array
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data
from onnxruntime.transformers import optimizer
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.onnx_model import OnnxModel

RUNTIME_DOMAIN = "com.microsoft"
SMALLEST_SITE = 4096  # weights; smaller products cost nothing, and shapes must stay in the graph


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


class Variants:
    """A *site* is the products by constant weights that share an input, such as Q, K and V.

    Large tensors lie in `folder`, a file each, so a variant is only a small graph.
    """

    def __init__(self, file: Path, folder: Path) -> None:
        self.folder = folder
        model = onnx.load(file)
        split_gemms(model.graph)
        if all(each.domain != RUNTIME_DOMAIN for each in model.opset_import):
            model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))

        self.sites: dict[str, list[str]] = {}
        self._weights: dict[str, Array] = {}
        self._find_sites(model.graph)
        if not self.sites:
            raise ValueError(
                f"{file} has no product by a matrix of fp32 weights, among its initializers"
            )
        self._products: dict[tuple[str, str], tuple[onnx.NodeProto, list[onnx.TensorProto]]] = {}

        self._files = 0
        self._graphs = {
            "none": model,
            "layers": fused(model, attention=False),
            "attention": fused(model, attention=True),
        }
        for each in self._graphs.values():
            for tensor in each.graph.initializer:
                self._move_to_a_file(tensor)

    @property
    def fusions(self) -> list[str]:
        """Those that change this model's graph."""
        by_size = {len(m.graph.node): name for name, m in reversed(self._graphs.items())}
        return list(reversed(by_size.values()))

    def size_of(self, site: str) -> int:
        return sum(self._weights[name].size for name in self.sites[site])

    def model(self, config: Mapping[str, Any]) -> onnx.ModelProto:
        model = copy.deepcopy(self._graphs[config["fusion"]])
        forms = {name: config[site] for site, names in self.sites.items() for name in names}
        constants = {tensor.name: tensor for tensor in model.graph.initializer}
        for node in model.graph.node:
            if node.op_type != "MatMul" or forms.get(node.input[1], "fp32") == "fp32":
                continue
            pattern, tensors = self._product(node.input[1], forms[node.input[1]])
            node.op_type, node.domain = pattern.op_type, pattern.domain
            node.attribute.extend(pattern.attribute)
            node.input[1:] = pattern.input
            constants |= {tensor.name: tensor for tensor in tensors}
        model.graph.ClearField("initializer")
        model.graph.initializer.extend(constants.values())
        OnnxModel(model).update_graph()  # drops the weights that were replaced
        return model

    def save(self, config: Mapping[str, Any], file: Path) -> None:
        """One file or, past protobuf's limit of 2 GB, with the weights in a second."""
        model = self.model(config)
        onnx.load_external_data_for_model(model, str(self.folder))
        is_large = sum(len(tensor.raw_data) for tensor in model.graph.initializer) > 2e9
        file.with_suffix(".data").unlink(missing_ok=True)
        onnx.save(model, file, save_as_external_data=is_large, location=f"{file.stem}.data")

    def _find_sites(self, graph: onnx.GraphProto) -> None:
        constants = {tensor.name: tensor for tensor in graph.initializer}
        site_of_input: dict[str, str] = {}
        for node in graph.node:
            tensor = constants.get(node.input[1]) if node.op_type == "MatMul" else None
            if tensor is None or tensor.name in self._weights:
                continue
            weights = numpy_helper.to_array(tensor)
            if weights.ndim == 2 and weights.dtype == "float32" and weights.size >= SMALLEST_SITE:
                site = site_of_input.setdefault(node.input[0], f"site{len(self.sites)}")
                self.sites.setdefault(site, []).append(tensor.name)
                self._weights[tensor.name] = weights

    def _product(self, name: str, form: str) -> tuple[onnx.NodeProto, list[onnx.TensorProto]]:
        if (name, form) not in self._products:
            product = FORMS[form](self._weights[name])
            names = [f"{name}.{form}.{i}" for i in range(len(product.constants))]
            tensors = list(map(numpy_helper.from_array, product.constants, names))
            for tensor in tensors:
                self._move_to_a_file(tensor)
            node = helper.make_node(product.operator, names, [], domain=RUNTIME_DOMAIN)
            node.attribute.extend(helper.make_attribute(*a) for a in product.attributes.items())
            self._products[name, form] = node, tensors
        return self._products[name, form]

    def _move_to_a_file(self, tensor: onnx.TensorProto) -> None:
        if len(tensor.raw_data) < SMALLEST_SITE:
            return
        self._files += 1
        (self.folder / str(self._files)).write_bytes(tensor.raw_data)
        set_external_data(tensor, str(self._files))
        tensor.ClearField("raw_data")
