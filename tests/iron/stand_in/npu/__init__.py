"""What the stand-in has in place of an NPU: a design as data, its limits, and its replay."""
