"""What the judges hand to the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol

import numpy as np

from conformance._data.comparing import Band
from conformance._data.finding import Histogram
from conformance._data.observation import Draws, Failure


class Judge(StrEnum):
    """Strongest first."""

    DOMAIN = "the domain of the inputs"
    SUPPORT = "the support of the distribution"
    EXPECTATION = "the case's expectation"
    DATA = "the data as given"
    LAW = "the textbook law"
    PARAMETERS = "its parameters as written"
    TERMS = "the sum of its terms"
    MODEL = "the model at each draw"
    SCORE = "the score test"
    PROMISE = "what its helper promises"
    LOOP = "a loop over its batch"
    JACOBIAN = "a numerical Jacobian"
    INTEGRAL = "its integral"
    OWN_DRAWS = "its own draws"
    OWN_DENSITY = "its own density"
    DIFFERENCES = "finite differences"
    MANY_DIGITS = "the graph as written in many digits"
    UNREWRITTEN = "the unrewritten graph in Python"
    REFERENCE = "the reference"

    @property
    def rank(self) -> int:
        return list(Judge).index(self)


@dataclass(frozen=True)
class Ruling:
    """One judge on one result, as a mask of its elements each. On the others the judge abstains."""

    confirms: Any = False
    convicts: Any = False
    # An abstention that also bars weaker judges from confirming.
    doubts: Any = False
    # Why it abstains.
    reason: str = ""
    # Fields of the finding, where the judge tells of a conviction in its own words.
    details: Mapping[str, Any] = field(default_factory=dict)


class Opinion(Protocol):
    """One judge's view of one result of one sample. It is formed before any other backend has run."""

    @property
    def judge(self) -> Judge: ...

    @property
    def band(self) -> Band:
        """What it takes for the right answer."""

    def rule(self, got: np.ndarray) -> Ruling: ...


@dataclass(frozen=True)
class OnTheWhole:
    """The opinion of a judge that takes its own measurements, such as an integral. It has one element."""

    judge: Judge
    ruling: Ruling
    band = Band(np.zeros(()), 0, 0)

    def rule(self, got: np.ndarray) -> Ruling:
        return self.ruling


@dataclass(frozen=True)
class DrawsRuling:
    """Draws are judged jointly, so a ruling is on the whole result."""

    confirms: bool = False
    conviction: str | None = None
    # Why it abstains.
    reason: str = ""
    # For a reader of a conviction: the quantity that differs most, and the shift of a mean.
    expected: str | None = None
    got: str | None = None
    histogram: Histogram | None = None
    shift: float | None = None


class DrawsOpinion(Protocol):
    @property
    def judge(self) -> Judge: ...

    @property
    def shape(self) -> tuple[int, ...] | None:
        """Of every call's result, if the judge knows one."""

    def rule(self, got: list[Draws]) -> DrawsRuling:
        """`got` holds all the results, since one may depend on another."""


@dataclass(frozen=True)
class MustRaise:
    # The judge that ran into the end of the domain, and how; neither if the case lists the input.
    judge: Judge | None = None
    failure: Failure | None = None

    def __str__(self) -> str:
        if self.failure is None:
            return "the case lists this input as invalid"
        return f"{self.judge} gives {self.failure.message.splitlines()[0]}"


@dataclass
class Hearing:
    """All that the judges have to say of one sample."""

    must_raise: MustRaise | None = None
    # Why the sample has no right answer at all.
    unknown: str | None = None
    # By result, strongest judge first.
    opinions: dict[int, list[Opinion]] = field(default_factory=dict)
    of_draws: dict[int, list[DrawsOpinion]] = field(default_factory=dict)
    on_the_whole: list[OnTheWhole] = field(default_factory=list)
    # The results that only a rewrite keeps accurate.
    stabilised: list[int] = field(default_factory=list)
    # The results that no posterior depends on here. They can be convicted, but need not be confirmed.
    outside_posterior: set[int] = field(default_factory=set)

    @property
    def runnable(self) -> bool:
        """An invalid sample is undefined behaviour in some backends, and proves nothing."""
        return self.unknown is None

    def without(self, judge: Judge) -> "Hearing":
        """The reference cannot be its own judge."""
        opinions, of_draws = (
            {n: [opinion for opinion in listed if opinion.judge != judge] for n, listed in part.items()}
            for part in (self.opinions, self.of_draws)
        )
        return replace(self, opinions=opinions, of_draws=of_draws)  # type: ignore[arg-type]
