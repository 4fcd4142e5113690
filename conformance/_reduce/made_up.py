"""Puts made-up values in the place of a user's, so that a reproducer can be shared."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from pytensor.graph.basic import Constant

from conformance._data.graph import Variable
from conformance._execution.graphs import ops
from conformance._reduce.candidate import Candidate

# A constant of so few small whole numbers is a shape, an axis or an order of axes.
_SETTING_SIZE, _SETTING_VALUE = 4, 4


def with_made_up_values(candidate: Candidate, fails_alike: Callable[[Candidate], object]) -> Candidate | None:
    """None if some array needs the user's own values to show the fault."""
    inner = (v for node in candidate.nodes for one in ops.inner_nodes(node.op) for v in one.inputs)
    if any(isinstance(v, Constant) and _may_be_data(v.data) and not _is_setting(v) for v in inner):
        return None
    for place in (*range(len(candidate.arguments)), *(v for v in candidate.constants if not _is_setting(v))):
        value = candidate.arguments[place].value if isinstance(place, int) else place.data
        if _may_be_data(value):
            if not (found := next(filter(fails_alike, _with_others(candidate, place, value)), None)):
                return None
            candidate = found
    return candidate


def _may_be_data(value: Any) -> bool:
    """One number is the element at fault. Nor do equal or counted ones tell anything."""
    numbers = np.ravel(value.data if hasattr(value, "indptr") else value)
    if numbers.dtype.kind not in "biufc" or numbers.size < 2:
        return False
    return len(np.unique(numbers)) > 1 and not any(
        (numbers == start + np.arange(numbers.size)).all() for start in (0, 1)
    )


def _is_setting(constant: Variable) -> bool:
    data = np.asarray(constant.data)
    return (
        data.dtype.kind in "iu"
        and data.size <= _SETTING_SIZE
        and bool((np.abs(data) <= _SETTING_VALUE).all())
    )


def _with_others(candidate: Candidate, place: int | Variable, value: Any) -> Iterator[Candidate]:
    is_sparse = hasattr(value, "indptr")
    for numbers in _made_up(value.data if is_sparse else np.asarray(value)):
        other = type(value)((numbers, value.indices, value.indptr), value.shape) if is_sparse else numbers
        if isinstance(place, int):
            yield candidate.with_argument(place, replace(candidate.arguments[place], value=other))
        else:
            with contextlib.suppress(Exception):  # the graph refuses these values
                yield candidate.rebuilt({place: place.type.make_constant(other)})


def _made_up(array: np.ndarray) -> Iterator[np.ndarray]:
    """They keep no more than the range to one digit, or each element's sign and power of ten."""
    rng = np.random.default_rng(0)
    if array.dtype.kind == "b":
        yield from (np.arange(array.size).reshape(array.shape) % 2 == side for side in (0, 1))
        return
    real = np.real(array).astype("float64")
    ordinary = np.isfinite(real) & (real != 0)
    powers = 10.0 ** np.floor(np.log10(np.abs(np.where(ordinary, real, 1))))
    low, high = (
        float(f"{end:.1g}") for end in np.percentile(real[np.isfinite(real)].tolist() or [0.0], [0, 100])
    )
    spread = np.linspace(low, high, array.size).reshape(array.shape)
    guesses = [spread, np.flip(spread), *(np.full(array.shape, end) for end in (low, high))]
    guesses += [
        np.where(ordinary, np.sign(real) * powers * rng.uniform(*span, array.shape).round(1), real)
        for span in ((1, 3), (3, 10))
    ]
    if array.dtype.kind == "f" and array.ndim > 1 and array.shape[-1] == array.shape[-2]:
        guesses.append(np.broadcast_to(max(abs(high), 1) * (np.eye(array.shape[-1]) + 0.5), array.shape))
    for guess in guesses:
        yield np.array(
            np.char.mod("%.3g", guess).astype("float64") if array.dtype.kind in "fc" else guess, array.dtype
        )
