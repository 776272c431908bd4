"""Exported designs, run as they are written, and held to the kernel gate."""

import contextlib
import io
import json
import random
import re
import runpy

import numpy as np
import pytest
from conftest import STAND_IN, Design, xdna2
from npu.limits import check_limits

# K and N of q and o, k and v, gate and up, and down.
SMOLLM2 = [(576, 576), (576, 192), (576, 1536), (1536, 576)]
VOCABULARY = 49152
SMALL_GEMM = ("gemm", "200,512,100")


@pytest.mark.parametrize(
    ("kernel", "shape"),
    [SMALL_GEMM, ("gemv", "300,100"), ("rmsnorm", "9,576"), ("swiglu", "7,333")],
)
def test_a_design_passes_at_a_shape_that_needs_padding(export, kernel, shape):
    found = export(kernel, shape).check()
    assert found["pass"], found["reason"]
    assert found["origin"] == "modelled"


@pytest.mark.slow
def test_a_gemm_passes_with_its_sums_left_in_fp32(export):
    design = export(*SMALL_GEMM)
    design.edit("BF16_OUTPUT = True", "BF16_OUTPUT = False")
    design.edit('"bf16": true', '"bf16": false', "plan.json")
    found = design.check()
    assert found["pass"], found["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kernel", "shape"),
    [("gemm", f"{m},{k},{n}") for m in (512, 2048) for k, n in SMOLLM2]
    + [("gemv", f"{n},{k}") for k, n in [*SMOLLM2, (576, VOCABULARY)]]
    + [("gemm", f"16,576,{VOCABULARY}"), ("rmsnorm", "2048,576"), ("swiglu", "2048,1536")],
)
def test_each_shape_of_smollm2_passes(export, kernel, shape):
    found = export(kernel, shape).check()
    assert found["pass"], found["reason"]


@pytest.mark.parametrize(
    ("right", "wrong", "symptom"),
    [
        ("[0, TILE_K_L2, K, 1]", "[0, TILE_K_L2, TILE_K_L2, 1]", "gemm: (?!build|run)"),
        ("(8, width), (8, 1)]", "(8, 1), (8, width)]", "cannot step within a word"),
        (
            "(height // 8, 8 * width), (width // 8, 8)",
            "(width // 8, 8), (height // 8, 8 * width)",
            "gemm: (?!build|run)",
        ),
        ("    zero(sums, TILE_M * TILE_N)\n", "", "not finite|NaN"),
        ("stack_size=4096", "stack_size=61440", r"needs \d+ bytes of memory, but has 65536"),
        ("range_(K // TILE_K_L1)", "range_(K // TILE_K_L1 + 1)", "deadlock"),
    ],
    ids=[
        "dropped stride",
        "transposed block",
        "swapped dimension",
        "no zeroing",
        "overfull",
        "deadlock",
    ],
)
def test_a_fault_is_caught(export, right, wrong, symptom):
    design = export(*SMALL_GEMM)
    design.edit(right, wrong)
    found = design.check()
    assert not found["pass"]
    assert re.search(symptom, found["reason"]), found["reason"]


def test_a_wrong_epsilon_is_caught(export):
    design = export("rmsnorm", "8,576")
    design.edit("EPSILON = 1e-05", "EPSILON = 1e-06")
    assert re.match("rmsnorm: (?!build|run)", design.check()["reason"])


@pytest.mark.slow
def test_a_device_that_works_only_while_warming_up_is_caught(export):
    design = export("swiglu", "8,576")
    lazy = """
launch = pyxrt.kernel.__call__
def once(*arguments):
    pyxrt.kernel.__call__ = lambda *_: pyxrt.run()
    return launch(*arguments)
pyxrt.kernel.__call__ = once
"""
    design.edit("\nHERE = ", lazy + "HERE = ", "test.py")
    assert re.search("not finite|NaN", design.check()["reason"])


def test_every_design_that_is_written_is_within_the_limits(tmp_path):
    draw = random.Random(3)
    for index in range(24):
        kernel = ("gemm", "gemm", "gemm", "gemv", "rmsnorm", "swiglu")[index % 6]
        shape = [round(2 ** draw.uniform(0, 10)), round(2 ** draw.uniform(0, 11))]
        if kernel == "gemm":
            shape.append(round(2 ** draw.uniform(0, 12)))
        elif kernel == "rmsnorm":
            shape[1] = 32 * draw.randint(1, 320)
        design = Design(tmp_path / str(index), kernel, ",".join(map(str, shape)))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            runpy.run_path(str(design.folder / "design.py"))
        check_limits(json.loads(printed.getvalue()))


def test_the_reference_is_numpys_too(export):
    design = export(*SMALL_GEMM)
    a, b, c = (np.load(design.folder / f"{name}.npy") for name in ("a", "b", "reference"))
    assert (a.shape, b.shape) == ((200, 512), (512, 100))
    np.testing.assert_allclose(c, a @ b, atol=1e-6)


def test_an_export_replaces_its_own_files_but_no_edit(export):
    for kernel in ("gemv", "swiglu"):
        export(kernel, "64,64")
    design = export("gemv", "1, 64, 128")
    assert design.plan["shape"] == [128, 64]
    assert not (design.folder / "gate.npy").exists()
    design.edit("DEPTH = 2", "DEPTH = 1")
    status, error = xdna2("export", "--kernel", "gemv", "--shape", "64,64", "--out", design.folder)
    assert status == 2
    assert "design.py is not as an export left it" in error
    assert "DEPTH = 1" in (design.folder / "design.py").read_text()
    assert np.load(design.folder / "w.npy").shape == (128, 64)


@pytest.mark.parametrize(
    ("kernel", "shape", "cause"),
    [
        ("gemm", "512,576", "M,K,N"),
        ("gemm", "512,0,64", "--shape"),
        ("gemm", "512,x,64", "--shape"),
        ("gemm", "100000,100000,64", "2^28 elements"),
        ("gemm", "16384,16384,16384", "2^38 products"),
        ("gemv", "64,64,64", "a GEMV's shape"),
        ("gemv", "64,20000", "overflow"),
        ("rmsnorm", "8,100", "multiple of 32"),
        ("rope", "8,64", "gemm"),
    ],
)
def test_a_shape_that_cannot_be_exported_is_refused(tmp_path, kernel, shape, cause):
    status, error = xdna2("export", "--kernel", kernel, "--shape", shape, "--out", tmp_path / "d")
    assert status == 2
    assert cause in error
    assert not (tmp_path / "d").exists()


def test_a_missing_file_is_named(tmp_path):
    status, error = xdna2("check", tmp_path, "--device", STAND_IN / "device.json")
    assert (status, "plan.json: No such file" in error) == (2, True)
    status, error = xdna2("check", tmp_path, "--device", tmp_path / "npu.json")
    assert (status, "npu.json: No such file" in error) == (2, True)
