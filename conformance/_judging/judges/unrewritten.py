"""The graph as written, in Python, with the jitter as its tolerance.

It needs the Python code of each Op. It abstains where its own value may be an accident of floats.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conformance._data import tolerance
from conformance._data.comparing import Band, differs_grossly
from conformance._data.opinion import Judge, Ruling
from conformance._judging.judges.answers import Answers

# Finite differences hold a sampler's gradient as written to three digits, in a row of its own. What shares
# four with that is shown as right, though a nearly singular matrix has taken the rest.
_OF_A_SAMPLERS_GRADIENT = 1e-4


@dataclass(frozen=True)
class Unrewritten:
    band: Band
    out_of_range: np.ndarray
    # Where no rewrite can have improved on it.
    believed: np.ndarray
    # Where a NaN is wrong, however loose the tolerance.
    never_nan: np.ndarray
    # The jitter may miss digits that are lost inside an inner graph.
    only_gross_errors: bool
    judge = Judge.UNREWRITTEN

    def rule(self, got: np.ndarray) -> Ruling:
        off: Any = ~self.band.allows(got)
        if self.only_gross_errors:
            off = off & differs_grossly(got, self.band.value)
        confirms = self.band.confirms(got) & ~self.out_of_range
        reason = (
            "as written, the graph overflows or underflows there"
            if self.out_of_range.any()
            else "it differs from the graph as written, which loses its digits there"
        )
        return Ruling(confirms, (off & self.believed) | (self.never_nan & np.isnan(got)), reason=reason)


def opinion(answers: Answers) -> Unrewritten | None:
    if not (written := answers.written):
        return None
    binding = answers.binding_under_autodiff(written.value)
    believed = answers.is_one_operation | (np.isfinite(written.value) & ~answers.through_non_finite)
    never_nan = ~np.isnan(written.value) & ~answers.through_overflow
    for other in answers.jittered:
        never_nan = never_nan & (other is not None and other.shape == never_nan.shape and ~np.isnan(other))
    if precise := answers.many_digits:
        # An underflow may have put it on a pole, where the true value is beyond the end of the domain.
        is_nan = np.isnan(precise.value) & precise.settled
        never_nan = never_nan & ~(is_nan & np.isinf(written.value))
    only_gross = answers.declared.opaque and answers.is_float and not answers.is_one_operation
    if answers.graph.purpose == "posterior":
        harmless = np.minimum(written.loose, _harmless_to_a_posterior(answers, written.value))
        written = replace(written, tight=np.fmax(written.tight, harmless))
    return Unrewritten(written, answers.out_of_range, believed & binding, never_nan & binding, only_gross)


def _harmless_to_a_posterior(answers: Answers, value: np.ndarray) -> Any:
    """An error that rounding explains, as through a nearly singular matrix, and that changes no answer."""
    role = next(iter(answers.graph.roles[answers.n :]), None)
    if role == "gradient" and not answers.graph.for_all_backends:
        return _OF_A_SAMPLERS_GRADIENT * np.abs(value)
    return (
        tolerance.of_a_total(0, single_precision=False) if role == "log-density" and value.size == 1 else -1
    )
