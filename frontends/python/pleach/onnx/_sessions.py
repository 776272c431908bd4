"""Sessions of ONNX Runtime: running them on batches, and what their nodes take and give."""

import copy
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

from .. import _core
from .._model.samples import Batch
from .._outputs import output_of


class Sessions:
    """A model's large tensors lie in `folder`, a file each, so a variant is only a small graph."""

    def __init__(self, folder: Path, threads: int | None) -> None:
        self.folder, self._threads, self._files = folder, threads or 0, 0

    def move_to_a_file(self, tensor: onnx.TensorProto) -> None:
        if len(tensor.raw_data) < 4096:  # shapes must stay in the graph
            return
        self._files += 1
        (self.folder / str(self._files)).write_bytes(tensor.raw_data)
        onnx.external_data_helper.set_external_data(tensor, str(self._files))
        tensor.ClearField("raw_data")

    def open(self, model: onnx.ModelProto, profiles: bool = False) -> ort.InferenceSession:
        options = ort.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.log_severity_level = 4  # errors come as exceptions
        options.enable_profiling = profiles
        options.profile_file_prefix = str(self.folder / "profile")
        # The idle threads of one session would take the processor from the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(self.folder)
        )
        return ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def node_times(self, model: onnx.ModelProto, batches: Sequence[Batch]) -> dict[str, float]:
        """The least milliseconds of each, by the name that the runtime has given it."""
        session = self.open(model, profiles=True)
        for batch in batches:
            run(session, batch)
        file = Path(session.end_profiling())
        times: dict[str, float] = {}
        for event in json.loads(file.read_bytes()):
            if (name := event["name"].removesuffix("_kernel_time")) != event["name"]:
                times[name] = min(times.get(name, np.inf), event["dur"] / 1000)
        file.unlink()
        return times

    def ranges(
        self, model: onnx.ModelProto, names: Sequence[str], batches: Sequence[Batch]
    ) -> dict[str, tuple[float, float]]:
        model = copy.deepcopy(model)
        given = {each.name for each in model.graph.output}
        model.graph.output.extend(onnx.ValueInfoProto(name=x) for x in names if x not in given)
        session = self.open(model)
        found = dict.fromkeys(names, (0.0, 0.0))
        for batch in batches:
            for name, values in zip(names, session.run(names, feed(session, batch)), strict=True):
                low, high = found[name]
                found[name] = min(low, float(values.min())), max(high, float(values.max()))
        return found


def feed(session: ort.InferenceSession, batch: Batch) -> dict[str, Any]:
    needed = [each.name for each in session.get_inputs()]
    given = batch.inputs
    named = given if isinstance(given, Mapping) else dict(zip(needed, given, strict=False))
    if missing := [name for name in needed if name not in named]:
        raise _core.Error(f"the samples have no array for the input {missing[0]!r}")
    return {name: output_of(named[name]).values for name in needed}


def run(session: ort.InferenceSession, batch: Batch) -> Any:
    """An array if the model has one output, and else a list of them."""
    outputs = session.run(None, feed(session, batch))
    return outputs[0] if len(outputs) == 1 else outputs
