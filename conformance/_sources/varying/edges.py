"""Other values for a graph's inputs, from those on which it is known to run."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import RandomState

from conformance._data.graph import Variable
from conformance._sources.catalog.operands import ORDINARY, Numbers
from conformance._sources.catalog.samples import SHAPE_EDGES
from conformance._sources.varying.matrices import KINDS, around_one, drawn_matrix
from conformance._sources.varying.roles import Roles
from conformance._sources.varying.specimen import Values

INDEX_EDGES = ("negative", "repeated")
EQUAL_INFINITIES, AROUND_ONE = "equal_infinities", "around_one"
# On these, a rewrite that stabilises or reorders a sum differs grossly and is right.
DELICATE_EDGES = ("extreme", "tiny", "large", "infinite", EQUAL_INFINITIES, "nan")
# Many a function is defined on one of these alone.
DOMAINS: dict[str, tuple[float, float]] = {
    "positive": (0, np.inf),
    "below_one": (0, 1),
    "above_one": (1, np.inf),
    "below_zero": (-np.inf, 0),
}


def on_edge(edge: str, values: Values, roles: Roles, rng: RandomState) -> dict[Variable, np.ndarray]:
    """For the inputs that it applies to. The graph may well raise on these."""
    arrays = {v: value for v, value in values.items() if isinstance(value, np.ndarray)}
    if edge in SHAPE_EDGES:
        return _cut(
            {v: value for v, value in arrays.items() if v not in roles.constrained}, *SHAPE_EDGES[edge]
        )
    drawn = {v: new for v, value in arrays.items() if (new := _drawn(edge, v, value, roles, rng)) is not None}
    if edge == "extreme":
        # Those of two inputs must not cancel exactly: rewrites may add them in any order.
        drawn |= {v: drawn[v] * (1 + n / 7) for n, v in enumerate(drawn) if drawn[v].dtype.kind == "f"}
    return {v: np.asarray(value, arrays[v].dtype) for v, value in drawn.items()}


def with_equal_infinities(values: Values, roles: Roles, rng: RandomState) -> dict[Variable, np.ndarray]:
    """At the same places of several inputs, where drawing each apart would seldom put them."""
    floats = {
        v: value.copy()
        for v, value in values.items()
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and v not in roles.constrained
    }
    infinity = rng.choice([np.inf, -np.inf])
    for value in floats.values():
        value.flat[-1:], value.flat[:1] = -infinity, infinity
    return floats if len(floats) > 1 else {}


def _drawn(
    edge: str, variable: Variable, value: np.ndarray, roles: Roles, rng: RandomState
) -> np.ndarray | None:
    dtype = value.dtype.name
    if variable in roles.settings:
        return _positions(edge, value) if variable in roles.indices and value.size else None
    if edge in KINDS:
        is_square = value.ndim > 1 and value.shape[-1] == value.shape[-2] and dtype != "bool"
        return (
            drawn_matrix(value.shape, dtype, edge, rng)
            if is_square and variable in roles.constrained
            else None
        )
    if edge == AROUND_ONE:
        return around_one(value, rng) if variable in roles.constrained and value.ndim > 1 else None
    if variable in roles.constrained or edge in INDEX_EDGES:
        return None
    if edge in DOMAINS:
        low, high = DOMAINS[edge]
        return (
            Numbers(value.shape, dtype, low=low, high=high).draw(rng, ORDINARY)
            if value.dtype.kind in "fi"
            else None
        )
    return Numbers(value.shape, dtype).draw(rng, edge)


def _positions(edge: str, value: np.ndarray) -> np.ndarray | None:
    """Each is valid wherever the given ones are."""
    flat = value.flatten()
    if edge == "negative" and value.dtype.kind == "i":
        flat[::2] = -1 - flat[::2]
    elif edge == "repeated" and flat.size > 1:
        flat[-1] = flat[1 : flat.size // 2] = flat[0]
    else:
        return None
    return flat.reshape(value.shape)


def _cut(arrays: Values, axis: int, length: int) -> dict[Variable, np.ndarray]:
    """As in the catalog, axes of equal length are the same axis."""
    lengths = next((value.shape for value in arrays.values() if value.shape), ())
    if not lengths or lengths[axis] < 2 or (axis == -1 and lengths[0] == lengths[-1]):
        return {}
    return with_length(arrays, lengths[axis], length)


def with_length(values: Values, old: int, new: int) -> dict[Variable, np.ndarray]:
    """Empty if some input is declared to have the old length."""
    cut = {
        v: resized(value, [new if n == old else n for n in value.shape])
        for v, value in values.items()
        if isinstance(value, np.ndarray) and old in value.shape
    }
    return cut if all(old not in v.type.shape for v in cut) else {}


def resized(value: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Cut short, or repeated."""
    if len(shape) == value.ndim and all(n <= m for n, m in zip(shape, value.shape, strict=True)):
        return np.array(value[tuple(map(slice, shape))])
    return np.resize(value, shape)


def lengths_in(values: Values) -> Iterator[int]:
    arrays: Iterator[Any] = (value for value in values.values() if hasattr(value, "shape"))
    return (n for array in arrays for n in array.shape)
