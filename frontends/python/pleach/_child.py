"""Calls functions in a child process, so that a crash or a hang costs one call."""

import ctypes
import multiprocessing
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

PR_SET_PDEATHSIG = 1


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
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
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
    """It is forked, so the functions need not be importable. It stays up until a call fails."""

    def __init__(self, functions: Mapping[str, Callable[[Any], Any]]) -> None:
        self._functions = functions
        self._up: tuple[BaseProcess, Connection] | None = None

    @property
    def is_up(self) -> bool:
        return self._up is not None

    def call(self, name: str, argument: Any, timeout_s: float) -> Any:
        process, pipe = self._up or self._start()
        try:
            pipe.send((name, argument))
            if not pipe.poll(timeout_s):
                raise NoAnswer(f"no end within {timeout_s:g} s (timeout_s)")
            answer, trace = pipe.recv()
        except (EOFError, ConnectionError):
            process.join(5)
            self.stop()
            raise Died(process.exitcode or 0) from None
        except BaseException:
            self.stop()
            raise
        if trace is None:
            return answer
        self.stop()  # what it holds, such as a GPU's context, may be spoiled
        raise answer from InChild(trace)

    def stop(self) -> None:
        if self._up:
            (process, pipe), self._up = self._up, None
            process.kill()
            process.join()
            pipe.close()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=serve, args=(self._functions, theirs))
        process.start()
        theirs.close()
        self._up = (process, ours)
        return self._up
