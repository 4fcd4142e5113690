"""Each method of the scalar root finders and minimisers. Numba has a solver of its own for each.

A solver with a wrong step often converges all the same. So each also stops early, at SciPy's iterate.
"""

import pytensor.tensor as pt
from pytensor.tensor import optimize

from conformance import case, each, fixed

OPTIONS = {"without": "values shapes static", "only_on": "numba", "since": "3.4.1"}


@case(**OPTIONS, subject="RootScalarOp")
def root_in_a_bracket(
    x=fixed(1.0),
    c=fixed(2.0, 0.01, 11.9, 0.0, 12.0, 2.0, 1.125, 7.3),
    ends=fixed(*[[0.0, 2.0]] * 5, [0.5, 3.0], [0.0, 1.0], [-9.0, 9.0]),
    method=each("bisect", "brentq", "brenth", "ridder", "toms748"),
):
    def solved(**options):
        return optimize.root_scalar(x**3 + 2 * x - c, x, method, bracket=ends, optimizer_kwargs=options)

    return *solved(), *solved(maxiter=2)


@case(**OPTIONS, subject="RootScalarOp")
def root_from_a_point(
    x=fixed(1.0, -2.0, 0.0, 1.0, 7.0),
    c=fixed(2.0, 0.5, 1.0, 3.0, -4.0),
    method=each("secant", "newton", "halley"),
):
    def solved(**options):
        derivatives = {"jac": method != "secant", "hess": method == "halley"}
        return optimize.root_scalar(x**3 + 2 * x - c, x, method, **derivatives, optimizer_kwargs=options)

    return *solved(), *solved(maxiter=2)


@case(**OPTIONS, subject="MinimizeScalarOp")
def minimum_from_a_bracket(
    x=fixed(0.0),
    c=fixed(0.4, 1.7, -2.5, 3.1, 40.0, 900.0, -0.2, 2.7),
    method=each("brent", "golden"),
    points=each(none=None, two=[1.0, 0.5], three=[1000.0, 0.9, -1000.0]),
):
    def solved(**options):
        cost = pt.sqrt(1 + pt.sqr(x - c)) + 0.3 * x
        return optimize.minimize_scalar(cost, x, method, points, optimizer_kwargs={"options": options})

    return *solved(xtol=1e-3), *solved(maxiter=3)


@case(**OPTIONS, subject="MinimizeScalarOp")
def minimum_within_bounds(
    x=fixed(0.0), c=fixed(0.4, 1.7, -2.5, 3.9, 40.0, -0.2, 2.7), ends=fixed([-1.0, 4.0])
):
    def solved(**options):
        cost = pt.sqrt(1 + pt.sqr(x - c)) + 0.3 * x
        return optimize.minimize_scalar(
            cost, x, "bounded", bounds=ends, optimizer_kwargs={"options": options}
        )

    return *solved(xatol=1e-3), *solved(maxiter=4)
