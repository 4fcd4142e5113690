"""Special functions, held to SciPy."""

import mpmath
import numpy as np
import pytensor.tensor as pt
from scipy import special

from conformance import case, fixed, floats, integers, positive

USUAL = "float32 int8 uint8 derivatives"
# Far beyond 1e3 several series neither converge nor stop; `large` and the named samples go far enough.
BOUNDED = "ties extreme"


def of_one(name, expect=None, variants=USUAL, since=None, without="ties", **domain):
    @case(name=name, expect=expect or getattr(special, name), variants=variants, since=since, without=without)
    def graph(x=floats(18, **domain)):
        return getattr(pt, name)(x)

    return graph


def of_two(name, a, x, variants="float32 derivatives:x", samples=None, lengths="short long"):
    @case(
        name=name,
        expect=getattr(special, name),
        variants=variants,
        samples=samples,
        without=f"{BOUNDED} infinite {lengths}",
    )
    def graph(a=a, x=x):
        return getattr(pt, name)(a, x)

    return graph


SHAPE = floats(18, low=0.1)
PROBABILITY = floats(18, low=0, high=1)
LARGE_AND_CLOSE = {"large_and_close": {"a": [2e3, 5e4, 2e6], "x": [2e3, 5.01e4, 2e6]}}
AT_INFINITY = {"at_infinity": {"a": [0.5, 3.0], "x": [float("inf")] * 2}}

CASES = [
    *(of_one(name) for name in ("erf", "erfc", "erfcx", "gamma", "psi")),
    # The logarithm of a magnitude, as C's lgamma has it; SciPy gives -inf at -inf.
    of_one("gammaln", lambda x: special.gammaln(np.where(np.isinf(x), np.inf, x))),
    *(of_one(name, without=f"{BOUNDED} infinite") for name in ("i0", "i1", "j0", "j1")),
    of_one("erfinv", variants="float32 derivatives", low=-1, high=1),
    of_one("erfcinv", variants="float32 derivatives", low=0, high=2),
    of_one("tri_gamma", lambda x: special.polygamma(1, x), low=0.01),
    of_one("ndtri_exp", variants="float32 derivatives", since="3.3.0", high=0),
    # Their gradient in the shape is a loop, which takes the referee a minute on a long axis.
    *(
        of_two(
            name,
            SHAPE,
            positive(18),
            "float32 int32 grad autodiff",
            LARGE_AND_CLOSE | AT_INFINITY,
            "shapes",
        )
        for name in ("gammainc", "gammaincc")
    ),
    of_two("gammaincinv", SHAPE, PROBABILITY),
    of_two("gammainccinv", SHAPE, PROBABILITY),
    *(of_two(name, floats(18, low=0, high=60), floats(18, low=0.01)) for name in ("jv", "ive", "kve")),
    of_two("iv", floats(18, low=0, high=5), floats(18, low=0.01, high=60), ""),
    of_two("owens_t", floats(18), floats(18), "float32 derivatives"),
]


@case(variants="float32:x grad autodiff second", expect=special.polygamma, without=f"{BOUNDED} short")
def polygamma(n=integers(12, low=0, high=4), x=floats(12, low=0.05)):
    return pt.polygamma(n, x)


@case(
    variants="float32 grad autodiff tied:a:b+reverse",
    expect=special.betainc,
    without=f"{BOUNDED} infinite shapes",
)
def betainc(a=SHAPE, b=SHAPE, x=PROBABILITY):
    return pt.betainc(a, b, x)


@case(
    variants="float32 grad:p autodiff:p second:p",
    expect=special.betaincinv,
    without=f"{BOUNDED} infinite short",
)
def betaincinv(a=floats(18, low=0.5), b=floats(18, low=0.5), p=PROBABILITY):
    return pt.betaincinv(a, b, p)


@case(
    variants="float32 grad:z autodiff:z second:z",
    expect=special.hyp2f1,
    without="values shapes",
)
def hyp2f1(a=floats(6), b=floats(6), c=floats(6, low=0.5), z=floats(6, low=-0.9, high=0.9)):
    return pt.hyp2f1(a, b, c, z)


def slopes_of_hyp2f1(*operands, orders=((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0))):
    points = list(zip(*(operand.tolist() for operand in operands), strict=True))
    return [np.array([float(mpmath.diff(mpmath.hyp2f1, at, order)) for at in points]) for order in orders]


@case(expect=slopes_of_hyp2f1, subject="Grad2F1Loop", without="values shapes")
def gradient_of_hyp2f1(a=positive(3), b=positive(3), c=floats(3, low=1), z=fixed([0.2, -0.4, 0.5])):
    return pt.grad(pt.hyp2f1(a, b, c, z).sum(), [a, b, c])


@case(variants="grad tied:a:b+reverse", expect=special.betaln, without=f"{BOUNDED} infinite")
def betaln(a=SHAPE, b=SHAPE):
    return pt.special.betaln(a, b)


@case(variants="grad float32", expect=special.logit)
def logit(p=PROBABILITY):
    return pt.special.logit(p)


@case(
    variants="derivatives float32",
    expect=special.xlogy,
    since="3.0.0",
    samples={"zero_times_log_zero": {"x": [0.0], "y": [0.0]}},
)
def xlogy(x=floats(18), y=positive(18)):
    return pt.special.xlogy(x, y)


@case(
    variants="derivatives",
    expect=special.xlog1py,
    since="3.0.0",
    samples={"zero_times_log_zero": {"x": [0.0], "y": [-1.0]}},
)
def xlog1py(x=floats(18), y=floats(18, low=-1)):
    return pt.special.xlog1py(x, y)


@case(expect=special.owens_t)
def owens_t_far_in_the_tail(h=fixed(19.0), a=fixed(-0.8)):
    return pt.owens_t(h, a)
