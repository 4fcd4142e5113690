"""A judge's own draws, to which a backend's are held: the case's, the graph's as written, the reference's.

With few calls on either side it can convict, but not confirm.
"""

from dataclasses import dataclass

import numpy as np

from conformance._judges import two_samples
from conformance._judges.answers import Answers
from conformance._judges.histograms import most_telling, shift
from conformance._judges.support import InSupport
from conformance._model.comparing import breaks_declared_shape
from conformance._model.observation import ENOUGH_CALLS, DeclaredResult, Draws, Outcome
from conformance._model.opinion import DrawsOpinion, DrawsRuling, Judge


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


def opinions(answers: Answers, results: list[Answers]) -> list[DrawsOpinion]:
    measured, n, declared = answers.measured, answers.n, {one.n: one.declared for one in results}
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
    if not laws or n not in measured.support:
        return [*laws]
    assert answers.declared.dtype is not None
    return [InSupport(n, measured.support[n], answers.declared.dtype, laws[0].expected[n]), *laws]
