"""The reference: the graph with the usual rewrites, as C code under CVM.

Agreeing with it shows that two backends agree, and no more. So it confirms only finite numbers, and only
where the graph as written gives no answer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance._data.comparing import Band, within
from conformance._data.opinion import Judge, Ruling
from conformance._judging.judges.answers import Answers


@dataclass(frozen=True)
class Reference:
    band: Band
    written: Band | None = None
    binding: Any = True
    # Nonzero at poles. A result that stays below it at all of them is wrong, however loose the tolerance.
    least: Any = 0.0
    judge = Judge.REFERENCE

    def rule(self, got: np.ndarray) -> Ruling:
        value, off = self.band.value, ~self.band.allows(got)
        if self.written is None:
            reason = "it agrees with the reference on a NaN or an infinity, which nothing else confirms"
            finite = np.isfinite(value)
            reason = "it differs from the reference in the last digits" if finite.all() else reason
            return Ruling(self.band.confirms(got) & finite, off & self.binding, reason=reason)
        # Where the two differ, an answer near either is not shown wrong, nor is another overflow.
        disputed = ~self.written.confirms(value)
        allowed = np.where(disputed, np.maximum(self.band.loose, self.band.informative), self.band.loose)
        overflowed = ~np.isfinite(self.written.value) & ~np.isfinite(got) & np.isfinite(value)
        off = ~(within(got, value, allowed) | within(got, self.written.value, allowed) | overflowed)
        poles = np.asarray(self.least) > 0
        if poles.any() and (np.abs(got) < self.least)[poles].all():
            off = off | poles
        reason = "the reference and the graph as written differ, and neither is shown right"
        return Ruling(convicts=off & self.binding, doubts=disputed, reason=reason * bool(disputed.any()))


def opinion(answers: Answers) -> Reference | None:
    if (value := answers.reference) is None:
        return None
    binding = answers.binding_under_autodiff(value)
    if not answers.comparable:
        return Reference(Band.around(value, None, answers.declared), binding=binding)
    written = answers.comparable[0]
    least = _least_at_poles([value, written.value, *answers.jittered], answers.declared.precision)
    return Reference(Band.around(value, answers.spread, answers.declared), written, binding, least)


def _least_at_poles(results: list[np.ndarray | None], precision: str) -> Any:
    """Where every result blows up, NaN, infinity or a huge number may be right. This is how huge."""
    first = results[0]
    if first is None or first.dtype.kind != "f":
        return 0.0
    huge = np.sqrt(np.float64(np.finfo(precision).max))
    pole = ~np.isfinite(first)
    for result in results:
        if result is None or result.shape != first.shape:
            return 0.0
        pole = pole & ~(np.abs(result) < huge)
    return np.where(pole, huge, 0.0)
