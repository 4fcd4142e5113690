"""Evaluates parts of a model at many draws at once, as they are written."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pytensor.graph.replace import vectorize_graph

from conformance._data.comparing import dense
from conformance._data.graph import Variable
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors
from conformance._pymc.variables.evaluation import Expressions, Values, python_function

# By variable, with the draws along a first axis. One of length 1 stands for all draws.
Known = Mapping[Variable, np.ndarray]
# A block takes about so many seconds, which also bounds its memory. A shorter loop is not worth a new graph.
_BLOCK, _SHORT_LOOP = 0.04, 0.1
# So many successive draws stay together.
_RUN = 8


def observations_of(model: Any) -> dict[Variable, Variable]:
    pairs = ((rv, model.rvs_to_values[rv]) for rv in model.observed_RVs)
    return {rv: rv.type.filter_variable(data.astype(rv.dtype), allow_convert=True) for rv, data in pairs}


def by_variable(
    variables: Sequence[Variable], arrays: Mapping[str, np.ndarray]
) -> dict[Variable, np.ndarray]:
    found = ((v, arrays[v.name]) for v in variables if v.name in arrays)
    return {v: values.astype(v.dtype, copy=False) for v, values in found if values.ndim == v.ndim + 1}


def is_determined(wanted: Sequence[Variable], known: Known, fixed: Values | None = None) -> bool:
    """Whether no draw of anything else enters."""
    return not is_random(copied(list(wanted), {**(fixed or {}), **{v: v.type() for v in known}}))


class AtDraws:
    def __init__(self, wanted: Sequence[Variable], known: Known, fixed: Values | None = None) -> None:
        """`fixed` has graphs that take the place of other variables, as its data do of an observed one."""
        self._wanted = list(dict.fromkeys(wanted))
        fixed = {old: new for old, new in (fixed or {}).items() if old not in known}
        above = set(ancestors(self._wanted, blockers=[*known, *fixed]))
        self._known = {variable: values for variable, values in known.items() if variable in above}
        plain = {variable: variable.type() for variable in self._known}
        self._inputs, self._outputs = list(plain.values()), copied(self._wanted, fixed | plain)
        self._expressions = Expressions(self._inputs, self._outputs)
        self.count = max(map(len, known.values()), default=1)

    def arguments(self, draw: int) -> list[np.ndarray]:
        return [np.array(values[draw % len(values)]) for values in self._known.values()]

    def at(self, arguments: Sequence[Any]) -> Values:
        return self._named(self._expressions.in_floats(arguments))

    def in_many_digits(self, arguments: Sequence[Any]) -> Values:
        return self._named(self._expressions.in_many_digits(arguments))

    def blocks(self, seconds: float) -> Iterator[tuple[np.ndarray, Known]]:
        """Each with the positions of its draws, which lie all over the trace. The caller's time counts."""
        runs = np.random.default_rng(0).permutation(-(-self.count // _RUN))
        order = (runs[:, None] * _RUN + np.arange(_RUN)).ravel()
        order, size, spent, is_long = order[order < self.count], 2, 0.0, False
        while order.size and spent < seconds:
            draws, order = order[:size], order[size:]
            together = self._together if is_long else None
            started = time.thread_time()
            values = self._vectorized(together, draws) if together else self._looped(draws)
            is_long = is_long or (time.thread_time() - started) / len(draws) * order.size > _SHORT_LOOP
            yield draws, values
            taken = time.thread_time() - started + 1e-6
            spent, size = spent + taken, int(np.clip(size * _BLOCK / taken, 2, 8 * size))

    def everywhere(self, seconds: float) -> Known | None:
        """At every draw and in their order, if the time allows."""
        blocks = list(self.blocks(seconds))
        if (order := np.concatenate([draws for draws, _ in blocks]).argsort()).size < self.count:
            return None
        return {
            v: np.concatenate([spread(values[v], len(draws)) for draws, values in blocks])[order]
            for v in self._wanted
        }

    def _named(self, values: Values) -> Values:
        return {v: values[output] for v, output in zip(self._wanted, self._outputs, strict=True)}

    def _looped(self, draws: np.ndarray) -> Known:
        each = [self.at(self.arguments(draw)) for draw in draws]
        return {v: np.stack([dense(values[v]) for values in each]) for v in self._wanted}

    def _vectorized(self, function: Any, draws: np.ndarray) -> Known:
        results = function(*(x[draws] if len(x) > 1 else x[0] for x in self._known.values()))
        pairs = zip(self._wanted, map(dense, results), strict=True)
        return {v: values if values.ndim > v.ndim else values[None] for v, values in pairs}

    @cached_property
    def _together(self) -> Any:
        """None where PyTensor cannot vectorize the graph, or then gives other numbers."""
        with contextlib.suppress(Exception):
            graph = self._expressions.as_written()
            many = {
                v: v.type.clone(shape=(None, *v.type.shape))()
                for v, values in zip(graph.inputs, self._known.values(), strict=False)
                if len(values) > 1
            }
            own, data = graph.inputs[: len(self._inputs)], graph.inputs[len(self._inputs) :]
            outputs = copied(
                vectorize_graph(graph.outputs, many), dict(zip(data, self._expressions.shared, strict=True))
            )
            function, draws = (
                python_function([many.get(v, v) for v in own], outputs),
                np.arange(3) % self.count,
            )
            got, right = self._vectorized(function, draws), self._looped(draws)
            if all(np.allclose(got[v], right[v], 1e-7, 1e-9, equal_nan=True) for v in self._wanted):
                return function
        return None


def spread(values: np.ndarray, count: int) -> np.ndarray:
    return np.broadcast_to(values, (count, *values.shape[1:]))
