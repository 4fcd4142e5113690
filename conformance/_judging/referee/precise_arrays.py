"""Arrays of objects that hold mpmath's numbers, or in a large array floats beside them."""

from collections.abc import Sequence
from typing import Any

import mpmath
import numpy as np

from conformance._data.graph import Variable
from conformance._execution.graphs.description import is_inexact
from conformance._execution.graphs.unrewritten import run_in_python
from conformance._judging.referee.precise_scalars import SELECTING, widened_number

# Past this size an array gets many digits only in the elements that need them.
LARGE = 2000
_NEAR, _FAR = 1e-5, 1e30


class NotCovered(Exception):
    """The Op has no form in many digits, or the work is used up."""


def widened(value: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(widened_number, 1, 1)(np.asarray(value).astype(object)), object)


def holds_digits(value: Any) -> bool:
    return getattr(value, "dtype", None) == np.dtype(object)


def rounded(variable: Variable, value: Any) -> Any:
    return value.astype(variable.dtype) if holds_digits(value) else value


def held_as(variable: Variable) -> Any:
    return object if is_inexact(variable) else variable.dtype


def is_in_range(operand: Any, in_floats: Any) -> bool:
    """Whether rounding left it finite, and other than zero."""
    if not holds_digits(operand):
        return True
    lost = (in_floats == 0) | ~np.isfinite(in_floats)
    return all(not number or not mpmath.isfinite(number) for number in operand[lost])


def need_digits(
    name: str, operands: Sequence[Any], in_floats: Sequence[Any], result: np.ndarray
) -> np.ndarray:
    """The elements of a large result that floats may spoil. The disturbed runs tell if any was missed."""
    needed = np.zeros(result.shape, bool)
    for operand, floats in zip(operands, in_floats, strict=True):
        if holds_digits(operand):
            precise = np.asarray(
                np.frompyfunc(lambda number: isinstance(number, mpmath.mpf), 1, 1)(operand), bool
            )
            needed |= precise & (True if operand.size > LARGE else _is_delicate(floats) & (operand != floats))
    if result.dtype.kind == "f" and name not in SELECTING:
        # An operand of zero gives an exact result, as a datum of 0 or 1 often does.
        exact = np.any(np.broadcast_arrays(*(floats == 0 for floats in in_floats)), axis=0)
        needed |= _is_delicate(result) & ~exact
    return needed


def _is_delicate(values: np.ndarray) -> np.ndarray:
    """Near an end of the range of floats, or near a bound of a probability or of `erfc`."""
    size = np.abs(values)
    return ~((size > 1 / _FAR) & (size < _FAR)) | (np.abs(size - 1) < _NEAR) | (np.abs(size - 2) < _NEAR)


def moved(node: Any, operands: list[Any]) -> list[Any]:
    """The Op moves numbered tags, which are then exchanged for the values that they stand for."""
    name, pool, tagged = type(node.op).__name__, [np.zeros(1, object)], []
    # The operands of a check after the first are its conditions, and the first of an IfElse is its own.
    moving = range(len(operands))[slice(1) if hasattr(node.op, "exc_type") else slice(name == "IfElse", None)]
    for n, (variable, operand) in enumerate(zip(node.inputs, operands, strict=True)):
        if is_inexact(variable) and n in moving:
            if (first := sum(map(len, pool))) + np.size(operand) > 2 ** np.finfo(variable.dtype).nmant:
                raise NotCovered
            pool.append(np.asarray(operand).astype(object).ravel())
            operand = np.asarray(
                first + np.arange(np.size(operand)).reshape(np.shape(operand)), variable.dtype
            )
        elif name == "MakeVector" or (name == "Join" and variable.ndim):
            raise NotCovered  # integers among the floats would be taken for tags
        tagged.append(rounded(variable, operand))
    values = np.concatenate(pool)
    return [np.asarray(values[np.asarray(tags).astype(int)], object) for tags in run_in_python(node, tagged)]
