"""An ONNX model, and each variant of it that a configuration describes."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import onnx
from onnx import helper, numpy_helper
from onnxruntime.transformers.onnx_model import OnnxModel

from .. import _core
from .._model.samples import Batch
from .._space import Config
from ._convolutions import CONVOLUTION_BITS, Flow, quantise_convolutions
from ._graphs import RUNTIME_DOMAIN, fused, prepared
from ._products import FORMS, Array
from ._sessions import Sessions, run

LOADED_SESSIONS = 6  # each form once, while they are timed by turns
SMALLEST_PRODUCT = 4096  # in weights; smaller ones cost nothing


class OnnxVariants:
    """A layer is a convolution, or the products by weights that share an input, such as Q, K and V.

    It has the name of its first node. `calibration` gives the ranges of convolutions' activations.
    """

    def __init__(
        self, model: onnx.ModelProto, sessions: Sessions, calibration: Sequence[Batch]
    ) -> None:
        self._sessions = sessions
        model = prepared(model)
        self._products: dict[str, str] = {}  # the layer of each matrix
        self._convolutions: dict[str, str] = {}  # and of each convolution, by its output
        self._aliases: dict[str, str] = {}  # and of each name that the runtime may build on
        self._weights: dict[str, Array] = {}
        self._find_layers(model.graph)
        self._graphs = {"none": model}
        if self._products and not self._convolutions:
            for name in ("layers", "attention"):
                self._add_fusion(name, model)
        for each in self._graphs.values():
            for tensor in each.graph.initializer:
                sessions.move_to_a_file(tensor)
        forms = dict.fromkeys(self._products.values(), ["fp32", *FORMS])
        forms |= dict.fromkeys(self._convolutions.values(), ["fp32", *CONVOLUTION_BITS])
        if not forms:
            raise _core.Error("the model has no MatMul, Gemm or Conv by fp32 initializers")
        self.layers = list(forms)
        self.space = {"fusion": list(self._graphs), **forms}
        self._ranges = self._calibrated(model, calibration) if self._convolutions else {}
        self._quantised: dict[tuple[str, str], tuple[onnx.NodeProto, list[onnx.TensorProto]]] = {}
        self._session = lru_cache(LOADED_SESSIONS)(lambda x: sessions.open(self._graph(dict(x))))

    def runner(self, config: Config) -> Callable[[Batch], Any]:
        return partial(run, self._session(frozenset(config.items())))

    def layer_times(self, config: Config, batches: Sequence[Batch]) -> dict[str, float]:
        times = dict.fromkeys(self.layers, 0.0)
        for node, ms in self._sessions.node_times(self._graph(config), batches).items():
            # The runtime names a node that it has fused by adding to an old name.
            stems = (node[:end] for end in range(len(node), 0, -1) if node[end : end + 1] in "/_")
            name = next((self._aliases[x] for x in stems if x in self._aliases), node)
            times[name] = times.get(name, 0) + ms
        known = [times[layer] for layer in self.layers if times[layer] > 0] or [1.0]
        return times | {x: sum(known) / len(known) for x in self.layers if times[x] == 0}

    def model(self, config: Config) -> onnx.ModelProto:
        model = self._graph(config)
        onnx.load_external_data_for_model(model, str(self._sessions.folder))
        return model

    def digest(self) -> str:
        whole = hashlib.sha256(self._graphs["none"].SerializeToString())
        for weights in self._weights.values():
            whole.update(weights.tobytes())
        return whole.hexdigest()

    def _find_layers(self, graph: onnx.GraphProto) -> None:
        constants = {tensor.name: tensor for tensor in graph.initializer}
        flow = Flow(graph)
        layer_of_input: dict[str, str] = {}
        for node in graph.node:
            names = list(filter(None, node.input[1:]))
            if node.op_type not in ("MatMul", "Conv") or not constants.keys() >= set(names):
                continue
            arrays = {name: numpy_helper.to_array(constants[name]) for name in names}
            first, layer = arrays[names[0]], node.name or node.output[0]
            if first.dtype != "float32":
                continue
            if node.op_type == "Conv":
                self._convolutions[node.output[0]] = layer
            elif first.ndim == 2 and first.size >= SMALLEST_PRODUCT:
                layer = layer_of_input.setdefault(node.input[0], layer)
                layer = self._products.setdefault(names[0], layer)
            else:
                continue
            self._weights |= arrays
            for alias in filter(None, (node.name, node.output[0], flow.result_of(node))):
                self._aliases[alias] = layer

    def _add_fusion(self, name: str, model: onnx.ModelProto) -> None:
        try:
            graph = fused(model, attention=name == "attention")
        except Exception:  # that optimiser is for transformers, and trips over some other graphs
            return
        if all(len(graph.graph.node) != len(other.graph.node) for other in self._graphs.values()):
            self._graphs[name] = graph

    def _calibrated(self, model: onnx.ModelProto, batches: Sequence[Batch]) -> Any:
        nodes = [node for node in model.graph.node if node.output[0] in self._convolutions]
        return self._sessions.ranges(model, list(Flow(model.graph).activations_of(nodes)), batches)

    def _graph(self, config: Config) -> onnx.ModelProto:
        model = copy.deepcopy(self._graphs[config["fusion"]])
        graph = model.graph
        constants = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            layer = self._products.get(node.input[1]) if node.op_type == "MatMul" else None
            if layer is None or config[layer] == "fp32":
                continue
            pattern, tensors = self._product(node.input[1], config[layer])
            node.op_type, node.domain = pattern.op_type, pattern.domain
            node.attribute.extend(pattern.attribute)
            node.input[1:] = pattern.input
            constants |= {tensor.name: tensor for tensor in tensors}
        graph.ClearField("initializer")
        graph.initializer.extend(constants.values())
        forms = {out: config[x] for out, x in self._convolutions.items() if config[x] != "fp32"}
        quantise_convolutions(graph, forms, self._weights, self._ranges)
        tidy = OnnxModel(model)
        tidy.update_graph(allow_remove_graph_inputs=False)  # drops the weights that were replaced
        tidy.topological_sort()
        return model

    def _product(self, name: str, form: str) -> tuple[onnx.NodeProto, list[onnx.TensorProto]]:
        if (name, form) not in self._quantised:
            product = FORMS[form](self._weights[name])
            names = [f"{name}.{form}.{i}" for i in range(len(product.constants))]
            tensors = list(map(numpy_helper.from_array, product.constants, names))
            for tensor in tensors:
                self._sessions.move_to_a_file(tensor)
            node = helper.make_node(product.operator, names, [], domain=RUNTIME_DOMAIN)
            node.attribute.extend(helper.make_attribute(*a) for a in product.attributes.items())
            self._quantised[name, form] = node, tensors
        return self._quantised[name, form]
