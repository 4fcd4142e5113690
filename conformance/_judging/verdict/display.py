"""Values as a person reads them in a report."""

import math
from typing import Any

import numpy as np

from conformance._data.comparing import distance
from conformance._data.finding import Element
from conformance._data.status import Link

_USUAL_DIGITS = 6
_ELEMENTS_LISTED = 5


def show(value: Any, digits: int = _USUAL_DIGITS) -> str:
    if hasattr(value, "indptr"):
        names = ("data", "indices", "indptr")
        parts = ", ".join(f"{name}={_text(getattr(value, name), digits)}" for name in names)
        return f"{value.format} {value.dtype} {value.shape} {parts}"
    if not isinstance(value, np.ndarray | np.generic):
        return type(value).__name__
    array = np.asarray(value)
    layout = (
        "" if array.flags.c_contiguous else ", Fortran order" if array.flags.f_contiguous else ", strided"
    )
    return f"{array.dtype} {array.shape}{layout}\n{_text(array, digits)}"


def show_linked(value: np.ndarray, link: Link) -> str:
    """The parameter that an input stands for."""
    grown = np.exp(value)
    natural = {
        "log": lambda: grown,
        "logit": lambda: 1 / (1 + 1 / grown),
        "softmax": lambda: grown / grown.sum(),
        "ordered": lambda: np.cumsum([value[0], *grown[1:]]),
    }[link]()
    return show(natural).replace("\n", f", from an input on the {link} scale\n", 1)


def show_apart(expected: np.ndarray, got: np.ndarray, wrong: Any = True) -> tuple[str, str]:
    """Both arrays, with enough digits that the wrong elements do not look alike."""
    digits = _USUAL_DIGITS
    if expected.shape == got.shape and expected.dtype.kind in "fc":
        with np.errstate(all="ignore"):
            # NumPy counts digits after the point, be it that of the number or that of its mantissa.
            gaps = distance(got, expected) / np.maximum(1, np.abs(expected))
        smallest = np.min(gaps, where=wrong & (gaps > 0), initial=1.0)
        digits = max(digits, 1 + math.ceil(-math.log10(smallest)))
    return show(expected, digits), show(got, digits)


def worst_elements(expected: np.ndarray, got: np.ndarray, excess: np.ndarray) -> list[Element]:
    """Worst first, with every digit that the dtype holds. `excess` is negative where an element is right."""
    ranked = np.argsort(-excess, axis=None, kind="stable")[:_ELEMENTS_LISTED]
    places = (tuple(map(int, np.unravel_index(position, got.shape))) for position in ranked)
    return [Element(index, str(expected[index]), str(got[index])) for index in places if excess[index] >= 0]


def _text(array: np.ndarray, digits: int) -> str:
    return np.array2string(
        array, max_line_width=100, precision=digits, threshold=64, edgeitems=3, separator=", "
    )
