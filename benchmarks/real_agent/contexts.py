"""Deals a batch of prompts to contexts of a model that has no API, and gathers its replies.

usage: contexts.py deal REQUESTS.jsonl FOLDER | gather FOLDER REPLIES.jsonl

A context is a folder with at most one prompt for each kernel, drawn at random. So it never sees two
versions of a program, and cannot find a fault by comparing them.
"""

import json
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

BYTES_PER_TOKEN = 2.5  # as in a study's dry run: no tokens were counted


def deal(requests: Path, folder: Path) -> None:
    by_kernel = defaultdict(list)
    for line in requests.read_text().splitlines():
        request = json.loads(line)
        prompt = "\n\n".join(message["content"] for message in request["body"]["messages"])
        (task,) = re.findall(r"^# Task\n(.*)", prompt, re.M)
        by_kernel[task].append((request["custom_id"], prompt))
    draw = random.Random(1)
    for _, prompts in sorted(by_kernel.items()):
        draw.shuffle(prompts)
        for place, (name, prompt) in enumerate(prompts):
            (context := folder / f"{place + 1:02}").mkdir(parents=True, exist_ok=True)
            (context / f"{name}.prompt").write_text(prompt)


def line_for(reply: Path) -> str:
    sizes = {"prompt_tokens": reply.with_suffix(".prompt"), "completion_tokens": reply}
    body = {
        "choices": [{"message": {"content": reply.read_text()}, "finish_reason": "stop"}],
        "usage": {key: round(file.stat().st_size / BYTES_PER_TOKEN) for key, file in sizes.items()},
    }
    response = {"status_code": 200, "body": body}
    return json.dumps({"custom_id": reply.stem, "context": reply.parent.name, "response": response})


def gather(folder: Path, replies: Path) -> None:
    replies.write_text("".join(line_for(each) + "\n" for each in sorted(folder.glob("*/*.reply"))))


if __name__ == "__main__":
    {"deal": deal, "gather": gather}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
