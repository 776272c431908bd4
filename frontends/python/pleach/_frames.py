"""A data frame as a table's text, so that it goes through the same reader as a file."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from . import _core


def columns_of(frame: Any) -> dict[str, list[Any]]:
    """Of a data frame, or of a dict of columns. An index that was saved with it is left out."""
    names = list(frame.columns if hasattr(frame, "columns") else frame)
    if len({str(name) for name in names}) < len(names):
        raise _core.Error(f"two columns have the same name, among {names}")
    return {str(name): list(frame[name]) for name in names if not str(name).startswith("Unnamed: ")}


def csv_text(columns: Mapping[str, list[Any]]) -> str:
    if len({len(column) for column in columns.values()}) > 1:
        raise _core.Error("the columns differ in length")
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        writer.writerow("" if str(cell) in ("nan", "<NA>", "NaT") else cell for cell in row)
    return text.getvalue()
