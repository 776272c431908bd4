"""Stands in for the Python package of Xilinx/mlir-aie. See `aie.iron`."""
