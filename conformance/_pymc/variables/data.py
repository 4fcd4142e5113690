"""Holds the data that a variable's law meets to the data as the user gave it."""

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._judging.imitations.registry import made_by
from conformance._pymc.variables.evaluation import python_function
from conformance._pymc.variables.opinions import Opinions, element

# A count that was computed in floats may be this far above the whole number that it means.
_ROUNDING = 1e-4
_LABELLING = ("XTensorFromTensor", "TensorFromXTensor", "Transpose", "SpecifyShape")


class _Change(NamedTuple):
    """The first element that a cast changed."""

    position: int
    shape: tuple[int, ...]
    given: float
    used: int
    elements: int


def note_given(value: Variable, given: Any) -> None:
    """PyMC casts plain data at once. What that changed is kept on the constant, which outlives a cloning."""
    used = getattr(value, "data", None)
    if isinstance(used, np.ndarray) and used.dtype.kind in "biu":
        with contextlib.suppress(TypeError, ValueError):  # it is no array of numbers
            masked = np.ma.masked_invalid(np.ma.asarray(given, "float64"))
            # The observed part of an imputed variable is flat.
            numbers = masked.data if masked.shape == used.shape else masked.compressed()
            if numbers.shape == used.shape and (change := _change(numbers, used)):
                value.tag.changed_by_cast = tuple(change)


def judge_data(value: Variable, name: str, sample: str, about: Opinions) -> None:
    """`value` is the variable's own in the model: a constant, or a cast of `pm.Data` or of a minibatch."""
    noted = getattr(value.tag, "changed_by_cast", None)
    if change := _Change(*noted) if noted else _change_in_graph(value):
        message = (
            f"{element(name, change.shape, change.position)} is given as {change.given!r}, and PyMC casts it "
            f"to {change.used}; that changes {change.elements} of {math.prod(change.shape)} observations"
        )
        about.convict(sample, Judge.DATA, message, expected=repr(change.given), got=str(change.used))


def _change_in_graph(value: Variable) -> _Change | None:
    """Only by the last cast, which is PyMC's. Of a minibatch, in the whole that it is drawn from."""
    while operands := made_by(value, *_LABELLING):
        value = operands[0]
    if np.dtype(value.dtype).kind not in "iu" or not (operands := made_by(value, "Cast")):
        return None
    given: Variable = getattr(operands[0], "values", operands[0])
    if wholes := made_by(given, "MinibatchOp"):
        given = wholes[given.index]
    return _change(*python_function([], [given, given.astype(value.dtype)])())


def _change(given: np.ndarray, used: np.ndarray) -> _Change | None:
    changed = np.flatnonzero(~(np.abs(np.asarray(given, "float64") - used) <= _ROUNDING))
    if not changed.size:
        return None
    first = int(changed[0])
    return _Change(first, used.shape, float(given.flat[first]), int(used.flat[first]), changed.size)
