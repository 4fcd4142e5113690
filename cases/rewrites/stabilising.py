"""Each stabilising rewrite, at the values that it exists for. As written, these overflow or cancel there.

Each form has an input of its own, or one rewrite would change what another is to match.
"""

import inspect

import numpy as np
import pytensor.tensor as pt
from scipy import special

from conformance import case, each, fixed

FAR = fixed([0.5, 2.0, -3.0], [800.0, 40.0, 1.5], [-800.0, -40.0, -1.5])
ABOVE_ZERO = fixed([0.5, 2.0, 3.0], [800.0, 40.0, 7.0], [1e-20, 3e-18, 0.25])
TINY = fixed([0.5, -0.25, 3.0], [1e-20, -3e-18, 0.25])


def with_variants(function):
    """In single precision, where it overflows sooner, and differentiated. Fixed operands must be named."""
    names = ":".join(inspect.signature(function).parameters)
    return case(function, variants=f"float32:{names} reverse:{names}")


@with_variants
def logs_of_exps(a=FAR, b=FAR, c=FAR, d=FAR):
    return (
        pt.log(1 + pt.exp(a)),
        pt.log(pt.exp(b) + pt.exp(b[::-1] + b)),
        pt.log(pt.exp(c).sum()),
        pt.log(pt.exp(d) - pt.exp(d - 1)),
    )


@with_variants
def logistic(a=FAR, b=FAR, c=FAR, d=FAR, e=FAR, f=FAR, g=FAR, h=FAR):
    return (
        pt.log(pt.sigmoid(a)),
        pt.log(1 - pt.sigmoid(b)),
        pt.log1p(-pt.sigmoid(c)),
        1 - pt.sigmoid(d),
        pt.exp(e) / (1 + pt.exp(e)),
        pt.sigmoid(-f) * pt.exp(f),
        pt.sigmoid(g) / (1 - pt.sigmoid(g)),
        (1 - pt.sigmoid(h)) / pt.sigmoid(h),
    )


@with_variants
def near_zero(a=TINY, b=TINY, c=TINY, d=ABOVE_ZERO, e=ABOVE_ZERO):
    return pt.log(1 + a), pt.exp(b) - 1, 1 - pt.erfc(c), pt.log(1 - pt.exp(-d)), pt.log(-pt.expm1(-e))


@with_variants
def tails(a=ABOVE_ZERO, b=ABOVE_ZERO, c=ABOVE_ZERO, d=ABOVE_ZERO, e=ABOVE_ZERO):
    return 1 - pt.erf(a), 1 + pt.erf(-b), pt.erf(c) - 1, pt.erfc(-d) - 1, pt.log(pt.erfc(e))


@with_variants
def softmax(a=FAR, b=FAR):
    return (
        pt.exp(a) / pt.exp(a).sum(),
        pt.log(pt.special.softmax(b, axis=0)),
    )


@case(variants="reverse:x")
def log_of_a_product(x=fixed([0.5, 2.0, 3.0], [1e200, 1e200, 1e-100], [1e-200, 1e-200, 5.0])):
    return pt.log(abs(x).prod()), pt.log(pt.sqrt(pt.sqr(x))), pt.log(x / 1e300)


@with_variants
def reciprocal_of_one_plus_exp(a=FAR):
    return pt.log(pt.reciprocal(1 + pt.exp(a)))


@case(
    expect=lambda x, scale: -2 * scale / np.sqrt(np.pi) / special.erfcx(scale * x),
    stable="roughly",
    reference_only=True,
)
def slope_of_log_erfc(x=fixed([0.5, -2.0, 3.0], [26.0, 30.0, 200.0]), scale=each(1, 2)):
    return pt.grad(pt.log(pt.erfc(x if scale == 1 else scale * x)).sum(), x)


@case(reference_only=True, without="values shapes")
def log_of_a_signed_product(
    x=fixed([[0.5, -2.0, 3.0], [0.5, 2.0, 4.0]], [[0.5, 2.0, 3.0], [0.5, -2.0, 4.0]]),
):
    """As for a determinant by LU. A real product of complex factors is that of their real parts."""
    signs, z, w = np.array([-1.0, 1.0]), pt.exp(1j * x), pt.exp(0.5j * x)
    return [pt.log(signs * one) for one in (x.prod(axis=1), z.prod(axis=1), w.prod(axis=1, dtype="float64"))]
