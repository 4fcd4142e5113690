"""The shipped imitations and repairs, on graphs that the catalog does not have."""

from collections import defaultdict
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from helpers import environment, graph_of
from planted import WrongGradient
from pytensor.graph.replace import vectorize_graph
from pytensor.scan.utils import until
from pytensor.tensor.signal import convolve1d

from conformance._data.locations import LEDGER
from conformance._execution.graphs.releases import scan
from conformance._judging.imitated import Imitated
from conformance._judging.imitations import IMITATIONS, applicable
from conformance._judging.trial import Trial
from conformance._ledger.format import read_all
from conformance._ledger.matching import Ledger
from conformance._pymc.helpers import state_space
from conformance._pymc.variables import known_faults
from conformance._sources.catalog.selection import Selection, select

x = pt.dvector("x")


def known_as(executor, outputs, values=None, backend="py", **gradient):
    graph, ledger = graph_of(outputs, values or {x: [0.3, 1.4, 2.6]}, **gradient), Ledger(environment())
    row = ledger.annotate(Trial(graph, executor, None, False, ledger.imitations).row(backend))
    return {finding.known for finding in row.findings}


def test_no_imitation_fails_on_a_batched_graph():
    batch, at = pt.dmatrix("batch"), x.argsort()
    cores = [
        x[at].inc(x, ignore_duplicates=True),
        x[at].set(x)[at].inc(x),
        *pt.unravel_index(at, (2, 2), "F"),
    ]
    graph = graph_of(vectorize_graph(cores, {x: batch}), {batch: [[0.3, 1.4, 2.6]]})
    assert [pair for pair in applicable(graph.recipe, tuple(IMITATIONS)) if pair[1]] == []


def matrix_of(v):
    return pt.outer(v, v**2) + 40 * np.eye(3)


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (pt.linalg.cho_solve((matrix_of(x), True), x), "cholesky-solve-gradient-reads-both-halves"),
        (
            pt.linalg.solve(matrix_of(x), matrix_of(x).T, assume_a="tridiagonal"),
            "solve-gradient-ignores-structure",
        ),
        (pt.stack([x, x]).max(axis=0), "max-gradient-counts-each-tie"),
        (pt.clip(x[0], x[2], x[0] / 2), "clip-gradient-of-crossed-bounds"),
        (pt.linalg.lu(matrix_of(x)[::-1], permute_l=True)[0], "lu-gradient-ignores-permutation"),
        (x[[0, 0]].set(x[1:]), "write-gradient-counts-overwritten-values"),
    ],
)
def test_a_repair_accounts_for_a_wrong_gradient_only_if_it_makes_it_right(executor, faulty, cause):
    for outer, known in ((pt.sin, cause), (WrongGradient(), None)):
        cost = outer(faulty).sum()
        assert known_as(executor, pytensor.grad(cost, [x]), cost=cost, wrt=(0,)) == {known}


def test_the_faults_of_shortened_loops_are_told_apart(executor):
    def stopping(limit):
        states = [x[0], None]
        return scan(lambda s: ([s + 1, s - 1], until(s > limit)), outputs_info=states, n_steps=5)

    (constant,) = scan(lambda _: pt.exp(x), outputs_info=[x], n_steps=3)
    (rows,) = scan(pt.cumsum, sequences=[pt.outer(x, x)])
    for output, cause in (
        (stopping(3)[0][1:], "rewrite-scan-that-stops-is-indexed-from-its-limit"),
        (stopping(0)[0][-2:], "rewrite-scan-that-stops-returns-initial-state"),
        (stopping(0)[1][-2:], "scan-that-stops-trims-a-shortened-buffer"),
        (constant, "rewrite-scan-of-constant-step-loses-a-step"),
        (rows[-4:], "rewrite-scan-pads-the-last-rows-of-a-map"),
    ):
        assert known_as(executor, output) == {cause}


narrow, whole = pt.fvector("narrow"), pt.ivector("whole")
ROUGH = [0.3137, 1.4219, 2.6073]


def first_digits_cancelled(value):
    return value - pt.floor(value * 1e4) / 1e4


@pytest.mark.parametrize(
    ("backend", "faulty", "values", "cause"),
    [
        ("mlx", convolve1d(x, x[:2]), {x: ROUGH}, "mlx-convolve-in-float32"),
        ("mlx", pt.erfinv(x / 3), {x: ROUGH}, "mlx-erfinv-in-float32"),
        ("mlx", pt.log(whole), {whole: [3, 5, 7]}, "mlx-integers-become-float32"),
        ("jax", pt.log(whole), {whole: [3, 5, 7]}, "jax-function-of-32-bit-integers"),
        ("mlx", narrow / whole, {narrow: ROUGH, whole: [3, 5, 7]}, "mlx-mixed-precision-in-float32"),
        ("jax", narrow / whole, {narrow: ROUGH, whole: [3, 5, 7]}, "jax-mixed-precision-in-float32"),
    ],
)
def test_lost_digits_are_known_where_they_cancel_but_excuse_no_other_fault(
    executor, backend, faulty, values, cause
):
    graph, ledger = graph_of(first_digits_cancelled(faulty), values), Ledger(environment())
    row = ledger.annotate(Trial(graph, executor, None, False, ledger.imitations).row(backend))
    (finding,) = (finding for finding in row.findings if finding.status == "wrong_value")
    assert finding.known == cause and finding.error > 1e-5
    graph = graph_of(faulty, values)
    imitated = replace(graph, recipe=Imitated(graph.recipe, tuple(finding.imitated_by)))
    right, wrong = (
        executor.referee(one, beside=backend).measurements["only"].unrewritten.values[0].array
        for one in (graph, imitated)
    )
    assert 0 < np.abs(wrong / right - 1).max() < 1e-6


def test_two_faults_of_one_op_are_known_in_one_result(executor):
    graph, ledger = graph_of(pt.tri_gamma(x), {x: [-1.5, 4.2, 5.1]}), Ledger(environment())
    (finding,) = ledger.annotate(Trial(graph, executor, imitations=ledger.imitations).row("cvm")).findings
    assert finding.known and {"trigamma_of_non_positive_is_zero", "trigamma_series_is_short"} <= {
        *finding.imitated_by
    }


def test_each_imitation_applies_to_a_graph_of_its_cause():
    catalog = {graph.id: graph for graph in select(Selection(full=True))}
    graphs_of, of_formulas_alone = (
        defaultdict(list),
        {*known_faults.NAMES, *state_space.IMITATIONS} - IMITATIONS.keys(),
    )
    for entry in read_all([LEDGER]).known:
        for name in {symptom.imitation for symptom in entry.symptom} - {"", *of_formulas_alone}:
            graphs_of[name] += [catalog[key] for s in entry.symptom for key in s.covers if key in catalog]
    assert graphs_of.keys() == IMITATIONS.keys()
    # No catalog graph shows it under those causes.
    graphs_of["boolean_increments_are_counted"] = [catalog["advanced_write.inc_columns[bool]"]]
    # Its one graph needs PyMC.
    graphs_of["draws_are_rounded_to_float32"] = [catalog["distributions.normal[plain]"]]
    # Only PyMC can build its Op.
    del graphs_of["car_draws_solve_twice"]
    if find_spec("pymc"):
        graphs_of["car_draws_solve_twice"] = select(Selection(ids=["multivariate.CAR_draws[plain]"]))
    for name, graphs in graphs_of.items():
        assert any((name, None) in applicable(one, (name,)) for one in graphs), name


def test_no_imitation_raises_on_a_graph_of_the_catalog():
    graphs = [
        graph
        for n, graph in enumerate(select(Selection(full=True)))
        if n % 40 == 0 or "batched" in graph.label
    ]
    failures = {
        (name, failure.message): graph.id
        for graph in graphs[::3]
        for name, failure in applicable(graph, tuple(IMITATIONS))
        if failure
    }
    assert not failures


def test_an_imitation_that_adds_nothing_is_not_credited(executor):
    output = pt.tri_gamma(x) + pt.arccosh(pt.cosh(abs(x)))
    graph, ledger = graph_of(output, {x: [-1.5, 4.2, 5.1]}), Ledger(environment())
    (finding,) = Trial(graph, executor, imitations=ledger.imitations).row("cvm").findings
    assert len(list(applicable(graph.recipe, tuple(IMITATIONS)))) > 2
    assert sorted(finding.imitated_by) == ["trigamma_of_non_positive_is_zero", "trigamma_series_is_short"]
