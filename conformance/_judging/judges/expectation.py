"""The case's own expectation, from NumPy, SciPy or a textbook formula.

It needs a case with `expect`. Unless the case is `stable`, it abstains where the graph loses its digits.
"""

from dataclasses import dataclass, replace

import numpy as np

from conformance._data.comparing import GROSS, Band, canonical, size_of
from conformance._data.opinion import Judge, Ruling
from conformance._judging.judges.answers import Answers


@dataclass(frozen=True)
class Expectation:
    band: Band
    judge = Judge.EXPECTATION

    def rule(self, got: np.ndarray) -> Ruling:
        reason = "it is off the expectation, but the graph as written loses more than half of its digits"
        return Ruling(self.band.confirms(got), ~self.band.allows(got), doubts=True, reason=reason)


def opinion(answers: Answers) -> Expectation | None:
    if answers.measured.expected is None:
        return None
    expected = canonical(answers.graph, answers.declared, answers.measured.expected[answers.n])
    written = answers.written if answers.written and answers.written.value.shape == expected.shape else None
    band = Band.around(
        expected, answers.spread if written and answers.graph.stable is not True else None, answers.declared
    )
    if answers.graph.stable == "roughly" and answers.is_float:
        band = _to_two_digits(band, written)
    return Expectation(band)


def _to_two_digits(band: Band, written: Band | None) -> Band:
    """No loss of digits in the graph as written excuses a gross error."""
    gross = GROSS * (size_of(band.value) + 1)
    # The jitter says nothing of an element that only a rewrite makes finite.
    blind = False if written is None else ~np.isfinite(written.value) & np.isfinite(band.value)
    tight = np.where(blind, band.informative, band.tight)
    return replace(band, tight=tight, loose=np.where(blind, gross, np.minimum(band.loose, gross)))
