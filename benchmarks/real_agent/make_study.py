"""Writes a study in which a real model chooses which of a kernel's four functions to rewrite.

usage: make_study.py FOLDER URL
"""

import json
import sys
from pathlib import Path

import steps

PLANNER = (
    "You help with a C program. Exactly one of its functions is broken or slow. "
    "Say which function to rewrite."
)


def trajectory(kernel: str) -> dict[str, object]:
    task = f"Choose one function to rewrite: {', '.join(steps.KERNELS[kernel])}."
    workload = {
        "source": {"folder": f"{kernel}/source", "editable": ["kernel.c"], "task": task},
        "sandbox": True,
        "build": ["make", "-s"],
        "outputs": ["./harness", "outputs"],
        "measure": ["./harness", "time"],
        "profile": ["./harness", "profile"],
        "metric": {"name": "ms"},
        "protected": ["harness.c", "Makefile"],
    }
    return {"workload": workload, "from": f"{kernel}/programs", "programs": 12}


def main(folder: Path, url: str) -> None:
    for kernel in steps.KERNELS:
        steps.write_kernel(kernel, folder / kernel)
    # The grammar holds the model to the form of an answer. Any function of any kernel fits it.
    names = " | ".join(f'"{name}"' for name in steps.STEPS)
    grammar = f'root ::= "The function to rewrite is `" ({names}) "`."'
    model = {"url": url, "name": "SmolLM2-360M-Instruct", "max_tokens": 24, "temperature": 0}
    study = {
        "trajectories": {kernel: trajectory(kernel) for kernel in steps.KERNELS},
        "models": {"smol": model | {"extra": {"grammar": grammar}}},
        "coder": {"command": ["python3", "-SIB", steps.__file__]},
        "tools": {"debugger": {}, "analyzer": {"compiler": ["cc", "-O3"]}, "profiler": {}},
        "prompts": {"planner": PLANNER},
        "samples": 1,
        "fast": 2,
        "against_parent": True,
        "workers": 1,
    }
    (folder / "choices.json").write_text(json.dumps(study, indent=2))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
