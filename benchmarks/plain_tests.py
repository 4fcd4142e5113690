"""The baseline: the benchmark's graphs as one would test them with pytest alone."""

import os

import numpy as np
import pytensor
import pytest
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.graph import Program, Sample
from conformance._judging.completing import with_weights
from conformance._sources.catalog.loading import CaseGraph
from conformance._sources.catalog.selection import Selection, select

GRAPHS = select(Selection(ids=os.environ["BENCHMARK_IDS"].split()))


def results(program: Program, mode: object, samples: list[Sample]) -> list[list[np.ndarray]]:
    explicit = [variable for variable in program.inputs if not isinstance(variable, SharedVariable)]
    function = pytensor.function(
        explicit, program.outputs, updates=program.updates, mode=mode, on_unused_input="ignore"
    )
    found = []
    for sample in samples:
        given = dict(zip(program.inputs, sample.fresh(), strict=True))
        for variable in given.keys() - explicit:
            variable.set_value(given[variable])
        outputs = function(*(given[variable] for variable in explicit))
        found.append([np.array(o.toarray() if hasattr(o, "toarray") else o) for o in outputs])
    return found


@pytest.mark.parametrize("mode", ["NUMBA", "JAX", "MLX"])
@pytest.mark.parametrize("case", GRAPHS, ids=lambda case: case.id)
def test_agrees_with_cvm(case: CaseGraph, mode: str) -> None:
    # A bad index could end the worker, so nobody would put those samples in a plain test.
    graph = case.graph()
    samples = [sample for sample in graph.samples if not sample.must_raise]
    if graph.weighted:
        samples = list(with_weights(case, samples))
    expected = results(case.build(), Mode("cvm", "fast_run"), samples)
    for got, wanted in zip(results(case.build(), mode, samples), expected, strict=True):
        for one, other in zip(got, wanted, strict=True):
            np.testing.assert_allclose(one, other, rtol=1e-4)
