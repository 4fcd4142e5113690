"""Families of scalar identities, on the points where their algebra may not hold.

The referee is the graph as written. Each form is an output of its own: in a sum, its pattern would not match.
"""

import itertools

import numpy as np
import pytensor.tensor as pt
from scipy import special

from conformance import booleans, case, each, floats, positive

REAL, ABOVE_ZERO, BELOW_ONE = floats(12), floats(12, low=0.05), floats(12, low=0.05, high=0.95)
# Rewrites may turn a NaN into a number, so a NaN that is fed in shows nothing.
NUMBERS = "nan extreme empty sizes"


def pairs(*values):
    x, y = zip(*itertools.product(values, repeat=2), strict=True)
    return {"x": x, "y": y}


CORNERS = {"small_pairs": pairs(-2, -1, 0, 0.5, 1, 2), "infinite_pairs": pairs(-np.inf, -1, 0, 1, np.inf)}


def family(name, build, without="", **samples):
    @case(name=name, samples=CORNERS | samples, without=f"{NUMBERS} {without}")
    def graph(x=REAL, y=REAL):
        return build(x, y)

    return graph


CASES = [
    family("erf_beside_one", lambda x, y: (1 + pt.erf(x), pt.erf(y) - 1, 1 - pt.erfc(x), pt.erfc(-y) - 1)),
    family(
        "hyperbolic_inverses",
        lambda x, y: (pt.arcsinh(pt.sinh(x / 9)), pt.cosh(pt.arccosh(1 + y * y)), pt.arctanh(pt.tanh(y / 4))),
        without="large",
    ),
    family(
        "logs_of_exps",
        lambda x, y: (
            pt.log(pt.exp(x) + pt.exp(y)),
            pt.log(pt.exp(pt.maximum(x, y)) - pt.exp(pt.minimum(x, y))),
            pt.log(-pt.expm1(-abs(x))),
            pt.log1p(-pt.exp(-abs(y))),
            pt.log(pt.exp(pt.stack([x, y, x])).sum(0)),
        ),
        overflow={"x": [800.0, -800.0], "y": [799.0, -799.0]},
    ),
    family(
        "exps_of_logs",
        lambda x, y: (
            pt.expm1(pt.log(x)),
            pt.expm1(pt.log1p(x)),
            pt.exp(pt.log1mexp(y)),
            pt.expm1(pt.log1mexp(x)),
            pt.softplus(pt.log(y)),
            pt.log1mexp(pt.log(abs(x))),
            pt.log1mexp(pt.log1mexp(-y)),
            pt.expm1(pt.softplus(y)),
        ),
    ),
    family(
        "negations",
        lambda x, y: (
            x - (-y),
            pt.log(pt.sigmoid(x / 2)).sum(),
            pt.neg(-pt.sin(x)),
            -pt.log(pt.sigmoid(y)),
            x - pt.log(pt.sigmoid(-y)),
            pt.softplus(x) - pt.log1p(pt.exp(x)),
        ),
        without="infinite",
    ),
    family(
        "signs_that_are_known",
        lambda x, y: (
            abs(pt.sqr(x)),
            pt.sign(pt.sqr(y)),
            pt.sign(x / -2),
            pt.sign(pt.stack([x, y]).prod(0)),
            pt.sign(pt.maximum(x.shape[0], 1)),
            abs(x[:, None] * np.array([1.0, -1.0])),
            pt.sign(y[:, None] * np.array([-1.0, 1.0])),
            pt.log(pt.sqr(x)),
        ),
    ),
    family(
        "branches_on_one_condition",
        lambda x, y: (
            pt.switch(positive := x > 0, x, y) + pt.switch(positive, 2, x),
            pt.switch(positive, y, 1) ** pt.switch(positive, 2, y),
            pt.switch(y < 0, 0, x) / (1 + abs(y)),
        ),
    ),
]


@case(variants="reverse", expect=lambda x: (np.log(1 / x), np.log(3 / x), np.log(x / 2)), without=NUMBERS)
def log_of_a_quotient(x=REAL):
    return pt.log(1 / x), pt.log(3 / x), pt.log(x / 2)


@case(variants="reverse", expect=lambda x: (np.sign(1 / x), np.sign(-2 / x)), without=NUMBERS)
def sign_of_a_reciprocal(x=REAL):
    return pt.sign(1 / x), pt.sign(-2 / x)


@case(variants="reverse", without=f"{NUMBERS} infinite")
def probabilities(p=BELOW_ONE, x=REAL):
    s = pt.sigmoid(x / 40)
    return (
        pt.sigmoid(pt.log(p / (1 - p))),
        (1 - s) / s,
        pt.log(1 - s),
        pt.tanh(pt.arctanh(p)),
        pt.reciprocal(1 + pt.exp(p)),
        pt.reciprocal(pt.reciprocal(p + 1)),
        (odds := pt.reciprocal(p)),
        odds * s,
    )


@case(
    variants="grad", without=f"{NUMBERS} infinite large", samples={"overflow": {"x": [799.0], "gap": [1.0]}}
)
def log_of_a_difference_of_exps(x=REAL, gap=ABOVE_ZERO):
    return pt.log(pt.exp(x + gap) - pt.exp(x)), pt.log(pt.exp(x) + pt.exp(gap)), pt.log(1 - pt.exp(-gap))


@case(
    variants="reverse",
    without=f"{NUMBERS} infinite large",
    samples={"far_tail": {"x": [8.0, 20, 26, 27, 30]}},
)
def slope_of_a_log_tail(x=REAL):
    return pt.exp(-pt.sqr(x)) / pt.erfc(x)


@case(without=f"{NUMBERS} infinite")
def special_forms(v=floats(12, low=0.5, high=4), x=ABOVE_ZERO):
    return pt.log(pt.kv(v, x)), pt.log(pt.iv(v, x))


@case(variants="reverse", without=f"{NUMBERS} infinite")
def polygamma_of_a_low_order(x=ABOVE_ZERO):
    return pt.polygamma(0, x), pt.polygamma(1, x)


@case(without="values shapes")
def conjugates(z=floats(5, dtype="complex128"), x=floats(5)):
    return pt.conj(pt.conj(z)) + z, pt.math._conj(x)


@case(variants="reverse", without="nan infinite extreme sizes")
def with_a_constant_zero(x=floats(4, 3), y=floats(3, low=0.5)):
    return 0 // y, pt.zeros((2, x.shape[0])) @ x, x[1:].inc(0.0), pt.zeros(x.shape)[:, 1:].set(0.0)


@case(variants="int8:x reverse", without="nan infinite extreme sizes")
def times_a_constant_zero(x=floats(4, 1), y=floats(3, low=0.5)):
    """The factors that it absorbs still give the result its shape and dtype."""
    return pt.mul(2, x, 0, y), x * (0.0 / y), np.zeros((1, 1, 1)) * x / y, x * 0 + y * 0


@case(variants="reverse", without="nan infinite extreme shapes")
def beside_a_larger_constant(
    x=floats(3, low=0.5),
    build=each(
        kept=lambda x, ones: (ones + pt.erf(x), pt.log(ones - pt.sigmoid(x)), pt.exp(x) - ones, x**ones),
        logistic=lambda x, ones: pt.exp(x) / (ones + pt.exp(x)),
        sign=lambda x, ones: pt.sign(x / (2 * ones)),
    ),
):
    """The constant that a pattern consumes gives the result its shape."""
    return build(x, np.ones((2, 3)))


@case(
    variants="reverse",
    samples={"masked": {"x": [[0.5, -np.inf, 1, 2], [-np.inf, -np.inf, 0, -1], [1, 2, 3, 4]]}},
    without="nan infinite extreme empty empty_last sizes",
)
def softmax_by_hand(x=floats(3, 4)):
    return (
        pt.exp(x) / pt.exp(x).sum(1, keepdims=True),
        pt.exp(pt.special.log_softmax(x, axis=0)),
        pt.exp(x / 2 - pt.logsumexp(x / 2, axis=1, keepdims=True)),
    )


@case(variants="reverse", without="values shapes")
def normalised_along_another_axis(x=floats(3, 3), y=floats(3, 3)):
    """These look like a softmax, but the sums broadcast along the axis that was kept."""
    e, f = pt.exp(x), pt.exp(y)
    return e / e.sum(1), f / f.sum(0)[:, None]


@case(
    variants="reverse",
    samples={"many_factors": {"x": np.full(400, 10.0), "s": 0.1}},
    without="values sizes",
)
def product_of_scaled_factors(x=positive(12), s=floats(low=0.5, high=2)):
    return (x * s).prod()


@case(
    variants="reverse",
    samples={"nothing_to_scale": {"x": np.zeros(0), "s": np.inf}},
    without="nan infinite extreme",
)
def sum_of_scaled_terms(x=floats(12), s=floats()):
    return (x * s).sum()


@case(variants="reverse", without="nan infinite extreme")
def sum_of_squared_products(
    x=floats(4, 3),
    y=floats(5, 3),
    z=floats(5, 4, 3),
    build=each(outer=lambda x, y, z: x[None] * y[:, None], elementwise=lambda x, y, z: z * x),
):
    return pt.sqr(build(x, y, z)).sum((1, 2))


@case(
    variants="reverse",
    samples={"far_tail": {"x": [8.0, 20, 25]}},
    without=f"{NUMBERS} infinite large",
    reference_only=True,
)
def log_tails(x=REAL):
    """The gradient of each has a rewrite for where `erfc` underflows."""
    return pt.log(pt.erfc(x)), pt.log(pt.erfc(x / np.sqrt(2))), pt.log(pt.erfc(0.5 * x))


@case(
    variants="reverse",
    expect=lambda x, y: [k * y / special.erfcx(x) for k in (1, 3 * x)],
    stable=True,
    samples={"far_tail": {"x": [8.0, 20, 26, 27, 30, 100]}},
    without=f"{NUMBERS} infinite large",
    reference_only=True,
)
def scaled_slopes_of_a_log_tail(x=REAL, y=floats()):
    density = pt.exp(-pt.sqr(x))
    return y * density / pt.erfc(x), pt.mul(3 * x, density, y) / pt.erfc(x)


@case(variants="float32:x reverse", without=f"{NUMBERS} infinite large", reference_only=True)
def logistic_among_other_factors(x=REAL, y=ABOVE_ZERO):
    odds = pt.exp(x)
    return (
        -odds / (1 + odds),
        odds / -(1 + odds),
        odds / ((1 + odds) * y),
        pt.exp(y) / pt.mul(1 + odds, y, y + 1),
        -odds / pt.mul(1 + odds, 1 + pt.exp(y)),
    )


@case(variants="reverse", without=f"{NUMBERS} infinite", reference_only=True)
def products_of_magnitudes(x=REAL, y=ABOVE_ZERO):
    z = x[::-1]
    return abs(x) / abs(-y), pt.mul(abs(x), abs(z), -2.0), pt.mul(abs(x), abs(y), z), 3 * abs(x) * abs(z + 1)


@case(without="values sizes", reference_only=True)
def comparisons_that_need_no_values(x=floats(4, 3), b=booleans(5)):
    rows, columns = x.shape
    return (
        *(compare(x, x) for compare in (pt.lt, pt.le, pt.ge, pt.neq)),
        *(compare(n, 0) for compare in (pt.lt, pt.le, pt.ge, pt.gt, pt.eq) for n in (rows, rows + columns)),
        *(pick(rows, bound) for pick in (pt.minimum, pt.maximum) for bound in (0, 1)),
        pt.eq(rows, -1),
        b ^ b,
    )
