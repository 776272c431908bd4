"""The command `pleach onnx`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

import onnx

from .. import _core
from . import tune

LARGEST_PROTOBUF = 2e9


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "pleach onnx", description="Makes an ONNX model faster at a fixed accuracy."
    )
    parser.add_argument("model", type=Path, help="an .onnx file in fp32")
    parser.add_argument("samples", type=Path, help="an .npz file with an array for each input")
    parser.add_argument("--out", type=Path, required=True, help="a new file, for the tuned model")
    parser.add_argument("--tolerance", type=float, help="the outputs' relative error (0.05)")
    parser.add_argument("--max-time-s", type=float, help="for all of it (300)")
    parser.add_argument("--batch", type=int, default=8, help="samples in one call (8)")
    parser.add_argument("--threads", type=int, help="by default, ONNX Runtime chooses")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--dir", type=Path, help="the run's folder; the same command resumes it")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    return parser.parse_args()


def save(model: onnx.ModelProto, file: Path) -> None:
    is_large = sum(len(tensor.raw_data) for tensor in model.graph.initializer) > LARGEST_PROTOBUF
    onnx.save(model, file, save_as_external_data=is_large, location=f"{file.name}.data")


def main() -> int:
    options = vars(parse_arguments())
    out, as_json = options.pop("out"), options.pop("json")
    try:
        if out.exists() or not out.parent.is_dir():
            raise _core.Error(
                f"{out}: --out must be a new file, in a folder that exists. "
                "With the same --dir and another --out, a finished run goes on"
            )
        found = tune(**options)
        if found.stop != "cancelled":  # so that the same command can go on
            save(found.model, out)
    except (
        Exception
    ) as problem:  # ONNX Runtime's own, for inputs that do not fit, are no ValueError
        print(f"pleach: {problem}", file=sys.stderr)
        return 2
    document = {
        "best": found.best,
        "speedup": found.speedup and asdict(found.speedup),
        "loss": asdict(found.loss),
        **{key: getattr(found, key) for key in ("confirmed", "notes", "stop")},
        "model": str(out) if out.exists() else None,
    }
    print(json.dumps(document) if as_json else f"{found}model     {document['model']}")
    return 0
