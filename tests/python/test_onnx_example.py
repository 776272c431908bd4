"""The example for ONNX Runtime, on a small seeded model. No test here depends on its times."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
ort = pytest.importorskip("onnxruntime")

EXAMPLE = Path(__file__).parents[2] / "examples" / "onnxruntime"
sys.path.insert(0, str(EXAMPLE))

from job import Job  # noqa: E402
from rewrite import Variants  # noqa: E402
from samples import Samples  # noqa: E402

WIDTH = 72  # no multiple of a block


@pytest.fixture
def folder(tmp_path):
    """Two products of one input, and a Gemm by transposed weights."""
    random = np.random.default_rng(0)
    node, tensor = onnx.helper.make_node, onnx.helper.make_tensor_value_info
    shapes = {"q": (WIDTH, WIDTH), "k": (WIDTH, WIDTH), "w": (96, WIDTH), "b": (96,)}
    graph = onnx.helper.make_graph(
        [
            node("MatMul", ["x", "q"], ["xq"]),
            node("MatMul", ["x", "k"], ["xk"]),
            node("Mul", ["xq", "xk"], ["both"]),
            node("Gemm", ["both", "w", "b"], ["y"], transB=1),
        ],
        "small",
        [tensor("x", onnx.TensorProto.FLOAT, ["batch", WIDTH])],
        [tensor("y", onnx.TensorProto.FLOAT, ["batch", 96])],
        [
            onnx.numpy_helper.from_array(random.standard_normal(shape, np.float32), name)
            for name, shape in shapes.items()
        ],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)
    onnx.save(model, tmp_path / "model.onnx")
    for name in ("samples", "held_out"):
        np.savez(tmp_path / name, x=random.standard_normal((6, WIDTH), np.float32))
    (tmp_path / "weights").mkdir()
    return tmp_path


def open_job(folder):
    variants = Variants(folder / "model.onnx", folder / "weights")
    return Job(variants, Samples(folder / "samples.npz"), threads=1)


def embed(file, samples):
    return samples.embed(ort.InferenceSession(file), 4)


def test_the_plain_variant_is_the_model_and_shared_inputs_are_one_site(folder):
    job = open_job(folder)
    assert [len(names) for names in job.variants.sites.values()] == [2, 1]
    ours = job.samples.embed(job.session(job.plain), 1)
    assert ours == pytest.approx(embed(folder / "model.onnx", job.samples), rel=1e-3, abs=1e-2)


@pytest.mark.parametrize("form, least", [("int7", 0.998), ("block8", 0.999), ("block4", 0.97)])
def test_a_form_loses_a_little_and_is_saved_as_it_was_measured(folder, form, least):
    job = open_job(folder)
    config = job.plain | {"batch": 4, "site0": form, "site1": form}
    assert least < job.measure(config)["cosine"] < 1 - 1e-6
    job.variants.save(config, folder / "tuned.onnx")
    measured = job.samples.embed(job.session(config), 4)
    assert np.array_equal(embed(folder / "tuned.onnx", job.samples), measured)
    assert (folder / "tuned.onnx").stat().st_size < (folder / "model.onnx").stat().st_size


def test_a_batch_is_padded_only_to_its_longest_row_on_either_side(tmp_path):
    mask = np.array([[1, 1, 1, 1], [1, 0, 0, 0], [1, 1, 0, 0]])
    for side in (mask, mask[:, ::-1]):
        np.savez(tmp_path / "text", attention_mask=side, input_ids=7 * side)
        batches = Samples(tmp_path / "text.npz").batches(2)
        assert [each["input_ids"].shape for each in batches] == [(2, 2), (1, 4)]


def test_the_program_leaves_its_results_and_refuses_other_inputs_for_them(folder):
    def run(held_out):
        command = [sys.executable, "-B", EXAMPLE / "tune.py", "model.onnx", "samples.npz", held_out]
        command += ["--dir", "run", "--seconds", "0.5"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    assert run("held_out.npz").returncode == 0
    assert len(json.loads((folder / "run" / "session.json").read_text())["weights"]) == 3
    assert embed(folder / "run" / "model.onnx", Samples(folder / "samples.npz")).shape == (6, 96)
    assert (folder / "run" / "report.html").exists()
    assert "name a new --dir" in run("samples.npz").stderr
    np.savez(folder / "other", tokens=np.ones(3))
    assert "no array for the input 'x'" in run("other.npz").stderr
