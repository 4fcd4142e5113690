"""The plain data that workers send back."""

import re
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from conformance._data.status import Effect, Link

_MESSAGE_LIMIT = 700
# Of a random graph. With fewer, only gross differences could show.
ENOUGH_CALLS = 200


@dataclass(frozen=True)
class Failure:
    kind: Literal["raised", "declined", "crash", "timeout", "skipped"]
    message: str
    # The class of the exception, where one was raised.
    exception: str = ""
    # Ids of the graphs that must have run before in the same process.
    needs: tuple[str, ...] = ()
    # Of a process that ended; negative for a signal.
    exit_status: int | None = None
    # Of a death that its sample alone does not cause: the graph's samples that ran before it.
    after_samples: tuple[str, ...] = ()
    # Of a refusal: the Op whose code refused, or those that share this code.
    declined_ops: tuple[str, ...] = ()

    @property
    def is_about_broadcasting(self) -> bool:
        """PyTensor forbids broadcasting that no type declares. Only its words tell this error from others."""
        return "Runtime broadcasting not allowed" in self.message.partition("\n")[0]

    @classmethod
    def of(cls, error: BaseException, declined: bool = False) -> "Failure":
        # What PyTensor appends blames an output node for any error of a JIT linker.
        text = re.split(r"\s*(?:Apply node that caused the error|HINT: )", str(error))[0]
        text = re.sub(r"\x1b\[[0-9;]*m| at 0x[0-9a-f]+", "", text)
        # Of PyTensor and of Inductor. Both begin with the source or the command, which is pages long.
        if type(error).__name__ == "CompileError" or text.startswith("CppCompileError"):
            text = "\n".join(re.findall(r"^CppCompileError|error: .*", text)) or text
        text = "\n".join(line.rstrip() for line in text.splitlines() if line.strip())
        text = text.encode(errors="backslashreplace").decode()[:_MESSAGE_LIMIT]
        name = type(error).__name__
        # A bare refusal says nothing, but the function that raised it names what is missing.
        if declined and not text and (frames := traceback.extract_tb(error.__traceback__)):
            text = f"raised by {frames[-1].name} in {Path(frames[-1].filename).name}, with no message"
        return cls("declined" if declined else "raised", f"{name}: {text}".removesuffix(": "), name)


@dataclass(frozen=True)
class Value:
    """One result. `array` is None for what has no numbers to compare, such as a generator."""

    array: np.ndarray | None
    # "dense", or the format of a sparse matrix.
    storage: str = "dense"


@dataclass(frozen=True)
class Draws:
    """One result of a random graph over many calls. Each field has one row or number per call."""

    # Every element. Where the size varies, the shorter rows are filled with NaN.
    elements: np.ndarray
    size: np.ndarray

    @property
    def calls(self) -> int:
        return len(self.size)


@dataclass(frozen=True)
class Support:
    """The values that each element of a random variable can take."""

    low: np.ndarray
    high: np.ndarray
    # Of a categorical variable: whether each category, along a further axis, has any probability.
    categories: np.ndarray | None = None


@dataclass
class Outcome:
    """What one sample gave."""

    values: list[Value] = field(default_factory=list)
    failure: Failure | None = None
    side_effects: list[tuple[Effect, str]] = field(default_factory=list)
    # The results of later calls with the same inputs that are not those of the first, by call number.
    repeats: dict[int, list[Value]] = field(default_factory=dict)
    draws: list[Draws] | None = None
    # The call returned where it must raise, in a worker that a bad index can corrupt.
    taints_worker: bool = False

    @property
    def is_finite(self) -> bool:
        """It returned, and neither a NaN nor an infinity."""
        return not self.failure and all(v.array is None or np.isfinite(v.array).all() for v in self.values)


@dataclass(frozen=True)
class FailedRewrite:
    """It raised, and PyTensor logged that and went on without it."""

    name: str
    failure: Failure

    @property
    def message(self) -> str:
        return f"{self.name} raised and was skipped: {self.failure.message}"


@dataclass
class Compiled:
    failure: Failure | None = None
    failed_rewrites: list[FailedRewrite] = field(default_factory=list)
    reached: set[str] = field(default_factory=set)
    in_python: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    device: str | None = None
    has_float64: bool = True


@dataclass
class Observation:
    compiled: Compiled
    outcomes: dict[str, Outcome]
    # Deaths of the worker that did not happen again when all that it had run was replayed.
    unrepeated: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class DeclaredResult:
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
    # Two Ops of the graph draw from one generator state, so its results depend as each backend has it.
    shares_stream: bool = False


@dataclass
class Description:
    failure: Failure | None = None
    # The failure is a slip in the case's own code, such as a misspelt name.
    mistaken: bool = False
    text: str = ""
    input_names: list[str] = field(default_factory=list)
    links: dict[int, Link] = field(default_factory=dict)
    declared: list[DeclaredResult] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)
    subject: list[str] = field(default_factory=list)
    signature: str = ""


@dataclass(frozen=True)
class Slopes:
    """The finite differences for one gradient. Each field has the gradient's shape."""

    # The two differ at a kink. They are NaN where nothing was found.
    low: np.ndarray
    high: np.ndarray
    # A gradient this near to them is right, and one further off than `bound` is wrong.
    accuracy: np.ndarray
    bound: np.ndarray
    # False where the gradient is a convention: in an integer, or in an entry that a sparse matrix lacks.
    defined: np.ndarray

    @classmethod
    def unknown(cls, shape: tuple[int, ...]) -> "Slopes":
        low, high, accuracy, bound = (np.full(shape, fill) for fill in (np.nan, np.nan, -1.0, np.inf))
        return cls(low, high, accuracy, bound, np.ones(shape, bool))


@dataclass(frozen=True)
class Jittered:
    """A graph's results, and the same with each operation off by its tolerance; None where that raised."""

    values: list[Value]
    jittered: list[list[Value] | None]


@dataclass
class Measurements:
    """What the referee finds on one sample. The judges rule by these."""

    unrewritten: Outcome
    # The graph as written fails because this input is outside its domain.
    outside_domain: bool = False
    # The same graph with each operation off by its tolerance; None where that made it raise.
    jittered: list[list[Value] | None] = field(default_factory=list)
    # Per result, the elements that depend on a NaN or an infinity computed in the graph, and those that
    # depend on an overflow. Absent where the graph computed neither.
    through_non_finite: dict[int, np.ndarray] = field(default_factory=dict)
    through_overflow: dict[int, np.ndarray] = field(default_factory=dict)
    # An Op got an axis of length 1 that is not declared so, and its Python code may not have objected.
    broadcasts_unchecked: bool = False
    # Per result that is a random variable with fixed parameters.
    support: dict[int, Support] = field(default_factory=dict)
    expected: list[Any] | None = None
    expected_draws: Outcome | None = None
    expectation_failure: Failure | None = None
    # Where the results are a gradient that no expectation covers: the cost as written, unless it raises.
    is_gradient: bool = False
    cost: np.ndarray | None = None
    # A backend may take this gradient by its own rules.
    by_autodiff: bool = False
    # See `Sample.brief`.
    brief: bool = False

    # These are taken after the reference has run, where a judge asks for them.
    many_digits: Jittered | None = None
    # The graph with the reference's rewrites, in Python.
    rewritten: Jittered | None = None
    slopes: list[Slopes] | None = None

    @property
    def cost_is_finite(self) -> bool:
        return self.cost is not None and bool(np.isfinite(self.cost).all())


@dataclass(frozen=True)
class Request:
    """What the judges still need of one sample, once the reference has run."""

    many_digits: bool = False
    rewritten: bool = False
    # Per result, the gradient to put to the test and how far rounding may have moved it.
    gradients: list[tuple[np.ndarray, np.ndarray]] | None = None
    # Whether an element that is tiny beside the cost's terms needs digits of its own too.
    sharply: bool = True


@dataclass
class Refereeing:
    description: Description
    measurements: dict[str, Measurements]


def later_call(number: int) -> str:
    return f"{'a second call' if number == 2 else f'call {number}'} with the same inputs"
