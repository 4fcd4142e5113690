"""Values as a person reads them in a report."""

from typing import Any

import numpy as np


def show(value: Any) -> str:
    if hasattr(value, "indptr"):
        parts = ", ".join(f"{name}={_digits(getattr(value, name))}" for name in ("data", "indices", "indptr"))
        return f"{value.format} {value.dtype} {value.shape} {parts}"
    if not isinstance(value, np.ndarray | np.generic):
        return type(value).__name__
    array = np.asarray(value)
    layout = (
        "" if array.flags.c_contiguous else ", Fortran order" if array.flags.f_contiguous else ", strided"
    )
    return f"{array.dtype} {array.shape}{layout}\n{_digits(array)}"


def element(value: Any) -> str:
    """With every digit that its dtype holds."""
    return str(value)


def _digits(array: np.ndarray) -> str:
    return np.array2string(array, max_line_width=100, precision=6, threshold=64, edgeitems=3, separator=", ")
