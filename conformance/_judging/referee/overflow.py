"""Finds the elements of a result that depend on a NaN or an infinity inside the graph.

The graph is run with ordinary numbers in their place. An element that then changes depended on them.
"""

from typing import Any

import numpy as np

from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.description import kind_of
from conformance._judging.referee.jitter import is_float_array

_POLES_AT_NEGATIVE_INTEGERS = ("Gamma", "GammaLn", "Psi", "TriGamma", "PolyGamma")


class StandIns:
    """A callback for the Python VM. It replaces what is not finite, or only what has overflowed."""

    def __init__(self, only_overflow: bool, sign: int) -> None:
        self._only_overflow, self._sign = only_overflow, sign
        self._rng = np.random.default_rng(0)

    def __call__(self, node: Any, thunk: Any, storage_map: Any, compute_map: Any) -> None:
        if getattr(thunk, "lazy", False):
            return
        for cell in (storage_map[variable] for variable in node.outputs):
            value = cell[0]
            if not is_float_array(value) or np.isfinite(value).all() or kind_of(node) == "exact":
                continue
            replaced = ~np.isfinite(value)
            if self._only_overflow:
                replaced = np.isinf(value) & ~_truly_infinite(node, [storage_map[v][0] for v in node.inputs])
            ordinary = self._sign * self._rng.uniform(0.5, 1, value.shape)
            changed = np.where(replaced, ordinary, value).astype(value.dtype)
            cell[0] = changed if isinstance(value, np.ndarray) else changed[()]


def _truly_infinite(node: Any, operands: list[Any]) -> Any:
    """Where an infinite result comes from an infinite operand or a pole, such as log(0)."""
    arrays: list[Any] = [
        np.asarray(operand) for operand in operands if isinstance(operand, np.ndarray | np.generic)
    ]
    if not hasattr(node.op, "scalar_op") or type(node.op).__name__ != "Elemwise":
        return np.bool_(any(np.isinf(array).any() for array in arrays))
    has_negative_poles = type(_ops.core_of(node.op)).__name__ in _POLES_AT_NEGATIVE_INTEGERS
    found: Any = np.False_
    for array in arrays:
        found = found | np.isinf(array) | np.isin(array, (0, 1, -1))
        if has_negative_poles:
            found = found | ((array < 0) & (array == np.round(array)))
    return found
