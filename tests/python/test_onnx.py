"""pleach.onnx, on small seeded models. No test here depends on their times."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pleach
import pytest

onnx = pytest.importorskip("onnx")
ort = pytest.importorskip("onnxruntime")

from pleach._model.samples import Samples  # noqa: E402
from pleach.onnx._sessions import Sessions  # noqa: E402
from pleach.onnx._variants import OnnxVariants  # noqa: E402

WIDTH = 72  # no multiple of a block
node = onnx.helper.make_node


def model_of(nodes, shapes, input_shape):
    random = np.random.default_rng(0)
    graph = onnx.helper.make_graph(
        nodes,
        "small",
        [onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", *input_shape])],
        [onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [
            onnx.numpy_helper.from_array(random.standard_normal(shape, np.float32), name)
            for name, shape in shapes.items()
        ],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)
    return model, random.standard_normal((40, *input_shape), np.float32)


def products():
    nodes = [
        node("MatMul", ["x", "q"], ["xq"], "/attention/query/MatMul"),
        node("MatMul", ["x", "k"], ["xk"], "/attention/key/MatMul"),
        node("Mul", ["xq", "xk"], ["both"]),
        node("Gemm", ["both", "w", "b"], ["y"], "/head/Gemm", transB=1),
    ]
    shapes = {"q": (WIDTH, WIDTH), "k": (WIDTH, WIDTH), "w": (96, WIDTH), "b": (96,)}
    return model_of(nodes, shapes, [WIDTH])


def convolutions():
    nodes = [
        node("Conv", ["x", "k1", "b1"], ["c1"], "/first/Conv", pads=[1] * 4),
        node("Relu", ["c1"], ["r1"]),
        node("MaxPool", ["r1"], ["p"], kernel_shape=[2, 2]),
        node("Conv", ["p", "k2"], ["c2"], "/second/Conv"),
        node("Add", ["c2", "p"], ["y"]),
    ]
    return model_of(nodes, {"k1": (8, 3, 3, 3), "b1": (8,), "k2": (8, 8, 1, 1)}, [3, 6, 6])


def output_of(model, x):
    return ort.InferenceSession(model.SerializeToString()).run(None, {"x": x})[0]


def error_of(model, original, x):
    due = output_of(original, x)
    return np.linalg.norm(output_of(model, x) - due) / np.linalg.norm(due)


@pytest.mark.parametrize(
    "make, layers, most_errors",
    [
        (products, ["/attention/query/MatMul", "/head/Gemm"], {"int7": 0.06, "block4": 0.25}),
        (convolutions, ["/first/Conv", "/second/Conv"], {"int7": 0.05}),
    ],
)
def test_layers_have_their_names_and_a_form_is_saved_as_it_ran(tmp_path, make, layers, most_errors):
    model, x = make()
    batches = Samples(x, 8, 0).steering
    variants = OnnxVariants(model, Sessions(tmp_path, 1), batches)
    assert variants.layers == layers
    plain = {name: values[0] for name, values in variants.space.items()}
    assert error_of(variants.model(plain), model, x) < 1e-5
    assert set(layers) < variants.layer_times(plain, batches).keys()
    (inputs,) = batches[0].inputs
    for form, most in most_errors.items():
        for chosen in (layers, layers[:1], layers[1:]):
            config = plain | dict.fromkeys(chosen, form)
            assert 1e-4 < error_of(variants.model(config), model, inputs) < most
            ran = variants.runner(config)(batches[0])
            assert np.array_equal(output_of(variants.model(config), inputs), ran)


@pytest.mark.parametrize("make", [products, convolutions])
def test_the_tuned_model_is_within_its_tolerance(make):
    model, x = make()
    before = model.SerializeToString()
    found = pleach.onnx.tune(model, {"x": x}, tolerance=0.02, max_trials=4, progress=False)
    assert found.loss.value <= found.loss.high <= 0.02
    assert error_of(found.model, model, x) <= 0.02
    assert model.SerializeToString() == before


def test_the_command_writes_a_model_and_names_the_cause_of_bad_input(tmp_path):
    model, x = products()
    onnx.save(model, tmp_path / "model.onnx")
    for name, arrays in {"good": {"x": x}, "other": {"x": -x}, "named": {"y": x}}.items():
        np.savez(tmp_path / name, **arrays)
    (tmp_path / "onnx.py").write_text("raise SystemExit('the wrong module')")

    def run(samples, out, model="model.onnx"):
        command = [Path(sys.executable).with_name("pleach"), "onnx", model, samples, "--out", out]
        command += ["--dir", "run", "--max-time-s", "0.5", "--json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert json.loads(run("good.npz", "tuned.onnx").stdout)["loss"]["high"] <= 0.05
    assert error_of(onnx.load(tmp_path / "tuned.onnx"), model, x) <= 0.05
    assert "must be a new file" in run("good.npz", "model.onnx").stderr
    assert "name a new dir" in run("other.npz", "second.onnx").stderr
    assert "no array for the input 'x'" in run("named.npz", "second.onnx").stderr
    refused = run("good.npz", "second.onnx", model="good.npz")
    assert (refused.returncode, "cannot be read as an ONNX model" in refused.stderr) == (2, True)
