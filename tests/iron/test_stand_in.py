"""The stand-in by itself, on designs that the exporter had no part in."""

import json
import re
import subprocess

import numpy as np
import pytest
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Kernel, ObjectFifo, Program, Runtime, TaskGroup, Worker
from aie.iron.controlflow import range_
from aie.iron.device import NPU2, Tile
from conftest import STAND_IN
from npu.limits import check_limits
from npu.module import DesignError
from npu.replay import replay

ADD = """
extern "C" void add(const int* a, const int* b, int* sum, int count) {
  for (int i = 0; i < count; ++i) sum[i] = a[i] + b[i];
}
"""
SHIM = Tile(0, 0)


def ints(size):
    return np.ndarray[(size,), np.dtype[np.int32]]


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    (folder / "add.cpp").write_text(ADD)
    target = "--target=aie2p-none-unknown-elf"
    command = [STAND_IN / "bin/clang++", target, "-std=c++20", "-c", "add.cpp", "-o", "add.o"]
    subprocess.run(command, cwd=folder, check=True)
    return folder


def adding(a_in, b_in, out, add):
    add(a_in.acquire(1), b_in.acquire(1), out.acquire(1), 16)
    for end in (a_in, b_in, out):
        end.release(1)


def adder(body=adding, tap=None, to_stream=None, size=64, objects_of=16, wait=True, more=()):
    """Adds two arrays on one core. The first passes through a memory tile."""
    tile = ints(objects_of)
    a, b, out = (ObjectFifo(tile, name=name) for name in ("a", "b", "out"))
    passed = a.cons().forward(tile=Tile(0, 1), dims_to_stream=to_stream)
    add = Kernel("add", "add.o", [tile, tile, tile, np.int32])
    ends = [passed.cons(), b.cons(), out.prod()]

    def sequence(x, y, z, a_in, b_in, drained):
        a_in.fill(x, tap)
        b_in.fill(y)
        drained.drain(z, wait=wait)

    on_shim = [a.prod(tile=SHIM), b.prod(tile=SHIM), out.cons(tile=SHIM)]
    runtime = Runtime(sequence, [*[ints(size)] * 3, *on_shim])
    worker = Worker(body, [*ends, add, *more], Tile(0, 2))
    module = json.loads(Program(NPU2(), runtime, [worker]).resolve_program())
    check_limits(module)
    return module


def run(module, objects):
    """With 0, 1, 2, ... as the first array and zeros as the second, the result is a's order."""
    arrays = [np.arange(64, dtype=np.int32), np.zeros(64, np.int32), np.zeros(64, np.int32)]
    replay(module, module["sequence"], objects, [array.view(np.uint8) for array in arrays])
    return arrays[2]


def test_data_moves_as_the_patterns_say(objects):
    random = np.random.default_rng(1)
    for _ in range(20):
        whole = np.arange(64).reshape(2, 4, 8).transpose(random.permutation(3))
        part = np.arange(16).reshape(2, 2, 4).transpose(random.permutation(3))
        tap = TensorAccessPattern((64,), 0, whole.shape, [s // 8 for s in whole.strides])
        to_stream = [(n, s // 8) for n, s in zip(part.shape, part.strides, strict=True)]
        expected = whole.reshape(4, 16)[:, part.ravel()].ravel()
        assert (run(adder(tap=tap, to_stream=to_stream), objects) == expected).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: ObjectFifo(ints(16), plio=True),
        lambda: ObjectFifo(ints(16)).cons().forward(placement=Tile(0, 1)),
        lambda: ObjectFifo(ints(16)).prod().fill(None, task_group=None),
        lambda: Worker(adding, args=[]),
        lambda: Kernel("add", bin_name="add.o"),
        lambda: TensorAccessPattern((4,), 0, sizes=[4], steps=[1]),
    ],
)
def test_an_argument_that_iron_lacks_or_the_replay_cannot_honour_is_refused(call):
    with pytest.raises(TypeError, match="unexpected keyword argument"):
        call()


@pytest.mark.parametrize(
    ("sequence", "rule"),
    [
        (lambda x, end: end.fill(x, group=TaskGroup()), "never finished"),
        (lambda x, end: (end.fill(x, group=TaskGroup()), end.fill(x)), "or none does"),
        (lambda x, end: end.drain(x), "only a consumer's end"),
        (lambda x, _: ObjectFifo(ints(16)).prod(tile=SHIM).fill(x), "is in no fn_args"),
    ],
)
def test_a_sequence_that_iron_refuses_is_refused(sequence, rule):
    runtime = Runtime(sequence, [ints(16), ObjectFifo(ints(16)).prod(tile=SHIM)])
    with pytest.raises(DesignError, match=rule):
        Program(NPU2(), runtime).resolve_program()
    with pytest.raises(DesignError, match="only a Runtime's function"):
        TaskGroup()


def never_releasing(a_in, b_in, out, add):
    add(a_in.acquire(1), b_in.acquire(1), out.acquire(1), 16)
    out.release(1)
    a_in.release(1)  # b stays full, so its transfer never ends


def skipping(a_in, b_in, out, add):
    for _ in range_(2):
        a_in.acquire(1)
        a_in.release(1)
    adding(a_in, b_in, out, add)


def test_a_fifo_that_runs_dry_is_a_deadlock(objects):
    with pytest.raises(
        DesignError, match=r"deadlock: .*out\.cons.*a_fwd\.cons.* waits for an object"
    ):
        run(adder(skipping), objects)


def test_a_broadcast_that_one_consumer_holds_up_is_a_deadlock(objects):
    """The second core takes nothing until the first has seen all four objects."""

    def module(depth):
        tile = ints(16)
        shared, signal, out = ObjectFifo(tile, depth=depth), ObjectFifo(tile), ObjectFifo(tile)
        add = Kernel("add", "add.o", [tile, tile, tile, np.int32])

        def first(data, go, _add):
            for _ in range_(4):
                data.acquire(1)
                data.release(1)
            go.acquire(1)
            go.release(1)

        def second(data, go, result, add):
            go.acquire(1)
            for _ in range_(4):
                each = data.acquire(1)
                add(each, each, result.acquire(1), 16)
                data.release(1)
                result.release(1)
            go.release(1)

        def sequence(x, _, z, filled, drained):
            filled.fill(x)
            drained.drain(z, wait=True)

        workers = [
            Worker(first, [shared.cons(), signal.prod(), add], Tile(0, 2)),
            Worker(second, [shared.cons(), signal.cons(), out.prod(), add], Tile(0, 3)),
        ]
        runtime = Runtime(sequence, [*[ints(64)] * 3, shared.prod(tile=SHIM), out.cons(tile=SHIM)])
        return json.loads(Program(NPU2(), runtime, workers).resolve_program())

    assert (run(module(4), objects) == 2 * np.arange(64)).all()
    with pytest.raises(DesignError, match="deadlock"):
        run(module(3), objects)


def test_a_transfer_that_is_left_running_is_refused(objects):
    with pytest.raises(DesignError, match=r"b\.prod.* is freed while it runs"):
        run(adder(never_releasing), objects)
    with pytest.raises(DesignError, match="is freed while it runs"):
        run(adder(wait=False), objects)


def pattern(sizes, strides, offset=0):
    return {"tap": TensorAccessPattern((1 << 22,), offset, sizes, strides), "size": 1 << 22}


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ({"objects_of": 2704}, "needs 65920 bytes of memory, but has 65536"),
        ({"body": lambda a, *_: a.acquire(3)}, "holds 2, so 3 cannot be acquired"),
        ({"body": lambda a, b, c, add: add(1, 2, 3, 4)}, "but is given 1"),
        ({"body": lambda *_: None, "more": [ObjectFifo(ints(16)).cons()]}, "3 incoming channels"),
        ({"to_stream": [(2, 4), (4, 1)]}, "moves 8 elements of a buffer of 16"),
        ({"to_stream": [(4, 5), (4, 1)]}, "the buffer ends at 16"),
        (pattern([2, 2, 2, 2, 2], [16, 8, 4, 2, 1]), "a shim has 4 dimensions"),
        (pattern([65, 1, 1, 16], [0, 0, 0, 1]), "repeats a descriptor up to 64"),
        (pattern([1, 1, 2, 16], [0, 0, 0, 1]), "only a repeat has no stride"),
        (pattern([2, 1024], [2048, 1]), "counts to 1023"),
        (pattern([2, 16], [(1 << 20) + 1, 1]), "strides by up to 1048576 words"),
    ],
)
def test_a_broken_limit_is_named(options, rule):
    with pytest.raises(DesignError, match=re.escape(rule)):
        adder(**options)


def test_a_core_may_be_filled_to_its_last_byte():
    assert adder(objects_of=2688)["cores"][0]["stack"] == 65536 - 6 * 4 * 2688
