"""What a watched program reports. Imports no PyTensor, which the program must be the first to import."""

import mmap
import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

from conformance._data.files import write_whole
from conformance._data.graph import Sample
from conformance._data.observation import Compiled, Outcome
from conformance._data.row import Row
from conformance._data.status import REFERENCE, Purpose, Role

# Tells this run of the program from any other, and is the same in all its processes.
RUN_VARIABLE = "PYTENSOR_CONFORMANCE_RUN"


@dataclass(frozen=True)
class Instructions:
    """For each process of the program."""

    # `module:name` of a subclass of `Plugin`.
    plugin: str
    # False for a test suite, whose graphs are only recorded.
    judges: bool = True
    # By backend: the imitations of known faults to try on a wrong answer.
    imitations: Mapping[str, list[str]] = field(default_factory=dict)
    # The judgements that killed an earlier run of the program.
    skipped: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Occasion:
    """One step of the program that gets a verdict of its own, such as a call of a sampler."""

    key: int
    line: str
    purpose: Purpose
    # It is this line's first, second, and so on.
    number: int

    @property
    def is_search(self) -> bool:
        """Then the calls are at points that a sampler tries, perhaps far from its result."""
        return self.purpose == "posterior"

    def named(self, sample: str) -> str:
        return sample if self.number == 1 else f"{'fit' if self.is_search else 'run'}_{self.number}:{sample}"


@dataclass(frozen=True)
class CapturedFunction:
    key: int
    # The line of the program that compiled it.
    line: str
    # A recipe; or why there is none; or the Failure with which building it ended.
    recipe: Any
    # PyTensor's settings when it was compiled, where they are not the defaults.
    settings: dict[str, str]
    # Of a graph derived from a function: what it is, such as "gradient".
    part: str = ""
    occasion: Occasion | None = None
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

    def place(self, occasion: Occasion | None = None) -> str:
        return ":".join(filter(None, (occasion.line if occasion else self.line, self.part)))

    @property
    def is_the_programs_own(self) -> bool:
        """Not so for what a library always runs in Python, such as an initial point."""
        return self.only_on == () or (self.backend is not None and self.only_on != ("py",))


@dataclass(frozen=True)
class CapturedCall:
    """Written before the call if it can be, since that may never return."""

    token: int
    sample: Sample
    # Counted within the process. Zero for what the program's own function was not seen to get.
    number: int


@dataclass(frozen=True)
class Returned:
    """A second one for the same token is a later call with the same inputs."""

    token: int
    outcome: Outcome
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
class Linked:
    """Sent only where compiling failed, or skipped a rewrite."""

    key: int
    compiled: Compiled


@dataclass(frozen=True)
class Gap:
    """Something that the program did and that is not checked."""

    message: str
    # A run with such a gap cannot pass.
    fatal: bool = False


@dataclass(frozen=True)
class Owed:
    """A line needs rows that only the program's process can make. It is unverified until they are `Paid`."""

    token: tuple[int, int]
    line: str
    purpose: Purpose | None
    role: Role

    def row(self, reason: str) -> Row:
        """Stands in for those that were not made."""
        return Row(
            f"{self.line}:variables",
            REFERENCE,
            "inconclusive",
            message=reason,
            matched_by_signature=True,
            for_all_backends=True,
            roles=[self.role],
            unverified={self.role: reason},
            line=self.line,
            purpose=self.purpose,
        )


@dataclass(frozen=True)
class Paid:
    token: tuple[int, int]


@dataclass(frozen=True)
class JudgedGraph:
    key: int
    occasion: Occasion | None
    samples: frozenset[str]
    row: Row


@dataclass(frozen=True)
class JudgeStarted:
    token: int
    name: str
    # If the process dies now, it takes with it something that no other process can do.
    is_needed: bool


@dataclass(frozen=True)
class Ended:
    # How the program ended, unless it ended well.
    problem: str | None


# A row by itself is a plug-in's, such as that of a model's variable.
Record = (
    Occasion
    | CapturedFunction
    | CallCount
    | Derived
    | Linked
    | Gap
    | Owed
    | Paid
    | JudgedGraph
    | Row
    | JudgeStarted
    | Ended
)


class Doing(IntEnum):
    OTHER = 0
    COMPILING = 1
    CALLING = 2
    SAMPLING = 3
    JUDGING = 4


class Activity:
    """What the program is doing now, and to which key. It is kept in a file, which outlives a crash."""

    _FORM = struct.Struct("BQ")

    def __init__(self, path: Path, process: int | None = None) -> None:
        """Only `process` writes to it."""
        self._path, self._process = path, process
        self._memory: mmap.mmap | None = None
        self.current = Doing.OTHER, 0

    @property
    def is_the_programs(self) -> bool:
        """False in a child process."""
        return os.getpid() == self._process

    def set(self, doing: Doing, key: int = 0) -> None:
        """Twice in each call of a function, so it makes no write to the file."""
        self.current = doing, key
        if self.is_the_programs:
            if self._memory is None:
                write_whole(self._path, bytes(self._FORM.size))
                with self._path.open("r+b") as file:
                    self._memory = mmap.mmap(file.fileno(), 0)
            self._FORM.pack_into(self._memory, 0, doing, key)

    def read(self) -> tuple[Doing, int]:
        doing, key = self._FORM.unpack(self._path.read_bytes()) if self._path.exists() else (0, 0)
        return Doing(doing), key
