"""Finds the types of weights with which llama.cpp generates fastest, within a loss of accuracy."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import numpy.typing as npt
import pleach
from llama_cpp import Llama
from mixtures import TYPES, Mixtures

Config = Mapping[str, str]

# From the Python Software Foundation's language reference, which Python carries.
TEXTS = {"own": topics["execmodel"], "held_out": topics["exceptions"]}
SCORED_TOKENS = 384
TIMED_TOKENS = 24
LOADED_MODELS = 4  # the best so far, the baseline and two rivals
ROUNDS = 31


class Job:
    def __init__(self, model: Path, scratch: Path, threads: int) -> None:
        self.mixtures = Mixtures(model)
        self._scratch = scratch
        self._threads = threads
        self._loaded = lru_cache(LOADED_MODELS)(self._load)
        original = self._open(model)
        self._tokens = {
            name: original.tokenize(" ".join(text.split()).encode())[:SCORED_TOKENS]
            for name, text in TEXTS.items()
        }
        self._reference = {name: self._log_probabilities(original, name) for name in TEXTS}

    def measure(self, config: Config) -> float:
        """Milliseconds for each token, fed one at a time as in generation."""
        llama = self._loaded(frozenset(config.items()))
        llama.reset()
        start = time.perf_counter()
        for token in self._tokens["own"][:TIMED_TOKENS]:
            llama.eval([token])
        return 1000 * (time.perf_counter() - start) / TIMED_TOKENS

    def divergence(self, config: Config, text: str) -> float:
        """The mean Kullback-Leibler divergence from the original's next-token probabilities."""
        reference = self._reference[text]
        own = self._log_probabilities(self._loaded(frozenset(config.items())), text)
        return float((np.exp(reference) * (reference - own)).sum(axis=1).mean())

    def _log_probabilities(self, llama: Llama, text: str) -> npt.NDArray[np.float32]:
        llama.reset()
        llama.eval(self._tokens[text])
        logits = np.array(llama.scores[: llama.n_tokens], np.float32)
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits

    def _load(self, config: frozenset[tuple[str, str]]) -> Llama:
        file = self._scratch / "mixture.gguf"
        self.mixtures.write(dict(config), file)
        return self._open(file)

    def _open(self, file: Path) -> Llama:
        return Llama(
            str(file),
            n_ctx=SCORED_TOKENS,
            n_threads=self._threads,
            n_threads_batch=self._threads,
            logits_all=True,
            use_mmap=False,  # the next mixture overwrites the file
            verbose=False,
        )


def print_table(job: Job, rows: Mapping[str, Config]) -> None:
    """Times the rows by turns, against the first."""
    rounds = [[job.measure(config) for config in rows.values()] for _ in range(ROUNDS)]
    for i, (name, config) in enumerate(rows.items()):
        speedup = statistics.median(ms[0] / ms[i] for ms in rounds)
        divergence = job.divergence(config, "held_out")
        print(f"{name:9} {speedup:.2f}x, measured; held-out divergence {divergence:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("model", type=Path, help="a GGUF file in 16 or 32 bits")
    parser.add_argument("--out", type=Path, required=True, help="a new GGUF file, for the answer")
    parser.add_argument("--divergence", type=float, default=0.1, help="allowed beyond q8_0's")
    parser.add_argument("--seconds", type=float, default=480, help="for the search")
    parser.add_argument("--threads", type=int, default=1, help="of llama.cpp")
    arguments = parser.parse_args()
    if not arguments.model.is_file():
        parser.error(f"{arguments.model} is not a file")
    if arguments.out.exists() or not arguments.out.parent.is_dir():
        parser.error(f"--out is {arguments.out}, but must be a new file in a folder that exists")

    with tempfile.TemporaryDirectory(prefix="pleach-gguf-") as scratch:
        job = Job(arguments.model, Path(scratch), arguments.threads)
        uniform = {kind: dict.fromkeys(job.mixtures.sites, kind) for kind in TYPES}
        found = pleach.tune(
            job.measure,
            dict.fromkeys(job.mixtures.sites, TYPES),
            metric="ms",
            accuracy=pleach.Accuracy(
                lambda config: job.divergence(config, "own"),
                tolerance=arguments.divergence,
                goal="min",
                held_out=lambda config: job.divergence(config, "held_out"),
            ),
            start=[uniform[kind] for kind in TYPES[1:]],
            max_time_s=arguments.seconds,
        )
        print(found)
        if found.best is not None:
            job.mixtures.write(found.best, arguments.out)
            print_table(job, {**uniform, "tuned": found.best})


if __name__ == "__main__":
    main()
