"""A worker whose time is 8 / `tile`, and whose `mode` says how it misbehaves."""

import json
import os
import sys
import time

with open("starts", "a") as starts:
    print(os.getpid(), file=starts)
print("loading the model")
for line in sys.stdin:
    config = json.loads(line)
    mode = config.get("mode")
    if mode == "dies":
        print("about to die", file=sys.stderr, flush=True)
        os.abort()
    if mode == "hangs":
        time.sleep(60)
    if mode == "quits":
        sys.exit()
    answer = {"ms": 8 / config["tile"], "cosine": 1 - config["tile"] / 1000}
    if mode == "sloppy":
        print("running... ", end="")
        answer["variance"] = float("nan")
    if mode == "twice":
        os.write(1, 2 * (json.dumps(answer) + "\n").encode())
        continue
    if mode == "python":
        print(answer, flush=True)
        continue
    print(json.dumps({"error": "no such kernel"} if mode == "refuses" else answer), flush=True)
