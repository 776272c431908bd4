"""Finds the changes that make a program faster, and says what each was worth."""

import importlib
from pathlib import Path
from types import ModuleType

from ._attribute import Attribution, Pair, attribute
from ._compare import Judgement, compare
from ._core import Error
from ._estimate import Estimate
from ._gate import Accuracy, GateReport, gate
from ._profile import Kernel, read_profile
from ._result import Credit, Result, TradeoffPoint, Trial
from ._score import score
from ._search import Search
from ._shapes import Choice, DispatchTable, read_dispatch, tune_shapes
from ._study import Study, study
from ._tune import tune

__all__ = [
    "Accuracy",
    "Attribution",
    "Choice",
    "Credit",
    "DispatchTable",
    "Error",
    "Estimate",
    "GateReport",
    "Judgement",
    "Kernel",
    "Pair",
    "Result",
    "Search",
    "Study",
    "TradeoffPoint",
    "Trial",
    "attribute",
    "compare",
    "gate",
    "get_include",
    "read_dispatch",
    "read_profile",
    "score",
    "study",
    "tune",
    "tune_shapes",
]

Error.__module__ = __name__
Error.__doc__ = "Bad input. Its message names the place and the cause."


def __getattr__(name: str) -> ModuleType:
    """The frameworks' modules are loaded at their first use, since each needs its framework."""
    if name not in ("onnx", "torch", "triton"):
        raise AttributeError(f"module 'pleach' has no attribute {name!r}")
    try:
        return importlib.import_module(f"{__name__}.{name}")
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError(f"{missing}; pip install 'pleach[{name}]'") from None


def get_include() -> str:
    """The folder of the C++ headers, for a compiler's `-I`."""
    return str(Path(__file__).parent / "include")
