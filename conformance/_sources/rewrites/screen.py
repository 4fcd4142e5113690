"""A quick look at a replacement beside its original. Only what differs here is put to the judges."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from conformance._data.comparing import dense
from conformance._data.graph import Variable
from conformance._execution.graphs.ops import core_of
from conformance._sources.varying.evaluator import Run
from conformance._sources.varying.premises import WITH_FREE_SIGNS

# In units of the last place.
_SAME, _SLIGHT = 64, 1e6
# Where no value is above this and no input below its reciprocal, nothing has to be stabilised.
_MODERATE = 1e3
_LARGE = 25


class Difference(StrEnum):
    """The plainest first."""

    RAISES = "raises"
    SHAPE = "shape"
    # As written, an index is out of bounds.
    NO_ERROR = "no error"
    GROSS = "gross"
    NOT_FINITE = "not finite"
    SLIGHT = "slight"
    # The original itself is a NaN or an infinity there, which a rewrite may well improve on.
    IMPROVED = "improved"


def difference(
    original: Run,
    outputs: Sequence[Variable],
    replaced: Run,
    new_outputs: Sequence[Variable],
    is_determined: bool,
) -> Difference | None:
    if replaced.error:
        return Difference.RAISES
    pairs = [
        (dense(original.values[old]), dense(replaced.values[new]))
        for old, new in zip(outputs, new_outputs, strict=True)
    ]
    if has_free_signs := not is_determined and _has(original, *WITH_FREE_SIGNS):
        pairs = [(_sizes_in(expected), _sizes_in(got)) for expected, got in pairs]
    found = {_between(expected, got, original) for expected, got in pairs}
    # The judges would take another sign or order for a fault, and so get only what is gross.
    found -= {Difference.SLIGHT} if has_free_signs else set()
    return next((kind for kind in Difference if kind in found), None)


def _has(run: Run, *ops: str) -> bool:
    return any(v.owner and type(core_of(v.owner.op)).__name__ in ops for v in run.values)


def _overflows(run: Run) -> np.bool_:
    """Whether a large input may be why a result is NaN."""
    given = (
        np.abs(dense(value)) for v, value in run.values.items() if not v.owner and hasattr(value, "dtype")
    )
    return np.any([((sizes > _LARGE) & np.isfinite(sizes)).any() for sizes in given])


def _sizes_in(value: np.ndarray) -> np.ndarray:
    return np.sort(np.abs(value), axis=None).reshape(value.shape)


def _between(expected: np.ndarray, got: np.ndarray, original: Run) -> Difference | None:
    if expected.shape != got.shape:
        # A Scan of no steps does not know the shape of what it would have made.
        return None if _has(original, "Scan") and not expected.size and not got.size else Difference.SHAPE
    if not (off := (expected != got) & ((expected == expected) | (got == got))).any():
        return None
    if expected.dtype.kind not in "fc":
        return Difference.GROSS
    floats = {v: value for v, value in original.values.items() if np.asarray(value).dtype.kind in "fc"}
    unit = max(float(np.finfo(value.dtype).eps) for value in (expected, *floats.values()))
    given = np.abs(np.hstack([0, *(value.ravel() for v, value in floats.items() if not v.owner)]))
    largest = max(np.abs(value).max(initial=0) for value in (expected, *floats.values()))
    is_moderate = largest < _MODERATE and (
        _has(original, "Dot") or ((given == 0) | (given * _MODERATE > 1)).all()
    )
    scale = largest if is_moderate else 0
    expected, got = expected[off], got[off]
    finite = np.isfinite(expected)
    errors = np.abs(expected - got) / np.maximum(np.abs(expected), scale)
    if (errors[finite & np.isfinite(got)] > min(unit * _SLIGHT, 1e-3)).any():
        return Difference.GROSS
    if (~np.isnan(expected) & np.isnan(got)).any() or not np.isfinite(got[finite]).all():
        return Difference.NOT_FINITE
    if (errors[finite] > unit * _SAME).any():
        return Difference.SLIGHT
    # PyTensor means to cancel x / x and 0 * x, whatever x is.
    is_cancelled = np.isnan(expected) & _has(original, "Mul", "TrueDiv", "IntDiv") & ~_overflows(original)
    return None if (finite | is_cancelled).all() else Difference.IMPROVED
