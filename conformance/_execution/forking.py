"""Runs a call that may corrupt the heap in a copy of the worker, which so keeps its compiled code."""

import os
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing import Pipe
from pathlib import Path
from typing import NoReturn, TypeVar

_Result = TypeVar("_Result")


def can_fork() -> bool:
    """A copy has one thread, and would wait for ever on the others. JAX and MLX start several."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1


def in_a_copy(call: Callable[[], _Result]) -> _Result:
    """If the copy dies, this process dies in the same way, so that a crash is told as any other."""
    ours, theirs = Pipe(duplex=False)
    if not (copy := os.fork()):
        try:
            theirs.send(call())
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    theirs.close()
    try:
        result: _Result = ours.recv()
    except EOFError:
        _die_like(os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1]))
    os.waitpid(copy, 0)
    return result


def _die_like(status: int) -> NoReturn:
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)
