"""Whether a change to a program's source is faster, and still right."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _core
from ._estimate import Estimate, estimate_in


@dataclass(frozen=True)
class Judgement:
    """A verdict with its evidence, as `pleach compare` gives it."""

    verdict: str
    speedup: Estimate | None
    reason: str
    change: str
    held: list[str]
    left_out: list[str]
    commits: list["Judgement"]
    log: str = field(repr=False)
    markdown: str = field(repr=False)
    _text: str = field(repr=False)

    @property
    def passes(self) -> bool:
        """Whether the change is right, and not slower."""
        return self.verdict in ("faster", "same", "inconclusive")

    def __bool__(self) -> bool:
        return self.passes

    def __str__(self) -> str:
        return self._text or f"{self.change}: {self.verdict}: {self.reason}"


def judgement_in(document: Mapping[str, Any], text: str = "") -> Judgement:
    as_they_are = ("verdict", "reason", "change", "held", "left_out", "log")
    return Judgement(
        **{key: document[key] for key in as_they_are},
        speedup=estimate_in(document["speedup"]),
        commits=[judgement_in(commit) for commit in document["commits"]],
        markdown=document.get("markdown", ""),
        _text=text,
    )


def compare(
    spec: str | os.PathLike[str],
    base: str | os.PathLike[str],
    candidate: str | os.PathLike[str],
    *,
    commits: bool = False,
    dir: str | os.PathLike[str] | None = None,
) -> Judgement:
    """Judges `candidate` against `base`, by the commands of the file `spec`.

    Each is a folder or a git revision, and `candidate` may also be a patch. With `commits`, each
    commit between two revisions is judged too.
    """
    folder = None if dir is None else Path(dir)
    document, text = _core.compare(
        Path(spec), os.fspath(base), os.fspath(candidate), commits, folder
    )
    return judgement_in(json.loads(document), text)
