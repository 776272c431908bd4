"""Stands in for XRT's Python binding, as python/utils/xrt.py of Xilinx/mlir-aie uses it.

Importing it replaces `time.perf_counter` by a toy clock, which each run advances by its traffic
and its arithmetic. So a host program reports the same times on every machine. They predict nothing.
"""

import json
import sys
import tempfile
import time
import zipfile
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from npu.module import DesignError, Module
from npu.replay import replay
from numpy.typing import NDArray

_LAUNCH_US, _BYTES_PER_US, _PRODUCTS_PER_US = 80, 60_000, 200_000
_RUN_INSTRUCTIONS = 3
_clock_us = 0.0
time.perf_counter = lambda: 1e-6 * _clock_us

xclBOSyncDirection = Enum(
    "xclBOSyncDirection", ["XCL_BO_SYNC_BO_TO_DEVICE", "XCL_BO_SYNC_BO_FROM_DEVICE"]
)
ert_cmd_state = Enum("ert_cmd_state", ["ERT_CMD_STATE_COMPLETED"])


class xclbin:
    def __init__(self, path: str, /) -> None:
        self._folder = tempfile.TemporaryDirectory()
        with zipfile.ZipFile(path) as packed:
            packed.extractall(self._folder.name)

    def get_uuid(self) -> str:
        return self._folder.name


class device:
    def __init__(self, index: int, /) -> None:
        self._registered: dict[str, xclbin] = {}

    def register_xclbin(self, binary: xclbin, /) -> None:
        self._registered[binary.get_uuid()] = binary


class hw_context:
    def __init__(self, npu: device, uuid: str, /) -> None:
        self._binary = npu._registered[uuid]


class bo:
    """The host's copy and the device's differ until they are synchronised."""

    cacheable, host_only = "cacheable", "host_only"

    def __init__(self, npu: device, size: int, flags: str, group: int, /) -> None:
        self._host = np.zeros(size, np.uint8)
        self._device = np.full(size, 0xFF, np.uint8)

    def write(self, data: NDArray[Any], offset: int, /) -> None:
        self._host[offset : offset + data.nbytes] = data.view(np.uint8)

    def read(self, size: int, offset: int, /) -> NDArray[np.uint8]:
        return self._host[offset : offset + size].copy()

    def sync(self, direction: xclBOSyncDirection, /) -> None:
        if direction == xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE:
            self._device[:] = self._host
        else:
            self._host[:] = self._device


class run:
    def wait(self) -> ert_cmd_state:
        return ert_cmd_state.ERT_CMD_STATE_COMPLETED


class kernel:
    def __init__(self, context: hw_context, name: str, /) -> None:
        if name != "MLIR_AIE":
            raise RuntimeError(f"the xclbin has no kernel {name}")
        self._binary = context._binary

    def group_id(self, argument: int, /) -> int:
        return argument

    def __call__(self, opcode: int, instructions: bo, words: int, /, *arrays: bo) -> run:
        global _clock_us
        if opcode != _RUN_INSTRUCTIONS:
            raise RuntimeError(f"the stand-in has no opcode {opcode}")
        folder = Path(self._binary.get_uuid())
        module: Module = json.loads((folder / "module.json").read_text())
        sequence = json.loads(instructions._device[: 4 * words].tobytes())
        try:
            work = replay(module, sequence, folder, [array._device for array in arrays])
        except DesignError as error:
            sys.exit(f"error: {error}")
        _clock_us += _LAUNCH_US + work.host_bytes / _BYTES_PER_US + work.products / _PRODUCTS_PER_US
        return run()
