"""Finds the changes that make a program faster, and says what each was worth."""

from pathlib import Path

from ._attribute import Attribution, Pair, attribute
from ._compare import Judgement, compare
from ._core import Error
from ._estimate import Estimate
from ._gate import Accuracy, GateReport, gate
from ._profile import Kernel, read_profile
from ._result import Credit, Result, TradeoffPoint, Trial
from ._score import score
from ._search import Search
from ._shapes import Choice, DispatchTable, tune_shapes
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
    "read_profile",
    "score",
    "study",
    "tune",
    "tune_shapes",
]

Error.__module__ = __name__
Error.__doc__ = "Bad input. Its message names the place and the cause."


def get_include() -> str:
    """The folder of the C++ headers, for a compiler's `-I`."""
    return str(Path(__file__).parent / "include")
