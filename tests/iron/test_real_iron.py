"""The export and the stand-in, held against a copy of Xilinx/mlir-aie that MLIR_AIE names."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, STAND_IN

COPY = Path(os.environ.get("MLIR_AIE", "")).resolve()
REAL = ROOT / "tests/iron/real_iron"
MAKEFILE = (ROOT / "kernels/xdna2/work/iron/Makefile").read_text().replace("\\\n", "")

pytestmark = pytest.mark.skipif("MLIR_AIE" not in os.environ, reason="MLIR_AIE is not set")

# Prints the parameters of what a design can call. With names, of those alone.
SIGNATURES = """
import inspect, json, sys
import numpy as np
from aie import iron
from aie.helpers.taplib import TensorAccessPattern
from aie.iron.device import Tile

handle = type(iron.ObjectFifo(np.ndarray[(4,), np.dtype[np.int32]]).prod())
classes = {c.__name__: c for c in (TensorAccessPattern, Tile, handle)}
classes |= {name: getattr(iron, name) for name in iron.__all__}
names = sys.argv[1:] or [
    f"{name}.{member}" for name, c in classes.items() for member in vars(c)
    if member[0] != "_" or member == "__init__" and c is not handle
]
found = {}
for name in names:
    owner, member = name.split(".")
    parameters = inspect.signature(getattr(classes[owner], member)).parameters.values()
    found[name] = [
        {"name": p.name, "by_place": p.kind != p.KEYWORD_ONLY,
         "default": None if p.default is p.empty else repr(p.default)}
        for p in parameters
    ]
print(json.dumps(found))
"""


def signatures(*path, names=()):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))}
    command = [sys.executable, "-B", "-c", SIGNATURES, *names]
    return json.loads(subprocess.check_output(command, env=environment))


@pytest.fixture
def device(tmp_path):
    """The stand-in's compiler and XRT, behind IRON's own front end."""
    commands = json.loads((STAND_IN / "device.json").read_text())
    commands["env"] |= {
        "PEANO_INSTALL_DIR": str(STAND_IN),
        "MLIR_AIE_INSTALL_DIR": str(STAND_IN),
        "PYTHONPATH": f"{REAL}{os.pathsep}{STAND_IN}",
        "MLIR_AIE": str(COPY),
    }
    (tmp_path / "device.json").write_text(json.dumps(commands))
    return tmp_path / "device.json"


@pytest.mark.parametrize(
    ("kernel", "shape"),
    [
        ("gemm", "200,512,100"),
        ("gemm", "2048,576,1536"),
        ("gemv", "300,100"),
        ("rmsnorm", "9,576"),
        ("swiglu", "7,333"),
    ],
)
def test_a_design_passes_its_gate_on_irons_own_front_end(export, device, kernel, shape):
    found = export(kernel, shape).check(device)
    assert found["pass"], found["reason"]


@pytest.mark.parametrize(
    ("right", "wrong", "symptom"),
    [
        ("tile=Tile(column, 2 + row)", "placement=Tile(column, 2 + row)", "unexpected keyword"),
        ("    groups.pop().finish()\n", "", "Failed to close task groups"),
        ("[0, TILE_K_L2, K, 1]", "[0, TILE_K_L2, TILE_K_L2, 1]", "gemm: (?!build|run)"),
    ],
)
def test_a_fault_shows_there(export, device, right, wrong, symptom):
    design = export("gemm", "200,512,100")
    design.edit(right, wrong)
    assert re.search(symptom, design.check(device)["reason"])


def test_a_call_that_the_stand_in_accepts_means_the_same_to_iron():
    ours = signatures(STAND_IN)
    theirs = signatures(REAL, STAND_IN, names=ours)
    assert {"ObjectFifoHandle.fill", "Worker.__init__", "TaskGroup.finish"} <= ours.keys()
    for name, parameters in ours.items():
        real = {each["name"]: each for each in theirs[name]}
        by_place = [each["name"] for each in parameters if each["by_place"]]
        assert by_place == [n for n in real if real[n]["by_place"]][: len(by_place)], name
        for each in parameters:
            assert each["name"] in real, name
            assert each["default"] in (None, real.pop(each["name"])["default"]), (name, each)
        assert all(left_out["default"] is not None for left_out in real.values()), name


def flags_of(program):
    (line,) = (line for line in MAKEFILE.splitlines() if f'/bin/{program}"' in line)
    return re.findall(r"(?<= )-[-\w=+]+", line)


def test_aiecc_has_every_flag_of_the_makefile():
    options = (COPY / "tools/aiecc/CommandLineOptions.h").read_text()
    known = {f"--{name}" for name in re.findall(r'cl::opt<[^(]*\(\s*"([\w-]+)"', options)}
    known |= {f"--get-{name}" for name in re.findall(r'\{"([\w-]+)", "[^"]+",\s*&', options)}
    assert {flag.split("=")[0] for flag in flags_of("aiecc")} <= known
    assert "--get-xclbin" in flags_of("aiecc")


def test_amd_gives_peano_every_flag_of_the_makefile():
    files = [COPY / "programming_examples/makefile-common", *COPY.glob("python/iron/kernels/*.py")]
    theirs = "".join(file.read_text() for file in files)
    assert {flag for flag in flags_of("clang++") if flag not in theirs} <= {"-c", "-o"}
    assert "--target=aie2p-none-unknown-elf" in flags_of("clang++")
