"""How often `pleach compare` errs on a busy machine: on a real program against itself, and against
a copy that does 5% more work. Each core has a comparison, and a noisy neighbour runs beside them.

usage: verdicts.py PLEACH [--same N] [--slower N] [--at-once N]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

# zlib on text of its own making. With 21 passes for 20, the last one's result is thrown away.
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zlib.h>
int main(int count, char** v) {
  static unsigned char text[8000], packed[9000];
  unsigned long checksum = 0;
  struct timespec start, end;
  srand48(atol(v[1]));
  for (int i = 0; i < 8000; ++i) text[i] = "etaoin shrdlu"[lrand48() % 13];
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int pass = 0; pass < PASSES; ++pass) {
    unsigned long size = sizeof packed;
    text[pass] ^= 1;
    compress(packed, &size, text, sizeof text);
    if (pass < 20) checksum = crc32(checksum, packed, size);
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("{\"ms\": %f, \"checksum\": %lu}\n",
         (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6, checksum);
}
"""
SPEC = {
    "source": {"folder": "20", "editable": ["main.c"]},
    "build": ["cc", "-O2", "main.c", "-lz", "-o", "main"],
    "measure": ["./main", "{seed}"],
    "metric": {"name": "ms"},
}
# It copies memory and sleeps by turns, for random times.
NEIGHBOUR = """
import random, time
block = bytearray(16 << 20)
while True:
    until = time.monotonic() + random.expovariate(5)
    while time.monotonic() < until:
        bytes(block)
    time.sleep(random.expovariate(5))
"""


def compared(pleach: Path, folder: Path, passes: int, seed: int) -> dict[str, Any]:
    spec = folder / f"{passes}-{seed}.json"
    spec.write_text(json.dumps({**SPEC, "seed": seed}))
    start = time.monotonic()
    command = [str(pleach), "compare", spec.name, "20", str(passes), "--json"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if not ran.stdout:
        sys.exit(ran.stderr)
    return {**json.loads(ran.stdout), "seconds": time.monotonic() - start}


def report(title: str, found: list[dict[str, Any]], truth: float) -> None:
    speedups = [each["speedup"] for each in found if each["speedup"]]
    print(
        f"{title}: {dict(Counter(each['verdict'] for each in found))};",
        f"{sum(s['low'] <= truth <= s['high'] for s in speedups)} intervals hold {truth:.3f};",
        f"medians: speed-up {statistics.median(s['value'] for s in speedups):.3f},",
        f"{statistics.median(each['pairs'] for each in found):.0f} pairs,",
        f"{statistics.median(each['seconds'] for each in found):.0f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pleach", type=Path)
    parser.add_argument("--same", type=int, default=100)
    parser.add_argument("--slower", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=len(os.sched_getaffinity(0)))
    asked = parser.parse_args()
    pleach = asked.pleach.resolve()
    neighbour = subprocess.Popen([sys.executable, "-c", NEIGHBOUR])
    try:
        with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(asked.at_once) as pool:
            folder = Path(name)
            for passes in (20, 21):
                (folder / str(passes)).mkdir()
                (folder / str(passes) / "main.c").write_text(f"#define PASSES {passes}{PROGRAM}")
            for title, passes, count in [("5% more", 21, asked.slower), ("itself", 20, asked.same)]:
                if count > 0:
                    found = list(pool.map(partial(compared, pleach, folder, passes), range(count)))
                    report(title, found, 20 / passes)
    finally:
        neighbour.kill()
        neighbour.wait()


if __name__ == "__main__":
    main()
