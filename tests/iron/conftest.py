import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STAND_IN = ROOT / "tests/iron/stand_in"
PROGRAM = os.environ.get("PLEACH_XDNA2", str(ROOT / "build/pleach-xdna2"))

sys.path.insert(0, str(STAND_IN))
# A design's Makefile calls python3, which must be the one that has numpy.
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of CI; `./dev iron` runs it")


def xdna2(*arguments):
    """Returns the exit status, and the JSON or else the error."""
    command = [PROGRAM, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr if done.returncode == 2 else json.loads(done.stdout)


class Design:
    def __init__(self, folder, kernel, shape, *more):
        self.folder = folder
        status, self.plan = xdna2(
            "export", "--kernel", kernel, "--shape", shape, "--out", folder, *more
        )
        assert status == 0, self.plan

    def edit(self, right, wrong, file="design.py"):
        text = (self.folder / file).read_text()
        assert right in text
        (self.folder / file).write_text(text.replace(right, wrong))

    def check(self, device=STAND_IN / "device.json"):
        status, found = xdna2("check", self.folder, "--device", device)
        assert status == (0 if found["pass"] else 1)
        return found


@pytest.fixture
def export(tmp_path):
    return lambda *arguments: Design(tmp_path / "design", *arguments)
