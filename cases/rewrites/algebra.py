"""Compositions that algebraic and stabilising rewrites act on."""

import numpy as np
import pytensor.tensor as pt
from scipy import special

from conformance import case, floats, integers, positive

# A rewrite may drop a NaN: x - x is 0 whatever x is. It may not bring one in, so infinities are fed.
NUMBERS = "nan extreme shapes ties"
REAL, ABOVE_ZERO = floats(12), floats(12, low=0.05)
# Some of their results are NaN on purpose, or none is a float.
WITHOUT_A_SLOPE = {
    "exp_of_log",
    "exp_of_log1p",
    "sqr_of_sqrt",
    "power_half",
    "power_minus_half",
    "sum_then_compared",
}


def identity(name, build, operand=REAL, variants="int8 int64", without=NUMBERS):
    """The referee is the graph as written. Integer variants catch a constant built in the input's dtype."""

    @case(name=name, variants=variants + " reverse" * (name not in WITHOUT_A_SLOPE), without=without)
    def graph(x=operand, y=ABOVE_ZERO):
        return build(x, y)

    return graph


def stabilised(name, build, expect, operand=REAL):
    @case(name=name, variants="float32 reverse", expect=expect, stable=True, without="nan shapes")
    def graph(x=operand):
        return build(x)

    return graph


SMALL = f"{NUMBERS} large"
CASES = [
    identity("log_of_sqrt", lambda x, y: pt.log(pt.sqrt(y))),
    identity("log_of_exp", lambda x, y: pt.log(pt.exp(x)), without=SMALL),
    identity("exp_of_log", lambda x, y: pt.exp(pt.log(x))),
    identity("exp_of_log1p", lambda x, y: pt.exp(pt.log1p(x))),
    identity("exp_of_softplus", lambda x, y: pt.exp(pt.softplus(x)), without=SMALL),
    identity("sqrt_of_sqr", lambda x, y: pt.sqrt(pt.sqr(x)), without=SMALL, variants="int64"),
    identity("sqr_of_sqrt", lambda x, y: pt.sqr(pt.sqrt(x))),
    identity("log_of_reciprocal", lambda x, y: pt.log(1 / y)),
    identity("log_of_quotient", lambda x, y: pt.log(3 / y) + pt.log(y / 2)),
    identity(
        "product_of_exps",
        lambda x, y: pt.exp(x) * pt.exp(y) / pt.exp(x - 1),
        without=SMALL,
        variants="uint8 int64",
    ),
    identity("quotient_of_exps", lambda x, y: pt.exp(x) / pt.exp(y), without=SMALL, variants="uint8"),
    identity("product_of_powers", lambda x, y: y**x * y**2, without=SMALL, variants="float32"),
    identity("cancelled_factor", lambda x, y: x * y / y, without=SMALL),
    identity("cancelled_term", lambda x, y: x + y - x, variants="uint8 float32:x"),
    identity("negated_terms", lambda x, y: -x + y - (-y) * 2, variants="uint8 int8"),
    identity("negated_quotient", lambda x, y: -(-x / y), variants="uint8 int8"),
    identity("abs_of_product", lambda x, y: abs(x * -2 * y), variants="int8"),
    identity("sign_by_division", lambda x, y: x / abs(x), without=f"{NUMBERS} zeros"),
    identity("distributed_product", lambda x, y: (2 / y + x / y) * y),
    identity(
        "inverse_pairs", lambda x, y: pt.sinh(pt.arcsinh(x)) + pt.rad2deg(pt.deg2rad(y)), variants="int64"
    ),
    identity("cosh_then_arccosh", lambda x, y: pt.arccosh(pt.cosh(x)), without=SMALL, variants=""),
    identity("one_minus_erf", lambda x, y: (1 - pt.erf(x), pt.erfc(-x) - 1), variants="uint8"),
    identity("one_minus_sigmoid", lambda x, y: 1 - pt.sigmoid(x), variants="uint8 int8"),
    identity(
        "logistic_by_hand",
        lambda x, y: pt.exp(x) / (1 + pt.exp(x)) + 1 / (1 + pt.exp(y)),
        without=SMALL,
        variants="uint8",
    ),
    identity("sigmoid_times_exp", lambda x, y: pt.sigmoid(x) * pt.exp(-x), without=SMALL, variants="int8"),
    identity("logit_of_sigmoid", lambda x, y: pt.special.logit(pt.sigmoid(x)), without=SMALL, variants=""),
    identity("switch_with_zero", lambda x, y: pt.switch(x > 0, 0, x) * y + pt.switch(x > 1, y, 0) / y),
    identity(
        "comparison_with_itself", lambda x, y: pt.eq(x, x) + pt.lt(y, y) + pt.maximum(x, x), variants="int8"
    ),
    identity("floor_division_by_one", lambda x, y: x // 1 + y % 1, variants="int8"),
    identity(
        "cast_of_cast",
        lambda x, y: x.astype("int16").astype("float32").astype("float64"),
        variants="int64",
        without=f"{NUMBERS} infinite",
    ),
    identity("product_then_halved", lambda x, y: (x * y) // 2, integers(12), "int8 uint8 int16"),
    identity(
        "sum_then_compared", lambda x, y: (x + y) > x, integers(12), "int8 uint8", without="shapes extreme"
    ),
    identity("difference_then_divided", lambda x, y: (x - y) / 2, integers(12), "uint8 int8"),
    *(
        identity(f"power_{label}", lambda x, y, n=n: x**n, variants="int64" if n >= 0 else "")
        for label, n in {
            "0": 0,
            "2": 2,
            "7": 7,
            "half": 0.5,
            "minus_half": -0.5,
            "minus_1": -1,
            "minus_5": -5,
        }.items()
    ),
    stabilised("log_of_one_plus", lambda x: pt.log(1 + x), np.log1p, positive(12)),
    stabilised("exp_minus_one", lambda x: pt.exp(x) - 1, np.expm1),
    stabilised("log_of_one_plus_exp", lambda x: pt.log(1 + pt.exp(x)), lambda x: np.logaddexp(0, x)),
    stabilised("log_of_sigmoid", lambda x: pt.log(pt.sigmoid(x)), special.log_expit),
    stabilised(
        "log_of_one_minus_sigmoid", lambda x: pt.log(1 - pt.sigmoid(x)), lambda x: special.log_expit(-x)
    ),
    stabilised("log_of_sum_of_exps", lambda x: pt.log(pt.exp(x).sum()), special.logsumexp),
    stabilised(
        "log_of_two_exps", lambda x: pt.log(pt.exp(x) + pt.exp(x[::-1])), lambda x: np.logaddexp(x, x[::-1])
    ),
]


@case(
    variants="reverse",
    expect=lambda x: np.log(2) + special.log_ndtr(-x * np.sqrt(2)),
    without="nan infinite extreme shapes",
)
def log_of_erfc(x=REAL):
    return pt.log(pt.erfc(x))


@case(variants="grad", expect=lambda x: special.log_softmax(x, -1), without="nan infinite shapes")
def log_of_softmax(x=floats(3, 4)):
    return pt.log(pt.special.softmax(x, axis=-1))
