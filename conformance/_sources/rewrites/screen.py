"""A quick look at a replacement beside its original. Only what differs here is put to the judges."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from conformance._data.comparing import dense
from conformance._data.graph import Variable
from conformance._sources.varying.evaluator import Run

# In units of the last place.
_SAME, _SLIGHT = 64, 1e6
# Where all values lie between this and its reciprocal, a sum may cancel but nothing has to be stabilised.
_MODERATE = 1e3


class Difference(StrEnum):
    """The plainest first."""

    RAISES = "raises"
    SHAPE = "shape"
    GROSS = "gross"
    NOT_FINITE = "not finite"
    SLIGHT = "slight"
    # The original itself is a NaN or an infinity there, which a rewrite may well improve on.
    IMPROVED = "improved"


def difference(
    original: Run, outputs: Sequence[Variable], replaced: Run, new_outputs: Sequence[Variable]
) -> Difference | None:
    if replaced.error:
        return Difference.RAISES
    pairs = zip(outputs, new_outputs, strict=True)
    found = {
        _between(dense(original.values[old]), dense(replaced.values[new]), original) for old, new in pairs
    }
    return next((kind for kind in Difference if kind in found), None)


def _between(expected: np.ndarray, got: np.ndarray, original: Run) -> Difference | None:
    if expected.shape != got.shape:
        return Difference.SHAPE
    if not (off := (expected != got) & ((expected == expected) | (got == got))).any():
        return None
    if expected.dtype.kind not in "fc":
        return Difference.GROSS
    floats = [v for v in original.values.values() if isinstance(v, np.ndarray) and v.dtype.kind in "fc"]
    unit = max(float(np.finfo(value.dtype).eps) for value in (expected, *floats))
    sizes = np.abs(np.concatenate([value.ravel() for value in (expected, *floats)]))
    scale = sizes.max() if ((sizes == 0) | ((sizes < _MODERATE) & (sizes * _MODERATE > 1))).all() else 0
    expected, got = expected[off], got[off]
    finite = np.isfinite(expected)
    errors = np.abs(expected - got) / np.maximum(np.abs(expected), scale)
    if (errors[finite & np.isfinite(got)] > min(unit * _SLIGHT, 1e-3)).any():
        return Difference.GROSS
    if (~np.isnan(expected) & np.isnan(got)).any() or not np.isfinite(got[finite]).all():
        return Difference.NOT_FINITE
    if (errors[finite] > unit * _SAME).any():
        return Difference.SLIGHT
    return None if finite.all() else Difference.IMPROVED
