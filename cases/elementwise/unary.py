"""Elementary functions of one argument."""

import numpy as np
import pytensor.tensor as pt
from scipy import special

from conformance import case, floats

# Small integers select a narrower float, and unsigned ones wrap if they are negated first.
SMOOTH = "float32 int8 uint8 int64 derivatives"
STEPPED = "float32 int8 uint32"


def unary(name, expect, variants=SMOOTH, outside=None, since=None, **domain):
    samples = {"outside": {"x": outside}} if outside else {}

    @case(name=name, expect=expect, variants=variants, samples=samples, without="ties", since=since)
    def graph(x=floats(18, **domain)):
        return getattr(pt, name)(x)

    return graph


def away_from_zero(x):
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def log1mexp(x):
    return np.where(x < -np.log(2), np.log1p(-np.exp(x)), np.log(-np.expm1(x)))


CASES = [
    *(unary(name, getattr(np, name)) for name in ("exp", "exp2", "expm1", "sin", "cos", "arctan")),
    unary("tan", np.tan, f"{SMOOTH} int32"),
    *(unary(name, getattr(np, name)) for name in ("sinh", "cosh", "tanh", "arcsinh")),
    *(
        unary(name, getattr(np, name), outside=[-1.0, -2.5], low=0)
        for name in ("log", "log2", "log10", "sqrt")
    ),
    *(
        unary(name, getattr(np, name), outside=[-2, 1.5], low=-1, high=1)
        for name in ("arcsin", "arccos", "arctanh")
    ),
    unary("log1p", np.log1p, outside=[-2.0], low=-1),
    unary("arccosh", np.arccosh, outside=[0.5, -3], low=1),
    unary("sigmoid", special.expit, f"{SMOOTH} uint32 bool"),
    unary("softplus", lambda x: np.logaddexp(0, x), f"{SMOOTH} uint32"),
    unary("log1mexp", log1mexp, "float32 int8 derivatives", outside=[0.5], high=0),
    unary("reciprocal", np.reciprocal),
    unary("deg2rad", np.deg2rad, "float32 int8 autodiff"),
    unary("rad2deg", np.rad2deg, "float32 int8 autodiff"),
    unary("sqr", np.square, f"{STEPPED} complex128 derivatives"),
    unary("abs", np.abs, f"{STEPPED} bool complex128 derivatives"),
    unary("neg", np.negative, f"{STEPPED} derivatives"),
    unary("sign", np.sign, f"{STEPPED} autodiff"),
    *(unary(name, getattr(np, name), f"{STEPPED} autodiff") for name in ("floor", "ceil", "trunc")),
    unary("round_half_to_even", np.rint, "float32 autodiff"),
    unary("round_half_away_from_zero", away_from_zero, "float32 autodiff"),
    unary("isnan", np.isnan, "float32 int8"),
    unary("isinf", np.isinf, "float32 int8"),
    unary("isfinite", np.isfinite, "", since="3.0.0"),
    unary("nan_to_num", np.nan_to_num, "autodiff"),
    unary("identity", lambda x: x, "autodiff"),
]


@case(
    samples={"just_below_half": {"x": [0.49999999999999994, -0.49999999999999994, 2.0**52 + 1]}},
    without="values shapes",
    expect=away_from_zero,
)
def rounding_next_to_a_half(x=floats(3)):
    return pt.round(x, mode="half_away_from_zero")
