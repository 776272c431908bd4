"""Stands in for the helpers of Xilinx/mlir-aie."""
