"""Runs pleach and its peers on a model that examples/onnxruntime/fetch.py left, and times them.

Each search has one thread, and as many run at once as there are cores. Then all answers
are timed by turns, on an idle machine.
"""

import argparse
import json
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product, repeat
from pathlib import Path

import onnxruntime as ort
from job import Config, Job, session_options
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from rewrite import Variants
from samples import Samples, mean_cosine
from searchers import SEARCHERS, Task
from turns import Answer, time_by_turns

ROUNDS = 21


def open_job(folder: Path, weights: str) -> Job:
    return Job(Variants(folder / "model.onnx", Path(weights)), Samples(folder / "samples.npz"), 1)


def file_of(name: str, seed: int, arguments: argparse.Namespace) -> Path:
    folder: Path = arguments.folder
    return folder / f"{name}-{arguments.cosine}-{arguments.seconds:g}s-{seed}.json"


def answer_of(name: str, seed: int, arguments: argparse.Namespace) -> Config:
    file = file_of(name, seed, arguments)
    if not (arguments.resume and file.exists()):
        seconds = arguments.seconds
        if name == "pleach-short":
            seconds = json.loads(file_of("greedy", seed, arguments).read_text())["seconds"]
        with tempfile.TemporaryDirectory() as weights:
            held_out = Samples(arguments.folder / "held_out.npz")
            job = open_job(arguments.folder, weights)
            start = time.perf_counter()
            found = SEARCHERS[name](Task(job, held_out, arguments.cosine, seconds, seed))
            file.write_text(json.dumps({"best": found, "seconds": time.perf_counter() - start}))
    stored = json.loads(file.read_text())
    print(f"{name}, seed {seed}: {stored['seconds']:.0f} s", flush=True)
    config: Config = stored["best"]
    return config


def fastest(answers: list[Answer], samples: Samples) -> Answer:
    first = time_by_turns(answers, samples, 2)
    leaders = [answers[i] for i in sorted(range(len(answers)), key=first.__getitem__)[:4]]
    again = time_by_turns(leaders, samples, 7)
    return leaders[again.index(min(again))]


def quantised_by_the_runtime(job: Job, fusion: str) -> ort.InferenceSession:
    before, after = (job.variants.folder / name for name in ("fp32.onnx", "int8.onnx"))
    job.variants.save({**job.plain, "fusion": fusion}, before)
    types = {"DefaultTensorType": TensorProto.FLOAT}  # of fused operators' outputs
    quantize_dynamic(before, after, ["MatMul"], per_channel=True, extra_options=types)
    return ort.InferenceSession(after, session_options(job.plain))


def untuned_rows(job: Job, model: Path) -> dict[str, list[Answer]]:
    """The first is what all others are compared with."""
    options, batches = session_options(job.plain), job.space["batch"]
    fp32 = [job.session({**job.plain, "fusion": fusion}) for fusion in job.space["fusion"]]
    int8 = [quantised_by_the_runtime(job, fusion) for fusion in job.space["fusion"]]
    return {
        "best fp32": [fastest(list(product(fp32, batches)), job.samples)],
        "default, one batch": [(ort.InferenceSession(model, options), job.samples.count)],
        "quantize_dynamic": [fastest(list(product(int8, batches)), job.samples)],
    }


def print_table(rows: dict[str, list[Answer]], job: Job, folder: Path) -> None:
    answers = [answer for row in rows.values() for answer in row]
    times = time_by_turns(answers, job.samples, ROUNDS)
    speedups = (times[0] / seconds for seconds in times)
    sets = [Samples(folder / f"{name}.npz") for name in ("held_out", "unseen")]
    references = [samples.embed(*answers[0]) for samples in sets]
    print("| | Over the best fp32, measured | Each seed | Least cosine: held out | unseen |")
    print("|---|---|---|---|---|")
    for name, row in rows.items():
        own = [next(speedups) for _ in row]
        cosines = [
            min(mean_cosine(samples.embed(*answer), reference) for answer in row)
            for samples, reference in zip(sets, references, strict=True)
        ]
        each = " ".join(f"{x:.2f}" for x in own)
        cells = [name, f"{statistics.median(own):.2f}", each, *(f"{x:.5f}" for x in cosines)]
        print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--searchers", nargs="+", choices=SEARCHERS, default=list(SEARCHERS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=480)
    parser.add_argument("--cosine", type=float, default=0.998)
    parser.add_argument("--resume", action="store_true", help="take the answers that are stored")
    arguments = parser.parse_args()

    if "pleach-short" in arguments.searchers and "greedy" not in arguments.searchers:
        parser.error("pleach-short takes its time from greedy")

    seeds = range(1, arguments.seeds + 1)
    with ProcessPoolExecutor() as pool:
        answers = {
            name: list(pool.map(answer_of, repeat(name), seeds, repeat(arguments)))
            for name in SEARCHERS
            if name in arguments.searchers
        }
    with tempfile.TemporaryDirectory() as weights:
        job = open_job(arguments.folder, weights)
        rows = untuned_rows(job, arguments.folder / "model.onnx")
        for name, configs in answers.items():
            rows[name] = [(job.session(config), config["batch"]) for config in configs]
        print_table(rows, job, arguments.folder)


if __name__ == "__main__":
    main()
