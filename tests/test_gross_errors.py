"""A gross error in any one element of a value, a gradient or a draw is never a pass."""

import numpy as np
import pytensor.tensor as pt
import pytest
from helpers import InProcess, gradient_of, graph_of, judged_here, random_graph
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from conformance._judging.trial import Trial

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FLOATS = st.sampled_from(["float32", "float64"])
ERRORS = st.sampled_from([lambda v: -2 * v - 1, lambda v: 3 * v + 1 - 2 * (v < 0), lambda v: v * np.nan])
PLACES = st.floats(0, 1, exclude_max=True)


def seeded(examples):
    return settings(
        derandomize=True, max_examples=examples, deadline=None, database=None, phases=[Phase.generate]
    )


def with_edges(size, dtype, edges):
    values = np.random.default_rng(size).uniform(-3, 3, size)
    values[::7] = np.resize(edges, len(values[::7]))
    with np.errstate(all="ignore"):
        return values.astype(dtype)


VALUES = [
    lambda x: x[::-1],
    lambda x: x * x + x,
    lambda x: pt.cumsum(x),
    lambda x: pt.log(1 + pt.exp(x)),
    lambda x: pt.exp(x) / pt.exp(x).sum(),
    lambda x: x > x[0],
]


@seeded(60)
@given(
    st.sampled_from(VALUES),
    st.sampled_from(["bool", "int8", "uint16", "int64", "float16", "float32", "float64", "complex128"]),
    st.sampled_from([1, 5, 300, 5000]),
    st.lists(st.sampled_from([0.5, 0, -40, 800, np.inf, np.nan]), min_size=1, max_size=2),
    PLACES,
    st.booleans(),
)
def test_in_a_value(build, dtype, size, edges, place, in_the_reference_too):
    def planted(outcome):
        if outcome.failure:  # a fault of PyTensor's own, which is no pass either
            return outcome
        array = outcome.values[0].array.reshape(-1)
        old = array[n := int(place * size)]
        array[n] = (
            ~old
            if array.dtype.kind in "biu"
            else -2 * old - 7 * (1 if old.real >= 0 else -1)
            if np.isfinite(old)
            else 7
        )
        return outcome

    x = pt.vector("x", dtype=dtype)
    if dtype == "complex128" and build is VALUES[-1]:
        return
    graph = graph_of(build(x), {x: with_edges(size, dtype, edges)})
    row = judged_here(graph, jax=planted, **{"cvm": planted} if in_the_reference_too else {})
    assert row.status != "pass" and (row.undecided or {f.status for f in row.findings} - {"wrong_dtype"})


COSTS = [
    lambda x: pt.tanh(x).sum(),
    lambda x: -((pt.cumsum(x) - 3) ** 2).sum() / 2 - (x**2).sum(),
    lambda x: pt.logsumexp(x) + pt.gammaln(3 + x**2).sum(),
    lambda x: pt.sin(x).sum() - (pt.erfcx(x[0] * 0) - 1e6) ** 2,
    lambda x: -abs(x).sum() / 4 + x.sum(),
]


@seeded(25)
@given(st.sampled_from(COSTS), FLOATS, st.sampled_from([1, 5, 300, 2000, 30_000]), ERRORS, PLACES)
def test_in_a_gradient(cost, dtype, size, error, place):
    """The error is in the graph, so that every backend and the graph as written have it."""
    x, n = pt.vector("x", dtype=dtype), int(place * size)
    values = {x: with_edges(size, dtype, [0.5]) / (1 + size / 300)}
    assert judged_here(gradient_of(cost(x), values), "cvm").status == "pass"
    row = judged_here(gradient_of(cost(x), values, lambda g: g[n].set(error(g[n]) + 1)), "cvm")
    assert row.status != "pass" and [finding.index for finding in row.findings] in ([(n,)], [])
    assert row.findings or dtype == "float32"


DRAWS = [
    lambda size, dtype: lambda rng: pt.random.normal(size=size, rng=rng).astype(dtype),
    lambda size, dtype: lambda rng: pt.random.cauchy(size=size, rng=rng).astype(dtype),
    lambda size, _: lambda rng: pt.random.poisson(4, size=size, rng=rng),
    lambda size, _: lambda rng: pt.random.uniform(size=size, rng=rng) < 0.5,
]


@seeded(8)
@given(st.sampled_from(DRAWS), FLOATS, st.sampled_from([2, 30, 1100, 13_000]), PLACES)
def test_in_a_draw(variable, dtype, size, place):
    executor, n = InProcess(), int(place * size)
    trial = Trial(random_graph(variable(size, dtype)), executor, with_reference=False)
    for error in (lambda rows: np.median(rows[:, n]), lambda rows: rows[:, n - 1]):

        def planted(outcome, error=error):
            rows = outcome.draws[0].elements
            rows[:, n] = error(rows)
            return outcome

        executor.answers["jax"] = planted
        assert trial.row("jax").status == "wrong_value"
