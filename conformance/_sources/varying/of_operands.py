"""Variations of a graph's inputs and constants."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Constant
from pytensor.graph.replace import vectorize_graph
from pytensor.tensor.random.type import random_generator_type

from conformance._data.graph import Variable
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.releases import promised
from conformance._sources.varying.matrices import STRUCTURES
from conformance._sources.varying.roles import Roles
from conformance._sources.varying.specimen import Specimen, Variation, is_tensor

# Few of PyTensor's Ops and rewrites are meant for complex numbers, so those come only when asked for.
_DTYPES = ("float64", "float32", "int64", "int32", "int8", "uint8", "bool")
_DTYPES_OF_INDICES = ("int8", "uint8")
_NUMBERS = (0, 1, -1, 2, -2, 3, 4, 0.5, -0.5, 2.5, 100, np.inf, -np.inf, np.nan)
_LARGEST_CONSTANT = 200
Shape = tuple[int | None, ...]
_ORIGINS: dict[str, Callable[[Variable], Variable]] = {
    "not negative": pt.abs,
    "shifted": lambda v: v + pt.tensor(dtype=v.dtype, shape=(1,) * v.ndim),
    "scaled": lambda v: v * pt.scalar(dtype=v.dtype),
    "allocated": lambda v: pt.alloc(pt.scalar(dtype=v.dtype), *v.shape),
}


def of_inputs(specimen: Specimen, roles: Roles) -> Iterator[Variation]:
    tensors = [v for v in specimen.inputs if is_tensor(v)]
    data = [v for v in tensors if v not in roles.settings]

    def retyped(
        group: Sequence[Variable], stale: bool = False, **fields: Callable[[Any], Any]
    ) -> Callable[[], Specimen]:
        return lambda: specimen.changed(
            {v: v.type.clone(**{name: of(v) for name, of in fields.items()})() for v in group}, stale=stale
        )

    def actual(variable: Variable) -> Shape:
        return np.shape(specimen.values.get(variable, ())) or variable.type.shape

    for group in _groups(tensors, data):
        first, is_data = group[0], group[0] in data
        is_index = first in roles.indices
        for dtype in _DTYPES if is_data else (*_DTYPES_OF_INDICES, *["bool"] * (is_index and first.ndim > 0)):
            if any(v.dtype != dtype for v in group):
                # Each kind is a family, since no other change shows so many faults.
                kind = _kind_of(dtype)
                yield Variation(kind, kind, retyped(group, dtype=partial(_always, dtype)))
        for reshape in (_with_last_axis, _with_first_axis, _without_first_axis, _without_axes):
            if (is_data or is_index) and first.ndim < 4 and reshape(first) != first.type.shape:
                yield Variation("rank", "rank", retyped(group, shape=reshape))
        for length in (None, 1, 2):
            yield Variation("batch", "batch", partial(_batched, specimen, group, length))
        if any(None in v.type.shape for v in group):
            yield Variation("lengths", "static", retyped(group, shape=actual))
            yield Variation("stale", "stale", retyped(group, stale=True, shape=actual))
        if any(set(v.type.shape) - {None} for v in group):
            yield Variation("lengths", "unknown", retyped(group, shape=lambda v: (None,) * v.ndim))
        for axis in range(-max(v.ndim for v in group), 0):
            declared = {v.type.shape[axis] for v in group if v.ndim >= -axis}
            for length, kind in ((1, "broadcast"), (None, "unknown"), (0, "empty"), (2, "static")):
                if declared != {length}:
                    yield Variation(
                        "lengths", kind, retyped(group, shape=partial(_with_length, axis, length))
                    )
            if None in declared:
                yield Variation(
                    "stale", "stale", retyped(group, stale=True, shape=partial(_with_length, axis, 1))
                )
    for variable in (v for v in tensors if v in specimen.values and np.ndim(specimen.values[v]) == v.ndim):
        value = np.asarray(specimen.values[variable]).astype(variable.dtype)
        others = _other_positions(value) if variable in roles.indices else [value * 0, np.ones_like(value)]
        for other in (value, *others):
            yield Variation("as constant", "as constant", partial(_as_constant, specimen, [variable], other))
            if variable in roles.settings:
                yield Variation(
                    "stale", "stale", partial(_as_constant, specimen, [variable], other, stale=True)
                )
    for one, other in permutations(tensors, 2):
        if one.ndim == other.ndim and (one in data) == (other in data):
            yield Variation("operands", "the same operand twice", partial(specimen.changed, {one: other}))


def of_sparse_inputs(specimen: Specimen) -> Iterator[Variation]:
    def retyped(variable: Variable, **fields: str) -> Specimen:
        now = {"format": variable.type.format, "dtype": variable.type.dtype}
        return specimen.changed({variable: type(variable.type)(**now | fields)()})

    for variable in (v for v in specimen.inputs if hasattr(v.type, "format")):
        for layout in {"csr", "csc"} - {variable.type.format}:
            yield Variation("format", "format", partial(retyped, variable, format=layout))
        for dtype in (one for one in _DTYPES[:3] if one != variable.type.dtype):
            yield Variation(_kind_of(dtype), _kind_of(dtype), partial(retyped, variable, dtype=dtype))


def as_complex(specimen: Specimen, roles: Roles) -> Iterator[Variation]:
    data = [v for v in specimen.inputs if is_tensor(v) and v not in roles.settings]
    for group in _groups(data, data):
        for dtype in ("complex128", "complex64"):
            changed = {v: v.type.clone(dtype=dtype)() for v in group}
            yield Variation("complex", dtype, partial(specimen.changed, changed))


def of_origins(specimen: Specimen, roles: Roles) -> Iterator[Variation]:
    """An input becomes the result of an Op, since a rewrite often asks where its operand comes from."""

    def made(variable: Variable, origin: Callable[[Variable], Variable]) -> Specimen:
        new, values = variable.type(), specimen.values
        return specimen.changed(
            {variable: origin(new)}, values={new: values[variable]} if variable in values else {}
        )

    has_draws = is_random(specimen.outputs)
    for variable in filter(is_tensor, specimen.inputs):
        origins = dict(_ORIGINS)
        if variable not in roles.settings and (shape := np.shape(specimen.values.get(variable, ()))):
            origins["filled"] = partial(_filled, shape)
        if has_draws and variable.dtype == "float64" and variable not in roles.constrained:
            origins["drawn"] = lambda v: pt.random.uniform(v, v + 1, rng=random_generator_type())
        if variable in roles.indices and variable.ndim == 1:
            origins["of a range"] = lambda v: pt.arange(v.shape[0])
        if variable in roles.constrained and variable.ndim > 1:
            origins |= {f"assumed {one}": partial(promised, structure=one) for one in STRUCTURES}
            origins["of a product"] = lambda v: v @ v.type.clone(shape=(None, v.type.shape[-1]))()
        for kind, origin in origins.items():
            yield Variation("origin", kind, partial(made, variable, origin))


def of_constants(specimen: Specimen, roles: Roles) -> Iterator[Variation]:
    numeric = [
        v for v in specimen.roots if isinstance(v, Constant) and isinstance(v.data, np.ndarray | np.number)
    ]
    for constant in (v for v in numeric if v.data.size <= _LARGEST_CONSTANT and not hasattr(v.type, "dims")):
        value = np.asarray(constant.data)
        equal = [v for v in numeric if v.type == constant.type and np.array_equal(v.data, value)]
        for group in [[constant], *([equal] if equal[1:] and equal[0] is constant else [])]:
            if are_positions := constant in roles.indices and value.ndim > 0:
                others = _other_positions(value)
            else:
                others = _other_settings(value) if constant in roles.settings else _other_numbers(value)
            for other in others:
                kind = "constant" if other.dtype == value.dtype else f"{_kind_of(other.dtype.name)} constant"
                family = "positions" if are_positions else "constant"
                if are_positions and other.dtype != bool and np.unique(other).size < other.size:
                    family = kind = "repeated index"
                yield Variation(family, kind, partial(_as_constant, specimen, group, other))
            yield Variation("as input", "as input", partial(_as_input, specimen, group))


def _filled(shape: tuple[int, ...], variable: Variable) -> Variable:
    return pt.full(shape, 2, dtype=variable.dtype)


def _groups(tensors: list[Variable], data: list[Variable]) -> Iterator[list[Variable]]:
    """Each alone, and those together that are likely to have to agree."""
    yield from ([v] for v in tensors)
    alike = (tuple(v for v in data if v.ndim == rank) for rank in sorted({v.ndim for v in data}))
    yield from (list(group) for group in dict.fromkeys([tuple(data), *alike]) if group[1:])


def _always(dtype: str, _: Variable) -> str:
    return dtype


def _kind_of(dtype: str) -> str:
    return "integer" if "int" in dtype else dtype


def _with_last_axis(variable: Variable) -> Shape:
    return (*variable.type.shape, None)


def _with_first_axis(variable: Variable) -> Shape:
    return (None, *variable.type.shape)


def _without_first_axis(variable: Variable) -> Shape:
    return variable.type.shape[1:]


def _without_axes(variable: Variable) -> Shape:
    return () if variable.ndim > 1 else variable.type.shape


def _with_length(axis: int, length: int | None, variable: Variable) -> Shape:
    return tuple(length if n - variable.ndim == axis else old for n, old in enumerate(variable.type.shape))


def _batched(specimen: Specimen, group: Sequence[Variable], length: int | None) -> Specimen:
    stacks = {v: v.type.clone(shape=(length, *v.type.shape))() for v in group}
    values = {
        stacks[v]: np.stack([value, np.flip(value)][: length or 2])
        for v, value in specimen.values.items()
        if v in stacks
    }
    return Specimen(vectorize_graph(list(specimen.outputs), stacks), {**specimen.values, **values})


def _as_constant(
    specimen: Specimen, group: Sequence[Variable], value: np.ndarray, stale: bool = False
) -> Specimen:
    made = pt.constant(value) if is_tensor(group[0]) else group[0].type.make_constant(value[()])
    return specimen.changed(dict.fromkeys(group, made), stale=stale)


def _as_input(specimen: Specimen, group: Sequence[Variable]) -> Specimen:
    value = np.asarray(group[0].data)
    new = pt.tensor(dtype=value.dtype.name, shape=tuple(1 if n == 1 else None for n in value.shape))
    operand = new if is_tensor(group[0]) else pt.scalar_from_tensor(new)
    return specimen.changed(dict.fromkeys(group, operand), values={new: value})


def _other_numbers(value: np.ndarray) -> list[np.ndarray]:
    whole = value.astype(np.result_type(value, "int8"))
    numbers = [np.full(value.shape, n, whole.dtype if float(n).is_integer() else "float64") for n in _NUMBERS]
    near = [whole + 1, whole - 1, -whole, 2 * whole, value + 1e-6]
    # A rewrite may read one element for all, or drop an operand that gave the result its shape.
    longer = np.resize(value, (*value.shape[:-1], value.shape[-1] if value.size > 1 else 4))
    uneven = [
        longer,
        np.where(np.arange(longer.shape[-1]) == 1, longer + 2, longer),
        np.stack([value, value]),
    ]
    retyped = [value.real.astype(dtype) for dtype in _DTYPES]
    return _distinct(value, [*numbers, *near, *uneven, *retyped])


def _other_settings(value: np.ndarray) -> list[np.ndarray]:
    whole = value.astype("int64")
    others = [
        whole + 1,
        whole - 1,
        -whole,
        -1 - whole,
        np.flip(whole),
        *(np.full_like(whole, n) for n in (0, 1, -1, 2, 9, -9)),
    ]
    return _distinct(value, others)


def _other_positions(value: np.ndarray) -> list[np.ndarray]:
    whole = value.astype("int64")
    if not whole.ndim or not whole.size:
        return _other_settings(value)
    flat, count = whole.ravel(), whole.size
    repeated = np.append(flat[:-1], flat[0])
    # The same position from both ends, if the axis has that length.
    aliased = [np.append(flat[:-1], flat[0] - length) for length in range(2, 7)]
    runs = [
        np.arange(count),
        np.arange(count) + 1,
        np.arange(count) - 1,
        np.arange(count) - count,
        2 * np.arange(count),
    ]
    same_shape = [flat[::-1], -1 - flat, repeated, flat * 0, *aliased, *runs]
    masks = [np.arange(length) != 1 for length in (3, 4, 5)]
    other_shapes = [whole[:0], whole[:1], whole[:, None], whole[None], np.stack([whole, whole[::-1]]), *masks]
    return _distinct(value, [*(other.reshape(whole.shape) for other in same_shape), *other_shapes])


def _distinct(value: np.ndarray, others: Sequence[Any]) -> list[np.ndarray]:
    found = {(a.dtype, a.shape, a.tobytes()): a for a in map(np.asarray, [value, *others])}
    return list(found.values())[1:]
