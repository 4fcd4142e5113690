"""Holds PyMC's numbers to a law: all of them in floats, and those in doubt in many digits."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import mpmath
import numpy as np

from conformance._densities import known_faults
from conformance._densities.assessment import array, element, number
from conformance._densities.evaluation import BITS, Expressions, Values, as_numbers, evaluated
from conformance._distributions.law import Law, picked
from conformance._distributions.numbers import rounded, widened
from conformance._model.comparing import GROSS
from conformance._model.graph import Variable

Method = Literal["logpdf", "logcdf", "logsf"]
# Of one term, relative to 1 + its size. Among many terms it is less, so that their sum is right to 0.01.
_LOOSEST, _TIGHTEST, _IN_SINGLE_PRECISION = 1e-4, 1e-6, 2e-3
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


@dataclass
class Verdict:
    got: np.ndarray
    right: np.ndarray
    # The position among the numbers of the one that is wrong, or else of the least accurate.
    worst: int = 0
    is_wrong: bool = False
    undecided: str = ""
    imitated_by: list[str] = field(default_factory=list)

    @property
    def error(self) -> float:
        return float(_errors(self.got, self.right)[self.worst]) if self.got.size else 0.0

    @property
    def total(self) -> float:
        """The right one. Of a wrong verdict it is an upper bound, as some terms were not looked into."""
        return float(self.right[np.isfinite(self.right) | (not self.is_wrong)].sum())

    @property
    def is_no_rounding(self) -> bool:
        """It is wrong by far more than a tail that has lost its digits, and by no known fault of a tail."""
        if not self.is_wrong or known_faults.NAMES.intersection(self.imitated_by):
            return False
        return bool(max(GROSS, 0.1 * abs(self.right[self.worst])) < self.error < math.inf)

    def describe(self, subject: Callable[[int], str], source: str) -> str:
        got, right = number(self.got[self.worst]), number(self.right[self.worst])
        text = f"PyMC gives {got} for {subject(self.worst)}, and {source} {right}"
        if self.got.size > 1 and np.isfinite(self.right).all():
            text += (
                f"; over all {self.got.size} terms, {number(self.got.sum())} and {number(self.right.sum())}"
            )
        return text

    @property
    def details(self) -> dict[str, Any]:
        """For a finding."""
        return {
            "got": number(self.got[self.worst]),
            "expected": number(self.right[self.worst]),
            "gap": self.error if math.isfinite(self.error) else None,
            "not_finite": not math.isfinite(self.error),
            "imitated_by": self.imitated_by,
        }


class Comparison:
    def __init__(self, claim: Claim, point: Point, got: Any, offset: Any = 0.0) -> None:
        """`offset` is the constant that PyMC may leave out."""
        self._claim, self._point, self._offset = claim, point, offset
        self.got = np.ravel(as_numbers(got))
        single = any(np.asarray(v).dtype == "float32" and np.size(v) for v in (got, *point.arguments))
        self._epsilon = float(np.finfo("float32" if single else "float64").eps)
        spread_over = 0.01 / max(self.got.size, 1)
        self._tolerance = _IN_SINGLE_PRECISION if single else min(_LOOSEST, max(_TIGHTEST, spread_over))
        self.law, self.value = self._numbers(point.in_floats)
        terms = rounded(getattr(self.law, claim.method)(self.value))
        self.batch = terms.shape
        members = np.arange(terms.size)
        if claim.mask is not None:
            members = members[np.broadcast_to(point.in_floats[claim.mask], self.batch).ravel()]
        # PyMC adds up the last axes where a transform, or the user, does.
        self.members = members.reshape(self.got.size, members.size // max(self.got.size, 1))
        self.in_floats = self._completed(terms.ravel()[self.members], point.in_floats, slice(None))

    def verdict(self) -> Verdict:
        got, verdict = self.got, Verdict(self.got, self.in_floats.copy())
        errors = _errors(got, verdict.right)
        doubtful = np.flatnonzero(~(errors <= self._allowed(verdict.right)) | ~np.isfinite(got))
        # One invalid parameter makes all of PyMC's terms -inf, so the law's own infinities come first.
        doubtful = doubtful[np.lexsort((-errors[doubtful], np.isfinite(verdict.right[doubtful])))]
        deadline = time.process_time() + _SECONDS
        for start in range(0, doubtful.size, _AT_ONCE):
            if time.process_time() > deadline:
                return replace(
                    verdict, undecided=f"{doubtful.size - start} terms are too many for many digits"
                )
            chosen = doubtful[start : start + _AT_ONCE]
            while self._lacks_digits(chosen) and self._point.bits < _MOST_BITS:
                self._point = replace(self._point, bits=4 * self._point.bits)
            verdict.right[chosen] = right = self.in_many_digits(chosen)
            if (right == -math.inf).any() and self._claim.method == "logpdf" and got.sum() == -math.inf:
                return Verdict(got[:0], right[right == -math.inf][:1])
            for n in chosen[~(_errors(got[chosen], right) <= self._allowed(right))]:
                if (is_wrong := self._is_wrong(n, verdict.right[n])) is None:
                    verdict.undecided = "a term is too ill-conditioned to tell whether it is right"
                elif is_wrong:
                    imitations = list(self._imitations(n))
                    return replace(verdict, worst=int(n), is_wrong=True, imitated_by=imitations)
        return replace(verdict, worst=int(_errors(got, verdict.right).argmax()) if got.size else 0)

    def subject(self, name: str) -> Callable[[int], str]:
        """Names each of the numbers, with the value that it is of."""

        def of(n: int) -> str:
            if self.members.shape[1] > 1:
                return name
            member, named = self.members[n], element(name, self.batch, self.members[n, 0])
            if isinstance(self.law, OwnFormula):
                return named
            value = picked(self.value, self.law.ndim, self.batch, member) if self.batch else self.value
            return f"{named} at {array(np.squeeze(value))}"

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

    def _is_wrong(self, n: int, right: float) -> bool | None:
        """Rounding of the arguments excuses an error, but never a gross one. None if nothing can tell."""
        chosen, gross = np.array([n]), GROSS * (1 + abs(right) if math.isfinite(right) else 1)
        if self._lacks_digits(chosen):
            return None
        if math.isnan(right) or _errors(self.in_many_digits(chosen, self._point.disturbed), right) > gross:
            return None
        moved = [self.in_many_digits(chosen, change=self._rounding(sign))[0] for sign in (1, -1)]
        spreads = _errors(np.array([*moved, self.in_floats[n]]), right)
        spread, error = spreads[np.isfinite(spreads)].max(initial=0), _errors(self.got[n], right)
        if error <= self._allowed(right) + min(4 * spread, gross):
            return False
        # A matrix that is nearly singular takes the digits of any formula.
        return None if self.law.ndim and error <= 4 * spreads[:2].max() else True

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
