"""Timing several sessions fairly on a shared machine."""

import random
import statistics
import time

from onnxruntime import InferenceSession
from samples import Samples

Answer = tuple[InferenceSession, int]  # and its batch


def time_by_turns(answers: list[Answer], samples: Samples, rounds: int) -> list[float]:
    """The lower quartile of each answer's seconds, which a shared machine's slow spells spare."""
    times: list[list[float]] = [[] for _ in answers]
    for turn in range(rounds):
        for i in random.Random(turn).sample(range(len(answers)), len(answers)):
            start = time.perf_counter()
            samples.embed(*answers[i])
            times[i].append(time.perf_counter() - start)
    return [statistics.quantiles(each, method="inclusive")[0] for each in times]
