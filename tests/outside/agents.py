"""Checks against real outside programs. run.sh runs them.

usage: agents.py llama|openevolve PLEACH FOLDER
"""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/study"
pleach, folder = Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve()
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
url = f"http://127.0.0.1:{port}/v1"


def run(*command):
    subprocess.run(command, cwd=folder, check=True)


def write(name, document):
    (folder / name).write_text(document if isinstance(document, str) else json.dumps(document))


@contextlib.contextmanager
def serving(*command):
    with open(folder / "server.log", "w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while server.poll() is None:
            try:
                opener.open(f"http://127.0.0.1:{port}/health")
                break
            except OSError as problem:
                if getattr(problem, "code", 503) != 503:
                    break
                time.sleep(0.2)
        yield
    finally:
        server.terminate()
        server.wait()


def llama():
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    spec = json.loads(re.sub(r"(?m)^//.*", "", (folder / "agents.json").read_text()))
    spec["model"]["url"] = url
    write("agents.json", spec | {"workers": 2})
    with serving(
        "llama-server", "--host", "127.0.0.1", "--port", str(port), "-c", "8192", "-np", "1"
    ):
        run(pleach, "tune", "agents.json", "--dir", "campaign")


def openevolve():
    """OpenEvolve's own model is a script here. What is real is the checkpoint that it writes."""
    sums = ["sum(range(n))", "n * (n - 1) // 2", "n * n // 2", "sum(i for i in range(n))"]
    programs = [f"def total(n):\n    return {s}\n" for s in sums]
    (folder / "task").mkdir()
    write("task/program.py", "def total(n):\n    return sum([i for i in range(n)])\n")
    write(
        "task/evaluator.py",
        "import runpy, timeit\n"
        "def evaluate(path):\n"
        "    total = runpy.run_path(path)['total']\n"
        "    if total(99) != 4851:\n"
        "        return {'combined_score': 0.0, 'error': 'wrong sum'}\n"
        "    return {'combined_score': 1 / timeit.timeit(lambda: total(9999), number=20)}\n",
    )
    texts = [f"```python\n{p}```" for p in programs]
    answers = [[200, {}, {"choices": [{"message": {"content": t}}]}] for t in texts]
    write("script.json", answers * 20)
    llm = {"api_base": url, "api_key": "none", "models": [{"name": "script"}]}
    write("config.yaml", {"llm": llm, "checkpoint_interval": 4, "diff_based_evolution": False})
    adapter = ["python3", str(EXAMPLE / "openevolve_adapter.py"), "evaluator.py", "program.py"]
    workload = {
        "source": {"folder": "task", "editable": ["program.py"]},
        "sandbox": {"read": [str(EXAMPLE)]},
        "build": ["python3", "-m", "py_compile", "program.py"],
        "check": adapter,
        "measure": adapter,
        "metric": {"name": "combined_score", "goal": "max"},
    }
    study = {
        "trajectories": {"evolved": {"workload": workload, "from": "evolved", "programs": 2}},
        "models": {"script": {"url": url, "name": "script"}},
        "tools": {"debugger": {}, "profiler": {}},
        "samples": 1,
    }
    write("study.json", study)
    with serving(sys.executable, ROOT / "tests/support/chat_stand_in.py", str(port)):
        program = Path(sys.executable).with_name("openevolve-run")
        arguments = "task/program.py task/evaluator.py -c config.yaml -o evolved -i 8 -l ERROR"
        run(program, *arguments.split())
        run(pleach, "trajectory", "evolved")
        run(pleach, "study", "study.json", "--dir", "study")


shutil.rmtree(folder, ignore_errors=True)
folder.mkdir(parents=True)
{"llama": llama, "openevolve": openevolve}[sys.argv[1]]()
