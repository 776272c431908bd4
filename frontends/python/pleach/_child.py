"""Calls functions in a child process, so that a crash or a hang costs one call."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from typing import Any

# It ends its own process group once its input closes, as when the parent is killed.
WATCHDOG = ("/bin/sh", "-c", "read -r _; kill -s KILL 0")


class Died(RuntimeError):
    """The child process ended before it answered."""

    def __init__(self, status: int) -> None:
        self.signal = max(-status, 0)
        super().__init__(
            f"ended by signal {self.signal} ({signal.strsignal(self.signal)})"
            if self.signal
            else f"exit status {status}"
        )


class NoAnswer(TimeoutError):
    """The child process was ended, since it took too long."""


class InChild(Exception):
    """Holds the traceback of an exception in the child process, as that exception's cause."""


def portable(error: BaseException) -> Exception:
    try:
        if isinstance(copy := pickle.loads(pickle.dumps(error)), Exception):
            return copy
    except Exception:  # such as one that holds a lock, or has arguments of its own
        pass
    return RuntimeError(f"{type(error).__name__}: {error}")


def serve(functions: Mapping[str, Callable[[Any], Any]], pipe: Connection) -> None:
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may still print to the terminal
    while True:
        name, argument = pipe.recv()
        answer: tuple[Any, str | None]
        try:
            answer = (functions[name](argument), None)
        except BaseException as error:
            answer = (portable(error), traceback.format_exc())
        sys.stdout.flush()
        pipe.send(answer)


class Child:
    """It is forked, so the functions need not be importable. It stays up until a call fails.

    It has a process group of its own, so that whatever it has started ends with it.
    """

    def __init__(self, functions: Mapping[str, Callable[[Any], Any]]) -> None:
        self._functions = functions
        self._up: tuple[int, Connection, Connection] | None = None

    @property
    def is_up(self) -> bool:
        return self._up is not None

    def call(self, name: str, argument: Any, timeout_s: float) -> Any:
        pid, pipe, _ = self._up or self._start()
        try:
            pipe.send((name, argument))
            # A process that it has forked may hold the pipe open after it has died.
            until = time.monotonic() + timeout_s
            while not pipe.poll(min(0.1, timeout_s)):
                if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    raise EOFError
                if time.monotonic() > until:
                    raise NoAnswer(f"no end within {timeout_s:g} s (timeout_s)")
            answer, trace = pipe.recv()
        except (EOFError, ConnectionError):
            raise Died(self.stop()) from None
        except BaseException:
            self.stop()
            raise
        if trace is None:
            return answer
        self.stop()  # what it holds, such as a GPU's context, may be spoiled
        raise answer from InChild(trace)

    def stop(self) -> int:
        """Returns its exit status, or minus the signal that ended it."""
        if not self._up:
            return 0
        (pid, pipe, lifeline), self._up = self._up, None
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        pipe.close()
        lifeline.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _start(self) -> tuple[int, Connection, Connection]:
        ours, theirs = multiprocessing.Pipe()
        watched, lifeline = multiprocessing.Pipe(duplex=False)
        sys.stdout.flush()
        sys.stderr.flush()
        # Not a multiprocessing.Process, which a pool's worker may not start.
        if (pid := os.fork()) == 0:
            try:
                os.setpgid(0, 0)
                ours.close()
                lifeline.close()
                as_input = [(os.POSIX_SPAWN_DUP2, watched.fileno(), 0)]
                os.posix_spawn(WATCHDOG[0], WATCHDOG, {}, file_actions=as_input)
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                serve(self._functions, theirs)
            finally:
                os._exit(1)
        os.setpgid(pid, pid)  # whichever of the two comes first
        theirs.close()
        watched.close()
        self._up = (pid, ours, lifeline)
        return self._up
