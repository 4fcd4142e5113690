"""What a watched program reports. Imports no PyTensor, which the program must be the first to import."""

import os
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from conformance._model.graph import Sample
from conformance._model.row import Row
from conformance._model.status import Purpose, Role


@dataclass(frozen=True)
class CapturedFunction:
    key: int
    # The line of the program, and for a graph derived from a function also what it is.
    place: str
    # A recipe; or why there is none; or the Failure with which building it ended.
    recipe: Any
    # PyTensor's settings when it was compiled, where they are not the defaults.
    settings: dict[str, str]
    line: str = ""
    purpose: Purpose | None = None
    # The backend on which the program itself runs it.
    backend: str | None = None
    # The backends on which it means anything besides the reference; None for all.
    only_on: tuple[str, ...] | None = None
    roles: tuple[Role | None, ...] = ()
    variables: tuple[str | None, ...] = ()
    of_log_density: bool = False
    # The key of the log-density whose terms these are. They are run only to explain a finding.
    terms_of: int | None = None
    # In a test suite: the test that compiled it, and a digest that its duplicates share.
    test: str | None = None
    structure: str | None = None


@dataclass(frozen=True)
class CapturedCall:
    key: int
    sample: Sample
    # Counted within the process. Zero for a point of the posterior.
    number: int


@dataclass(frozen=True)
class CallCount:
    key: int
    calls: int


@dataclass(frozen=True)
class Derived:
    """A function holds the gradient, or the rewritten graph, that has this key."""

    key: int
    function: int


@dataclass(frozen=True)
class CompileFailed:
    key: int


@dataclass(frozen=True)
class Gap:
    """Something that the program did and that is not checked."""

    message: str
    # A run with such a gap cannot pass.
    fatal: bool = False


@dataclass(frozen=True)
class JudgedVariable:
    """On one occasion, such as one call."""

    row: Row


Record = CapturedFunction | CapturedCall | CallCount | Derived | CompileFailed | Gap | JudgedVariable


class Doing(IntEnum):
    OTHER = 0
    COMPILING = 1
    CALLING = 2
    SAMPLING = 3


class Activity:
    """What the program is doing now. It is kept in a file, which outlives a crash."""

    def __init__(self, path: Path, process: int | None = None) -> None:
        """Only `process` writes to it."""
        self._path, self._process = path, process
        self._descriptor: int | None = None
        self.current = Doing.OTHER, 0

    @property
    def is_the_programs(self) -> bool:
        """False in a child process."""
        return os.getpid() == self._process

    def set(self, doing: Doing, key: int = 0) -> None:
        self.current = doing, key
        if self.is_the_programs:
            if self._descriptor is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT)
            os.pwrite(self._descriptor, bytes([doing]) + key.to_bytes(8), 0)

    def read(self) -> tuple[Doing, int]:
        content = self._path.read_bytes() if self._path.exists() else b""
        return (Doing(content[0]), int.from_bytes(content[1:])) if content else (Doing.OTHER, 0)
