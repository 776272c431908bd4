import os
import signal

import pytest

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def ctrl_c_as_at_a_terminal():
    """A shell's background job starts with SIGINT ignored, and Python then leaves it so."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)
