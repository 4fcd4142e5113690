"""What the referee notes while it runs a graph undisturbed."""

from typing import Any

import numpy as np

from conformance._execution.graphs.description import kind_of
from conformance._judging.referee.jitter import is_float_array

# Their C code refuses to broadcast an axis that is not declared to have length 1. Their Python code may not.
_MAY_NOT_CHECK = (
    "IncSubtensor",
    "AdvancedIncSubtensor",
    "AdvancedIncSubtensor1",
    "Alloc",
    "Blockwise",
    "Scan",
)


class Watch:
    """A callback for the Python VM, which calls it after each node."""

    def __init__(self) -> None:
        # An operation that rounds gave a NaN or an infinity.
        self.not_finite = False
        self.broadcasts_unchecked = False

    def __call__(self, node: Any, thunk: Any, storage_map: Any, compute_map: Any) -> None:
        values = (storage_map[variable][0] for variable in node.outputs)
        if not self.not_finite and any(is_float_array(v) and not np.isfinite(v).all() for v in values):
            self.not_finite = kind_of(node) != "exact"
        if type(node.op).__name__ in _MAY_NOT_CHECK:
            self.broadcasts_unchecked |= any(
                (declared, length) == (None, 1)
                for variable in node.inputs
                for declared, length in zip(
                    getattr(variable.type, "shape", ()),
                    getattr(storage_map[variable][0], "shape", ()),
                    strict=False,
                )
            )
