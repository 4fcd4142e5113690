"""The other faults that are met while a finding of one graph is reduced."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._execution.executor import Executor
from conformance._reduce.candidate import Candidate, values_in
from conformance._reduce.oracle import symptom_of
from conformance._reduce.trails import as_graph


class SecondaryFailures:
    """For each backend and way of failing, the simplest candidate."""

    def __init__(self, executor: Executor, examined: Iterable[Row]) -> None:
        """The findings of the `examined` rows are reduced in their own right, and so are not kept."""
        self._executor = executor
        self._examined = {(row.backend, symptom_of(f)) for row in examined for f in row.findings}
        self._kept: dict[tuple[str, tuple[str, str]], Candidate] = {}

    def meet(self, backend: str, candidate: Candidate, finding: Finding) -> None:
        if (backend, symptom_of(finding)) not in self._examined:
            self.keep(backend, candidate, finding)

    def keep(self, backend: str, candidate: Candidate, finding: Finding) -> None:
        key = backend, symptom_of(finding)
        simpler = key not in self._kept or candidate.complexity < self._kept[key].complexity
        if simpler and self._is_sound(candidate):
            self._kept[key] = candidate

    def graphs(self, parent: Graph) -> list[tuple[Graph, list[str]]]:
        """Each with the backends on which it failed."""
        found: dict[tuple[str, ...], tuple[Graph, list[str]]] = {}
        for (backend, _), candidate in self._kept.items():
            found.setdefault(candidate.trail, (as_graph(candidate, parent), []))[1].append(backend)
        return list(found.values())

    def _is_sound(self, candidate: Candidate) -> bool:
        """Shrinking minds no Op's domain, and what an Op does outside its own is no fault."""
        values = values_in(self._executor, candidate)
        try:
            results = [candidate.value_of(result, values) for result in candidate.program.results]
            arrays = [*results, *(argument.value for argument in values.values())]
            return all(map(_is_finite, arrays))
        except KeyError:  # the graph as written raises
            return False


def _is_finite(value: Any) -> bool:
    """A constant may also be a sparse matrix, a slice or None."""
    array = np.asarray(value.data if issparse(value) else value)
    return array.dtype == object or bool(np.isfinite(array).all())
