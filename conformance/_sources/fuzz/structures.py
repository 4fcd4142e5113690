"""The step that makes a structured matrix of the graph's last value, and feeds it to a case that needs one.

PyTensor's rewrites choose cheaper Ops by how a matrix was built, so each kind is built in several ways.
"""

from collections.abc import Callable

import numpy as np
import pytensor.tensor as pt
from numpy.random import RandomState

from conformance._data.graph import Variable
from conformance._data.turns import pick
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import promised
from conformance._sources.catalog.operands import Matrices, Numbers
from conformance._sources.fuzz import ingredients
from conformance._sources.fuzz.feeding import apply_case, resized_for
from conformance._sources.fuzz.growth import Growth

# Takes a square matrix of numbers from -1 to 1, and a diagonal that outweighs them.
Form = Callable[[Variable, np.ndarray], Variable]


def _positive_definite(m: Variable, d: np.ndarray) -> Variable:
    return m @ m.T + np.diag(d)


def _lower(m: Variable, d: np.ndarray) -> Variable:
    return pt.tril(m) + np.diag(d)


def _general(m: Variable, d: np.ndarray) -> Variable:
    return m + np.roll(np.diag(d), 1, axis=0)  # so that factorisations have to pivot


def _block_diagonal(form: Form) -> Form:
    return lambda m, d: pt.linalg.block_diag(form(m[:2, :2], d[:2]), form(m[2:, 2:], d[2:]))


def _kronecker(form: Form) -> Form:
    return lambda m, d: pt.linalg.kron(form(m[:2, :2], d[:2]) / 8, form(m[-2:, -2:], d[-2:]))


def _times_its_transpose(factor: Variable) -> Variable:
    return factor @ factor.T / 8


_DIAGONAL: list[Form] = [
    lambda m, d: pt.diag(m[0] + d),
    lambda m, d: pt.eye(len(d), dtype=m.dtype) * (m[-1] + d),
]
_POSITIVE_DEFINITE: list[Form] = [
    _positive_definite,
    lambda m, d: _times_its_transpose(_lower(m, d)),
    _block_diagonal(_positive_definite),
    _kronecker(_positive_definite),
]
# By the promise that PyTensor can be given of them.
_FORMS: dict[str, list[Form]] = {
    "diagonal": _DIAGONAL,
    "lower_triangular": [
        _lower,
        lambda m, d: pt.linalg.cholesky(_positive_definite(m, d)),
        _block_diagonal(_lower),
    ],
    "upper_triangular": [
        lambda m, d: pt.triu(m) + np.diag(d),
        lambda m, d: _lower(m, d).T,
        lambda m, d: pt.linalg.cholesky(_positive_definite(m, d), lower=False),
    ],
    "positive_definite": _POSITIVE_DEFINITE,
    "symmetric": [lambda m, d: (m + m.T) / 2 + np.diag(d * np.resize([1, -1], len(d)).astype(d.dtype))],
    "tridiagonal": [lambda m, d: pt.triu(pt.tril(m, 1), -1) + np.diag(d)],
    "general": [_general, _block_diagonal(_general), _kronecker(_general)],
    "contraction": [lambda m, d: m / (len(d) + 1), lambda m, d: pt.diag(m[0] / 2)],
}
# For each kind of operand, the structures that are of that kind.
_FITTING = {
    "general": [name for name in _FORMS if name != "contraction"],
    "symmetric": ["symmetric", "positive_definite", "diagonal"],
    "positive_definite": ["positive_definite", "positive_definite", "diagonal"],
    "lower": ["lower_triangular", "lower_triangular", "diagonal"],
    "upper": ["upper_triangular", "upper_triangular", "diagonal"],
    "tridiagonal": ["tridiagonal", "diagonal"],
    "contraction": ["contraction"],
}


def add_structured_matrix(growth: Growth, rng: RandomState) -> None:
    slots_by_case = [
        [
            (graph, name, operand)
            for graph in graphs
            for name, operand in graph.case.variants[graph.label].operands.items()
            if isinstance(operand, Matrices) and len(operand.shape) == 2 and operand.dtype.startswith("float")
        ]
        for cases in ingredients.by_family().values()
        for graphs in cases
    ]
    graph, slot, operand = pick(pick([slots for slots in slots_by_case if slots], rng), rng)
    source = growth.last(rng) if growth.outputs else growth.operand(Numbers((4, 4), operand.dtype), rng)
    rows, structure = pick([3, 4, 4, 4], rng), pick(_FITTING[operand.kind], rng)
    square = _square(pt.tanh(source.astype(operand.dtype)), growth.value_of(source).shape, rows)
    matrix = pick(_FORMS[structure], rng)(square, (2 * rows + 3 * np.arange(rows)).astype(operand.dtype))
    if structure not in ("general", "contraction") and rng.rand() < 0.35:
        matrix = promised(matrix, structure)
    growth.spare += len(_ops.nodes_of([matrix])) - len(_ops.nodes_of([source]))
    apply_case(growth, graph, resized_for(graph, slot, growth.value_of(matrix).shape), {slot: matrix}, rng)


def _square(variable: Variable, shape: tuple[int, ...], rows: int) -> Variable:
    """Its elements, repeated or cut to size."""
    if len(shape) == 2 and min(shape) >= rows:
        return variable if shape == (rows, rows) else variable[:rows, :rows]
    if len(shape) == 1 and shape[0] >= rows:
        return pt.outer(variable[:rows], variable[::-1][:rows])
    return variable.ravel()[np.resize(np.arange(np.prod(shape, dtype=int)), (rows, rows))]
