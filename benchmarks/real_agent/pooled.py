"""Prints a study's episodes as one table for `pleach attribute`, with the kernels as its units.

usage: pooled.py RUN/episodes.jsonl

A study pools the tools' values over kernels itself. This table gives their interactions too.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

RUNGS = ["compiled", "pass", "fast"]


def main(episodes: Path) -> None:
    reached = defaultdict(list)
    for episode in map(json.loads, episodes.read_text().splitlines()):
        height = RUNGS.index(episode["rung"]) if episode["rung"] in RUNGS else -1
        for i, rung in enumerate(RUNGS):
            reached[rung, episode["kernel"], episode["coalition"] or "none"].append(height >= i)
    print("group,unit,coalition,value")
    for names, outcomes in reached.items():
        print(*names, 100 * statistics.fmean(outcomes), sep=",")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
