"""Special functions across the ranges in which an implementation changes its method."""

import numpy as np
import pytensor.tensor as pt
from scipy import special

from conformance import case, each, floats

ORDERS = each(whole=[[0.0], [1], [-3], [20]], fractional=[[0.5], [-1.5], [7.25]])
SWEEP = np.geomspace(1e-4, 600, 160)
OF_ONE = ("erf", "erfc", "erfcx", "i0", "i1", "gamma", "gammaln", "psi")
STEPS = np.array([-6, -2.5, -0.7, -0.01, 0.3, 1.5, 4, 9])


@case(
    variants="reverse",
    expect=lambda x, order: special.ive(order, x),
    samples={"sweep": {"x": SWEEP}},
    without="ties extreme shapes",
)
def ive_of_constant_order(x=floats(18), order=ORDERS):
    return pt.ive(np.array(order), x)


@case(
    variants="float32 reverse",
    expect=lambda x: [getattr(special, name)(x) for name in OF_ONE],
    samples={"sweep": {"x": SWEEP[SWEEP < 30]}, "below_zero": {"x": -SWEEP[SWEEP < 9]}},
    without="values shapes",
)
def of_one_operand(x=floats(4)):
    return [getattr(pt, name)(x) for name in OF_ONE]


def around(means, spreads):
    """Each mean with points from far below it to far above, in units of its spread."""
    return (means[:, None] + spreads[:, None] * STEPS).ravel()


SHAPES = np.geomspace(0.2, 900, 9)
GAMMA_GRID = {"a": SHAPES.repeat(len(STEPS)), "x": abs(around(SHAPES, np.sqrt(SHAPES)))}
A, B = np.array([[0.3, 0.3, 4, 60, 900, 8000, 8000], [0.6, 40, 2, 9, 1500, 6000, 90000]])
BETA_GRID = {
    "a": A.repeat(len(STEPS)),
    "b": B.repeat(len(STEPS)),
    "x": around(A / (A + B), np.sqrt(A * B / (A + B) ** 3)).clip(1e-6, 1 - 1e-6),
}


@case(
    expect=lambda a, x: (special.gammainc(a, x), special.gammaincc(a, x)),
    samples={"grid": GAMMA_GRID},
    without="values shapes",
)
def incomplete_gamma(a=floats(4, low=0.1), x=floats(4, low=0)):
    return pt.gammainc(a, x), pt.gammaincc(a, x)


@case(expect=special.betainc, samples={"grid": BETA_GRID}, without="values shapes")
def incomplete_beta(a=floats(4, low=0.1), b=floats(4, low=0.1), x=floats(4, low=0, high=1)):
    return pt.betainc(a, b, x)


@case(
    variants="reverse",
    expect=lambda x: special.ive(24, x),
    samples={"sweep": {"x": np.linspace(30, 200, 18)}},
    without="values shapes",
)
def ive_of_a_computed_order(x=floats(4, low=1)):
    """The method changes at an `x` that grows with the square of the order."""
    return pt.ive(pt.constant(12.0, dtype="float64") * 2, x)


@case(
    variants="reverse",
    expect=lambda x: (special.erfinv(x), special.erfcinv(x)),
    samples={"outside": {"x": [-3.0, -1.5, -0.5, 1.5, 2.5]}},
    without="values shapes",
)
def inverses_outside_their_domains(x=floats(4, low=0, high=1)):
    return pt.erfinv(x), pt.erfcinv(x)
