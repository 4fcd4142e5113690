"""What each judge confirms, convicts and leaves open. The referee runs in this process."""

import itertools
from dataclasses import replace

import mpmath
import numpy as np
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
import pytest
from helpers import giving, gradient_of, graph_of, judged_here
from pytensor.gradient import disconnected_grad, grad_clip, grad_scale, zero_grad
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.raise_op import CheckAndRaise

from conformance._data.graph import Argument, Sample
from conformance._data.opinion import Judge
from conformance._execution.graphs import ops
from conformance._execution.graphs.releases import scan
from conformance._judging.referee import precise_scalars

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
x, y = pt.dvectors("x", "y")
narrow = pt.fvector("narrow")


def looped(step, values):
    return scan(step, sequences=[values])[0]


def softplus(v):
    return pt.log(1 + pt.exp(v))


@pytest.mark.parametrize(
    ("output", "value", "unstable"),
    [
        (softplus(x), 800, np.inf),
        (softplus(x), -50, 0.0),
        (softplus(x), 1e30, np.inf),
        (pt.log(pt.sigmoid(x)), -800, -np.inf),
        (pt.log(1 - pt.sigmoid(x)), 40, -np.inf),
        (pt.log(1 - pt.sigmoid(x)), 5000, -np.inf),
        (pt.switch((p := pt.sigmoid(x)) <= 1, pt.log1p(-p), -np.inf), 760, -np.inf),
        (pt.log(1 + x), 1e-20, 0.0),
        (pt.log(pt.exp(x + 1) - pt.exp(x)), 799, np.nan),
        (pt.log(pt.iv(2.0, x)), 800, np.inf),
        (pt.log(pt.erfc(x)), 40, -np.inf),
        (looped(softplus, x), 800, np.inf),
        (softplus(x)[[0, 0]].inc(1.0), 800, np.inf),
    ],
)
def test_a_backend_that_loses_the_stability_of_the_reference_is_wrong(output, value, unstable):
    graph = graph_of(output, {x: [value]})
    sound = judged_here(graph, "cvm")
    assert (sound.status, sound.stabilised) == ("pass", ["only:0"]) and Judge.MANY_DIGITS in sound.judges
    assert [finding.judge for finding in judged_here(graph, jax=giving([unstable])).findings] == [
        Judge.MANY_DIGITS
    ]


@pytest.mark.parametrize(("subtracted", "status"), [(-1000.0, "pass"), (-1200.0, "wrong_value")])
def test_a_nan_is_right_only_where_an_underflow_hides_that_the_value_has_left_the_domain(subtracted, status):
    graph = graph_of(pt.log(pt.exp(x) - pt.exp(y)), {x: [-1200.0], y: [subtracted]})
    assert judged_here(graph, jax=giving([np.nan])).status == status


@pytest.mark.parametrize(
    ("output", "value", "status"),
    [
        (pt.exp(x) / (pt.exp(x - 1) + x), 800, "inconclusive"),
        (pt.log(pt.exp(x) * 3 + pt.sin(x) * pt.exp(x)), -800, "inconclusive"),
        (x / pt.sqrt(1 + x * x), 1e200, "inconclusive"),
        (pt.log(pt.linalg.det(pt.diag(pt.tile(x, 3)) + 1e-300)), 1e-200, "inconclusive"),
        (pt.exp(x) + x, 800, "pass"),
        (pt.log(x * 0.3) + x, 0, "pass"),
        (pt.sqrt(x) + x, -1, "pass"),
    ],
)
def test_agreement_confirms_only_a_nan_or_an_infinity_that_is_the_true_value(output, value, status):
    assert judged_here(graph_of(output, {x: [value]})).status == status


def test_an_order_of_summation_that_is_right_by_luck_sets_no_standard():
    graph = graph_of(x.sum(), {x: [1e30, 1.0, -1e30]})
    assert not judged_here(graph, cvm=giving(1.0), jax=giving(0.0)).diverges


def test_many_digits_keep_a_rounding_that_the_graph_asks_for():
    graph = graph_of(x.astype("float32").astype("float64") * y, {x: [0.1], y: [np.inf]})
    assert judged_here(graph).status == "pass"
    graph = graph_of(x.astype("float32").astype("float64") - x, {x: [0.1]})
    assert judged_here(graph, cvm=giving([0.0]), jax=giving([0.0])).status == "wrong_value"


@pytest.mark.parametrize("name", sorted(precise_scalars.FUNCTIONS.keys() & ops.installed().keys() - {"Cast"}))
def test_many_digits_are_as_numpy_at_special_values(name):
    op = next((v for v in vars(ps).values() if type(v).__name__ == name), None) or ops.installed()[name]()
    count = op.nin if op.nin > 0 else 2
    for numbers in itertools.product([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 2.5], repeat=count):
        with mpmath.workprec(256):
            got = precise_scalars.apply(name, op, *map(precise_scalars.widened_number, numbers))
        if got is not precise_scalars.UNKNOWN:
            np.testing.assert_allclose(
                float(got), op.impl(*map(np.float64, numbers)), rtol=1e-9, err_msg=str(numbers)
            )


class Raising(Op):
    def __init__(self, error):
        self.error = error

    def make_node(self, v):
        return Apply(self, [v], [v.type()])

    def perform(self, *_):
        raise self.error


@pytest.mark.parametrize(
    ("output", "status"),
    [
        (x[5], "pass"),
        (x.reshape((3, 3)), "pass"),
        (x @ x[1:], "pass"),
        (pt.specify_shape(x, 7), "pass"),
        (CheckAndRaise(KeyError, "no")(x, x[0] < 0), "pass"),
        (Raising(TypeError("unsupported operand"))(x), "error"),
        (Raising(ValueError("too many values to unpack"))(x), "error"),
        (Raising(ValueError("planted"))(x), "error"),
        (Raising(IndexError("tuple index out of range"))(x), "error"),
        (Raising(AssertionError())(x), "error"),
    ],
)
def test_only_an_input_outside_the_domain_must_raise(output, status):
    row = judged_here(graph_of(output, {x: [1.0, 2.0]}), "cvm")
    assert (row.status, row.judges) == (status, [Judge.DOMAIN] * (status == "pass"))


@pytest.mark.parametrize(
    ("gradient", "right"), [(0, True), (1, True), (2, True), (-0.1, False), (2.1, False)]
)
@pytest.mark.parametrize("size", [1, 300])
def test_at_a_kink_a_gradient_lies_between_the_two_slopes(gradient, right, size):
    graph = gradient_of((pt.tanh(x) - abs(x)).sum(), {x: np.zeros(size)}, lambda g: g[-1].set(gradient))
    assert judged_here(graph, "cvm").status == ("pass" if right else "wrong_value")


@pytest.mark.parametrize(
    ("cost", "values"),
    [
        ((pt.tanh(x) * disconnected_grad(x**2)).sum(), {x: [0.3, 1.0]}),
        ((x * zero_grad(pt.exp(x)) + grad_scale(x**2, 0.25)).sum(), {x: [0.3, 1.0]}),
        (looped(pt.tanh, narrow).prod() + narrow.mean(dtype="float32"), {narrow: [0.3, 1.0]}),
        (pt.linalg.det(pt.outer(narrow, narrow) + pt.eye(2, dtype="float32")), {narrow: [0.3, 1.0]}),
        (pt.sin(x.astype("float32")).sum(), {x: [0.3, 1.0]}),
        (1e-20 * pt.sin(x).sum(), {x: [0.3, 1.0]}),
        (pt.log(x).sum(), {x: [1e-30, 1e30]}),
        (pt.switch(x >= 0, -2 * x, -np.inf).sum(), {x: [1.0, 0.5]}),
    ],
    ids=[
        "disconnected",
        "zero and scaled",
        "float32 loop",
        "float32 matrix",
        "cast",
        "small",
        "far",
        "bounded",
    ],
)
def test_finite_differences_judge_it(cost, values):
    assert judged_here(gradient_of(cost, values), "cvm").judges == [Judge.DIFFERENCES]
    wrong = judged_here(gradient_of(cost, values, lambda g: g[1].set(g[1] * 1.02)), "cvm")
    assert [(finding.judge, finding.index) for finding in wrong.findings] == [(Judge.DIFFERENCES, (1,))]


@pytest.mark.parametrize(
    ("cost", "point", "status"),
    [
        ((grad_clip(x, -1, 1) ** 2).sum(), 0.3, "pass"),
        ((grad_clip(x, -1, 1) ** 2).sum(), 3.0, "inconclusive"),
        (pt.floor(x).sum(), 2.0, "pass"),
        (pt.sqrt(x).sum(), 0.0, "pass"),
        (pt.sqrt(x**2).sum(), 0.0, "wrong_value"),
        (pt.switch(x >= 0, -2 * x, -np.inf).sum(), 0.0, "pass"),
        (pt.switch(x >= 0, -2 * x, -np.inf).sum(), -1.0, "inconclusive"),
    ],
    ids=[
        "clip is idle",
        "clipped",
        "at a jump",
        "vertical",
        "NaN at a kink",
        "at the end of the support",
        "outside it",
    ],
)
def test_where_there_is_no_one_slope(cost, point, status):
    assert judged_here(gradient_of(cost, {x: [point]}), "cvm").status == status


class InFloat32(Op):
    """A black box that takes no other dtype."""

    itypes = otypes = (pt.fvector,)

    def __init__(self, factor):
        self.factor = factor

    def perform(self, node, operands, cells):
        cells[0][0] = np.exp(operands[0])

    def pullback(self, operands, outputs, gradients):
        return [self.factor * gradients[0] * outputs[0]]


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (1.02, "wrong_value")])
def test_an_op_that_cannot_be_widened_is_judged_with_longer_steps(factor, status):
    graph = gradient_of((InFloat32(np.float32(factor))(narrow) ** 2).sum(), {narrow: [0.3, -1.0, 1.5]})
    assert judged_here(graph, "cvm").status == status


def test_every_element_of_a_jacobian_is_judged():
    values = pt.sin(x) * x[::-1]
    jacobian, point = pytensor.gradient.jacobian(values, x, vectorize=True), {x: np.linspace(0.1, 2, 40)}
    assert judged_here(graph_of(jacobian, point, cost=values, wrt=(0,)), "cvm").status == "pass"
    row = judged_here(graph_of(jacobian[31, 7].set(0.5), point, cost=values, wrt=(0,)), "cvm")
    assert [finding.index for finding in row.findings] == [(31, 7)]


def test_a_gradient_of_another_shape_than_its_input_is_wrong():
    row = judged_here(gradient_of(pt.sin(x).sum(), {x: [0.3, 1.0]}, lambda g: g[:1]), "cvm")
    assert [(finding.status, finding.judge) for finding in row.findings] == [
        ("wrong_shape", Judge.DIFFERENCES)
    ]


def test_a_few_saturated_terms_among_many_are_settled():
    logits = np.random.default_rng(0).normal(size=20_000) * 3
    logits[[5, 17_000]] = 45, 900
    p, observed = pt.sigmoid(x * y[0]), np.arange(20_000) % 3 == 0
    graph = graph_of(pt.switch(observed, pt.log(p), pt.log1p(-p)).sum(), {x: logits, y: [1.1]})
    assert judged_here(graph, "cvm").judges == [Judge.MANY_DIGITS]
    assert judged_here(graph, jax=giving(-np.inf)).status == "wrong_value"


@pytest.mark.parametrize(
    ("points", "of_log_density", "verified"),
    [
        ([(1.0, False), (-1.0, False)], True, True),
        ([(1.0, False), (-1.0, False)], False, False),
        ([(1.0, False), (np.nan, True)], True, True),
        ([(1.0, False), (np.nan, False)], True, False),
    ],
    ids=["no density", "any other cost", "a sampler's rejected try", "a point of the posterior"],
)
def test_only_a_point_outside_the_posterior_need_not_be_confirmed(points, of_log_density, verified):
    graph = gradient_of(pt.switch(x < 0, -np.inf, -2 * x * x).sum(), {x: [1.0]})
    samples = [Sample(str(v), (Argument(np.array([v])),), tried_by_sampler=tried) for v, tried in points]
    graph = replace(graph, samples=tuple(samples), roles=("gradient",), of_log_density=of_log_density)
    row = judged_here(graph, "cvm")
    assert row.status == "pass" and row.undecided and (not row.unverified) == verified
