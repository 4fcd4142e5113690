"""Finds values on which a graph runs, where nothing says what its Ops accept.

It tries some, and redraws those that feed the first Op that fails.
"""

import contextlib
from typing import Any

import numpy as np
import scipy.sparse
from numpy.random import RandomState

from conformance._data.graph import Variable
from conformance._data.turns import pick
from conformance._execution.evaluating import evaluate
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import indices_of, toposort
from conformance._sources.catalog.operands import ORDINARY, Numbers, Sparse
from conformance._sources.varying.edges import DOMAINS, lengths_in, resized
from conformance._sources.varying.evaluator import Evaluator, FalsePremise, Run
from conformance._sources.varying.matrices import KINDS, drawn_matrix
from conformance._sources.varying.roles import Roles
from conformance._sources.varying.specimen import Specimen, Values, is_tensor

# From the last axis on. Unequal, so that a wrong axis shows.
_LENGTHS = (4, 3, 2, 5)
_LONGEST_DRAWN = 12
# For finite values, once it runs. A constant may rule those out.
_TRIES_FOR_FINITE = 6


class Finder:
    """For one graph. Making one raises if the graph has no Python code."""

    def __init__(self, specimen: Specimen, rng: RandomState) -> None:
        self._specimen, self._rng = specimen, rng
        self.roles = Roles.in_graph(specimen.nodes)
        self.evaluator = Evaluator(specimen.nodes, specimen.roots)

    def first_values(self, start: Values | None = None) -> dict[Variable, Any]:
        """The specimen's own, as far as they fit. The graph may fail on them."""
        given = self._specimen.values if start is None else start
        return {v: self._fitted(v, given.get(v)) for v in self._specimen.inputs}

    def values(self, tries: int, start: Values | None = None) -> Values | None:
        values = self.first_values(start)
        best, for_finite = self._tried(values), _TRIES_FOR_FINITE
        for _ in range(tries):
            if not best.error and (
                best.stop == len(self._specimen.nodes) or (for_finite := for_finite - 1) < 0
            ):
                break
            with contextlib.suppress(ValueError):  # that input has no such value
                proposal = values | self._redrawn(best)
                run = self._tried(proposal)
                if (not run.error, run.stop) >= (not best.error, best.stop):
                    values, best = proposal, run
        return None if best.error else values

    def with_other_lengths(self, values: Values, tries: int) -> Values | None:
        """One axis gets a length that no other has, and the others follow as far as they must."""
        axes = [
            (v, n) for v in values if is_tensor(v) for n, length in enumerate(v.type.shape) if length is None
        ]
        if not axes:
            return None
        variable, axis = pick(axes, self._rng)
        shape = list(values[variable].shape)
        shape[axis] = pick(sorted({*range(2, 8)} - {*lengths_in(values)}) or [2], self._rng)
        return self.values(tries, {**values, variable: self._drawn(variable, tuple(shape))})

    def is_all_written(self, values: Values, run: Run) -> bool:
        """Whether the results are the same, whatever freshly allocated memory holds."""
        if not self.evaluator.allocates:
            return True
        other = self.evaluator.run(values, unwritten=1)
        pairs = ((run.values[v], other.values[v]) for v in self._specimen.outputs)
        return not other.error and all(np.array_equal(one, again, equal_nan=True) for one, again in pairs)

    def _tried(self, values: Values) -> Run:
        """A run that ends well stops, for our purpose, at the first result that is not finite."""
        run = self.evaluator.run(values)
        for position, node in enumerate(() if run.error else self._specimen.nodes):
            results = (run.values[v] for v in node.outputs)
            if any(isinstance(result, np.ndarray) and not np.isfinite(result).all() for result in results):
                return Run(run.values, position)
        return run

    def _fitted(self, variable: Variable, value: Any) -> Any:
        if not is_tensor(variable):
            if hasattr(value, "asformat"):
                return value.asformat(variable.type.format).astype(variable.type.dtype)
            return self._drawn(variable, self._shape_like(variable, ())) if value is None else value
        shape = self._shape_like(variable, np.shape(value) if np.ndim(value) == variable.ndim else ())
        if value is None or np.ndim(value) != variable.ndim:
            return self._drawn(variable, shape)
        value = np.asarray(value)
        if value.dtype.kind != np.dtype(variable.dtype).kind and variable not in self.roles.settings:
            return self._drawn(variable, shape)
        is_longer = any(n > m for n, m in zip(shape, value.shape, strict=True))
        return self._drawn(variable, shape) if is_longer else resized(value, shape).astype(variable.dtype)

    def _shape_like(self, variable: Variable, like: tuple[int, ...]) -> tuple[int, ...]:
        """Aligned on the last axis, as far as the declared lengths allow."""
        declared = getattr(variable.type, "shape", ())
        is_square = variable in self.roles.constrained and len(declared) > 1
        wished = [*like[::-1], *((3, 3, 2, 5) if is_square else _LENGTHS)[len(like) :], *[2] * len(declared)]
        return tuple(wished[n] if length is None else length for n, length in enumerate(declared[::-1]))[::-1]

    def _redrawn(self, run: Run) -> dict[Variable, Any]:
        node, rng = self._specimen.nodes[run.stop], self._rng
        culprits = _ops.roots_of(node.inputs)
        if not culprits:
            raise ValueError
        one, lot = pick(culprits, self._rng), rng.rand()
        shapes = {v: getattr(run.values[v], "shape", ()) for v in culprits}
        if not run.error or (isinstance(run.error, FalsePremise) and lot < 0.7) or lot < 0.25:
            chosen = culprits if rng.rand() < 0.5 else [one]
            manner = pick([*DOMAINS, *DOMAINS, ORDINARY], self._rng)
            return {v: self._drawn(v, shapes[v], manner, run.values) for v in chosen}
        lengths = [*lengths_in(run.values), *_small_numbers_in(run.values), 3]
        if lot < 0.4:
            length = pick(lengths, self._rng)
            shapes = {v: (length,) * len(shape) for v, shape in shapes.items()}
        elif lot < 0.8:
            operands = [getattr(run.values[v], "shape", ()) for v in node.inputs]
            like = pick([*operands, *_shapes_asked_by(node, run.values) * 3], self._rng)
            shapes = {
                one: like if rng.rand() < 0.6 else (*like, *shapes[one][len(like) :])[: len(shapes[one])]
            }
        else:
            axis = rng.randint(len(shapes[one]))
            shapes = {one: (*shapes[one][:axis], pick(lengths, self._rng), *shapes[one][axis + 1 :])}
        return {
            v: self._drawn(v, self._shape_like(v, shape), ORDINARY, run.values) for v, shape in shapes.items()
        }

    def _drawn(
        self, variable: Variable, shape: tuple[int, ...], manner: str = ORDINARY, beside: Values | None = None
    ) -> Any:
        """With the values `beside` it, the first try has failed, and it is drawn more freely."""
        rng, declared = self._rng, variable.type
        if _ops.is_generator(variable):
            return np.random.default_rng(0)
        if hasattr(declared, "format"):
            return Sparse(shape, declared.dtype, format=declared.format).draw(rng, ORDINARY)
        if variable in self.roles.settings:
            value = self._setting(variable, shape, beside).astype(declared.dtype)
        elif variable in self.roles.constrained and len(shape) > 1 and declared.dtype != "bool":
            kind = pick([*KINDS, "positive_definite"], self._rng) if beside else "general"
            value = drawn_matrix(shape, declared.dtype, kind, rng)
        else:
            low, high = DOMAINS.get(manner if declared.dtype[0] != "u" else "", (-np.inf, np.inf))
            value = Numbers(shape, declared.dtype, low=low, high=high).draw(rng, ORDINARY)
        return np.asarray(value) if is_tensor(variable) else np.asarray(value)[()]

    def _setting(self, variable: Variable, shape: tuple[int, ...], beside: Values | None) -> np.ndarray:
        lengths = [n for n in lengths_in(beside or {}) if n <= _LONGEST_DRAWN] or [3]
        if variable in self.roles.indices and (beside is None or self._rng.rand() < 0.8):
            return np.resize(self._rng.permutation(pick(lengths, self._rng)), shape)
        shapes = [value.shape for value in (beside or {}).values() if (np.ndim(value),) == shape]
        if shapes and self._rng.rand() < 0.6:
            return np.array(pick(shapes, self._rng))[:: pick([1, -1], self._rng)]
        return self._rng.choice([*lengths, *lengths, 0, 1, 2] if beside else lengths, shape)


def _small_numbers_in(values: Values) -> list[int]:
    whole = (
        np.ravel(v)
        for v in values.values()
        if not scipy.sparse.issparse(v) and np.asarray(v).dtype.kind == "i"
    )
    return [int(n) for numbers in whole if numbers.size < 5 for n in numbers if 1 < n <= _LONGEST_DRAWN]


def _shapes_asked_by(node: Any, values: Values) -> list[tuple[int, ...]]:
    """Those that no operand has: of the part that is written to, or of a shape that is given as numbers."""
    with contextlib.suppress(Exception):
        if "IncSubtensor" in type(node.op).__name__:
            part = node.inputs[0][tuple(indices_of(node, 2))]
            return [evaluate(toposort([part], blockers=node.inputs), values)[part].shape]
        numbers = np.hstack([values[v] for v in node.inputs[1:]])
        if numbers.dtype.kind == "i" and ((numbers >= 0) & (numbers <= _LONGEST_DRAWN)).all():
            return [tuple(map(int, numbers))]
    return []
