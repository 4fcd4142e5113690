"""The plain data that workers send back."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

_MESSAGE_LIMIT = 700


@dataclass(frozen=True)
class Failure:
    kind: Literal["raised", "declined", "crash", "timeout", "skipped"]
    message: str

    @classmethod
    def of(cls, error: BaseException, declined: bool = False) -> "Failure":
        # What PyTensor appends blames an output node for any error of a JIT linker.
        text = re.split(r"\s*(?:Apply node that caused the error|HINT: )", str(error))[0]
        text = re.sub(r"\x1b\[[0-9;]*m| at 0x[0-9a-f]+", "", text)
        if type(error).__name__ == "CompileError":
            text = "\n".join(re.findall(r"error: .*", text)) or text
        text = "\n".join(line.rstrip() for line in text.splitlines() if line.strip())
        text = text.encode(errors="backslashreplace").decode()[:_MESSAGE_LIMIT]
        return cls("declined" if declined else "raised", f"{type(error).__name__}: {text}".removesuffix(": "))


@dataclass(frozen=True)
class Value:
    """One result. `array` is None for what has no numbers to compare, such as a generator."""

    array: np.ndarray | None
    # "dense", or the format of a sparse matrix.
    storage: str = "dense"


@dataclass
class Outcome:
    """What one sample gave."""

    values: list[Value] = field(default_factory=list)
    failure: Failure | None = None
    side_effects: list[str] = field(default_factory=list)
    # The results of the second call, where they are not those of the first.
    again: list[Value] | None = None
    # For a random graph, per result: one row per call, holding its size and its first elements.
    draws: list[np.ndarray] | None = None
    # The call returned where it must raise, in a worker that a bad index can corrupt.
    taints_worker: bool = False


@dataclass
class Compiled:
    failure: Failure | None = None
    reached: set[str] = field(default_factory=set)
    in_python: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    device: str | None = None
    has_float64: bool = True


@dataclass
class Observation:
    compiled: Compiled
    outcomes: dict[str, Outcome]


@dataclass(frozen=True)
class Promise:
    """What the graph declares of one result, and how it is computed."""

    label: str
    dtype: str | None
    shape: tuple[int | None, ...]
    storage: str = "dense"
    # The loosest kind of operation on the way to it, and the narrowest float (see the tolerance table).
    kind: str = "exact"
    precision: str = "float64"
    random: bool = False
    # Computed inside an inner graph, whose intermediates the referee cannot see.
    opaque: bool = False
    # At most one operation rounds, so no rewrite has anything to stabilise.
    direct: bool = False


@dataclass
class Description:
    failure: Failure | None = None
    text: str = ""
    input_names: list[str] = field(default_factory=list)
    promises: list[Promise] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)
    subject: list[str] = field(default_factory=list)
    signature: str = ""


@dataclass
class Opinion:
    """What the referee has to say of one sample."""

    unrewritten: Outcome
    intermediates_finite: bool = True
    # The same graph with each operation off by its tolerance; None where that made it raise.
    jittered: list[list[Value] | None] = field(default_factory=list)
    expected: list[Any] | None = None
    expectation_failure: Failure | None = None
    # Per gradient: central differences, and a bound on their error.
    differences: list[tuple[np.ndarray, np.ndarray]] | None = None


@dataclass
class Refereeing:
    description: Description
    opinions: dict[str, Opinion]
