#!/usr/bin/env python3
"""Stands in for mlir-aie's compiler: holds a design to the array's limits, and packs it."""

import argparse
import ctypes
import json
import sys
import zipfile
from pathlib import Path

from npu.limits import check_limits
from npu.module import DesignError, Module


def check_linkage(module: Module) -> None:
    for name, kernel in module["kernels"].items():
        path = Path(kernel["file"]).resolve()
        if not path.exists() or not hasattr(ctypes.CDLL(str(path)), name):
            raise DesignError(f"undefined symbol: {name} is not in {kernel['file']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("module", type=Path)
    parser.add_argument("--alloc-scheme", choices=["basic-sequential"], required=True)
    for option in ("--peano", "--xclbin-name", "--npu-insts-name"):
        parser.add_argument(option, type=Path, required=True)
    for flag in ("compile-host", "xchesscc", "xbridge"):
        parser.add_argument(f"--no-{flag}", action="store_true", required=True)
    for flag in ("xclbin", "npu-insts"):
        parser.add_argument(f"--aie-generate-{flag}", action="store_true", required=True)
    given = parser.parse_args()

    module: Module = json.loads(given.module.read_text())
    try:
        check_limits(module)
        check_linkage(module)
    except DesignError as error:
        sys.exit(f"error: {error}")

    sequence = json.dumps(module["sequence"])
    given.npu_insts_name.write_text(sequence + " " * (-len(sequence) % 4))  # in whole words
    with zipfile.ZipFile(given.xclbin_name, "w") as packed:
        packed.write(given.module, "module.json")
        for file in {kernel["file"] for kernel in module["kernels"].values()}:
            packed.write(file)


if __name__ == "__main__":
    main()
