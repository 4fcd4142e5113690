"""Two Ops of one class on the same operands, whose inner graphs differ a little. Merging them is a fault."""

import warnings

import numpy as np
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.scalar.loop import ScalarLoop
from pytensor.tensor import optimize
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import Elemwise

from conformance import case, each, fixed, floats

# Each pair takes NumPy, or PyTensor's module of tensors or of scalars, and two operands.
PAIRS = {
    "op": (lambda m, a, b: m.sinh(a) * b, lambda m, a, b: m.expm1(a) * b),
    "constant": (lambda m, a, b: a * 2.0 + b, lambda m, a, b: a * 3.0 + b),
    "order": (lambda m, a, b: a * a - b, lambda m, a, b: b * b - a),
}


def twins(name, subject, applied, times=1):
    """`applied` makes the Op for one of the functions, which it then applies so many `times`."""

    def expected(x, y, differ_in):
        results = []
        for function in differ_in:
            results.append(x)
            for _ in range(times):
                results[-1] = function(np, results[-1], y)
        return results

    @case(name=name, subject=subject, expect=expected, without="values shapes")
    def graph(x=floats(3, low=-1, high=1), y=floats(3, low=-1, high=1), differ_in=each(**PAIRS)):
        return [applied(function, x, y) for function in differ_in]

    return graph


def from_graph(function):
    a, b = pt.dvectors("a", "b")
    return OpFromGraph([a, b], [function(pt, a, b)])


def in_a_batch(function, x, y):
    return Blockwise(from_graph(function), signature="(n),(n)->(n)")(pt.stack([y, x]), y)[1]


def fused(function, x, y):
    a, b = ps.float64("a"), ps.float64("b")
    return Elemwise(ps.Composite([a, b], [function(ps, a, b)]))(x, y)


def in_a_scalar_loop(function, x, y):
    a, b = ps.float64("a"), ps.float64("b")
    return Elemwise(ScalarLoop(init=[a], constant=[b], update=[function(ps, a, b)]))(2, x, y)


def scanned(function, x, y):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of returning the updates
        states, _ = pytensor.scan(
            lambda a, b: function(pt, a, b), outputs_info=[x], non_sequences=[y], n_steps=2
        )
    return states[-1]


CASES = [
    twins("op_from_graph", "OpFromGraph", lambda function, x, y: from_graph(function)(x, y)),
    twins("blockwise", "Blockwise OpFromGraph", in_a_batch),
    twins("composite", "Composite", fused),
    twins("scalar_loop", "ScalarLoop", in_a_scalar_loop, times=2),
    twins("scan", "Scan", scanned, times=2),
]


def solved(x, c):
    return np.arcsinh(c), np.log1p(c)


def equations(x, c):
    return pt.sinh(x) - c, pt.expm1(x) - c


SOLVED = {"expect": solved, "without": "values shapes", "reference_only": True}


@case(subject="RootOp", **SOLVED)
def root(x=fixed([1.0, 1.0]), c=floats(2, low=0.5)):
    return [optimize.root(one, x, jac=True, optimizer_kwargs={"tol": 1e-13})[0] for one in equations(x, c)]


@case(subject="RootScalarOp", **SOLVED)
def root_scalar(x=fixed(1.0), c=floats(low=0.5)):
    return [optimize.root_scalar(one, x, method="newton", jac=True)[0] for one in equations(x, c)]


@case(subject="MinimizeOp", **SOLVED | {"expect": lambda x, c: (c, 2 * c)})
def minimize(x=floats(2), c=floats(2)):
    costs = pt.sqr(x - c).sum(), pt.sqr(x - 2 * c).sum()
    return [optimize.minimize(cost, x, optimizer_kwargs={"tol": 1e-12})[0] for cost in costs]


@case(subject="MinimizeScalarOp", **SOLVED | {"expect": lambda x, c: (c, 2 * c)})
def minimize_scalar(x=floats(), c=floats()):
    return [optimize.minimize_scalar(cost, x)[0] for cost in (pt.sqr(x - c), pt.sqr(x - 2 * c))]
