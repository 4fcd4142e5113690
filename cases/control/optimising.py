"""Minimisers and root finders."""

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace
from pytensor.tensor import optimize

from conformance import case, fixed, floats

ORDINARY_ONLY = "values shapes"


@case(expect=lambda x, c: c, without=ORDINARY_ONLY, subject="MinimizeOp")
def minimize(x=floats(3), c=floats(3)):
    return optimize.minimize(pt.sqr(x - c).sum(), x, optimizer_kwargs={"tol": 1e-12})[0]


@case(expect=lambda x, c: c, without=ORDINARY_ONLY, subject="MinimizeScalarOp")
def minimize_scalar(x=floats(), c=floats()):
    return optimize.minimize_scalar(pt.sqr(x - c), x)[0]


@case(expect=lambda x, c: np.sqrt(c), without=ORDINARY_ONLY, subject="RootOp")
def root(x=fixed([1.0, 1.0, 1.0]), c=floats(3, low=0.5)):
    return optimize.root(x * x - c, x, jac=True)[0]


@case(expect=lambda x, c: np.sqrt(c), without=ORDINARY_ONLY, subject="RootScalarOp")
def root_scalar(x=fixed(1.0), c=floats(low=0.5)):
    return optimize.root_scalar(x * x - c, x, method="newton", jac=True)[0]


@case(expect=lambda x, c: 2 * c, without=ORDINARY_ONLY, subject="MinimizeScalarOp")
def minimize_with_one_argument_twice(x=floats(), c=floats()):
    a, b = pt.dscalars("a", "b")
    return graph_replace(optimize.minimize_scalar(pt.sqr(x - a - b), x)[0], {a: c, b: c})
