"""The graph as written, in many digits and without overflow.

It is asked where floats leave a doubt. It holds every backend to a stability that the reference's rewrites
achieve. It abstains where its own result moves when its operations are disturbed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance._data.comparing import GROSS, Band, differs_grossly, half_the_digits, size_of, within
from conformance._data.observation import Request
from conformance._data.opinion import Judge, Ruling
from conformance._judging.judges.answers import Answers


@dataclass(frozen=True)
class ManyDigits:
    # Its `tight` is negative where the judge confirms nothing, and its `loose` infinite unless stabilised.
    band: Band
    settled: np.ndarray
    # Where the graph as written cannot convict, a finite answer that is far from both is wrong.
    unguarded: Any
    written: Band | None
    # A rewrite saves some element from a gross error.
    is_stabilised: bool = False
    judge = Judge.MANY_DIGITS

    def rule(self, got: np.ndarray) -> Ruling:
        far = self.unguarded & np.isfinite(got) & differs_grossly(got, self.band.value)
        far = far & ~self.written.allows(got) if self.written else far
        reason = (
            "in many digits the graph has another value, which no rewrite reaches"
            if self.settled.all()
            else "many digits cannot settle it"
        )
        return Ruling(self.band.confirms(got), ~self.band.allows(got) | far, reason=reason)


def request(answers: Answers) -> Request:
    if not answers.is_float or answers.declared.random:
        return Request()
    has_expectation = answers.measured.expected is not None
    if not answers.written:
        return Request(many_digits=not has_expectation)
    disputed = improved = False
    if answers.comparable and not answers.is_one_operation:
        written, reference = answers.comparable
        disputed = not written.confirms(reference).all()
        improved = bool(np.any(np.isfinite(reference) & ~_shares_digits(written.value, reference, answers)))
    doubted = (disputed or bool(answers.out_of_range.any())) and not has_expectation
    return Request(many_digits=doubted or improved, rewritten=improved)


def opinion(answers: Answers) -> ManyDigits | None:
    if not (precise := answers.many_digits):
        return None
    value, settled, written = precise.value, precise.settled, answers.written
    binding = settled & np.isfinite(value) & answers.binding_under_autodiff(value)
    if not written:
        return ManyDigits(
            Band(value, np.where(settled, precise.informative, -1), np.inf), settled, binding, None
        )
    asked = answers.out_of_range
    if answers.comparable:
        asked = asked | ~written.confirms(answers.comparable[1])
    stable, limit = _stabilised(answers, value, binding)
    tight = np.where(stable, limit, np.where(asked & settled, precise.informative, -1))
    unguarded = binding & (answers.through_non_finite | answers.out_of_range)
    saved = bool(np.any(stable & ~within(written.value, value, GROSS * size_of(value))))
    return ManyDigits(Band(value, tight, np.where(stable, limit, np.inf)), settled, unguarded, written, saved)


def _stabilised(answers: Answers, value: np.ndarray, binding: np.ndarray) -> tuple[Any, Any]:
    """Where the graph as written loses half of its digits and the reference keeps them; and how many.

    The rewritten graph must keep them under the jitter too, or the reference may be right by luck.
    """
    rewritten = answers.band_of(answers.measured.rewritten)
    if not rewritten or not answers.comparable:
        return np.False_, 0.0
    (written, reference), limit = answers.comparable, _half_the_digits_of(value, answers)
    kept = (
        within(reference, value, limit) & within(rewritten.value, value, limit) & (rewritten.loose <= limit)
    )
    # No digit of a zero can be lost.
    lost = ~within(written.value, value, limit) & ((value != 0) | ~np.isfinite(written.value))
    return binding & kept & lost, limit


def _half_the_digits_of(value: np.ndarray, answers: Answers) -> np.ndarray:
    # Any backend may flush a denormal on the way to a very small result.
    floor = float(np.finfo(answers.declared.precision).tiny) ** 0.9
    return half_the_digits(answers.declared, value) * size_of(value) + floor


def _shares_digits(got: np.ndarray, value: np.ndarray, answers: Answers) -> np.ndarray:
    return within(got, value, _half_the_digits_of(value, answers))
