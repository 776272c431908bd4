"""Launching, checking and timing a kernel's configurations on the arguments of one call."""

import math
import random
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch
from triton import Config

from .. import _core
from .._gate import GateReport, gate
from ._tensors import Snapshot

if TYPE_CHECKING:
    from ._autotuner import Autotuner

Outputs = dict[str, torch.Tensor]

# If a quarter of all configurations are wrong in one way, they win such a vote once in 240.
DECIDING_LEAD = 5
MOST_VOTERS = 15
PROBES = 2  # that show which tensors are outputs, since a wrong configuration may leave one out
MOST_FAILURES = 100  # before any has worked


class Trials:
    """Use it in a `with`, at whose end the caller's tensors are as they were."""

    def __init__(
        self, tuner: "Autotuner", configs: Sequence[Config], args: Any, kwargs: Mapping[str, Any]
    ) -> None:
        self._tuner, self._configs, self._args, self._kwargs = tuner, configs, args, kwargs
        self._arguments = dict(zip(tuner.arg_names, args, strict=False)) | dict(kwargs)
        self._snapshot = Snapshot(self._arguments)
        self._written: list[str] = []
        self._in_place: list[str] = []
        self._due: Outputs = {}
        self.verdicts: dict[int, GateReport] = {}
        self.first_error: Exception | None = None

    def __enter__(self) -> "Trials":
        return self

    def __exit__(self, *unused: object) -> None:
        self._snapshot.restore()

    def settle_what_is_right(self) -> None:
        # The same order for every key, so that these are compiled once.
        later = range(1, len(self._configs))
        order = [0, *random.Random(0).sample(later, len(later))]
        self._find_outputs(order)
        if self._tuner.reference is None:
            self._vote(order)
            return
        self._prepare()
        self._tuner.pre_hook(self._arguments, reset_only=True)
        given = self._tuner.reference(dict(self._arguments))
        if not isinstance(given, Mapping) or not given or given.keys() - self._snapshot.tensors:
            raise TypeError(
                "reference must return a dict of outputs, by the names of the kernel's tensors: "
                + ", ".join(self._snapshot.tensors)
            )
        self._due = {name: torch.as_tensor(due).detach().clone() for name, due in given.items()}
        for row in order[:MOST_FAILURES]:
            if self.is_right(row):
                return
        raise _core.Error(
            f"no configuration of the first {len(self.verdicts)} agrees with the reference: "
            f"{self.verdicts[0].reason}"
        )

    def is_right(self, row: int) -> bool:
        if row not in self.verdicts:
            outputs = self._outputs_of(row, list(self._due))
            failed = GateReport(False, "it failed to launch")
            self.verdicts[row] = failed if outputs is None else self._compare(outputs, self._due)
        return self.verdicts[row].passed

    def time(self, row: int) -> float:
        def call() -> None:
            # Restoring is timed too, so it is done only where a launch depends on it.
            self._snapshot.restore(self._in_place)
            self._launch(row)

        self._snapshot.restore()
        try:
            timing = self._tuner.do_bench(call, quantiles=(0.5, 0.2, 0.8))
        except Exception as error:
            self.first_error = self.first_error or error
            return math.inf
        ms = float(timing[0] if isinstance(timing, Sequence) else timing)
        return max(ms, 1e-9) if math.isfinite(ms) else math.inf

    def _launch(self, row: int, look: Callable[[], Any] = lambda: None) -> Any:
        """With the hooks, in Triton's order. Returns what `look` sees before they undo it."""
        config, tuner = self._configs[row], self._tuner
        settings = {**self._kwargs, **config.all_kwargs()}
        named = self._arguments | settings
        if config.pre_hook:
            config.pre_hook(named)
        tuner.pre_hook(named)
        try:
            tuner.fn.run(*self._args, **settings)
        except Exception as error:
            tuner.post_hook(named, exception=error)
            raise
        seen = look()
        tuner.post_hook(named, exception=None)
        return seen

    def _observed(self, row: int, look: Callable[[], Any] = lambda: None) -> Any:
        """The same, but None if the launch fails."""
        try:
            return self._launch(row, look)
        except Exception as error:
            self.first_error = self.first_error or error
            return None

    def _prepare(self) -> None:
        self._snapshot.restore()
        self._snapshot.scramble(self._written)

    def _copies(self, names: Sequence[str]) -> Outputs:
        return {name: self._snapshot.tensors[name].clone() for name in names}

    def _outputs_of(self, row: int, names: Sequence[str]) -> Outputs | None:
        self._prepare()
        outputs: Outputs | None = self._observed(row, lambda: self._copies(names))
        return outputs

    def _find_outputs(self, order: Sequence[int]) -> None:
        """Which tensors a launch writes, and which of those the next launch builds on."""
        worked: list[int] = []
        for row in order[:MOST_FAILURES]:
            self._snapshot.restore()
            written = self._observed(row, self._snapshot.changed)
            if written is None:
                self.verdicts[row] = GateReport(False, "it failed to launch")
                continue
            worked.append(row)
            self._written += [name for name in written if name not in self._written]
            if len(worked) == PROBES:
                break
        if not worked:
            assert self.first_error is not None
            raise self.first_error
        if not self._written:  # the outputs hold the answer already, from an earlier call
            self._snapshot.scramble(self._snapshot.tensors)
            self._written = self._changed_by(worked, self._snapshot.tensors)
        self._snapshot.restore()
        self._observed(worked[0])
        self._in_place = self._changed_by(worked[:1], self._written)

    def _changed_by(self, rows: Sequence[int], names: Iterable[str]) -> list[str]:
        before = Snapshot({name: self._snapshot.tensors[name] for name in names})
        for row in rows:
            self._observed(row)
        return before.changed()

    def _vote(self, order: Sequence[int]) -> None:
        """Each output by itself, since a workspace may differ between right configurations."""
        camps: dict[str, list[tuple[torch.Tensor, list[int]]]] = {n: [] for n in self._written}

        def lead(name: str) -> int:
            sizes = sorted((len(rows) for _, rows in camps[name]), reverse=True) + [0, 0]
            return sizes[0] - sizes[1]

        voters: list[int] = []
        for row in order[:MOST_FAILURES]:
            if len(voters) == MOST_VOTERS or all(lead(name) >= DECIDING_LEAD for name in camps):
                break
            outputs = None if row in self.verdicts else self._outputs_of(row, self._written)
            if outputs is None:
                self.verdicts[row] = GateReport(False, "it failed to launch")
                continue
            voters.append(row)
            for name, output in outputs.items():
                agrees = (r for due, r in camps[name] if self._compare({name: output}, {name: due}))
                if (rows := next(agrees, None)) is None:
                    camps[name].append((output, rows := []))
                rows.append(row)

        largest = {
            name: max(all, key=lambda camp: len(camp[1])) for name, all in camps.items() if all
        }
        agreed = {name: camp for name, camp in largest.items() if len(camp[1]) > 1 and lead(name)}
        if unsure := [name for name in largest if name not in agreed]:
            warnings.warn(
                f"the configurations of {self._tuner.base_fn.__name__} do not agree on "
                f"{', '.join(unsure)}, so "
                + ("that is not checked" if agreed else "they are held to the first that works")
                + "; give a reference",
                stacklevel=2,
            )
        held = agreed or largest
        self._due = {name: due for name, (due, _) in held.items()}
        for row in voters:
            is_with_them = all(row in rows for _, rows in held.values())
            self.verdicts[row] = GateReport(is_with_them, "" if is_with_them else "it is outvoted")

    def _compare(self, outputs: Outputs, due: Outputs) -> GateReport:
        for name, reference in due.items():
            ours, theirs = outputs[name].cpu(), reference.cpu()
            if ours.is_floating_point() and ours.shape == theirs.shape:
                # What no launch writes may hold anything.
                unset = ours.float().isnan() & theirs.float().isnan()
                if unset.any():
                    ours, theirs = (
                        x.float().masked_fill(unset, 0).to(x.dtype) for x in (ours, theirs)
                    )
            if not (report := gate(ours, theirs, precision=self._tuner.precision)):
                return GateReport(False, f"{name}: {report.reason}")
        return GateReport(True)
