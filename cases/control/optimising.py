"""Minimisers and root finders."""

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace
from pytensor.tensor import optimize

from conformance import case, fixed, floats

ORDINARY_ONLY = "values shapes"


@case(variants="reverse batched", expect=lambda x, c: c, without=ORDINARY_ONLY, subject="MinimizeOp")
def minimize(x=floats(3), c=floats(3)):
    return optimize.minimize(pt.sqr(x - c).sum(), x, optimizer_kwargs={"tol": 1e-12})[0]


@case(variants="reverse batched", expect=lambda x, c: c, without=ORDINARY_ONLY, subject="MinimizeScalarOp")
def minimize_scalar(x=floats(), c=floats()):
    return optimize.minimize_scalar(pt.sqr(x - c), x)[0]


@case(variants="reverse batched", expect=lambda x, c: np.sqrt(c), without=ORDINARY_ONLY, subject="RootOp")
def root(x=fixed([1.0, 1.0, 1.0]), c=floats(3, low=0.5)):
    return optimize.root(x * x - c, x, jac=True)[0]


@case(
    variants="reverse batched", expect=lambda x, c: np.sqrt(c), without=ORDINARY_ONLY, subject="RootScalarOp"
)
def root_scalar(x=fixed(1.0), c=floats(low=0.5)):
    return optimize.root_scalar(x * x - c, x, method="newton", jac=True)[0]


@case(variants="reverse", expect=lambda x, c: 2 * c, without=ORDINARY_ONLY, subject="MinimizeScalarOp")
def minimize_with_one_argument_twice(x=floats(), c=floats()):
    a, b = pt.dscalars("a", "b")
    return graph_replace(optimize.minimize_scalar(pt.sqr(x - a - b), x)[0], {a: c, b: c})


@case(expect=lambda x, c, w: (2 * c / w**2, -2 * c**2 / w**3), without=ORDINARY_ONLY, subject="MinimizeOp")
def gradient_of_a_minimum(x=floats(2, 3), c=floats(2, 3), w=floats(2, 3, low=0.7, high=2)):
    best = optimize.minimize(pt.sqr(w * x - c).sum(), x, method="Newton-CG", hess=True)[0]
    return pt.grad(pt.sqr(best).sum(), [c, w])


@case(
    expect=lambda x, c, s: (np.sqrt(s / c) / 2, np.sqrt(c / s).sum() / 2),
    without=ORDINARY_ONLY,
    subject="RootOp",
)
def gradient_of_a_root(x=fixed([1.0, 1.0, 1.0]), c=floats(3, low=0.5), s=floats(low=0.5)):
    root = optimize.root(x * x - s * c, x, jac=True, optimizer_kwargs={"tol": 1e-13})[0]
    return pt.grad(root.sum(), [c, s])
