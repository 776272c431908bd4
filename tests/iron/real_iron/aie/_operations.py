"""The bindings that a design reaches, by their own names. Each adds to the stand-in's module."""

import json
import sys
from contextlib import contextmanager
from enum import Enum
from itertools import count
from math import prod
from types import SimpleNamespace
from typing import get_args, get_origin

import numpy as np
from npu.module import DesignError, kind_of

_module = {"arrays": [], "kernels": {}, "ends": {}, "links": [], "cores": [], "sequence": []}
_bodies = []  # where steps go now: a core's function, and the loops within it
_tiles = []  # the core that is being traced
_buffers = {}
_serial = count()

AIEDevice = Enum("AIEDevice", "npu2")
AIETileType = Enum("AIETileType", "CoreTile MemTile ShimNOCTile ShimPLTile")
ObjectFifoPort = Enum("ObjectFifoPort", "Produce Consume")


class _Types:
    """An element's type is its name, and a memref's is the stand-in's array."""

    def __getattr__(self, name):
        return lambda: {"bf16": "bfloat16", "f32": "float32", "i32": "int32"}.get(name, name)

    def memref(self, *shape, element_type):
        return {"size": prod(shape), "element": element_type}


types = _Types()


def _type_of(annotation):
    if get_origin(annotation) is not np.ndarray:
        return np.dtype(annotation).name
    shape, element = get_args(annotation)
    return types.memref(*shape, element_type=np.dtype(get_args(element)[0]).name)


class Value:
    def __init__(self, held, type):
        self.held, self.type = held, type


def ScalarValue(number, dtype):
    if (type(number), dtype) not in ((int, "int32"), (float, "float32")):
        raise DesignError(f"{number!r} is no {dtype}")
    return Value(number, dtype)


def constant(number, index):
    return number


def get_user_code_loc():
    return None


@contextmanager
def mlir_mod_ctx():
    class Text:
        operation = SimpleNamespace(verify=lambda: True)  # the stand-in's compiler does that

        def __str__(self):
            return json.dumps(_module)

    yield SimpleNamespace(module=Text())


class InsertionPoint:
    def __init__(self, body):
        self._body = body

    def __enter__(self):
        _bodies.append(self._body)

    def __exit__(self, *_):
        _bodies.pop()


def device(kind, sym_name):
    return lambda body: body()


def get_target_model(kind):
    return SimpleNamespace(columns=lambda: 8, rows=lambda: 6)


def logical_tile(kind, col, row, allocation_scheme, loc, ip):
    wanted = {"CoreTile": "core", "MemTile": "memory tile", "ShimNOCTile": "shim"}[kind.name]
    if kind_of((col, row)) != wanted:
        raise DesignError(f"({col}, {row}) is no {wanted}")
    return col, row


# The cores


class _Function:
    """IRON asks whether a callee is of the base class of FuncOp."""


class FuncOp(_Function):
    def __init__(self, name, inputs):
        self.sym_name = SimpleNamespace(value=name)
        self.function_type = SimpleNamespace(value=SimpleNamespace(inputs=inputs, results=[]))


class FlatSymbolRefAttr(str):
    get = str


def external_func(name, inputs, link_with, link_with_mode):
    _module["kernels"][name] = {"file": link_with, "parameters": [*map(_type_of, inputs)]}
    return FuncOp(name, _module["kernels"][name]["parameters"])


class _Call:
    def __init__(self, results, name, arguments, loc, ip):
        if [each.type for each in arguments] != _module["kernels"][name]["parameters"]:
            raise DesignError(f"{name} is given {[each.type for each in arguments]}")
        _bodies[-1].append({"do": "call", "kernel": name, "arguments": [a.held for a in arguments]})


class CallOp(_Call):
    """IRON calls its base class."""


def get_op_result_or_op_results(operation):
    return operation


def buffer(tile, datatype, name, address, initial_value, use_write_rtp):
    made = {"do": "allocate", "name": name, "array": _type_of(datatype)}
    _buffers.setdefault(tile, []).append(made)
    return Value(name, made["array"])


def ForOp(start, stop, step, iter_args, loc, ip):
    loop = {"do": "loop", "count": len(range(start, stop, step)), "body": []}
    _bodies[-1].append(loop)
    return SimpleNamespace(induction_variable=None, inner_iter_args=(), body=loop["body"])


def yield_(values):
    pass


def core(tile, stack_size, dynamic_objfifo_lowering):
    def trace(function):
        _tiles[:], steps = [tile], []
        with InsertionPoint(steps):
            function()
        (outermost,) = steps
        (file,) = {kernel["file"] for kernel in _module["kernels"].values()}
        _module["cores"].append(
            {
                "tile": tile,
                "file": file,
                "stack": stack_size or 1024,
                "forever": outermost["count"] == sys.maxsize,
                "steps": _buffers.get(tile, []) + outermost["body"],
            }
        )

    return trace


# The FIFOs


def _end(fifo, sends, tile):
    return f"{fifo}.{'prod' if sends else 'cons'}() at {tile}"


class object_fifo:
    def __init__(self, name, producer, consumers, depth, datatype, **options):
        self.name, self.array = name, datatype
        self.producer, self.consumers = producer, consumers
        tiles = [producer, *consumers]
        depths = depth if isinstance(depth, list) else [depth] * len(tiles)
        patterns = [
            options.pop("dimensionsToStream"),
            *options.pop("dimensionsFromStreamPerConsumer"),
        ]
        if any(options.values()):
            raise NotImplementedError(f"the replay cannot honour {options}")
        for index, tile in enumerate(tiles):
            _module["ends"][_end(name, index == 0, tile)] = {
                "fifo": name,
                "sends": index == 0,
                "tile": tile,
                "array": datatype,
                "depth": depths[index],
                "pattern": patterns[index] or None,
            }

    def _here(self, port):
        return _end(self.name, port == ObjectFifoPort.Produce, _tiles[0])

    def acquire(self, port, number):
        names = [f"object{next(_serial)}" for _ in range(number)]
        _bodies[-1].append({"do": "acquire", "end": self._here(port), "names": names})
        objects = [Value(name, self.array) for name in names]
        return objects[0] if number == 1 else objects

    def release(self, port, number):
        _bodies[-1].append({"do": "release", "end": self._here(port), "count": number})


def object_fifo_link(sources, sinks, source_offsets, sink_offsets):
    tile = sinks[0].producer
    _module["links"].append(
        {
            "sources": [_end(fifo.name, False, tile) for fifo in sources],
            "sinks": [_end(fifo.name, True, tile) for fifo in sinks],
            "offsets": source_offsets or sink_offsets,
        }
    )


# The shims. Each transfer is a group of its own, which ends when it is awaited or freed.


def RuntimeSequenceOp(sym_name):
    def append(*arrays):
        _module["arrays"] += arrays
        return SimpleNamespace(arguments=[Value(*each) for each in enumerate(arrays)])

    return SimpleNamespace(body=SimpleNamespace(blocks=SimpleNamespace(append=append)))


def shim_dma_single_bd_task(fifo, array, tap, issue_token, offset_parameter, packet):
    ends = _module["ends"].items()
    (end,) = (name for name, e in ends if e["fifo"] == fifo and kind_of(e["tile"]) == "shim")
    transfer = {
        "do": "transfer",
        "end": end,
        "array": array.held,
        "offset": int(tap.offset),
        "pattern": [(int(n), int(step)) for n, step in zip(tap.sizes, tap.strides, strict=True)],
        "group": next(_serial),
        "wait": issue_token,
    }
    return SimpleNamespace(result=transfer)


def dma_start_task(task):
    _module["sequence"].append(task.result)


def dma_await_task(task):
    _module["sequence"].append({"do": "finish", "group": task.result["group"]})


def dma_free_task(task):
    if not task.result["wait"]:
        dma_await_task(task)
