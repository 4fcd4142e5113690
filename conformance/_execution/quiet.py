"""Collects what PyTensor warns and logs, in place of printing it."""

import logging
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from conformance._data.observation import FailedRewrite, Failure

# How PyTensor's log begins, for a rewrite of one node and for one of the whole graph.
_BEFORE_A_FAILED_REWRITE = ("Rewrite failure due to: ", "SequentialGraphRewriter apply ")


def rewrites_failing_in(log: Iterable[str]) -> list[str]:
    """Their names, from lines of PyTensor's log."""
    return [
        re.sub(r" at 0x[0-9a-f]+", "", line.partition(opening)[2])
        for line in log
        for opening in _BEFORE_A_FAILED_REWRITE
        if opening in line
    ]


@contextmanager
def quietly() -> Iterator[None]:
    with collecting_warnings([]), collecting_failed_rewrites([]):
        yield


@contextmanager
def collecting_warnings(messages: list[str]) -> Iterator[None]:
    def show(message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, UserWarning) and "link to a BLAS" not in str(message):
            messages.append(str(message))

    with warnings.catch_warnings(action="always"), np.errstate(all="ignore"):
        warnings.showwarning = show
        yield


@contextmanager
def collecting_failed_rewrites(failed: list[FailedRewrite]) -> Iterator[None]:
    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # PyTensor logs while it handles the exception.
            if error := sys.exception():
                names = rewrites_failing_in(record.getMessage().splitlines()[:1])
                failed.extend(FailedRewrite(name, Failure.of(error)) for name in names)

    logger, collector = logging.getLogger("pytensor"), Collector(logging.ERROR)
    logger.addHandler(collector)
    try:
        yield
    finally:
        logger.removeHandler(collector)
