"""Holds PyMC's numbers to a law: all of them in floats, and those in doubt in many digits."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import mpmath
import numpy as np

from conformance._data import tolerance
from conformance._data.comparing import GROSS, Band
from conformance._data.graph import Variable
from conformance._data.opinion import Judge, Ruling
from conformance._pymc.laws.law import Law, picked
from conformance._pymc.laws.numbers import rounded, widened
from conformance._pymc.variables import known_faults
from conformance._pymc.variables.evaluation import BITS, Expressions, Values, as_numbers, evaluated
from conformance._pymc.variables.opinions import element, number

Method = Literal["logpdf", "logcdf", "logsf"]
_AT_ONCE, _SECONDS = 4, 4.0
_MOST_BITS = 16 * BITS


@dataclass(frozen=True)
class OwnFormula(Law):
    """Terms that PyMC computes from the parameters as their author wrote them."""

    terms: Any

    def logpdf(self, x: Any) -> Any:
        return self.terms + np.zeros(())


@dataclass(frozen=True)
class Claim:
    """What some numbers should be, in the author's variables."""

    law: Law
    value: Variable
    method: Method = "logpdf"
    # Of a variable that is partly observed: the members of the batch that these numbers are for.
    mask: Variable | None = None
    # Of a minibatch, and of a transform.
    factor: Variable | None = None
    jacobian: Variable | None = None

    @property
    def variables(self) -> list[Variable]:
        return [
            *self.law.arguments(),
            *filter(_is_given, (self.value, self.mask, self.factor, self.jacobian)),
        ]


def _is_given(variable: Variable | None) -> bool:
    return variable is not None


@dataclass
class Point:
    """The author's variables at one point, each precision computed only if it is needed."""

    expressions: Expressions
    arguments: Sequence[Any]
    bits: int = BITS

    @cached_property
    def in_floats(self) -> Values:
        return self.expressions.in_floats(self.arguments)

    @cached_property
    def in_many_digits(self) -> Values:
        return self.expressions.in_many_digits(self.arguments, bits=self.bits)

    @cached_property
    def disturbed(self) -> Values:
        return self.expressions.in_many_digits(self.arguments, disturbed=1, bits=self.bits)


@dataclass(frozen=True)
class Expected:
    """The opinion of a judge that knows what each of PyMC's numbers should be."""

    judge: Judge
    band: Band
    # Why it abstains, where it does.
    reason: str = ""
    # What it says of a conviction: see `Ruling`.
    details: Mapping[str, Any] = field(default_factory=dict)

    def rule(self, got: np.ndarray) -> Ruling:
        return Ruling(
            self.band.confirms(got), ~self.band.allows(got), reason=self.reason, details=self.details
        )


@dataclass
class Measured:
    """PyMC's numbers, and the right ones."""

    got: np.ndarray
    band: Band
    # The first that lies outside its band. Those after it were not looked into.
    off: int | None = None
    reason: str = ""
    imitated_by: list[str] = field(default_factory=list)

    @property
    def right(self) -> np.ndarray:
        return self.band.value

    @property
    def error(self) -> float:
        return 0.0 if self.off is None else float(_errors(self.got[self.off], self.right[self.off]))

    @property
    def total(self) -> float:
        """The right one. Where a number is off it is an upper bound, as some were not looked into."""
        return float(self.right[np.isfinite(self.right) | (self.off is None)].sum())

    @property
    def is_no_rounding(self) -> bool:
        """It is off by far more than a tail that has lost its digits, and by no known fault of a tail."""
        if self.off is None or known_faults.NAMES.intersection(self.imitated_by):
            return False
        return bool(max(GROSS, 0.1 * abs(self.right[self.off])) < self.error < math.inf)

    def opinion(
        self, judge: Judge, subject: Callable[[int], str], opening: str = "", ending: str = ""
    ) -> Expected:
        if self.off is None:
            return Expected(judge, self.band, self.reason)
        got, right = number(self.got[self.off]), number(self.right[self.off])
        source = (
            "the textbook gives" if judge == Judge.LAW else "its formula at the parameters as written gives"
        )
        message = f"{opening}PyMC gives {got} for {subject(self.off)}, and {source} {right}"
        if np.isfinite(self.right).all():
            if self.got.size > 1:
                sums = number(self.got.sum()), number(self.right.sum())
                message += f"; over all {self.got.size} terms, {sums[0]} and {sums[1]}"
            message += ending
        details = {
            "message": message,
            "got": got,
            "expected": right,
            "error": None,
            "imitated_by": self.imitated_by,
        }
        return Expected(judge, self.band, self.reason, details)


class Comparison:
    def __init__(self, claim: Claim, point: Point, got: Any, offset: Any = 0.0) -> None:
        """`offset` is the constant that PyMC may leave out."""
        self._claim, self._point, self._offset = claim, point, offset
        self.got = np.ravel(as_numbers(got))
        single = any(np.asarray(v).dtype == "float32" and np.size(v) for v in (got, *point.arguments))
        self._epsilon = float(np.finfo("float32" if single else "float64").eps)
        self._tolerance = tolerance.of_a_term(self.got.size, single)
        self.law, self.value = self._numbers(point.in_floats)
        terms = rounded(getattr(self.law, claim.method)(self.value))
        self.batch = terms.shape
        members = np.arange(terms.size)
        if claim.mask is not None:
            members = members[np.broadcast_to(point.in_floats[claim.mask], self.batch).ravel()]
        # PyMC adds up the last axes where a transform, or the user, does.
        self.members = members.reshape(self.got.size, members.size // max(self.got.size, 1))
        self.in_floats = self._completed(terms.ravel()[self.members], point.in_floats, slice(None))

    def measured(self) -> Measured:
        got, right = self.got, self.in_floats.copy()
        errors, tight = _errors(got, right), self._allowed(right)
        doubtful = np.flatnonzero(~(errors <= tight) | ~np.isfinite(got))
        if not doubtful.size:
            return Measured(got, Band(right, tight, tight))
        # One invalid parameter makes all of PyMC's terms -inf, so the law's own infinities come first.
        doubtful = doubtful[np.lexsort((-errors[doubtful], np.isfinite(right[doubtful])))]
        found = Measured(got, Band(right, tight, loose := tight.copy()))
        tight[doubtful], loose[doubtful] = -1, math.inf
        deadline = time.process_time() + _SECONDS
        for start in range(0, doubtful.size, _AT_ONCE):
            if time.process_time() > deadline:
                return replace(found, reason=f"{doubtful.size - start} terms are too many for many digits")
            chosen = doubtful[start : start + _AT_ONCE]
            while self._lacks_digits(chosen) and self._point.bits < _MOST_BITS:
                self._point = replace(self._point, bits=4 * self._point.bits)
            right[chosen] = self.in_many_digits(chosen)
            if (
                (right[chosen] == -math.inf).any()
                and self._claim.method == "logpdf"
                and got.sum() == -math.inf
            ):
                return Measured(nothing := np.array([-math.inf]), Band(nothing, 0, 0))
            for n in chosen:
                if (allowed := self._allowed_for(n, right[n])) is None:
                    found.reason = "a term is too ill-conditioned to tell whether it is right"
                    continue
                tight[n] = loose[n] = allowed
                if not _errors(got[n], right[n]) <= allowed:
                    return replace(found, off=int(n), imitated_by=list(self._imitations(n)))
        return found

    def subject(self, name: str) -> Callable[[int], str]:
        """Names each of the numbers, with the value that it is of."""

        def of(n: int) -> str:
            if self.members.shape[1] > 1:
                return name
            member, named = self.members[n], element(name, self.batch, self.members[n, 0])
            if isinstance(self.law, OwnFormula):
                return named
            value = picked(self.value, self.law.ndim, self.batch, member) if self.batch else self.value
            return f"{named} at {number(np.squeeze(value))}" if np.size(value) == 1 else named

        return of

    def in_many_digits(
        self, chosen: np.ndarray, values: Values | None = None, change: Callable[[Law], Law] = lambda law: law
    ) -> np.ndarray:
        values = self._point.in_many_digits if values is None else values
        members = self.members[chosen]
        with mpmath.workprec(self._point.bits):
            law, value = self._numbers(values)
            if self.batch:
                law = law.picked(self.batch, members.ravel())
                value = picked(value, law.ndim, self.batch, members.ravel())
            terms = getattr(change(law.in_many_digits()), self._claim.method)(widened(value))
            return self._completed(
                np.broadcast_to(terms, members.size).reshape(members.shape), values, chosen
            )

    def _numbers(self, values: Values) -> tuple[Law, np.ndarray]:
        law = evaluated(self._claim.law, values)
        # A user's own terms need not have the shape of the value.
        return law, np.zeros(()) if isinstance(law, OwnFormula) else as_numbers(values[self._claim.value])

    def _completed(self, terms: np.ndarray, values: Values, chosen: Any) -> np.ndarray:
        claim, total = self._claim, rounded(terms.sum(-1))
        if claim.factor is not None:
            total = total * rounded(values[claim.factor])
        if claim.jacobian is not None and self.got.size:
            total = total + rounded(values[claim.jacobian]).reshape(self.got.size, -1).sum(-1)[chosen]
        return total + np.broadcast_to(self._offset, self.got.shape)[chosen]

    def _lacks_digits(self, chosen: np.ndarray) -> bool:
        """A chance of `1 - sigmoid(x)` cancels to nothing, unless there are digits for all of `x`."""
        got = self.got[chosen]
        cancels = np.isfinite(got) & ~np.isfinite(self.in_floats[chosen])
        return bool(np.any(cancels & (-got / math.log(2) > self._point.bits - 100)))

    def _allowed(self, right: Any) -> Any:
        return self._tolerance * (1 + np.abs(np.where(np.isfinite(right), right, 0)))

    def _allowed_for(self, n: int, right: float) -> float | None:
        """Rounding of the arguments excuses an error, but never a gross one. None if nothing can tell."""
        chosen, gross = np.array([n]), GROSS * (1 + abs(right) if math.isfinite(right) else 1)
        if (error := _errors(self.got[n], right)) <= (usual := float(self._allowed(right))):
            return usual
        if self._lacks_digits(chosen):
            return None
        if math.isnan(right) or _errors(self.in_many_digits(chosen, self._point.disturbed), right) > gross:
            return None
        moved = [self.in_many_digits(chosen, change=self._rounding(sign))[0] for sign in (1, -1)]
        spreads = _errors(np.array([*moved, self.in_floats[n]]), right)
        allowed = usual + min(4 * spreads[np.isfinite(spreads)].max(initial=0), gross)
        # A matrix that is nearly singular takes the digits of any formula.
        return None if self.law.ndim and allowed < error <= 4 * spreads[:2].max() else allowed

    def _rounding(self, sign: int) -> Callable[[Law], Law]:
        def moved(value: Any, _: int) -> Any:
            # The noise follows from the number, so that a symmetric matrix stays so; and counts are exact.
            floats = rounded(value)
            noise = np.where(floats % 1 > 0, np.cos(np.frexp(floats)[0] * 1e6), 0)
            return np.asarray(value * (1 + widened(4 * sign * self._epsilon * noise)), object)

        return lambda law: law.changed(moved)

    def _imitations(self, n: int) -> Iterator[str]:
        """The known faults that give this very number."""
        chosen, got = np.array([n]), self.got[n]

        def gives_it(*answers: float) -> bool:
            within = min(answers) <= got <= max(answers)
            return within or any(_errors(got, answer) <= self._allowed(answer) for answer in answers)

        for name, versions in known_faults.of_densities(self.law):
            answers = [self.in_many_digits(chosen, change=version)[0] for version in versions]
            if gives_it(*answers) or gives_it(*(answers - np.broadcast_to(self._offset, self.got.shape)[n])):
                yield name
        for name, values in self._point.expressions.with_each_fault(self._point.arguments):
            if _errors(answer := self.in_many_digits(chosen, values)[0], self.in_floats[n]) and gives_it(
                answer
            ):
                yield name


def _errors(got: Any, right: Any) -> Any:
    """Infinite where either is NaN."""
    return np.where(got == right, 0, np.nan_to_num(np.abs(got - right), nan=math.inf, posinf=math.inf))
