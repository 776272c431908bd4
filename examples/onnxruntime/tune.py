"""Finds the fastest form of a transformer on ONNX Runtime that keeps its outputs' direction."""

import argparse
import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import pleach
from job import Config, Job
from rewrite import Variants
from samples import Samples


def search(job: Job, held_out: Samples, cosine: float, **options: Any) -> pleach.Result:
    return pleach.tune(
        job.measure,
        job.space,
        metric="ms",
        accuracy=pleach.Accuracy(
            "cosine", tolerance=1 - cosine, held_out=lambda config: job.cosine_on(held_out, config)
        ),
        **options,
    )


def write_result(job: Job, best: Config, folder: Path) -> None:
    job.variants.save(best, folder / "model.onnx")
    settings = {
        "intra_op_num_threads": best["threads"],
        "batch": best["batch"],
        "fusion": best["fusion"],
        "weights": {name: best[site] for site, all in job.variants.sites.items() for name in all},
    }
    (folder / "session.json").write_text(json.dumps(settings, indent=2) + "\n")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("model", type=Path, help="an .onnx file in fp32")
    parser.add_argument("samples", type=Path, help="an .npz file with an array for each input")
    parser.add_argument("held_out", type=Path, help="the same with other samples")
    parser.add_argument("--dir", type=Path, required=True, help="for the results; it resumes")
    parser.add_argument("--cosine", type=float, default=0.998, help="the least mean cosine to fp32")
    parser.add_argument("--seconds", type=float, default=480, help="for the search")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="at most")
    parser.add_argument("--seed", type=int, default=0, help="of the search")
    parser.add_argument("--tradeoff", action="store_true", help="also try other cosines")
    arguments = parser.parse_args()
    if not 0 < arguments.cosine < 1 or arguments.threads < 1:
        parser.error("--cosine must be between 0 and 1, and --threads at least 1")
    if (arguments.dir / "model.onnx").resolve() == arguments.model.resolve():
        parser.error("--dir holds the model, which the tuned one would overwrite")
    return arguments


def claim(folder: Path, files: list[Path]) -> None:
    """pleach cannot see what a function reads, so a folder remembers its input files."""
    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    record = folder / "inputs.sha256"
    if record.exists() and record.read_text().split() != digests:
        raise ValueError(
            f"{folder} was begun with another model or other samples; name a new --dir"
        )
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text("\n".join(digests) + "\n")


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="pleach-weights-") as weights:
        variants = Variants(arguments.model, Path(weights))
        job = Job(variants, Samples(arguments.samples), arguments.threads)
        held_out = Samples(arguments.held_out)
        job.cosine_on(held_out, job.plain)  # a wrong file should fail now, not at the first keep
        claim(arguments.dir, [arguments.model, arguments.samples, arguments.held_out])
        found = search(
            job,
            held_out,
            arguments.cosine,
            max_time_s=arguments.seconds,
            seed=arguments.seed,
            dir=arguments.dir,
            tradeoff=arguments.tradeoff,
        )
        print(found)
        if found.best is None:
            sys.exit(1)
        write_result(job, found.best, arguments.dir)
        print(f"cosine    {job.cosine_on(held_out, found.best):.5f} on the held-out samples")
        for point in found.tradeoff:
            print(
                f"trade-off {point.speedup.value:.2f}x at a cosine of {point.metrics['cosine']:.5f}"
            )
        print(f"apply     model.onnx and session.json in {arguments.dir}")
        print(f"see       {found.report(arguments.dir / 'report.html')}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, pleach.Error) as error:
        sys.exit(f"error: {error}")
