"""Runs the built design through XRT, writes output.npy, and prints {"times_us": [...]}.

If reference.npy is there, an output that is far from it is a failure. `pleach-xdna2 check` has the
whole gate. This has never run on an NPU.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyxrt
from ml_dtypes import bfloat16
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
RUN_INSTRUCTIONS = 3  # the kernel's first argument
FIRST_ARRAY = 3  # after that, the instructions, and their number
MAX_ERROR = 1.2e-2
TO_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE
FROM_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE


def padded(operand: dict[str, Any]) -> NDArray[Any]:
    values = np.load(HERE / operand["file"])
    margins = np.subtract(operand["padded"], values.shape)
    return np.pad(values, [(0, margin) for margin in margins]).astype(bfloat16)


def run(arrays: list[NDArray[Any]], runs: int) -> tuple[NDArray[Any], list[float]]:
    """Returns the last array as the device leaves it, and the time of each run after the first."""
    device = pyxrt.device(0)
    binary = pyxrt.xclbin(str(HERE / "build/design.xclbin"))
    device.register_xclbin(binary)
    context = pyxrt.hw_context(device, binary.get_uuid())
    kernel = pyxrt.kernel(context, "MLIR_AIE")

    def fill(buffer: Any, array: NDArray[Any]) -> Any:
        buffer.write(array.view(np.uint8).ravel(), 0)
        buffer.sync(TO_DEVICE)
        return buffer

    def upload(array: NDArray[Any], flags: Any, argument: int) -> Any:
        return fill(pyxrt.bo(device, array.nbytes, flags, kernel.group_id(argument)), array)

    words = np.fromfile(HERE / "build/insts.bin", np.uint32)
    instructions = upload(words, pyxrt.bo.cacheable, 1)
    buffers = [upload(a, pyxrt.bo.host_only, FIRST_ARRAY + i) for i, a in enumerate(arrays)]
    times = []
    for _ in range(1 + runs):
        fill(buffers[-1], arrays[-1])  # so that no run passes on the output of the one before
        start = time.perf_counter()
        state = kernel(RUN_INSTRUCTIONS, instructions, words.size, *buffers).wait()
        times.append(1e6 * (time.perf_counter() - start))
        if state != pyxrt.ert_cmd_state.ERT_CMD_STATE_COMPLETED:
            sys.exit(f"the run ended in the state {state}")
    buffers[-1].sync(FROM_DEVICE)
    found = np.frombuffer(buffers[-1].read(arrays[-1].nbytes, 0), arrays[-1].dtype)
    return found.reshape(arrays[-1].shape), times[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="timed runs, after one to warm up")
    runs = parser.parse_args().runs
    plan = json.loads((HERE / "plan.json").read_text())
    wanted = plan["output"]
    unwritten = np.full(wanted["padded"], np.nan, bfloat16 if wanted["bf16"] else np.float32)
    whole, times = run([*map(padded, plan["inputs"]), unwritten], runs)
    found = whole[tuple(map(slice, wanted["shape"]))].astype(np.float32)
    np.save(HERE / "output.npy", found)
    print(json.dumps({"times_us": times}))
    if (HERE / "reference.npy").exists():
        reference = np.load(HERE / "reference.npy")
        error = np.abs(found - reference).mean() / np.abs(reference).mean()
        if not error <= MAX_ERROR:
            sys.exit(f"FAIL: the mean relative L1 error is {error:.2e}, above {MAX_ERROR}")
        print(f"PASS: the mean relative L1 error is {error:.2e}", file=sys.stderr)


if __name__ == "__main__":
    main()
