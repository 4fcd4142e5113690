"""Tells an input outside a graph's domain from a fault in the code that runs the graph."""

import re
import traceback

import numpy as np
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.random.op import RandomVariable

# NumPy, SciPy and PyTensor raise the same classes for a bad input as for a slip, so only their words tell.
_BAD_INPUT = re.compile(
    r"shape|dimension|broadcast|size|length|axis|align|mismatch|bounds|empty|negative|range|steps|square"
    r"|infs or NaN|not finite|finite numbers|singular|positive definite|by zero|must be|invalid entry",
    re.IGNORECASE,
)
_SLIP = re.compile(r"^(list|tuple|string) (assignment )?index|values to unpack|^zip\(\)|truth value")
_CLASSES = (ValueError, AssertionError, ZeroDivisionError, RuntimeError)


def is_outside_domain(error: BaseException) -> bool:
    """A bad index or shape, a failed assertion of the graph's, or a value that an Op does not take."""
    ops = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(ops[-1], CheckAndRaise) or isinstance(error, np.linalg.LinAlgError):
        return True
    # What PyTensor appends speaks of the shapes of any node that fails.
    words = re.split(r"\s*Apply node that caused the error", str(error))[0]
    if _SLIP.search(words):
        return type(ops[-1]).__module__.startswith("pytensor.typed_list")
    if isinstance(error, ValueError) and any(isinstance(op, RandomVariable) for op in ops):
        return True
    return isinstance(error, IndexError) or (isinstance(error, _CLASSES) and bool(_BAD_INPUT.search(words)))
