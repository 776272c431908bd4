"""What there is to choose for a model on ONNX Runtime, and how one choice is measured."""

import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import onnxruntime as ort
from forms import FORMS, Array
from rewrite import Variants
from samples import Samples, mean_cosine

Config = Mapping[str, Any]

LOADED_SESSIONS = 4  # the best so far, the baseline and two rivals


def session_options(config: Config) -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.intra_op_num_threads = config["threads"]
    # The idle threads of one session would take the processor from the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


class Job:
    """`plain` is the model as it came, a sample at a time."""

    def __init__(self, variants: Variants, samples: Samples, threads: int) -> None:
        self.variants = variants
        self.samples = samples
        powers = [2**k for k in range(11)]
        self.space: dict[str, list[Any]] = {
            "batch": [n for n in powers if n <= samples.count],
            "threads": [threads, *(n for n in reversed(powers) if n < threads)],
            "fusion": variants.fusions,
            **{site: ["fp32", *FORMS] for site in variants.sites},
        }
        self.plain = {name: values[0] for name, values in self.space.items()}
        self._loaded = lru_cache(LOADED_SESSIONS)(self._load)
        self._reference = lru_cache(None)(lambda samples: self._embed(self.plain, samples))
        self._reference(samples)

    def measure(self, config: Config) -> dict[str, float]:
        """One pass over the samples. Loading is not timed."""
        session = self.session(config)
        start = time.perf_counter()
        vectors = self.samples.embed(session, config["batch"])
        ms = 1000 * (time.perf_counter() - start)
        return {"ms": ms, "cosine": mean_cosine(vectors, self._reference(self.samples))}

    def cosine_on(self, other: Samples, config: Config) -> float:
        return mean_cosine(self._embed(config, other), self._reference(other))

    def session(self, config: Config) -> ort.InferenceSession:
        return self._loaded(frozenset(item for item in config.items() if item[0] != "batch"))

    def _embed(self, config: Config, samples: Samples) -> Array:
        return samples.embed(self.session(config), config["batch"])

    def _load(self, items: frozenset[tuple[str, Any]]) -> ort.InferenceSession:
        config = dict(items)
        options = session_options(config)
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(self.variants.folder)
        )
        graph = self.variants.model(config).SerializeToString()
        return ort.InferenceSession(graph, options, ["CPUExecutionProvider"])
