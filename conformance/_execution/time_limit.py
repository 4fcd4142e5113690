"""Cuts short one step of a search, which would otherwise cost its worker all that it has found."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from conformance._execution.cache.sign_of_life import give_sign_of_life


class OutOfTime(BaseException):
    """Not an `Exception`, which PyTensor would catch and go on."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Of CPU time, in the main thread."""

    def interrupt(*_: object) -> None:
        raise OutOfTime

    give_sign_of_life()
    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
