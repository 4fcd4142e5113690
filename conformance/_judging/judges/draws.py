"""A judge's own draws, to which a backend's are held: the case's, the graph's as written, the reference's.

With few calls on either side it can convict, but not confirm.
"""

from dataclasses import dataclass

import numpy as np

from conformance._data.comparing import breaks_declared_shape, half_the_digits, size_of, within
from conformance._data.observation import ENOUGH_CALLS, DeclaredResult, Draws, Outcome, Support
from conformance._data.opinion import DrawsOpinion, DrawsRuling, Judge
from conformance._judging.judges import two_samples
from conformance._judging.judges.answers import Answers
from conformance._judging.judges.histograms import most_telling, shift
from conformance._judging.judges.support import InSupport


@dataclass(frozen=True)
class SameLaw:
    judge: Judge
    n: int
    # Of all results.
    expected: list[Draws]
    shape: tuple[int, ...] | None
    # By position: this result, and the earlier random ones, with which it is judged jointly.
    joined: dict[int, DeclaredResult]

    @classmethod
    def of(
        cls, judge: Judge, outcome: Outcome | None, n: int, declared: dict[int, DeclaredResult]
    ) -> "SameLaw | None":
        first = outcome.values[n].array if outcome and outcome.values else None
        if not outcome or not outcome.draws or first is None or breaks_declared_shape(declared[n], first):
            return None
        joined = {
            m: one
            for m, one in declared.items()
            if m == n or (m < n and one.random and not one.shares_stream)
        }
        return cls(judge, n, outcome.draws, None if np.ptp(outcome.draws[n].size) else first.shape, joined)

    def rule(self, got: list[Draws]) -> DrawsRuling:
        ours, theirs = self.expected[self.n], got[self.n]
        if conviction := self.difference(got):
            quantity = most_telling(ours, theirs)
            expected, found = quantity.summaries()
            return DrawsRuling(
                False, conviction, "", expected, found, quantity.histogram(), shift(theirs, ours)
            )
        reason = f"it is too slow or too large to be drawn the {ENOUGH_CALLS} times that a comparison needs"
        return DrawsRuling(min(ours.calls, theirs.calls) >= ENOUGH_CALLS, reason=reason)

    def difference(self, got: list[Draws]) -> str | None:
        pooled = {
            m: two_samples.Pooled.of(one.label, got[m], self.expected[m], one.precision)
            for m, one in self.joined.items()
        }
        own = pooled.pop(self.n)
        return two_samples.difference(own, list(pooled.values()))


@dataclass(frozen=True)
class SameNumbers:
    """A backend with NumPy's generators mostly draws the very same numbers. That needs no statistics."""

    n: int
    expected: Draws
    declared: DeclaredResult
    judge = Judge.UNREWRITTEN
    shape = None

    def rule(self, got: list[Draws]) -> DrawsRuling:
        calls = min(self.expected.calls, got[self.n].calls)
        ours, theirs = self.expected.elements[:calls], got[self.n].elements[:calls]
        is_float = ours.dtype.kind == "f"
        allowed = half_the_digits(self.declared, ours) * (size_of(ours) + 1) if is_float else 0
        same = ours.shape == theirs.shape and bool(within(theirs, ours, allowed).all())
        same = same and bool(np.isfinite(got[self.n].elements).all() or not np.isfinite(ours).all())
        # A few counts may be the same by chance.
        return DrawsRuling(
            bool(same and (is_float or ours.size >= ENOUGH_CALLS)), reason="it draws other numbers"
        )


def opinions(answers: Answers, results: list[Answers]) -> list[DrawsOpinion]:
    measured, n, declared = answers.measured, answers.n, {one.n: one.declared for one in results}
    if measured.brief:
        drawn = measured.unrewritten.draws
        return [SameNumbers(n, drawn[n], answers.declared)] if drawn else []
    if measured.expected_draws:
        law = SameLaw.of(Judge.EXPECTATION, measured.expected_draws, n, declared)
        laws = [law] if law else []
    else:
        written = SameLaw.of(Judge.UNREWRITTEN, measured.unrewritten, n, declared)
        reference = SameLaw.of(Judge.REFERENCE, answers.of_reference, n, declared)
        laws = [law for law in (written, reference) if law]
        # The reference only adds something where it is faster than Python, and so has more draws.
        if written and reference:
            adds = reference.expected[n].calls > 2 * written.expected[n].calls
            laws = laws if adds and not written.difference(reference.expected) else [written]
    # Of a program's own draws, even one that is not finite counts, whatever computed it.
    support = measured.support.get(n) or (laws and answers.graph.compiled and _anywhere(laws[0].expected[n]))
    if not laws or not support:
        return [*laws]
    assert answers.declared.dtype is not None
    return [InSupport(n, support, answers.declared.dtype, laws[0].expected[n]), *laws]


def _anywhere(draws: Draws) -> Support:
    return Support(*(np.full(draws.elements.shape[1], end) for end in (-np.inf, np.inf)))
