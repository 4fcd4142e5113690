"""Finite differences of the cost, for a gradient.

No other judge can confirm a gradient alone: they all run the same formula for it. This one abstains where
the cost is not finite, or too rough to have a slope.
"""

from dataclasses import dataclass

import numpy as np

from conformance._data.comparing import Band, distance
from conformance._data.observation import Slopes
from conformance._data.opinion import Judge, Ruling
from conformance._judging.judges.answers import Answers


@dataclass(frozen=True)
class Differences:
    # Around the middle of the two slopes.
    band: Band
    slopes: Slopes
    cost_is_finite: bool
    judge = Judge.DIFFERENCES

    def rule(self, got: np.ndarray) -> Ruling:
        found = ~np.isnan(self.slopes.low)
        convicts = found & ~self.band.allows(got)
        if not self.cost_is_finite:
            # A cost that overflows as written is its author's doing, and promises no finite gradient.
            convicts = convicts & np.isfinite(got)
        reason = (
            "finite differences find no slope of the cost there"
            if self.cost_is_finite
            else "the cost is not finite, so finite differences cannot confirm its gradient"
        )
        return Ruling(found & self.band.confirms(got), convicts, self.slopes.defined, reason)


def candidate(answers: Answers) -> tuple[np.ndarray, np.ndarray] | None:
    """The gradient to put to the test, and its rounding. The other judges tie each backend to it."""
    if not (written := answers.written):
        reference = answers.reference
        return (
            None if reference is None else (reference, Band.around(reference, None, answers.declared).tight)
        )
    value = written.value
    if answers.comparable:
        reference = answers.comparable[1]
        unsound = ~np.isfinite(value) | answers.through_non_finite | (written.loose > written.informative)
        value = np.where(unsound & np.isfinite(reference), reference, value)
    return value, Band.around(value, _rounding(answers), answers.declared).tight


def opinion(answers: Answers) -> Differences | None:
    if not answers.measured.is_gradient or not answers.is_float or (tested := candidate(answers)) is None:
        return None
    slopes = (
        answers.measured.slopes[answers.n] if answers.measured.slopes else Slopes.unknown(tested[0].shape)
    )
    if slopes.low.shape != tested[0].shape:
        return Differences(Band(slopes.low, -1, np.inf), slopes, answers.measured.cost_is_finite)
    with np.errstate(all="ignore"):
        reach = np.nan_to_num(distance(slopes.low, slopes.high) / 2, posinf=np.inf)
        middle = np.where(reach > 0, slopes.low / 2 + slopes.high / 2, slopes.low)
        rounded = middle.astype(tested[0].dtype)
    rounding = Band.around(rounded, _rounding(answers), answers.declared)
    tight = np.where(slopes.accuracy < 0, -1, reach + slopes.accuracy + rounding.tight)
    band = Band(rounded, tight, reach + slopes.bound + rounding.loose)
    return Differences(band, slopes, answers.measured.cost_is_finite)


def _rounding(answers: Answers) -> np.ndarray | None:
    """Where an element is not finite as written, only the jitter of the rewritten graph can tell."""
    if not answers.written or answers.spread is None:
        return None
    rewritten = answers.spread_in(answers.measured.rewritten)
    instead = 0 if rewritten is None else np.where(np.isfinite(rewritten), rewritten, 0)
    return np.where(np.isfinite(answers.written.value), answers.spread, instead)
