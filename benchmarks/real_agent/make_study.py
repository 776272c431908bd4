"""Writes the study of a large language model's plans into FOLDER, with its stored replies.

usage: make_study.py FOLDER

Then `pleach study FOLDER/study.json --dir FOLDER/run` builds, checks and times every program that
the model wrote. For a model of your own, change "name" in study.json, and send what it asks for.
"""

import json
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
MAKEFILE = """override CFLAGS += -O3 -fno-math-errno
harness: harness.o kernel.o
\t$(CC) $(LDFLAGS) -o $@ $^ -lm
"""


def write_kernel(kernel: Path, folder: Path) -> None:
    """Leaves source/, which is right and slow, and programs/: that, and one for each fault."""
    code = (kernel / "kernel.c").read_text()
    files = {
        "source/kernel.c": code,
        "source/harness.c": (kernel / "harness.c").read_text(),
        "source/Makefile": MAKEFILE,
        "programs/correct.c": code,
    }
    for name, fault in json.loads((kernel / "faults.json").read_text()).items():
        files[f"programs/{name}.c"] = code.replace(fault["old"], fault["new"])
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def trajectory(name: str) -> dict[str, object]:
    task = (
        f"Make this {name} correct on the inputs of its benchmark, and faster there on one core. "
        "This step may make at most two changes, each of which mends one defect or speeds up one "
        "function. Everything else must stay as it is."
    )
    workload = {
        "source": {"folder": f"{name}/source", "editable": ["kernel.c"], "task": task},
        "build": ["make", "-s"],
        "outputs": ["./harness", "outputs"],
        "measure": ["./harness", "time"],
        "profile": ["./harness", "profile"],
        "metric": {"name": "ms"},
        "protected": ["harness.c", "Makefile"],
        "timeout_s": 20,
    }
    return {"workload": workload, "from": f"{name}/programs"}


def main(folder: Path) -> None:
    kernels = sorted((HERE / "kernels").iterdir())
    for kernel in kernels:
        write_kernel(kernel, folder / kernel.name)
    study = {
        "trajectories": {kernel.name: trajectory(kernel.name) for kernel in kernels},
        "models": {"large": {"batch": "replies", "name": "a large language model"}},
        "tools": {"debugger": {}, "analyzer": {"compiler": ["cc", "-O3"]}, "profiler": {}},
        "samples": 1,
        "seed": 1,
    }
    (folder / "study.json").write_text(json.dumps(study, indent=2))
    if (HERE / "replies").exists():
        shutil.copytree(HERE / "replies", folder / "replies", dirs_exist_ok=True)
    # A profile differs from run to run, and the replies answer the reports that the model saw.
    if (HERE / "reports.jsonl").exists() and not (folder / "run").exists():
        (folder / "run").mkdir()
        shutil.copy(HERE / "reports.jsonl", folder / "run/frozen.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
